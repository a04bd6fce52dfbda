package logic

import (
	"iter"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// isGuarded reports whether an expression's form shows that it has a value: each step is total, and each optional
// field is read under its has(). Most rules are so, and need no cases. there has the tests that are true.
func (b *branch) isGuarded(e *syntax.Expr, there []*syntax.Expr) bool {
	under := func(test *syntax.Expr, truth bool) []*syntax.Expr {
		return slices.AppendSeq(slices.Clip(there), Implied(test, truth, func(e *syntax.Expr) (string, []*syntax.Expr) { return e.Op, e.Args }))
	}
	switch {
	case e.Is(syntax.And, syntax.Or):
		// Any operand can decide these, so each may rely on the others.
		there = under(e, e.Op == syntax.And)
	case e.Op == syntax.Choice:
		return b.isTyped(e.Args[0]) && b.isGuarded(e.Args[0], there) && b.isGuarded(e.Args[1], under(e.Args[0], true)) && b.isGuarded(e.Args[2], under(e.Args[0], false))
	case e.IsMacro():
		item, _ := b.memberOf(e.Args[0])
		return b.isTyped(e.Args[0]) && b.isGuarded(e.Args[0], there) && b.isTyped(e.On(item)) && b.isGuarded(e.On(item), there)
	case e.Op == syntax.Not:
	case !b.isTotal(e):
		return false
	}
	guard := b.guardOf(e)
	isTested := func(test *syntax.Expr) bool { return test.Text == guard.Text }
	if guard != nil && !slices.ContainsFunc(there, isTested) && (guard.Op != syntax.Has || b.presence(guard) != syntax.True) {
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool {
		return e.Is(syntax.And, syntax.Or, syntax.Not) && !b.isTyped(arg) || !b.isGuarded(arg, there)
	})
}

// Implied yields the tests that are true wherever a test has that truth: for !(!has(self.a) || self.b) it is has(self.a).
// It works on any tree. split returns a node's operator, as cel-go names it, and its operands.
func Implied[T any](test T, truth bool, split func(T) (operator string, operands []T)) iter.Seq[T] {
	var walk func(test T, truth bool, yield func(T) bool) bool
	walk = func(test T, truth bool, yield func(T) bool) bool {
		switch operator, operands := split(test); {
		case operator == syntax.Not:
			return walk(operands[0], !truth, yield)
		case operator == syntax.And && truth, operator == syntax.Or && !truth:
			return all(operands, func(operand T) bool { return walk(operand, truth, yield) })
		}
		return !truth || yield(test)
	}
	return func(yield func(T) bool) { walk(test, truth, yield) }
}
