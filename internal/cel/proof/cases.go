package proof

import (
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/expr"
)

// cases takes a claim one step apart, by how CEL evaluates its operation.
func (b *branch) cases(c claim) choice {
	e := c.Expr
	switch {
	case c.can&expr.Fails != 0 && c.can&expr.Gives != 0:
		return choice{{{e, c.can & expr.Gives}}, {{e, expr.Fails}}}
	case e.Op == expr.Not:
		return choice{{{e.Args[0], c.can.Negated()}}}
	case e.Op == expr.Choice:
		return sides(e.Args[0], claim{e.Args[1], c.can}, claim{e.Args[2], c.can})
	case e.Is(expr.And, expr.Or, expr.All, expr.Exists) && c.can == expr.Gives:
		return choice{{{e, expr.True}}, {{e, expr.False}}}
	case e.Is(expr.And, expr.Or):
		return logical(c)
	case e.IsMacro():
		return b.macroCases(c)
	case c.can == expr.Fails:
		return b.failures(e)
	case e.Op == expr.Equals && c.can != expr.Gives && (e.Args[0].IsTest() || e.Args[1].IsTest()) && b.isTyped(e.Args[0]) && b.isTyped(e.Args[1]):
		return choice{{{e.Args[0], expr.True}, {e.Args[1], c.can}}, {{e.Args[0], expr.False}, {e.Args[1], c.can.Negated()}}}
	case e.InnerChoice() != nil && (c.can != expr.Gives || !b.isTotal(e)):
		return lifted(c)
	}
	claims := eachIs(e.Args, expr.Gives)
	if guard := b.guardOf(e); guard != nil {
		claims = append(claims, claim{guard, expr.True})
	}
	if e.Op == expr.Has && c.can == expr.True {
		claims = append(claims, claim{e.Presence(), expr.Gives})
	}
	return choice{claims}
}

func eachIs(args []*expr.Expr, can expr.Outcome) []claim {
	claims := make([]claim, len(args))
	for at, arg := range args {
		claims[at] = claim{arg, can}
	}
	return claims
}

func sides(test *expr.Expr, then, otherwise claim) choice {
	cases := choice{{{test, expr.True}, then}, {{test, expr.False}, otherwise}}
	if then.can == expr.Fails {
		cases = append(cases, []claim{{test, expr.Fails}})
	}
	return cases
}

// lifted splits a claim on f(c ? a : b) into one on f(a) and one on f(b).
func lifted(c claim) choice {
	test, then, otherwise := c.Lift()
	return sides(test, claim{then, c.can}, claim{otherwise, c.can})
}

// logical relies on any side of && or || being able to decide it, even where another fails.
func logical(c claim) (cases choice) {
	undecided := expr.Truth(c.Op == expr.And)
	if c.can == undecided {
		return choice{eachIs(c.Args, undecided)}
	}
	for _, operand := range c.Args {
		claims := []claim{{operand, c.can}}
		if c.can == expr.Fails {
			claims = append(claims, eachIs(c.Args, undecided|expr.Fails)...)
		}
		cases = append(cases, claims)
	}
	return cases
}

// failures are the ways in which a call that needs all its arguments can fail.
func (b *branch) failures(e *expr.Expr) (cases choice) {
	for _, arg := range e.Args {
		cases = append(cases, []claim{{arg, expr.Fails}})
	}
	guard := b.guardOf(e)
	switch {
	case !b.isTotal(e) && e.InnerChoice() != nil:
		return lifted(claim{e, expr.Fails})
	case !b.isTotal(e):
		return append(cases, eachIs(e.Args, expr.Gives))
	case guard != nil:
		return append(cases, []claim{{guard, expr.False}})
	}
	return cases
}

// guardOf returns the test that must be true for a value to be read, or nil.
func (q *question) guardOf(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.Field:
		return e.Presence()
	case e.Op == expr.Variable && e.Name == expr.OldSelf:
		return expr.Named(expr.HasOldSelf)
	case e.Op != expr.Index:
	case q.shapeOf(e.Args[0]).isMap():
		return expr.Call(expr.In, e.Args[1], e.Args[0])
	case q.shapeOf(e.Args[0]).isList():
		return expr.Call(expr.And, expr.Call(expr.Less, e.Args[1], expr.Call(expr.Size, e.Args[0])), expr.Call(expr.Not, expr.Call(expr.Less, e.Args[1], expr.Constant(int64(0)))))
	}
	return nil
}

// mostMembers bounds the items that are named, since each can call for another.
const mostMembers = 4

// macroCases names the item that decides a macro.
func (b *branch) macroCases(c claim) choice {
	over := c.Args[0]
	cases := choice{{{over, expr.Gives}}}
	decisive := map[string]expr.Outcome{expr.All: expr.False, expr.Exists: expr.True, expr.ExistsOne: expr.True}[c.Op]
	isDecided := c.can == expr.Fails || c.can == decisive
	if len(b.members) < mostMembers && (isDecided || b.sizes(over).low > 0) {
		item, claims := b.memberOf(over)
		if isDecided {
			claims = append(claims, claim{c.On(item), c.can})
		}
		cases[0] = claims
	}
	if c.can != expr.Fails {
		return cases
	} else if !b.isTyped(over) {
		return choice{nil}
	}
	return append(cases, []claim{{over, expr.Fails}})
}

// memberOf returns a new variable, and the claims that make it an item of a list or a key of a map.
func (q *question) memberOf(over *expr.Expr) (item *expr.Expr, claims []claim) {
	item = expr.Named("Item" + strconv.Itoa(len(q.shapes)))
	for {
		claims = append(claims, claim{expr.Call(expr.In, item, over), expr.True}, claim{expr.Call(expr.Less, expr.Constant(int64(0)), expr.Call(expr.Size, over)), expr.True})
		if over.Op != expr.Filter {
			break
		}
		claims, over = append(claims, claim{over.On(item), expr.True}), over.Args[0]
	}
	q.shapes[item.Name] = q.shapeOf(over).member()
	return item, claims
}

// restatesKeys recognises list.exists_one(y, x.key == y.key) for an x of that list, which its own keys guarantee.
func (b *branch) restatesKeys(macro *expr.Expr) bool {
	list := b.shapeOf(macro.Args[0])
	if !list.isList() || list.old.ListType() == "atomic" {
		return false
	}
	return slices.ContainsFunc(b.members, func(member claim) bool {
		x, y := member.Args[0], expr.Named(macro.Name)
		pairs := [][2]*expr.Expr{{x, y}}
		if list.old.ListType() == "map" {
			pairs = nil
			for _, key := range list.old.XListMapKeys {
				pairs = append(pairs, [2]*expr.Expr{x.Select(expr.Field, key), y.Select(expr.Field, key)})
			}
		}
		tests := macro.Args[1].Operands(expr.And)
		return member.Args[1].Text == macro.Args[0].Text && len(tests) == len(pairs) && !slices.ContainsFunc(pairs, func(pair [2]*expr.Expr) bool {
			return b.shapeOf(pair[0]).isConverted() || !slices.ContainsFunc(tests, func(test *expr.Expr) bool {
				return test.Text == expr.Call(expr.Equals, pair[0], pair[1]).Text || test.Text == expr.Call(expr.Equals, pair[1], pair[0]).Text
			})
		})
	})
}
