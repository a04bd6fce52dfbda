package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// isEmptyObject is true of the objects that older releases cannot turn into CEL values.
func isEmptyObject(s *schema.Structural) bool {
	return len(s.Properties) == 0 && !s.XPreserveUnknownFields
}

// readsEmptyObject reports whether evaluating the term turns such an object into a value.
func (t *Term) readsEmptyObject() bool {
	objects := t.Source.Scope.emptyObjects()
	switch {
	case len(objects.passing) == 0:
		return false
	case t.Kind == HasTerm, t.Kind == OptFieldTerm:
		owner := t.Target.HeldType()
		if owner.Kind() == types.MapKind {
			return objects.passing[owner.Parameters()[1].TypeName()]
		}
		// The type of an object is named after its path.
		return objects.passing[owner.TypeName()+"."+t.EscapedName()]
	case t.Calls(operators.In) && t.Args[1].IsOfType(types.MapKind):
		return objects.passing[t.Args[1].Type().Parameters()[1].TypeName()]
	}
	if isComparison, looksInside := t.compares(objects); isComparison {
		return looksInside
	}
	return objects.passing[t.Type().TypeName()]
}

func hasNullableField(s *schema.Structural) bool {
	for _, property := range s.Properties {
		if property.Nullable {
			return true
		}
	}
	return false
}

func (t *Term) comparesNullableFields() bool {
	_, looksInside := t.compares(t.Source.Scope.nullableObjects())
	return looksInside
}

// objectTypes names those object types of a scope that pass a test.
type objectTypes struct {
	test func(*schema.Structural) bool
	// passing has each such type.
	passing map[string]bool
	// holding has those types, and each that has one somewhere inside.
	holding map[string]bool
}

func findObjectTypes(root SchemaType, test func(*schema.Structural) bool) objectTypes {
	found := objectTypes{test: test, passing: map[string]bool{}, holding: map[string]bool{}}
	found.search(root)
	return found
}

func (o objectTypes) search(s SchemaType) (holds bool) {
	if element, ok := s.At(ItemsStep); ok {
		return o.search(element)
	}
	if !s.Decl.IsObject() {
		return false
	}
	name := s.Decl.TypeName()
	if o.test(s.Schema) {
		o.passing[name], holds = true, true
	}
	for step := range s.Decl.Fields {
		field, _ := s.At(step)
		holds = o.search(field) || holds
	}
	if holds {
		o.holding[name] = true
	}
	return holds
}

func (o objectTypes) heldBy(typ *types.Type) bool {
	return o.holding[typ.TypeName()] || slices.ContainsFunc(typ.Parameters(), o.heldBy)
}

// compares reports whether the term tests values for equality, and if so whether it looks inside one of the types.
func (t *Term) compares(objects objectTypes) (isComparison, looksInside bool) {
	if !t.Calls(operators.Equals, operators.NotEquals, operators.In, "indexOf", "lastIndexOf",
		"sets.contains", "sets.intersects", "sets.equivalent", "distinct") {
		return false, false
	}
	operands := t.Args
	if t.Target != nil {
		operands = []*Term{t.Target}
	}
	// A comparison with null or an empty list does not look inside.
	return true, !slices.ContainsFunc(operands, func(operand *Term) bool {
		return !objects.heldBy(operand.Type()) || operand.Kind == ListTerm && len(operand.Args) == 0
	})
}
