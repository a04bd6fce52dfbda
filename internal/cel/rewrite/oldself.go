package rewrite

import (
	"fmt"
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
	case t.Kind == compile.OptFieldTerm:
		return replace(t.Target, code.Word(syntax.OldSelf))
	}
	return nil
}

func foldBooleans(t *compile.Term) []compile.Edit {
	switch {
	case t.Calls(operators.LogicalNot) && t.Args[0].Literal() != nil:
		return replace(t, code.Word(fmt.Sprint(t.Args[0].Literal() == types.False)))
	case t.Calls(operators.Conditional) && t.Args[0].Literal() == types.True:
		return replace(t, t.Args[1].Code())
	case t.Calls(operators.Conditional) && t.Args[0].Literal() == types.False:
		return replace(t, t.Args[2].Code())
	case t.Calls(operators.LogicalAnd):
		return without(t, types.True, "&&", code.Conjunction)
	case t.Calls(operators.LogicalOr):
		return without(t, types.False, "||", code.Disjunction)
	}
	return nil
}

// without leaves the neutral operands out of a chain, or gives its value where one operand decides it.
func without(t *compile.Term, neutral types.Bool, operator string, level code.Binding) []compile.Edit {
	if slices.ContainsFunc(t.Args, func(operand *compile.Term) bool { return operand.Literal() == !neutral }) {
		return replace(t, code.Word(fmt.Sprint(!bool(neutral))))
	}
	rest := slices.DeleteFunc(slices.Clone(t.Args), func(operand *compile.Term) bool { return operand.Literal() == neutral })
	if len(rest) == 0 || len(rest) == len(t.Args) {
		return nil
	}
	return replace(t, code.Chain(operator, level, compile.Codes(rest)...))
}

// OnlyOnUpdate keeps a rule that no longer needs oldSelf from running on new objects.
func OnlyOnUpdate(x *compile.Expression) *compile.Expression {
	if x.OptionalOldSelf {
		return x.Respelled(code.And(x.Root().Code(), code.Compare(code.Call("size", code.List(code.Word(syntax.OldSelf))), "==", code.Word("1"))).Text)
	}
	return x.Respelled(code.Or(x.Root().Code(), code.Compare(code.Call("size", code.List(code.Word(syntax.OldSelf))), "==", code.Word("0"))).Text)
}
