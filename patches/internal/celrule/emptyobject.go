package celrule

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// emptyObjects names the object types of a scope that older releases cannot turn into CEL
// values: those that declare no properties and keep no unknown fields.
type emptyObjects struct {
	// empty has each such type.
	empty map[string]bool
	// holding has those types, and each that has one somewhere inside.
	holding map[string]bool
}

func findEmptyObjects(root shape) emptyObjects {
	found := emptyObjects{empty: map[string]bool{}, holding: map[string]bool{}}
	found.search(root)
	return found
}

func (o emptyObjects) search(s shape) (holds bool) {
	if element, ok := s.at(itemsStep); ok {
		return o.search(element)
	}
	if !s.decl.IsObject() {
		return false
	}
	name := s.decl.TypeName()
	if len(s.schema.Properties) == 0 && !s.schema.XPreserveUnknownFields {
		o.empty[name], holds = true, true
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

func (o emptyObjects) heldBy(typ *types.Type) bool {
	return o.holding[typ.TypeName()] || slices.ContainsFunc(typ.Parameters(), o.heldBy)
}

// readsEmptyObject reports whether evaluating the term turns such an object into a value.
func (t *term) readsEmptyObject() bool {
	objects := t.text.scope.emptyObjects()
	switch {
	case len(objects.empty) == 0:
		return false
	case t.kind == hasTerm, t.kind == optFieldTerm:
		owner := t.target.heldType()
		if owner.Kind() == types.MapKind {
			return objects.empty[owner.Parameters()[1].TypeName()]
		}
		// The type of an object is named after its path.
		return objects.empty[owner.TypeName()+"."+t.escapedName()]
	case t.calls(operators.In) && t.args[1].is(types.MapKind):
		return objects.empty[t.args[1].typ().Parameters()[1].TypeName()]
	case t.calls(operators.Equals, operators.NotEquals, operators.In, "indexOf", "lastIndexOf",
		"sets.contains", "sets.intersects", "sets.equivalent", "distinct"):
		operands := t.args
		if t.target != nil {
			operands = []*term{t.target}
		}
		// A comparison with null or an empty list does not look inside.
		return !slices.ContainsFunc(operands, func(operand *term) bool {
			return !objects.heldBy(operand.typ()) || operand.kind == listTerm && len(operand.args) == 0
		})
	}
	return objects.empty[t.typ().TypeName()]
}

// escapedName is the name of a selected field as every release spells it.
func (t *term) escapedName() string {
	if t.selectsReservedWord() {
		return "__" + t.name + "__"
	}
	return t.name
}
