package upgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// trial puts the writes of one object to one version of a CRD.
type trial struct {
	*version
	// given is what a fresh create sends. stored is what the server reads, and sent what it makes of a client's copy of that.
	given, stored, sent map[string]any
	// earlier is the same object under OLD, in the trial under NEW.
	earlier *trial

	faults  []*fault
	isTried bool
}

// fault is a reason for which the server refuses the object.
type fault struct {
	// constraint is broken by the value at at. It is nil for a check that the server makes by itself.
	constraint *schema.Constraint
	at         manifest.Path
	// refusals are all that the server said of it, in any of the writes.
	refusals []apiserver.Refusal
	// verdict is empty until a write has shown one.
	verdict Verdict
	edit    *Edit
}

// outcomes returns the object's faults, and the edits that a new transition rule refuses.
func (t *trial) outcomes() (outcomes []Outcome) {
	for _, f := range t.try() {
		o := t.outcomeOf(f)
		o.Existing = t.earlier != nil && slices.ContainsFunc(t.earlier.try(), func(had *fault) bool {
			return had.isSameAs(f) && had.verdict.rank() <= f.verdict.rank()
		})
		outcomes = append(outcomes, o)
	}
	for _, f := range t.frozenByTransitions() {
		outcomes = append(outcomes, t.outcomeOf(f))
	}
	return outcomes
}

// try finds the faults, once, and gives each the verdict of the mildest write that it refuses.
func (t *trial) try() []*fault {
	if t.isTried {
		return t.faults
	}
	t.isTried = true
	if t.sent == nil {
		t.sent = t.Read(t.stored)
	}
	fresh := t.Read(t.given)
	if t.isSound(t.sent) && (isEqual(fresh, t.sent) || t.isSound(fresh)) {
		return nil
	}
	t.findBroken(t.sent, nil)
	t.findBroken(t.sent, t.stored)
	ofStored := len(t.faults)

	_, refusals := t.Replace(t.stored, withLabel(t.sent), false)
	t.record(refusals, Stuck)
	if t.HasStatus {
		_, refusals = t.Replace(t.stored, t.sent, true)
		for _, f := range t.record(refusals, Frozen) {
			f.edit = &Edit{Object: t.sent, At: manifest.PathOf("status"), Status: true}
		}
	}
	isBlocked := t.tryCreate(fresh)

	for _, f := range t.faults[:ofStored] {
		value, _ := schema.ValueAt(t.sent, f.at)
		switch {
		case f.constraint.Keyword == "type" && value != nil && f.verdict != "":
			f.verdict, f.edit = Retyped, nil
		case f.verdict == "" && isBlocked && f.constraint.Rule != nil && f.constraint.Judge(value, nil) == syntax.False:
			// The server ran no rule, because of another fault. This one shows once that is mended.
			f.verdict = map[bool]Verdict{true: Invalid, false: Stuck}[t.Ratchets(false)]
		}
	}
	t.faults = slices.DeleteFunc(t.faults, func(f *fault) bool { return f.verdict == "" })
	for _, f := range slices.Clone(t.faults) {
		if f.verdict == Invalid && f.constraint != nil && t.Ratchets(false) {
			if f.edit = t.refusedEdit(f); f.edit != nil {
				f.verdict = Frozen
			}
		}
	}
	return t.faults
}

// tryCreate creates the object, and then writes its status as a restore does. It reports whether a fault kept the rules from running.
func (t *trial) tryCreate(fresh map[string]any) (isBlocked bool) {
	created, refusals := t.Create(fresh)
	if !isEqual(created, t.sent) {
		t.findBroken(created, nil)
	}
	if t.HasStatus && fresh["status"] != nil {
		_, ofStatus := t.Replace(created, fresh, true)
		refusals = append(refusals, ofStatus...)
	}
	t.record(refusals, Invalid)
	return slices.ContainsFunc(refusals, apiserver.Refusal.BlocksRules)
}

// findBroken adds a fault for each constraint that the object breaks. The server's refusals say too little of where they come from.
func (t *trial) findBroken(object map[string]any, before any) {
	for visit := range t.Schema.Visits(object, before) {
		for _, c := range visit.Schema.Constraints() {
			if (before == nil || c.Rule != nil && c.Rule.IsTransition()) && visit.Breaks(c) &&
				!slices.ContainsFunc(t.faults, func(f *fault) bool { return f.constraint == c && slices.Equal(f.at, visit.At) }) {
				t.faults = append(t.faults, &fault{constraint: c, at: visit.At})
			}
		}
	}
}

// record gives a verdict to the faults behind the refusals, and returns those that had none.
func (t *trial) record(refusals []apiserver.Refusal, verdict Verdict) (decided []*fault) {
	for _, r := range refusals {
		// What any object's metadata must meet has nothing to do with the CRD.
		if r.Check == apiserver.MetadataCheck {
			continue
		}
		causes := t.causesOf(r)
		if len(causes) == 0 {
			causes = []*fault{{at: t.placeOf(r)}}
			t.faults = append(t.faults, causes[0])
		}
		for _, f := range causes {
			f.refusals = append(f.refusals, r)
			if f.verdict == "" {
				f.verdict, decided = verdict, append(decided, f)
			}
		}
	}
	return decided
}

// causesOf returns the known faults that give a refusal. Where a junctor fails, the server also names what one of its branches lacks.
func (t *trial) causesOf(r apiserver.Refusal) (causes []*fault) {
	for _, isCause := range []func(*fault) bool{
		func(f *fault) bool {
			if f.constraint == nil {
				return f.refusals[0].Same(r)
			}
			return r.IsFrom(f.constraint, f.at) && (f.constraint.Branches == nil || r.IsAt(f.at))
		},
		func(f *fault) bool {
			return f.constraint != nil && f.constraint.Branches != nil && r.Check == apiserver.KeywordCheck && r.IsBelow(f.at)
		},
	} {
		// A rule may name a field below its own, so the deepest place is the one.
		for _, f := range t.faults {
			switch {
			case !isCause(f) || len(causes) > 0 && len(f.at) < len(causes[0].at):
			case len(causes) > 0 && len(f.at) > len(causes[0].at):
				causes = []*fault{f}
			default:
				causes = append(causes, f)
			}
		}
		if len(causes) > 0 {
			break
		}
	}
	return causes
}

// placeOf returns the deepest declared value that a refusal is about.
func (t *trial) placeOf(r apiserver.Refusal) (at manifest.Path) {
	for visit := range t.Schema.Visits(t.sent, nil) {
		if r.Place() != "" && len(visit.At) > len(at) && r.IsBelow(visit.At) {
			at = visit.At
		}
	}
	return at
}

func (t *trial) outcomeOf(f *fault) Outcome {
	o := Outcome{Verdict: f.verdict, Version: t.name, At: f.at, Constraint: f.constraint, Edit: f.edit, Change: f.change()}
	if len(f.refusals) > 0 {
		o.Refusal = f.refusals[0]
	}
	switch c := f.constraint; {
	case c == nil:
	case c.Keyword == "required":
		o.At = f.at.Field(c.Node.Value)
	case c.Rule != nil && c.Rule.FieldPath != "":
		if below, err := manifest.ParsePath(strings.TrimPrefix(strings.ReplaceAll(c.Rule.FieldPath, "'", `"`), ".")); err == nil {
			o.At = f.at.Below(below...)
		}
	}
	o.Path = fieldOf(t.Schema, o.At)
	return o
}

// change returns diff's name for the change that gives the fault.
func (f *fault) change() string {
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

// isSameAs reports whether faults under two CRDs are one: a value that was over a bound is still over it when the bound has moved.
func (f *fault) isSameAs(other *fault) bool {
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

// withLabel returns the object with one more label.
func withLabel(object map[string]any) map[string]any {
	path := manifest.PathOf("metadata", "labels", "edited")
	value, _ := schema.ValueAt(object, path)
	text, _ := value.(string)
	return schema.With(object, path, text+"x").(map[string]any)
}
