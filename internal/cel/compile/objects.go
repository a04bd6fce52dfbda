package compile

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// isEmptyObject is true of the objects that older releases cannot turn into CEL values.
func isEmptyObject(s SchemaType) bool {
	return s.Decl != nil && s.Decl.IsObject() && len(s.Schema.Properties) == 0 && !s.Schema.XPreserveUnknownFields
}

// readsEmptyObject reports whether evaluating the term turns such an object into a value.
func (t *Term) readsEmptyObject() bool {
	name := t.Type().TypeName()
	switch {
	case t.Kind == HasTerm, t.Kind == OptFieldTerm:
		owner := t.Target.HeldType()
		name = owner.TypeName() + "." + t.EscapedName() // the type of an object is named after its path
		if owner.Kind() == types.MapKind {
			name = owner.Parameters()[1].TypeName()
		}
	case t.Calls(operators.In) && t.Args[1].IsOfType(types.MapKind):
		name = t.Args[1].Type().Parameters()[1].TypeName()
	case t.Compared() != nil:
		return t.compares(isEmptyObject)
	}
	return isEmptyObject(t.Source.Scope.objects()[name])
}
