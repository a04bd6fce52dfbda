package rewrite

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// Conjuncts returns the sides of the expression's &&, each as a rule of its own.
func Conjuncts(x *compile.Expression) []*compile.Expression {
	root := x.Root()
	if !root.Calls(operators.LogicalAnd) {
		return []*compile.Expression{x}
	}
	parts := make([]*compile.Expression, len(root.Args))
	for at, side := range root.Args {
		parts[at] = x.Respelled(side.Code().Text)
		if parts[at].Failure != "" {
			return []*compile.Expression{x}
		}
	}
	return parts
}

// Weaken returns the strongest rule that the expression implies by its logic alone, when it may not
// use what the releases lack, and the tests that it does without. It is nil where nothing is left.
func Weaken(x *compile.Expression, on compile.Releases, keepsPatterns bool) (_ *compile.Expression, unchecked []string) {
	rewriters := syntaxRewrites(on)
	if keepsPatterns {
		rewriters = rewritesBeforePatterns(on)
	}
	partly := rewrite(x, rewriters)
	lacking := map[int64]bool{}
	for _, u := range partly.Lacking(on) {
		lacking[u.ID] = true
	}
	var isLost func(t *compile.Term) bool
	isLost = func(t *compile.Term) bool {
		if test, ok := keywords.NewerStringTest(t); ok && keepsPatterns && test.Parser == "" {
			return isLost(test.Text)
		}
		return lacking[t.Expr.ID()] || slices.ContainsFunc(t.Operands(), isLost)
	}
	w := weakener{isLost: isLost, keepsPatterns: keepsPatterns}
	left := w.loosen(partly.Root(), true)
	if left == code.True() || len(w.unchecked) == 0 {
		return nil, nil
	}
	if weaker := x.Respelled(left.Text); weaker.Failure == "" {
		return For(weaker, on), w.unchecked
	}
	return nil, nil
}

type weakener struct {
	isLost        func(*compile.Term) bool
	keepsPatterns bool
	unchecked     []string
}

// loosen returns code that has the value want wherever the term has.
func (w *weakener) loosen(t *compile.Term, want bool) code.Code {
	either, anything := code.Or, code.True()
	if !want {
		either, anything = code.And, code.False()
	}
	each := func(terms []*compile.Term) (loosened []code.Code) {
		for _, operand := range terms {
			loosened = append(loosened, w.loosen(operand, want))
		}
		return loosened
	}
	switch {
	case !w.isLost(t):
		return t.Code()
	case t.Calls(operators.LogicalNot):
		return code.Not(w.loosen(t.Args[0], !want))
	case t.Calls(operators.LogicalAnd):
		return code.And(each(t.Args)...)
	case t.Calls(operators.LogicalOr):
		return code.Or(each(t.Args)...)
	case t.Calls(operators.Conditional) && w.isLost(t.Args[0]):
		w.unchecked = append(w.unchecked, syntax.Excerpt(t.Args[0].Code().Text))
		return either(each(t.Args[1:])...)
	case t.Calls(operators.Conditional):
		if sides := each(t.Args[1:]); sides[0] != anything || sides[1] != anything {
			return code.Choose(t.Args[0].Code(), sides[0], sides[1])
		}
		return anything
	case t.IsMacro("all", "exists") && len(t.Variables) == 1 && !w.isLost(t.Target):
		if body := w.loosen(t.Args[0], want); body != anything || t.IsMacro("all") != want {
			return t.Target.Code().Method(t.Name, code.Word(t.Variables[0]), body)
		}
		return anything
	}
	w.unchecked = append(w.unchecked, syntax.Excerpt(t.Code().Text))
	if parses := w.parsedIn(t, t); want {
		return code.And(parses...)
	} else if len(parses) > 0 {
		return code.Not(code.And(parses...))
	}
	return anything
}

// parsedIn returns a test for each string that must parse for the whole not to fail, and that no guard tests already.
func (w *weakener) parsedIn(t, whole *compile.Term) (tests []code.Code) {
	if !w.keepsPatterns || t.Kind == compile.MacroTerm || t.Calls(operators.LogicalAnd, operators.LogicalOr, operators.Conditional, "or", "orValue") {
		return nil
	}
	if keywords.ParserOf(t) != "" && t.Args[0].Literal() == nil && !w.isLost(t.Args[0]) {
		if test := code.Call(keywords.ParserOf(t), t.Args[0].Code()); !whole.IsGuardedBy(test) {
			return []code.Code{test}
		}
	}
	for _, inner := range t.Operands() {
		tests = append(tests, w.parsedIn(inner, whole)...)
	}
	return tests
}
