package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

// term is an expression, with the variables of the macros around it, the outermost first.
type term struct {
	ast.Expr
	bound []string
}

// parts returns a call's function and arguments. A macro's variable is bound in its body.
func (t term) parts() (function string, args []term) {
	function, exprs := call(t.Expr)
	for _, e := range exprs {
		args = append(args, term{e, t.bound})
	}
	if len(args) == 3 && args[1].Kind() == ast.IdentKind && slices.Contains([]string{"all", "exists", "exists_one", "filter", "map"}, function) {
		return function, []term{args[0], {args[2].Expr, append(slices.Clip(t.bound), args[1].AsIdent())}}
	}
	switch function {
	case operators.Greater:
		return operators.Less, []term{args[1], args[0]}
	case operators.GreaterEquals:
		return operators.LessEquals, []term{args[1], args[0]}
	}
	return function, args
}

func (t term) items() []term {
	var items []term
	for _, e := range t.AsList().Elements() {
		items = append(items, term{e, t.bound})
	}
	return items
}

func (t term) isPlainList() bool {
	return t.Kind() == ast.ListKind && len(t.AsList().OptionalIndices()) == 0
}

// meaning is equal for terms that differ only in their variables' names, in size(x) for x.size(),
// or in tests that are always false among those that a union counts.
func (s scope) meaning(t term) string {
	spellAll := func(terms []term) string {
		var texts []string
		for _, each := range terms {
			texts = append(texts, s.meaning(each))
		}
		return strings.Join(texts, ",")
	}
	switch function, args := t.parts(); {
	case t.Kind() == ast.IdentKind:
		for at, name := range slices.Backward(t.bound) {
			if name == t.AsIdent() {
				return fmt.Sprint("#", at)
			}
		}
		return t.AsIdent()
	case t.Kind() == ast.LiteralKind:
		return spell(t.Expr)
	case t.Kind() == ast.SelectKind:
		return s.meaning(term{t.AsSelect().Operand(), t.bound}) + "." + t.AsSelect().FieldName()
	case t.isPlainList():
		return "[" + spellAll(t.items()) + "]"
	case s.picksTrueItems(function, args):
		tests := slices.DeleteFunc(args[0].items(), func(test term) bool { return s.eval(test.Expr).is(false) })
		return function + "([" + spellAll(tests) + "])"
	case function != "":
		return function + "(" + spellAll(args) + ")"
	}
	return fmt.Sprint(spell(t.Expr), t.bound)
}

// picksTrueItems recognises [a, b].filter(x, x == true) and its kin, outside any other macro.
func (s scope) picksTrueItems(function string, args []term) bool {
	if !slices.Contains([]string{"exists", "exists_one", "filter"}, function) || len(args) != 2 || !args[0].isPlainList() || len(args[1].bound) != 1 {
		return false
	}
	test := s.meaning(args[1])
	return test == "#0" || test == operators.Equals+"(#0,true)"
}

// implies reports whether the goal is true wherever the given is, by their forms alone.
func (s scope) implies(given, goal term) bool {
	if s.meaning(given) == s.meaning(goal) {
		return true
	}
	had, from := given.parts()
	want, to := goal.parts()
	switch {
	case had == operators.LogicalOr:
		return s.implies(from[0], goal) && s.implies(from[1], goal)
	case want == operators.LogicalAnd:
		return s.implies(given, to[0]) && s.implies(given, to[1])
	case want == operators.LogicalOr && (s.implies(given, to[0]) || s.implies(given, to[1])):
		return true
	case had == operators.LogicalAnd:
		return s.implies(from[0], goal) || s.implies(from[1], goal)
	case len(from) != 2 || len(to) != 2:
		return false
	case had == want && (had == "all" || had == "exists"):
		return s.meaning(from[0]) == s.meaning(to[0]) && s.implies(from[1], to[1])
	case had == want && had == operators.In:
		return s.meaning(from[0]) == s.meaning(to[0]) && s.isAmong(from[1], to[1])
	case had == want && (had == operators.Equals || had == operators.NotEquals):
		return s.meaning(from[0]) == s.meaning(to[1]) && s.meaning(from[1]) == s.meaning(to[0]) && s.commute(from[0], from[1])
	case had == operators.Less && want == operators.LessEquals, had == want && (had == operators.Less || had == operators.LessEquals):
		return s.isAtMost(to[0], from[0]) && s.isAtMost(from[1], to[1])
	}
	return false
}

// isAmong reports whether each item of a list is in another list, of literals.
func (s scope) isAmong(few, many term) bool {
	if !few.isPlainList() || !many.isPlainList() || slices.ContainsFunc(many.items(), func(item term) bool { return item.Kind() != ast.LiteralKind }) {
		return false
	}
	return !slices.ContainsFunc(few.items(), func(item term) bool {
		return !slices.ContainsFunc(many.items(), func(other term) bool { return s.meaning(item) == s.meaning(other) })
	})
}

// commute is false where a side may be a set and the other a list: the left one decides whether order counts.
func (s scope) commute(a, b term) bool {
	inSelf := func(t term) string {
		if rest, ok := strings.CutPrefix(s.meaning(t), "oldSelf"); ok {
			return "self" + rest
		}
		return s.meaning(t)
	}
	return a.Kind() == ast.LiteralKind || b.Kind() == ast.LiteralKind || inSelf(a) == inSelf(b)
}

func (s scope) isAtMost(a, b term) bool {
	if s.meaning(a) == s.meaning(b) {
		return true
	}
	x, y := constantOf(a), constantOf(b)
	return notAbove[int64](x, y) || notAbove[float64](x, y) || notAbove[time.Duration](x, y)
}

func notAbove[T cmp.Ordered](a, b any) bool {
	x, isT := a.(T)
	y, isTToo := b.(T)
	return isT && isTToo && x <= y
}

// constantOf returns the value of a literal or of a literal duration, or nil.
func constantOf(t term) any {
	if t.Kind() == ast.LiteralKind {
		return t.AsLiteral().Value()
	}
	if function, args := t.parts(); function == "duration" && len(args) == 1 {
		text, _ := constantOf(args[0]).(string)
		if duration, err := time.ParseDuration(text); err == nil {
			return duration
		}
	}
	return nil
}
