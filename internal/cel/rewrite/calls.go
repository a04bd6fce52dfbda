package rewrite

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// oneVariable looks a map's value up by its key, and leaves out a list's index that nothing reads.
func oneVariable(t *compile.Term) []compile.Edit {
	name, ok := map[string]string{
		"all": "all", "exists": "exists", "existsOne": "exists_one", "exists_one": "exists_one", "transformList": "map",
	}[t.Name]
	if !ok || len(t.Variables) != 2 {
		return nil
	}
	key, value := t.Variables[0], t.Variables[1]
	var args []code.Code
	switch {
	case t.Target.IsOfType(types.ListKind) && !slices.ContainsFunc(t.Args, func(arg *compile.Term) bool { return arg.Mentions(key) }):
		args = append([]code.Code{code.Word(value)}, compile.Codes(t.Args)...)
	case t.Target.IsOfType(types.MapKind) && !t.Target.Mentions(key):
		args = []code.Code{code.Word(key)}
		for _, arg := range t.Args {
			body, ok := compile.Substitute(arg, value, t.Target.Code().Index(code.Word(key)), t.Target, key)
			if !ok {
				return nil
			}
			args = append(args, body)
		}
	default:
		return nil
	}
	return replace(t, t.Target.Code().Method(name, args...))
}

func memberMatches(t *compile.Term) []compile.Edit {
	if !t.Calls(overloads.Matches) || t.Target != nil {
		return nil
	}
	return replace(t, t.Args[0].Code().Method(overloads.Matches, t.Args[1].Code()))
}

func setsAsMacros(t *compile.Term) []compile.Edit {
	if !t.Calls("sets.contains", "sets.intersects", "sets.equivalent") {
		return nil
	}
	a, b, x := t.Args[0], t.Args[1], t.FreshName("x")
	lookUp := func(macro string, each, in *compile.Term) code.Code {
		return each.Code().Method(macro, x, code.Compare(x, "in", in.Code()))
	}
	// A macro over an empty list never reads the other one, which must still fail where it is absent.
	skips := func(each, in *compile.Term) bool {
		return !in.CannotFail() && (each.Kind != compile.ListTerm || len(each.Args) == 0)
	}
	present := func(list *compile.Term) code.Code {
		return code.Compare(code.Call("size", list.Code()), ">=", code.Word("0"))
	}
	switch {
	case t.Calls("sets.equivalent"):
		return replace(t, code.And(lookUp("all", b, a), lookUp("all", a, b)))
	case t.Calls("sets.contains") && skips(b, a):
		return replace(t, code.And(present(a), lookUp("all", b, a)))
	case t.Calls("sets.contains"):
		return replace(t, lookUp("all", b, a))
	case !skips(a, b):
		return replace(t, lookUp("exists", a, b))
	case !skips(b, a):
		return replace(t, lookUp("exists", b, a))
	}
	return replace(t, code.Choose(present(b), lookUp("exists", a, b), code.False()))
}

// formatAsSum takes a literal format whose verbs are %s of a string or an integer, and %d of an integer.
func formatAsSum(t *compile.Term) []compile.Edit {
	if !t.Calls("format") || t.Args[0].Kind != compile.ListTerm {
		return nil
	}
	format, ok := t.Target.Literal().(types.String)
	if !ok {
		return nil
	}
	var parts []code.Code
	pending, rest, values := "", string(format), t.Args[0].Args
	for {
		before, after, found := strings.Cut(rest, "%")
		pending += before
		if !found || after == "" {
			break
		}
		verb := after[0]
		rest = after[1:]
		if verb == '%' {
			pending += "%"
			continue
		}
		if len(values) == 0 || values[0].Optional || values[0].MayBeNull() {
			return nil
		}
		if pending != "" {
			parts, pending = append(parts, code.Quoted(pending)), ""
		}
		switch value := values[0]; {
		case verb == 's' && value.IsOfType(types.StringKind):
			parts = append(parts, value.Code())
		case (verb == 's' || verb == 'd') && value.IsOfType(types.IntKind):
			parts = append(parts, code.Call("string", value.Code()))
		default:
			return nil
		}
		values = values[1:]
	}
	if len(values) > 0 {
		return nil
	}
	if pending != "" || len(parts) == 0 {
		parts = append(parts, code.Quoted(pending))
	}
	return replace(t, code.Chain("+", code.Arithmetic, parts...))
}

// distinctAsMacros takes the test that a list has no repeats: list.distinct().size() == list.size().
func distinctAsMacros(t *compile.Term) []compile.Edit {
	if !t.Calls(operators.Equals) {
		return nil
	}
	for side, operand := range t.Args {
		distinct, list := operand.Measured(), t.Args[1-side].Measured()
		if distinct == nil || list == nil || !distinct.Calls("distinct") || distinct.Target.Code() != list.Code() {
			continue
		}
		items, x, y := list.Code(), t.FreshName("x"), t.FreshName("y")
		same := code.Compare(x, "==", y)
		// An object with a null may equal another that does not equal it. distinct() asks the later of two items.
		if sources := list.Sources(); len(sources) > 0 && sources[0].Holds(compile.SchemaType.HasNullableField) {
			if count := sources[0].Decl.MaxElements; sources[0].Decl.IsList() && count <= mostIndexes {
				differs := code.Or(code.Compare(y, ">=", x), code.Compare(items.Index(x), "!=", items.Index(y)))
				return replace(t, indexes(count).Method("all", x, code.Or(code.Compare(x, ">=", code.Call("size", items)), indexes(count).Method("all", y, differs))))
			}
			same = code.And(same, code.Compare(y, "==", x))
		}
		return replace(t, items.Method("all", x, items.Method("exists_one", y, same)))
	}
	return nil
}

func containsCIDRAsIP(t *compile.Term) []compile.Edit {
	if !t.Calls("containsCIDR") || t.Args[0].IsOfType(types.DynKind) {
		return nil
	}
	outer, inner := t.Target.Code(), t.Args[0].Code()
	if t.Args[0].IsOfType(types.StringKind) {
		inner = code.Call("cidr", inner)
	}
	return replace(t, code.And(
		outer.Method("containsIP", inner.Method("ip")),
		code.Compare(outer.Method("prefixLength"), "<=", inner.Method("prefixLength")),
	))
}

func endAsIndex(t *compile.Term) []compile.Edit {
	if !t.Calls("first", "last") {
		return nil
	}
	index := "?0"
	if t.Calls("last") {
		index = "?" + code.Call("size", t.Target.Code()).Text + " - 1"
	}
	end := t.Target.Code().Index(code.Word(index))
	if t.LastSelection().FindsNull() { // the selections must still start at an optional
		end = code.Call("optional.of", end).Method("value")
	}
	return replace(t, end)
}

func guardSearch(feature compat.Feature) rewriter {
	return func(t *compile.Term) []compile.Edit {
		if compile.SearchFeature(t) != feature {
			return nil
		}
		otherwise := code.Word("-1")
		if !t.Args[0].NeverEmpty() { // the empty string is found at the end
			otherwise = code.Choose(code.Compare(t.Args[0].Code(), "==", code.Quoted("")), code.Call("size", t.Target.Code()), otherwise)
		}
		return replace(t, code.Choose(compile.SearchGuard(t), t.Code(), otherwise))
	}
}

// includesAsIn looks into a list, and compares any other value.
func includesAsIn(t *compile.Term) []compile.Edit {
	if !t.Calls("includes") {
		return nil
	}
	// includes() takes a value of any type, where in and == want the type of the other side.
	target, value := t.Target.Code(), t.Args[0].Code()
	asMember := func(want *types.Type) code.Code {
		if want.IsAssignableType(t.Args[0].Type()) {
			return value
		}
		return code.Call("dyn", value)
	}
	sources := t.Target.Sources()
	switch {
	case t.Target.IsOfType(types.ListKind) && t.Target.MayBeNull():
		return replace(t, code.And(t.Target.NotNull(), code.Compare(asMember(t.Target.Type().Parameters()[0]), "in", target)))
	case t.Target.IsOfType(types.ListKind):
		return replace(t, code.Compare(asMember(t.Target.Type().Parameters()[0]), "in", target))
	case t.Target.IsOfType(types.DynKind) && (len(sources) != 1 || !sources[0].Schema.XIntOrString):
		isList := code.Compare(code.Call("type", target), "==", code.Word("list"))
		return replace(t, code.Choose(isList, code.Compare(value, "in", target), code.Compare(target, "==", value)))
	}
	return replace(t, code.Compare(target, "==", asMember(t.Target.Type())))
}
