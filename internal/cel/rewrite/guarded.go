package rewrite

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/logic"
)

// OnError says what a guarded rule makes of an object on which the rule ended in an error.
type OnError uint8

// KeepAbsent is Refuse, except that self.a == oldSelf.a passes where a is absent before and after.
const (
	Refuse OnError = iota
	Accept
	KeepAbsent
)

// Guarded returns a rule with a test before each step that is known to end in an error:
//
//	Refuse  has(self.a) && self.a > 0
//	Accept  !has(self.a) || self.a > 0
//
// Wherever the rule had a value, the result has the same one. A step that no test can foresee, such as an
// overflow, still ends in an error.
func Guarded(x *compile.Expression, onError OnError) string {
	root := x.Root()
	guarded, _ := guarding{keepsAbsent: onError == KeepAbsent}.test(root, onError == Accept)
	if guarded == root.Code() {
		return x.Text
	}
	return root.Edited(root.Becomes(guarded))
}

// guarding is what is known at one place of a rule.
type guarding struct {
	keepsAbsent bool
	// known are tests that are true wherever the place counts.
	known []code.Code
}

func (g guarding) knowing(tests ...code.Code) guarding {
	g.known = append(slices.Clip(g.known), tests...)
	return g
}

func (g guarding) given(t *compile.Term, truth bool) guarding {
	return g.knowing(compile.Codes(slices.Collect(logic.Implied(t, truth, (*compile.Term).Operation)))...)
}

// inside returns what is known in a macro's body. Its variables may hide others of the same names.
func (g guarding) inside(macro *compile.Term) guarding {
	g.known = slices.DeleteFunc(slices.Clone(g.known), func(test code.Code) bool {
		return slices.ContainsFunc(macro.Variables, func(name string) bool { return strings.HasPrefix(test.Text, "has("+name+".") })
	})
	if macro.Target.IsOfType(types.MapKind) {
		return g.knowing(code.Compare(code.Word(macro.Variables[0]), "in", macro.Target.Code()))
	}
	return g
}

// test returns a test that gives fallback where t ended in an error. It also returns the tests that it put before all of t.
func (g guarding) test(t *compile.Term, fallback bool) (_ code.Code, needs []code.Code) {
	var edits []compile.Edit
	guard := func(inner *compile.Term, g guarding, fallback bool) []code.Code {
		guarded, needs := g.test(inner, fallback)
		if guarded == inner.Code() {
			return needs
		}
		// Within a chain of the same operator, it needs no parentheses.
		if t.Calls(operators.LogicalAnd, operators.LogicalOr) && guarded.Binding == t.Code().Binding {
			guarded.Binding--
		}
		edits = append(edits, inner.Becomes(guarded))
		return needs
	}
	switch {
	case t.Calls(operators.LogicalAnd, operators.LogicalOr):
		// Any operand can decide these, though another fails, so each may rely on all the others.
		isAnd := t.Calls(operators.LogicalAnd)
		for _, operand := range t.Args {
			g = g.given(operand, isAnd)
		}
		for _, operand := range t.Args {
			// An operand that decides the whole where its needs are not met spares the later ones those tests.
			if own := guard(operand, g, fallback); isAnd != fallback {
				g = g.knowing(own...)
			}
		}
	case t.Calls(operators.LogicalNot):
		g.keepsAbsent = false
		guard(t.Args[0], g, !fallback)
	case t.Calls(operators.Conditional):
		needs = g.needs(t.Args[0])
		guard(t.Args[1], g.knowing(needs...).given(t.Args[0], true), fallback)
		guard(t.Args[2], g.knowing(needs...).given(t.Args[0], false), fallback)
	case t.IsMacro(operators.All, operators.Exists):
		needs = g.needs(t.Target)
		guard(t.Args[0], g.knowing(needs...).inside(t), fallback)
	default:
		needs = g.needs(t)
		if unchanged, ok := staysAbsent(t, needs); ok && g.keepsAbsent {
			return unchanged, nil
		}
	}
	if !fallback {
		return code.And(append(slices.Clone(needs), t.Code(edits...))...), needs
	}
	var unmet []code.Code
	for _, need := range needs {
		unmet = append(unmet, code.Not(need))
	}
	return code.Or(append(unmet, t.Code(edits...))...), needs
}

// staysAbsent respells self.a == oldSelf.a for an optional a: what may not change may not come or go either.
func staysAbsent(t *compile.Term, needs []code.Code) (_ code.Code, ok bool) {
	asNew := func(c code.Code) string { return strings.Replace(c.Text, syntax.OldSelf, syntax.Self, 1) }
	var before, now []code.Code
	for _, need := range needs {
		if asNew(need) != need.Text {
			before = append(before, need)
		} else {
			now = append(now, need)
		}
	}
	if !t.Calls(operators.Equals) || len(before) == 0 || len(before) != len(now) || asNew(t.Args[0].Code()) != asNew(t.Args[1].Code()) ||
		slices.ContainsFunc(needs, func(need code.Code) bool { return !strings.HasPrefix(need.Text, "has(") }) {
		return code.Code{}, false
	}
	isThere := code.And(now...)
	return code.And(code.Compare(isThere, "==", code.And(before...)), code.Or(code.Not(isThere), t.Code())), true
}

// needs returns tests that are all true wherever a term has a value, in the order in which they can be asked.
func (g guarding) needs(t *compile.Term) (needs []code.Code) {
	need := func(tests ...code.Code) {
		for _, test := range tests {
			if test != code.True() && !slices.Contains(g.known, test) {
				needs, g = append(needs, test), g.knowing(test)
			}
		}
	}
	switch {
	case t.Calls(operators.LogicalAnd, operators.LogicalOr), t.IsMacro(operators.All, operators.Exists):
		// These may have a value though a part has none. They have one where they are true, or false.
		g.keepsAbsent = false
		isTrue, _ := g.test(t, false)
		if notFalse, _ := g.test(t, true); isTrue != notFalse {
			need(code.Or(isTrue, code.Not(notFalse)))
		}
	case t.Calls(operators.Conditional):
		need(g.needs(t.Args[0])...)
		need(g.whenChosen(t.Args[0], t.Args[1], t.Args[2]))
	case t.IsMacro(operators.ExistsOne, operators.Filter, operators.Map) && len(t.Args) == 1 && len(t.Variables) == 1:
		need(g.needs(t.Target)...)
		if ofEach := g.inside(t).needs(t.Args[0]); len(ofEach) > 0 {
			need(t.Target.Code().Method(operators.All, code.Word(t.Variables[0]), code.And(ofEach...)))
		}
	case t.Kind == compile.MacroTerm, t.Calls("or", "orValue"):
		// Their arguments are not always evaluated.
		need(g.needs(t.Target)...)
	default:
		for _, operand := range t.Operands() {
			need(g.needs(operand)...)
		}
		need(preconditions(t)...)
	}
	return needs
}

// whenChosen returns the test that the side of a ? : which is taken has a value.
func (g guarding) whenChosen(condition, then, otherwise *compile.Term) code.Code {
	ifTrue, ifFalse := code.And(g.given(condition, true).needs(then)...), code.And(g.given(condition, false).needs(otherwise)...)
	if ifTrue == ifFalse {
		return ifTrue
	}
	return code.Choose(condition.Code(), ifTrue, ifFalse)
}
