package cel

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// isEmptyObject is true of the objects that older releases cannot turn into CEL values.
func isEmptyObject(s *schema.Structural) bool {
	return len(s.Properties) == 0 && !s.XPreserveUnknownFields
}

// readsEmptyObject reports whether evaluating the term turns such an object into a value.
func (t *term) readsEmptyObject() bool {
	objects := t.text.scope.emptyObjects()
	switch {
	case len(objects.passing) == 0:
		return false
	case t.kind == hasTerm, t.kind == optFieldTerm:
		owner := t.target.heldType()
		if owner.Kind() == types.MapKind {
			return objects.passing[owner.Parameters()[1].TypeName()]
		}
		// The type of an object is named after its path.
		return objects.passing[owner.TypeName()+"."+t.escapedName()]
	case t.calls(operators.In) && t.args[1].is(types.MapKind):
		return objects.passing[t.args[1].typ().Parameters()[1].TypeName()]
	}
	if isComparison, looksInside := t.compares(objects); isComparison {
		return looksInside
	}
	return objects.passing[t.typ().TypeName()]
}

// escapedName is the name of a selected field as every release spells it.
func (t *term) escapedName() string {
	if t.selectsReservedWord() {
		return "__" + t.name + "__"
	}
	return t.name
}
