package upgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// fault is a reason for which a server refuses an object.
type fault struct {
	// constraint is broken by the value at at. It is nil for a check that the server makes by itself.
	constraint  *schema.Constraint
	at          manifest.Path
	endsInError bool
	// refusals are what upstream's validators said of it, if they were asked.
	refusals []apiserver.Refusal

	verdict Verdict
	edit    *Edit
}

// is reports whether two writes to one CRD meet the same fault.
func (f fault) is(other fault) bool {
	return f.constraint == other.constraint && slices.Equal(f.at, other.at) && (f.constraint != nil || f.refusals[0].Same(other.refusals[0]))
}

// faultSet finds faults by their place. One change may hit each of a list's thousands of items.
type faultSet map[string][]fault

func setOf(faults []fault) faultSet {
	set := faultSet{}
	for _, f := range faults {
		set.add(f)
	}
	return set
}

func (s faultSet) add(f fault) { s[f.at.String()] = append(s.beside(f), f) }

// beside returns the faults of the same value.
func (s faultSet) beside(f fault) []fault { return s[f.at.String()] }

func (s faultSet) has(f fault) bool { return slices.ContainsFunc(s.beside(f), f.is) }

// isLike reports whether faults under two CRDs are one: a value that was over a bound is still over it when the bound has moved.
func (f fault) isLike(other fault) bool {
	a, b := f.constraint, other.constraint
	switch {
	case !slices.Equal(f.at, other.at) || f.change() != other.change():
		return false
	case a == nil || b == nil:
		return a == b
	case a.Rule != nil:
		return a.Rule.Rule == b.Rule.Rule || a.Rule.Says() == b.Rule.Says()
	}
	return a.Keyword != "required" || a.Node.Value == b.Node.Value
}

// change returns diff's name for the change that gives the fault.
func (f fault) change() string {
	switch {
	case f.constraint == nil:
		return cmp.Or(map[apiserver.Check]string{apiserver.ScaleCheck: "subresources", apiserver.RuleCheck: "cel"}[f.refusals[0].Check], "embedded-resource")
	case f.constraint.Rule != nil:
		return "cel"
	case f.constraint.Keyword == crd.XListType:
		return "list-type"
	}
	return f.constraint.Keyword
}

// place returns the value that the server blames: the missing field, or the one that a rule's fieldPath names.
func (f fault) place() manifest.Path {
	switch c := f.constraint; {
	case c == nil:
	case c.Keyword == "required":
		return f.at.Field(c.Node.Value)
	case c.Rule != nil && c.Rule.FieldPath != "":
		if below, err := manifest.ParsePath(strings.TrimPrefix(strings.ReplaceAll(c.Rule.FieldPath, "'", `"`), ".")); err == nil {
			return f.at.Below(below...)
		}
	}
	return f.at
}

func (f fault) isOfRule() bool { return f.constraint != nil && f.constraint.Rule != nil }

// blocksRules is true of the faults after which a server runs no CEL rule.
func (f fault) blocksRules() bool {
	if len(f.refusals) > 0 {
		return slices.ContainsFunc(f.refusals, apiserver.Refusal.BlocksRules)
	}
	return slices.Contains([]string{"type", "format", "enum", "required", "maxLength", "maxItems", "maxProperties"}, f.constraint.Keyword)
}

// faultsBehind returns a fault for each cause of upstream's refusals of an object. The refusals say
// too little of where they come from, so they are matched with the constraints that are known to be broken.
func (v *version) faultsBehind(refusals []apiserver.Refusal, broken []fault, object map[string]any) (faults []fault) {
	for _, r := range refusals {
		if r.Check == apiserver.MetadataCheck {
			continue
		}
		causes := causesOf(r, broken)
		if len(causes) == 0 {
			causes = []fault{{at: v.placeOf(r, object)}}
		}
		for _, f := range causes {
			f.refusals = []apiserver.Refusal{r}
			if at := slices.IndexFunc(faults, f.is); at >= 0 {
				faults[at].refusals = append(faults[at].refusals, r)
			} else {
				faults = append(faults, f)
			}
		}
	}
	return faults
}

func causesOf(r apiserver.Refusal, broken []fault) []fault {
	causes := slices.DeleteFunc(slices.Clone(broken), func(f fault) bool {
		return !r.IsFrom(f.constraint, f.at) || f.constraint.Branches != nil && !r.IsAt(f.at)
	})
	if len(causes) == 0 && r.Check == apiserver.KeywordCheck {
		// Where a junctor fails, the server also names what one of its branches lacks.
		causes = slices.DeleteFunc(slices.Clone(broken), func(f fault) bool { return f.constraint.Branches == nil || !r.IsBelow(f.at) })
	}
	// A rule may name a field below its own, so the deepest place is the one.
	deepest := 0
	for _, f := range causes {
		deepest = max(deepest, len(f.at))
	}
	return slices.DeleteFunc(causes, func(f fault) bool { return len(f.at) < deepest })
}

// placeOf returns the deepest declared value that a refusal is about.
func (v *version) placeOf(r apiserver.Refusal, object map[string]any) (at manifest.Path) {
	for visit := range v.Schema.Visits(object, nil) {
		if r.Place() != "" && len(visit.At) > len(at) && r.IsBelow(visit.At) {
			at = visit.At
		}
	}
	return at
}
