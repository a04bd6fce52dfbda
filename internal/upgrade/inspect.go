package upgrade

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// mostPlainValues bounds an object that is passed without upstream's validators. Only they
// add up what its rules cost, and it takes a far larger object to spend that budget.
const mostPlainValues = 2000

// inspection is the constraints that an object breaks, before any ratcheting.
type inspection struct {
	// onCreate and onUpdate differ in the rules that read oldSelf.
	onCreate, onUpdate []fault
	// isPlain says that these are all that a server would find, and that each is ratcheted with its value.
	// That is not so for a list's duplicates or an object's name, nor where the server makes checks of its own.
	isPlain bool
}

// inspect holds each value of an object, which is pruned and defaulted, to the constraints of its field.
// before is the object that it replaces, or nil.
func (v *version) inspect(object map[string]any, before any) inspection {
	in := inspector{inspection: inspection{isPlain: v.HasValidReplicas(object)}}
	in.walk(v.Schema, object, before)
	if in.values > mostPlainValues && v.Schema.HasRules() && len(in.onUpdate) == 0 {
		in.isPlain = false
	}
	if _, isSet := object["status"]; isSet && v.HasStatus {
		// A create leaves the status out, which only the root's constraints can tell.
		created := maps.Clone(object)
		delete(created, "status")
		for _, c := range v.Schema.Constraints() {
			if isBroken(c, created, nil) || c.Rule != nil && isBroken(c, object, created) {
				in.onCreate, in.isPlain = append(in.onCreate, fault{constraint: c}), false
			}
		}
	}
	for _, faults := range [][]fault{in.onCreate, in.onUpdate} {
		slices.SortStableFunc(faults, func(a, b fault) int { return comparePaths(a.at, b.at) })
	}
	return in.inspection
}

// inspector walks an object. Nearly every value is sound, so it makes a path only for one that is not.
type inspector struct {
	inspection
	at     manifest.Path
	values int
}

func (in *inspector) walk(field *schema.Schema, value, before any) {
	in.values++
	if field.Resource && !field.IsRoot() {
		in.isPlain = false
	}
	for _, c := range field.Constraints() {
		// What any object's name must meet has nothing to do with the CRD.
		if !c.Implied || len(in.at) == 0 || in.at[0].Name != "metadata" {
			in.check(c, value, before)
		}
	}
	switch value := value.(type) {
	case []any:
		for index := 0; index < len(value) && field.Item != nil; index++ {
			in.walkBelow(manifest.Step{IsItem: true, Index: index}, field.Item, value[index], partnerOf(field, value, index, before))
		}
	case map[string]any:
		stored, _ := before.(map[string]any)
		for key, entry := range value {
			if declared := cmp.Or(field.Fields[key], field.Value); declared != nil && !declared.Implied {
				in.walkBelow(manifest.Step{Name: key}, declared, entry, stored[key])
			}
		}
	}
}

func (in *inspector) walkBelow(step manifest.Step, field *schema.Schema, value, before any) {
	in.at = append(in.at, step)
	in.walk(field, value, before)
	in.at = in.at.Parent()
}

// partnerOf returns the stored item that a rule sees as oldSelf, or nil.
func partnerOf(field *schema.Schema, list []any, index int, before any) any {
	stored, _ := before.([]any)
	if !field.Item.HasRules() || field.ListType() != "map" {
		return nil
	} else if index < len(stored) && isEqual(list[index], stored[index]) {
		return stored[index]
	} else if at := field.Partner(list[index], stored); at >= 0 {
		return stored[at]
	}
	return nil
}

func (in *inspector) check(c *schema.Constraint, value, before any) {
	judge := func(before any) syntax.Outcome {
		if c.Rule != nil && evaluate.SurelyHolds(c.Rule, value, before) {
			return syntax.True
		}
		return c.Judge(value, before)
	}
	onCreate := judge(nil)
	onUpdate := onCreate
	if isTransition(c) {
		onUpdate = judge(before)
	}
	in.note(&in.onCreate, c, onCreate)
	in.note(&in.onUpdate, c, onUpdate)
}

func (in *inspector) note(faults *[]fault, c *schema.Constraint, outcome syntax.Outcome) {
	if outcome&^syntax.True == 0 {
		return
	}
	*faults = append(*faults, fault{constraint: c, at: slices.Clone(in.at), endsInError: outcome == syntax.Fails})
	if c.Keyword == crd.XListType || len(in.at) > 0 && isIdentity(in.at) {
		in.isPlain = false
	}
}

// isIdentity reports whether a path lies in the fields that every resource has.
func isIdentity(at manifest.Path) bool {
	return slices.Contains([]string{"apiVersion", "kind", "metadata"}, at[0].Name)
}

func isTransition(c *schema.Constraint) bool { return c.Rule != nil && c.Rule.IsTransition() }

func isBroken(c *schema.Constraint, value, before any) bool {
	return c.Judge(value, before)&^syntax.True != 0
}
