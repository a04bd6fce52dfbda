package cel

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// objectTypes names those object types of a scope that pass a test.
type objectTypes struct {
	test func(*schema.Structural) bool
	// passing has each such type.
	passing map[string]bool
	// holding has those types, and each that has one somewhere inside.
	holding map[string]bool
}

func findObjectTypes(root shape, test func(*schema.Structural) bool) objectTypes {
	found := objectTypes{test: test, passing: map[string]bool{}, holding: map[string]bool{}}
	found.search(root)
	return found
}

func (o objectTypes) search(s shape) (holds bool) {
	if element, ok := s.at(itemsStep); ok {
		return o.search(element)
	}
	if !s.decl.IsObject() {
		return false
	}
	name := s.decl.TypeName()
	if o.test(s.schema) {
		o.passing[name], holds = true, true
	}
	for step := range s.decl.Fields {
		field, _ := s.at(step)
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
func (t *term) compares(objects objectTypes) (isComparison, looksInside bool) {
	if !t.calls(operators.Equals, operators.NotEquals, operators.In, "indexOf", "lastIndexOf",
		"sets.contains", "sets.intersects", "sets.equivalent", "distinct") {
		return false, false
	}
	operands := t.args
	if t.target != nil {
		operands = []*term{t.target}
	}
	// A comparison with null or an empty list does not look inside.
	return true, !slices.ContainsFunc(operands, func(operand *term) bool {
		return !objects.heldBy(operand.typ()) || operand.kind == listTerm && len(operand.args) == 0
	})
}
