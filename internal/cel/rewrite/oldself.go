package rewrite

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// WithPlainOldSelf returns the expression for updates only, or nil.
func WithPlainOldSelf(x *compile.Expression) *compile.Expression {
	root := x.Root()
	var edits []compile.Edit
	for t := range root.All() {
		if slices.Contains(t.Variables, syntax.OldSelf) {
			return nil
		}
		if t.IsName() && t.Name == syntax.OldSelf {
			edits = append(edits, t.Becomes(code.Call("optional.of", code.Word(syntax.OldSelf))))
		}
	}
	plain := x.Scope.Compile(compile.Source{Text: root.Edited(edits...), IsMessage: x.IsMessage})
	if plain.Failure != "" {
		return nil
	}
	return rewriteWhile(plain, []rewriter{presentOldSelf, foldBooleans}, func(*compile.Expression) bool { return true })
}

// presentOldSelf simplifies what is done to optional.of(oldSelf).
func presentOldSelf(t *compile.Term) []compile.Edit {
	if t.Target == nil || !t.Target.Calls("optional.of") || t.Target.Args[0].Code() != code.Word(syntax.OldSelf) {
		return nil
	}
	switch {
	case t.Calls("hasValue"):
		return replace(t, code.True())
	case t.Calls("value", "orValue"):
		return replace(t, code.Word(syntax.OldSelf))
	case t.Kind == compile.OptFieldTerm && !t.LastSelection().FindsNull():
		return replace(t.Target, code.Word(syntax.OldSelf))
	}
	return nil
}

// foldBooleans takes true and false out of the operators of logic.
func foldBooleans(t *compile.Term) []compile.Edit {
	switch {
	case !slices.ContainsFunc(t.Args, func(operand *compile.Term) bool { return operand.Literal() != nil }):
	case t.Calls(operators.LogicalNot):
		return replace(t, code.Not(t.Args[0].Code()))
	case t.Calls(operators.Conditional) && t.Args[0].Literal() == types.True:
		return replace(t, t.Args[1].Code())
	case t.Calls(operators.Conditional) && t.Args[0].Literal() == types.False:
		return replace(t, t.Args[2].Code())
	case t.Calls(operators.LogicalAnd):
		return replace(t, code.And(compile.Codes(t.Args)...))
	case t.Calls(operators.LogicalOr):
		return replace(t, code.Or(compile.Codes(t.Args)...))
	}
	return nil
}

// OnlyOnUpdate keeps a rule that no longer needs oldSelf from running on new objects.
func OnlyOnUpdate(x *compile.Expression) *compile.Expression {
	if x.OptionalOldSelf {
		return x.Respelled(code.And(x.Root().Code(), code.Compare(code.Call("size", code.List(code.Word(syntax.OldSelf))), "==", code.Word("1"))).Text)
	}
	return x.Respelled(code.Or(x.Root().Code(), code.Compare(code.Call("size", code.List(code.Word(syntax.OldSelf))), "==", code.Word("0"))).Text)
}
