package gotypes

import (
	"go/types"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/report"
)

// Omission says when Go leaves a field out.
type Omission string

// OmitEmpty never leaves out a struct. OmitZero does, and tells an empty list from a nil one.
const (
	OmitNever Omission = ""
	OmitEmpty Omission = "omitempty"
	OmitZero  Omission = "omitzero"
)

// Edit is a change to one of the project's fields that leaves its schema as it is.
type Edit struct {
	Field *Type
	// Pointer makes the field a pointer.
	Pointer  bool
	Omission Omission
}

func (e Edit) apply(declared types.Type, own tag) (types.Type, tag) {
	if e.Pointer {
		declared = types.NewPointer(declared)
	}
	// An older Go ignores omitzero, so a struct keeps the omitempty that does nothing for it.
	own.omitsEmpty = e.Omission == OmitEmpty || e.Omission == OmitZero && own.omitsEmpty && e.Field.value().Kind() == reflect.Struct
	own.omitsZero = e.Omission == OmitZero
	return declared, own
}

// After returns what a kind would be once the edits are made.
func (t *Type) After(edits ...Edit) *Type {
	b := &builder{packages: t.Packages, built: maps.Clone(t.builder.built), constants: maps.Clone(t.builder.constants), edits: edits}
	maps.DeleteFunc(b.built, func(_ types.Type, built *Type) bool { return !built.IsDependency })
	return b.kind(t.Named)
}

// InSource returns the edit as a change to the field's line. ok is false where the module might then not compile.
// isOptional says whether the schema lets an object lack the field.
func (e Edit) InSource(isOptional bool) (_ report.GoEdit, ok bool) {
	field, packages := e.Field.Field, e.Field.Packages
	text, ok := packages.TextOf(field)
	if !ok || e.Pointer && packages.IsNamedInCode(field) {
		return report.GoEdit{}, false
	}
	spelling := func(part report.Source) string { return part.Text[part.From:part.To] }
	goType, tags := spelling(text.Type), spelling(text.Tag)
	written := reflect.StructTag(strings.Trim(tags, "`")).Get("json")
	if e.Pointer {
		goType = "*" + goType
	}
	_, own := e.apply(field.Type(), e.Field.tag)
	line := field.Name() + " " + goType + " " + strings.Replace(tags, "json:"+strconv.Quote(written), "json:"+strconv.Quote(own.String()), 1)
	// Without omitempty or a marker, controller-gen requires the field. Only its newer releases know omitzero.
	if !own.omitsEmpty && isOptional && !text.SaysPresence {
		line = "// +optional\n" + line
	}
	whole := text.Whole
	return report.GoEdit{File: whole.File, Line: whole.Line, From: whole.From, To: whole.To, Old: spelling(whole), New: line}, written != "" && whole.Line == text.Tag.Line
}
