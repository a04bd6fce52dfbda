package rewrite

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// maybe is an optional value in older CEL: whether it is there, and what it is then.
type maybe struct{ present, value code.Code }

// withoutOptional rewrites a term that makes a plain value of optional ones.
func withoutOptional(t *compile.Term) []compile.Edit {
	var replacement code.Code
	var ok bool
	switch {
	case t.Calls("orValue"):
		replacement, ok = orValue(t.Target, t.Args[0].Code())
	case t.Calls("value") && t.Target.Calls("optional.of"):
		replacement, ok = t.Target.Args[0].Code(), true
	case t.Calls("hasValue", "value"):
		var m maybe
		m, ok = unwrap(t.Target)
		if t.Calls("value") {
			replacement = m.value // it fails by itself where it is absent
		} else {
			replacement = m.present
		}
	case t.Kind == compile.HasTerm && t.Target.IsOptional():
		var m maybe
		m, ok = unwrapField(t)
		replacement = m.present
	case t.Calls(operators.Equals, operators.NotEquals) && t.Args[0].IsOptional() && t.Args[1].IsOptional():
		replacement, ok = equalOptionals(t.Args[0], t.Args[1])
		if t.Calls(operators.NotEquals) {
			replacement = code.Not(replacement)
		}
	case t.Kind == compile.ListTerm && slices.ContainsFunc(t.Args, func(item *compile.Term) bool { return item.Optional }):
		replacement, ok = sumOfItems(t.Args)
	}
	if !ok {
		return nil
	}
	return replace(t, replacement)
}

func orValue(t *compile.Term, fallback code.Code) (code.Code, bool) {
	switch {
	case t.Calls("optional.none"):
		return fallback, true
	case t.Calls("optional.of"):
		return t.Args[0].Code(), true
	case t.Calls("or"):
		second, ok := orValue(t.Args[0], fallback)
		if !ok {
			return code.Code{}, false
		}
		return orValue(t.Target, second)
	case t.IsMacro("optMap", "optFlatMap"):
		m, ok := unwrap(t.Target)
		if !ok {
			return code.Code{}, false
		}
		body, ok := compile.Substitute(t.Args[0], t.Variables[0], m.value, t.Target)
		if t.IsMacro("optFlatMap") {
			body = body.Method("orValue", fallback)
		}
		return code.Choose(m.present, body, fallback), ok
	}
	m, ok := unwrap(t)
	return code.Choose(m.present, m.value, fallback), ok
}

// unwrap also takes a plain value, as one that is always there.
func unwrap(t *compile.Term) (maybe, bool) {
	switch {
	case !t.IsOptional():
		return maybe{code.True(), t.Code()}, !t.IsOfType(types.DynKind)
	case t.Kind == compile.FieldTerm, t.Kind == compile.OptFieldTerm:
		return unwrapField(t)
	case t.Calls(operators.Index, operators.OptIndex):
		return unwrapIndex(t.Args[0], t.Args[1])
	case t.Calls("optional.of"):
		return maybe{code.True(), t.Args[0].Code()}, t.Args[0].CannotFail()
	case t.Calls("or"):
		first, firstOK := unwrap(t.Target)
		second, secondOK := unwrap(t.Args[0])
		// || would hide a failure of the first.
		return maybe{code.Choose(first.present, code.True(), second.present), code.Choose(first.present, first.value, second.value)}, firstOK && secondOK
	}
	return maybe{}, false
}

func unwrapField(t *compile.Term) (maybe, bool) {
	owner, ok := unwrap(t.Target)
	if kind := t.Target.HeldType().Kind(); !ok || kind != types.StructKind && kind != types.MapKind || t.InBackticks() {
		return maybe{}, false
	}
	if t.Target.MayBeNull() { // .? passes over a null, where an old has() fails
		owner.present = code.And(owner.present, compile.NotNull(owner.value, t.Target.HeldType().Kind()))
	}
	value := owner.value.Dot(t.Name)
	return maybe{code.And(owner.present, code.Call("has", value)), value}, true
}

func unwrapIndex(container, key *compile.Term) (maybe, bool) {
	owner, ok := unwrap(container)
	var inside code.Code
	switch kind, size := container.HeldType().Kind(), code.Call("size", owner.value); {
	case container.MayBeNull(): // an optional index passes over a null, where `in` and size() fail
		return maybe{}, false
	case kind == types.MapKind:
		inside = code.Compare(key.Code(), "in", owner.value)
	case kind != types.ListKind || !key.IsOfType(types.IntKind):
		return maybe{}, false
	case key.Code().Text == size.Text+" - 1":
		inside = code.Compare(size, ">", code.Word("0"))
	default:
		inside = code.Compare(size, ">", key.Code())
		if index, isLiteral := key.Literal().(types.Int); !isLiteral || index < 0 {
			inside = code.Choose(inside, code.Compare(key.Code(), ">=", code.Word("0")), code.False())
		}
	}
	return maybe{code.And(owner.present, inside), owner.value.Index(key.Code())}, ok
}

func equalOptionals(a, b *compile.Term) (code.Code, bool) {
	if a.Calls("optional.none", "optional.of") {
		a, b = b, a
	}
	first, ok := unwrap(a)
	if !ok || b.Calls("optional.none") {
		return code.Not(first.present), ok
	}
	second, ok := unwrap(b)
	same := code.Compare(first.value, "==", second.value)
	if second.present == code.True() {
		return code.And(first.present, same), ok
	}
	return code.Choose(first.present, code.And(second.present, same), code.Not(second.present)), ok
}

// sumOfItems spells a list literal with optional items as a sum of short lists.
func sumOfItems(items []*compile.Term) (code.Code, bool) {
	parts := make([]code.Code, len(items))
	for at, item := range items {
		m, ok := maybe{code.True(), item.Code()}, true
		if item.Optional {
			m, ok = unwrap(item)
		}
		if !ok {
			return code.Code{}, false
		}
		parts[at] = code.Choose(m.present, code.List(m.value), code.List())
	}
	return code.Chain("+", code.Arithmetic, parts...), true
}

// selectFromValue takes the value out of an optional before it selects from it, so that no release reads it as JSON.
func selectFromValue(t *compile.Term) []compile.Edit {
	steps := t.Selections()
	if steps == nil || steps[0].Operands()[0].IsName() || !t.MisreadsJSON() { // a variable is JSON however it is read
		return nil
	}
	variable := t.FreshName("v")
	value := variable
	for _, step := range steps {
		switch {
		case step.Kind == compile.CallTerm:
			value = value.Index(code.Word("?" + step.Args[1].Code().Text))
		case step.Target.HeldType().Kind() == types.MapKind:
			value = value.Index(code.Word("?" + code.Quoted(step.Name).Text))
		default:
			value = value.Dot("?" + step.EscapedName())
		}
	}
	selected := steps[0].Operands()[0].Code().Method("optFlatMap", variable, value)
	if t.Kind == compile.HasTerm {
		return replace(t, selected.Method("hasValue"))
	}
	return replace(t, selected)
}
