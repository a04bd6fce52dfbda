package cel

import (
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

func memberMatches(t *term) []edit {
	if !t.calls(overloads.Matches) || t.target != nil {
		return nil
	}
	return t.rewrittenAs(t.args[0].code().method(overloads.Matches, t.args[1].code()))
}

func setsAsMacros(t *term) []edit {
	if !t.calls("sets.contains", "sets.intersects", "sets.equivalent") {
		return nil
	}
	a, b, x := t.args[0], t.args[1], t.freshName("x")
	lookUp := func(macro string, each, in *term) code {
		return each.code().method(macro, x, compare(x, "in", in.code()))
	}
	// A macro over an empty list never reads the other one, which must still fail where it is absent.
	skips := func(each, in *term) bool {
		return !in.cannotFail() && (each.kind != listTerm || len(each.args) == 0)
	}
	present := func(list *term) code { return compare(call("size", list.code()), ">=", word("0")) }
	switch {
	case t.calls("sets.equivalent"):
		return t.rewrittenAs(and(lookUp("all", b, a), lookUp("all", a, b)))
	case t.calls("sets.contains") && skips(b, a):
		return t.rewrittenAs(and(present(a), lookUp("all", b, a)))
	case t.calls("sets.contains"):
		return t.rewrittenAs(lookUp("all", b, a))
	case !skips(a, b):
		return t.rewrittenAs(lookUp("exists", a, b))
	case !skips(b, a):
		return t.rewrittenAs(lookUp("exists", b, a))
	}
	return t.rewrittenAs(choose(present(b), lookUp("exists", a, b), word("false")))
}

// formatAsSum takes a literal format whose verbs are %s of a string or an integer, and %d of an integer.
func formatAsSum(t *term) []edit {
	if !t.calls("format") || t.args[0].kind != listTerm {
		return nil
	}
	format, ok := t.target.literal().(types.String)
	if !ok {
		return nil
	}
	var parts []code
	pending, rest, values := "", string(format), t.args[0].args
	for {
		before, after, found := strings.Cut(rest, "%")
		if pending += before; !found || after == "" {
			break
		}
		verb := after[0]
		if rest = after[1:]; verb == '%' {
			pending += "%"
			continue
		}
		if len(values) == 0 || values[0].optional || values[0].mayBeNull() {
			return nil
		}
		if pending != "" {
			parts, pending = append(parts, quoted(pending)), ""
		}
		switch value := values[0]; {
		case verb == 's' && value.is(types.StringKind):
			parts = append(parts, value.code())
		case (verb == 's' || verb == 'd') && value.is(types.IntKind):
			parts = append(parts, call("string", value.code()))
		default:
			return nil
		}
		values = values[1:]
	}
	if len(values) > 0 {
		return nil
	}
	if pending != "" || len(parts) == 0 {
		parts = append(parts, quoted(pending))
	}
	return t.rewrittenAs(chain("+", arithmetic, parts...))
}

// distinctAsMacros takes the test that a list has no repeats: list.distinct().size() == list.size().
func distinctAsMacros(t *term) []edit {
	if !t.calls(operators.Equals) {
		return nil
	}
	for side, operand := range t.args {
		distinct, list := operand.measured(), t.args[1-side].measured()
		if distinct == nil || list == nil || !distinct.calls("distinct") || distinct.target.code() != list.code() {
			continue
		}
		x, y := t.freshName("x"), t.freshName("y")
		return t.rewrittenAs(list.code().method("all", x, list.code().method("exists_one", y, compare(x, "==", y))))
	}
	return nil
}

// measured returns what a call of size() measures, or nil.
func (t *term) measured() *term {
	switch {
	case !t.calls(overloads.Size):
		return nil
	case t.target != nil:
		return t.target
	}
	return t.args[0]
}

func containsCIDRAsIP(t *term) []edit {
	if !t.calls("containsCIDR") || t.args[0].is(types.DynKind) {
		return nil
	}
	outer, inner := t.target.code(), t.args[0].code()
	if t.args[0].is(types.StringKind) {
		inner = call("cidr", inner)
	}
	return t.rewrittenAs(and(
		outer.method("containsIP", inner.method("ip")),
		compare(outer.method("prefixLength"), "<=", inner.method("prefixLength")),
	))
}

func endAsIndex(t *term) []edit {
	switch {
	case t.calls("first"):
		return t.rewrittenAs(t.target.code().index(word("?0")))
	case t.calls("last"):
		return t.rewrittenAs(t.target.code().index(word("?" + call("size", t.target.code()).text + " - 1")))
	}
	return nil
}

func compareQuantities(t *term) []edit {
	isQuantity := func(operand *term) bool { return operand.typ().IsExactType(apiservercel.QuantityType) }
	if !t.calls(operators.Equals) || !isQuantity(t.args[0]) || !isQuantity(t.args[1]) {
		return nil
	}
	return t.rewrittenAs(compare(t.args[0].code().method("compareTo", t.args[1].code()), "==", word("0")))
}
