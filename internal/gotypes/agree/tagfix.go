package agree

import (
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/report"
)

// tagFixes returns the edits of a field's type and tag after which none of its probes goes wrong.
func (v *version) tagFixes(field *gotypes.Field, r *rewrite) (fixes []report.Fix) {
	const newerGo = " Clients need Go 1.24 or later for it."
	options := []struct {
		edit           gotypes.Edit
		isWorthTrying  bool
		title, changes string
	}{
		{gotypes.Edit{Omission: gotypes.OmitEmpty}, r.isUnset, "Add omitempty to the tag", "Go clients no longer send the field when it is empty."},
		{gotypes.Edit{Omission: gotypes.OmitZero}, true, "Give the tag omitzero", "Go clients now leave the field out only when it is unset." + newerGo},
		{gotypes.Edit{Omission: gotypes.OmitEmpty, Pointer: true}, !field.Type.IsPointer, "Make the field a pointer", "The Go field is now nil when it is unset. Generate its DeepCopy again."},
		{gotypes.Edit{Omission: gotypes.OmitNever}, !r.isSent, "Have Go always send the field", "A Go client that leaves the field unset now sends a zero, and no default applies."},
	}
	for _, option := range options {
		if !option.isWorthTrying {
			continue
		}
		option.edit.Field = field.Type
		kind, edited := v.kind.After(option.edit), *field
		edited.Type = kind.At(field.Path)
		if v.rewriteOf(&edited, kind, false) != nil {
			continue
		}
		if edit, ok := option.edit.InSource(!field.Parent.Schema.Requires(field.Path.Last().Name)); ok {
			fixes = append(fixes, report.Fix{Title: option.title, Changes: option.changes, Go: []report.GoEdit{edit}})
		}
	}
	return fixes
}
