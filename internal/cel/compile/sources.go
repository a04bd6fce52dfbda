package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// Sources returns the parts of the schema that the term's value may come from. For has(), that is the field
// which it tests, and for a list that CEL makes, it is what the list is made of.
func (t *Term) Sources() (sources []SchemaType) {
	scope := t.Source.Scope
	if object, isObject := scope.objects()[t.HeldType().TypeName()]; isObject {
		return []SchemaType{object}
	}
	switch {
	case t.IsName():
		return t.variableSources()
	case t.selects() && t.Target.HeldType().Kind() == types.StructKind:
		if owner, isObject := scope.objects()[t.Target.HeldType().TypeName()]; isObject {
			if field, isDeclared := owner.At(t.EscapedName()); isDeclared {
				return []SchemaType{field}
			}
		}
		return nil
	case t.selects(), t.Calls(operators.Index, operators.OptIndex, "first", "last", "min", "max"):
		return t.Operands()[0].memberSources()
	case t.IsMacro("map", "optMap", "optFlatMap", "transformList", "transformMap"):
		return t.Args[len(t.Args)-1].Sources()
	case t.IsMacro("filter", "sortBy"):
		return t.Target.Sources()
	case t.Calls(operators.Conditional):
		return slices.Concat(t.Args[1].Sources(), t.Args[2].Sources())
	case t.Kind == ListTerm, t.Kind == MapTerm,
		t.Calls("value", "orValue", "or", "optional.of", overloads.TypeConvertDyn),
		t.Kind == CallTerm && t.IsOfType(types.ListKind):
		for _, operand := range t.Operands() {
			sources = append(sources, operand.Sources()...)
		}
	}
	return sources
}

func (t *Term) variableSources() []SchemaType {
	macro := t.binder()
	switch {
	case macro == nil && (t.Name == syntax.Self || t.Name == syntax.OldSelf):
		return []SchemaType{t.Source.Scope.SchemaType}
	case macro == nil:
		return nil
	case macro.Target.IsOptional():
		return macro.Target.Sources()
	case t.Name == macro.Variables[0] && (len(macro.Variables) == 2 || macro.Target.IsOfType(types.MapKind)):
		return nil // an index or a key
	}
	return macro.Target.memberSources()
}

// memberSources returns the sources of a list's items, or of a map's values.
func (t *Term) memberSources() []SchemaType {
	sources := t.Sources()
	for at, source := range sources {
		if member, ok := source.At(ItemsStep); ok {
			sources[at] = member
		}
	}
	return sources
}

// Origins returns the paths from self or oldSelf, such as self.a.b, from which the term's value is computed.
func (t *Term) Origins() (origins []*Term) {
	start := t
	for start.Kind == FieldTerm {
		start = start.Target
	}
	switch {
	case start.IsName() && start.binder() != nil:
		return start.binder().Target.Origins()
	case start.IsName() && (start.Name == syntax.Self || start.Name == syntax.OldSelf):
		return []*Term{t}
	}
	for _, operand := range t.Operands() {
		origins = append(origins, operand.Origins()...)
	}
	return origins
}

// MayBeNull reports whether the term could be a null item or map value. A null property counts as absent.
func (t *Term) MayBeNull() bool {
	isProperty := t.selects() && t.Target.HeldType().Kind() == types.StructKind
	isRoot := t.IsName() && t.binder() == nil
	return !isProperty && !isRoot && t.Kind != ListTerm && slices.ContainsFunc(t.Sources(), func(s SchemaType) bool {
		return s.isMember && s.Schema.Nullable
	})
}
