package upgrade

import (
	"context"
	"iter"
	"slices"

	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// mostEdits bounds the edits that are tried for one fault. Nearly always the first one decides.
const mostEdits = 32

// refusedEdit returns an edit of another field that is refused because of the fault, or nil.
func (t *trial) refusedEdit(f fault) *Edit {
	tries := 0
	for edit := range t.edits(t.ratchetedWith(f.at)) {
		if f.isEditedAt(edit.At) {
			continue
		} else if t.isRefusedFor(edit, f) {
			return edit
		}
		tries++
		if tries == mostEdits {
			break
		}
	}
	return nil
}

// ratchetedWith returns what must stay as it is for a faulty value to be let by. That is the value
// itself, unless it lies in a list without keys, whose items the server cannot pair with the stored ones.
func (t *trial) ratchetedWith(at manifest.Path) manifest.Path {
	for depth, step := range at {
		if step.IsItem && t.Schema.At(at[:depth]).ListType() != "map" {
			return at[:depth]
		}
	}
	return at
}

// isEditedAt reports whether a path leads to the faulty value itself. A list's items are part of it, but their fields are others.
func (f fault) isEditedAt(at manifest.Path) bool {
	return at.Covers(f.place()) || f.at.Covers(at) && !slices.ContainsFunc(at[len(f.at):], manifest.Step.IsName)
}

// isRefusedFor reports whether the fault refuses an edit that is right in itself, and that OLD did not refuse for another reason.
func (t *trial) isRefusedFor(edit *Edit, f fault) bool {
	faults := t.refusingEdit(edit)
	if !slices.ContainsFunc(faults, f.is) || !t.hasAll(slices.DeleteFunc(faults, f.is)) {
		return false
	}
	return t.earlier == nil || t.earlier.takes(edit)
}

// takes reports whether the same edit, made to the object as this CRD has it, meets no fault that the object lacks.
// The edit's own object will not do: another CRD has pruned and defaulted that.
func (t *trial) takes(edit *Edit) bool {
	t.try()
	if owner, _ := schema.ValueAt(t.sent, edit.At.Parent()); owner == nil {
		return true
	}
	return t.hasAll(t.refusingEdit(t.editFor(replacement{edit.At, edit.value}, edit.Within)))
}

func (t *trial) refusingEdit(edit *Edit) []fault {
	t.try()
	object := t.Read(t.holding(edit.Object))
	return t.refusingUpdate(t.inspect(object, t.stored), object, t.HasStatus && edit.At[0].Name == "status")
}

// hasAll reports whether the object has each of the faults without any edit.
func (t *trial) hasAll(faults []fault) bool {
	return !slices.ContainsFunc(faults, func(f fault) bool { return !t.known.has(f) })
}

// edits yields updates that differ from the object in one place at or below a path: first in a value that it has,
// then in a field or an item more, then in one less.
func (t *trial) edits(within manifest.Path) iter.Seq[*Edit] {
	return func(yield func(*Edit) bool) {
		value, isThere := schema.ValueAt(t.sent, within)
		if !isThere {
			return
		}
		for _, editsOf := range []func(schema.Visit) []replacement{t.changes, t.additions, removals} {
			for visit := range t.Schema.At(within).Visits(value, nil) {
				visit.At = within.Below(visit.At...)
				for _, r := range editsOf(visit) {
					if edit := t.editFor(r, within); edit != nil && !yield(edit) {
						return
					}
				}
			}
		}
	}
}

// replacement is a new value for a place, or none where the place is removed.
type replacement struct {
	at    manifest.Path
	value any
}

func (t *trial) editFor(r replacement, within manifest.Path) *Edit {
	if len(r.at) == 0 || isIdentity(r.at) {
		return nil
	}
	var edited any
	owner, _ := schema.ValueAt(t.sent, r.at.Parent())
	switch list, _ := owner.([]any); {
	case r.value == nil:
		edited = schema.Without(t.sent, r.at)
	case r.at.Last().IsItem && r.at.Last().Index == len(list):
		edited = schema.With(t.sent, r.at.Parent(), append(slices.Clip(list), r.value))
	default:
		edited = schema.With(t.sent, r.at, r.value)
	}
	return &Edit{Object: t.Read(edited.(map[string]any)), At: r.at, Within: within, Status: t.HasStatus && r.at[0].Name == "status", value: r.value}
}

func (t *trial) changes(visit schema.Visit) (all []replacement) {
	if schema.KindOf(visit.Value)&(schema.Object|schema.List) != 0 {
		return nil
	}
	for _, value := range t.valuesOf(visit.Schema) {
		if !isEqual(value, visit.Value) && len(all) < 2 {
			all = append(all, replacement{visit.At, value})
		}
	}
	return all
}

func (t *trial) additions(visit schema.Visit) (all []replacement) {
	add := func(at manifest.Path, field *schema.Schema, most int) {
		values := t.valuesOf(field)
		for _, value := range values[:min(most, len(values))] {
			all = append(all, replacement{at, value})
		}
	}
	switch value := visit.Value.(type) {
	case []any:
		if visit.Schema.Item != nil {
			add(visit.At.Item(len(value)), visit.Schema.Item, 2)
		}
	case map[string]any:
		for _, name := range visit.Schema.Names {
			if _, isSet := value[name]; !isSet && len(all) < mostEdits/4 {
				add(visit.At.Field(name), visit.Schema.Fields[name], 1)
			}
		}
		if _, isSet := value["edited"]; !isSet && visit.Schema.Value != nil {
			add(visit.At.Field("edited"), visit.Schema.Value, 1)
		} else if !isSet && visit.Schema.KeepsUnknown {
			all = append(all, replacement{visit.At.Field("edited"), true})
		}
	}
	return all
}

func removals(visit schema.Visit) []replacement { return []replacement{{at: visit.At}} }

// valuesOf returns some values that a field accepts. Each field has a search of its own, so that the order of the objects does not matter.
func (v *version) valuesOf(field *schema.Schema) []any {
	return remember(&v.values, field, func() []any {
		return sample.NewSearch(context.Background(), v.Validator, sample.Options{}).Values(field)
	})
}
