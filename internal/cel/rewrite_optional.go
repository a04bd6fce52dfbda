package cel

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// maybe is an optional value in older CEL: whether it is there, and what it is then.
type maybe struct{ present, value code }

// withoutOptional rewrites a term that makes a plain value of optional ones.
func withoutOptional(t *term) []edit {
	var replacement code
	var ok bool
	switch {
	case t.calls("orValue"):
		replacement, ok = orValue(t.target, t.args[0].code())
	case t.calls("hasValue", "value"):
		var m maybe
		if m, ok = unwrap(t.target); t.calls("value") {
			replacement = m.value // it fails by itself where it is absent
		} else {
			replacement = m.present
		}
	case t.kind == hasTerm && t.target.isOptional():
		var m maybe
		m, ok = unwrapField(t)
		replacement = m.present
	case t.calls(operators.Equals, operators.NotEquals) && t.args[0].isOptional() && t.args[1].isOptional():
		if replacement, ok = equalOptionals(t.args[0], t.args[1]); t.calls(operators.NotEquals) {
			replacement = not(replacement)
		}
	case t.kind == listTerm && slices.ContainsFunc(t.args, func(item *term) bool { return item.optional }):
		replacement, ok = sumOfItems(t.args)
	}
	if !ok {
		return nil
	}
	return t.rewrittenAs(replacement)
}

func orValue(t *term, fallback code) (code, bool) {
	switch {
	case t.calls("optional.none"):
		return fallback, true
	case t.calls("optional.of"):
		return t.args[0].code(), true
	case t.calls("or"):
		second, ok := orValue(t.args[0], fallback)
		if !ok {
			return code{}, false
		}
		return orValue(t.target, second)
	case t.isMacro("optMap", "optFlatMap"):
		m, ok := unwrap(t.target)
		if !ok {
			return code{}, false
		}
		body, ok := substitute(t.args[0], t.variables[0], m.value, t.target)
		if t.isMacro("optFlatMap") {
			body = body.method("orValue", fallback)
		}
		return choose(m.present, body, fallback), ok
	}
	m, ok := unwrap(t)
	return choose(m.present, m.value, fallback), ok
}

// unwrap also takes a plain value, as one that is always there.
func unwrap(t *term) (maybe, bool) {
	switch {
	case !t.isOptional():
		return maybe{always(), t.code()}, !t.is(types.DynKind)
	case t.kind == fieldTerm, t.kind == optFieldTerm:
		return unwrapField(t)
	case t.calls(operators.Index, operators.OptIndex):
		return unwrapIndex(t.args[0], t.args[1])
	case t.calls("optional.of"):
		return maybe{always(), t.args[0].code()}, t.args[0].cannotFail()
	case t.calls("or"):
		first, firstOK := unwrap(t.target)
		second, secondOK := unwrap(t.args[0])
		// || would hide a failure of the first.
		return maybe{choose(first.present, always(), second.present), choose(first.present, first.value, second.value)}, firstOK && secondOK
	}
	return maybe{}, false
}

func unwrapField(t *term) (maybe, bool) {
	owner, ok := unwrap(t.target)
	if kind := t.target.heldType().Kind(); !ok || kind != types.StructKind && kind != types.MapKind || t.inBackticks() {
		return maybe{}, false
	}
	if t.target.mayBeNull() { // .? passes over a null, where an old has() fails
		if t.target.heldType().Kind() != types.StructKind {
			return maybe{}, false
		}
		owner.present = and(owner.present, compare(owner.value, "!=", word("null")))
	}
	value := owner.value.dot(t.name)
	return maybe{and(owner.present, call("has", value)), value}, true
}

func unwrapIndex(container, key *term) (maybe, bool) {
	owner, ok := unwrap(container)
	var inside code
	switch kind, size := container.heldType().Kind(), call("size", owner.value); {
	case container.mayBeNull(): // an optional index passes over a null, where `in` and size() fail
		return maybe{}, false
	case kind == types.MapKind:
		inside = compare(key.code(), "in", owner.value)
	case kind != types.ListKind || !key.is(types.IntKind):
		return maybe{}, false
	case key.code().text == size.text+" - 1":
		inside = compare(size, ">", word("0"))
	default:
		inside = compare(size, ">", key.code())
		if index, isLiteral := key.literal().(types.Int); !isLiteral || index < 0 {
			inside = choose(inside, compare(key.code(), ">=", word("0")), word("false"))
		}
	}
	return maybe{and(owner.present, inside), owner.value.index(key.code())}, ok
}

func equalOptionals(a, b *term) (code, bool) {
	if a.calls("optional.none", "optional.of") {
		a, b = b, a
	}
	first, ok := unwrap(a)
	if !ok || b.calls("optional.none") {
		return not(first.present), ok
	}
	second, ok := unwrap(b)
	same := compare(first.value, "==", second.value)
	if second.present == always() {
		return and(first.present, same), ok
	}
	return choose(first.present, and(second.present, same), not(second.present)), ok
}

// sumOfItems spells a list literal with optional items as a sum of short lists.
func sumOfItems(items []*term) (code, bool) {
	parts := make([]code, len(items))
	for at, item := range items {
		m, ok := maybe{always(), item.code()}, true
		if item.optional {
			m, ok = unwrap(item)
		}
		if !ok {
			return code{}, false
		}
		parts[at] = choose(m.present, word("["+m.value.text+"]"), word("[]"))
	}
	return chain("+", arithmetic, parts...), true
}
