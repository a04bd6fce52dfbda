package proof

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// isGuarded reports whether an expression's form shows that it has a value: each step is total, and each optional
// field is read under its has(). Most rules are so, and need no cases. there has the tests that are true.
func (b *branch) isGuarded(e *syntax.Expr, there []string) bool {
	under := func(test *syntax.Expr, truth bool) []string {
		return append(slices.Clip(there), presences(test, truth)...)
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
	if guard := b.guardOf(e); guard != nil && !slices.Contains(there, guard.Text) && (guard.Op != syntax.Has || b.presence(guard) != syntax.True) {
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool {
		return e.Is(syntax.And, syntax.Or, syntax.Not) && !b.isTyped(arg) || !b.isGuarded(arg, there)
	})
}

// presences returns the has() tests that are true where an expression has that truth.
func presences(e *syntax.Expr, truth bool) (tests []string) {
	switch {
	case e.Op == syntax.Has && truth:
		return []string{e.Text}
	case e.Op == syntax.Not:
		return presences(e.Args[0], !truth)
	case e.Op == syntax.And && truth, e.Op == syntax.Or && !truth:
		for _, operand := range e.Args {
			tests = append(tests, presences(operand, truth)...)
		}
	}
	return tests
}
