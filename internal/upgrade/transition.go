package upgrade

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// frozenByTransitions returns a fault for each new transition rule that refuses the edit of a field which it does
// not name, as self == oldSelf on spec does. One that makes a single field immutable does no more than it says.
func (t *trial) frozenByTransitions() (found []fault) {
	if t.earlier == nil {
		return nil
	}
	rules := remember(&t.newTransitions, t.earlier.version, func() map[*schema.Schema][]*schema.Constraint {
		return newTransitions(t.earlier.Schema, t.Schema)
	})
	if len(rules) == 0 {
		return nil
	}
	for visit := range t.Schema.Visits(t.sent, t.stored) {
		for _, c := range rules[visit.Schema] {
			if visit.Before == nil || visit.Breaks(c) {
				continue
			}
			f := fault{constraint: c, at: visit.At, verdict: Frozen}
			f.edit = t.editAgainst(f, visit.Before)
			if f.edit != nil {
				found = append(found, f)
			}
		}
	}
	return found
}

// editAgainst tries a few edits in each part of the value that a transition rule stands on.
func (t *trial) editAgainst(f fault, before any) *Edit {
	const editsOfPart = 2
	isNamed := schema.Mentions(f.constraint.Rule.Rule)
	tries := map[manifest.Step]int{}
	for edit := range t.edits(f.at) {
		// A rule that keeps a field or an item from being removed does not hinder other edits.
		if _, isThere := schema.ValueAt(edit.Object, edit.At); !isThere || len(tries) > mostEdits || f.isEditedAt(edit.At) {
			continue
		}
		part := edit.At[len(f.at)]
		if tries[part] == editsOfPart || isNamed(lastName(edit.At)) {
			continue
		}
		tries[part]++
		if value, _ := schema.ValueAt(edit.Object, f.at); isBroken(f.constraint, value, before) && t.isRefusedFor(edit, f) {
			return edit
		}
	}
	return nil
}

func lastName(path manifest.Path) string {
	for _, step := range slices.Backward(path) {
		if step.IsName() {
			return step.Name
		}
	}
	return ""
}

// newTransitions returns the transition rules on objects and lists that the earlier schema does not have.
func newTransitions(old, next *schema.Schema) map[*schema.Schema][]*schema.Constraint {
	found := map[*schema.Schema][]*schema.Constraint{}
	for path, field := range next.Paths() {
		if field.Kinds()&(schema.Object|schema.List) == 0 || !slices.ContainsFunc(field.Rules, (*schema.Rule).IsTransition) {
			continue
		}
		earlier := old.At(path)
		for _, c := range field.Constraints() {
			if isTransition(c) &&
				(earlier == nil || !slices.ContainsFunc(earlier.Rules, func(had *schema.Rule) bool { return had.Rule == c.Rule.Rule })) {
				found[field] = append(found[field], c)
			}
		}
	}
	return found
}
