package compile

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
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
	case t.compared() != nil:
		return t.compares(isEmptyObject)
	}
	return isEmptyObject(t.Source.Scope.objects()[name])
}

func hasNullableField(s SchemaType) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Schema.Properties)), func(field structuralschema.Structural) bool { return field.Nullable })
}

// compared returns the values that the term tests for equality, if it is such a test.
func (t *Term) compared() []*Term {
	switch {
	case !t.Calls(operators.Equals, operators.NotEquals, operators.In, "indexOf", "lastIndexOf", "sets.contains", "sets.intersects", "sets.equivalent", "distinct"):
		return nil
	case t.Target != nil:
		return []*Term{t.Target}
	}
	return t.Args
}

// compares reports whether the term tests for equality, and looks inside an object that passes the test.
// A comparison with null or an empty list does not look inside.
func (t *Term) compares(test func(SchemaType) bool) bool {
	var holds func(typ *types.Type) bool
	holds = func(typ *types.Type) bool {
		object, isObject := t.Source.Scope.objects()[typ.TypeName()]
		return isObject && object.Holds(test) || slices.ContainsFunc(typ.Parameters(), holds)
	}
	return t.compared() != nil && !slices.ContainsFunc(t.compared(), func(operand *Term) bool {
		return !holds(operand.Type()) || operand.Kind == ListTerm && len(operand.Args) == 0
	})
}
