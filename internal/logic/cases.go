package logic

import (
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// cases takes a claim one step apart, by how CEL evaluates its operation.
func (b *branch) cases(c claim) choice {
	e := c.Expr
	switch {
	case c.can&syntax.Fails != 0 && c.can&syntax.Gives != 0:
		return choice{{{e, c.can & syntax.Gives}}, {{e, syntax.Fails}}}
	case e.Op == syntax.Not:
		return choice{{{e.Args[0], c.can.Negated()}}}
	case e.Op == syntax.Choice:
		return sides(e.Args[0], claim{e.Args[1], c.can}, claim{e.Args[2], c.can})
	case e.Is(syntax.And, syntax.Or, syntax.All, syntax.Exists) && c.can == syntax.Gives:
		return choice{{{e, syntax.True}}, {{e, syntax.False}}}
	case e.Is(syntax.And, syntax.Or):
		return logical(c)
	case e.IsMacro():
		return b.macroCases(c)
	case c.can == syntax.Fails:
		return b.failures(e)
	case e.Op == syntax.Equals && c.can != syntax.Gives && (e.Args[0].IsTest() || e.Args[1].IsTest()) && b.isTyped(e.Args[0]) && b.isTyped(e.Args[1]):
		return choice{{{e.Args[0], syntax.True}, {e.Args[1], c.can}}, {{e.Args[0], syntax.False}, {e.Args[1], c.can.Negated()}}}
	case hasTooManyChoices(e):
		return choice{nil}
	case e.InnerChoice() != nil && (c.can != syntax.Gives || !b.isTotal(e)):
		return lifted(c)
	}
	claims := eachIs(e.Args, syntax.Gives)
	if guard := b.guardOf(e); guard != nil {
		claims = append(claims, claim{guard, syntax.True})
	}
	if e.Op == syntax.Has && c.can == syntax.True {
		claims = append(claims, claim{e.Presence(), syntax.Gives})
	}
	return choice{claims}
}

func eachIs(args []*syntax.Expr, can syntax.Outcome) []claim {
	claims := make([]claim, len(args))
	for at, arg := range args {
		claims[at] = claim{arg, can}
	}
	return claims
}

func sides(test *syntax.Expr, then, otherwise claim) choice {
	cases := choice{{{test, syntax.True}, then}, {{test, syntax.False}, otherwise}}
	if then.can == syntax.Fails {
		cases = append(cases, []claim{{test, syntax.Fails}})
	}
	return cases
}

// hasTooManyChoices is true of the count of a large union's members. Taking that apart takes a number of splits that grows
// with the square of theirs, so it would run out. The range of the sum still shows most contradictions.
func hasTooManyChoices(e *syntax.Expr) bool {
	const mostChoices = 32
	choices := 0
	return e.Contains(func(part *syntax.Expr) bool {
		if part.Op == syntax.Choice {
			choices++
		}
		return choices > mostChoices
	})
}

// lifted splits a claim on f(c ? a : b) into one on f(a) and one on f(b).
func lifted(c claim) choice {
	test, then, otherwise := c.Lift()
	return sides(test, claim{then, c.can}, claim{otherwise, c.can})
}

// logical relies on any side of && or || being able to decide it, even where another fails.
func logical(c claim) (cases choice) {
	undecided := syntax.Truth(c.Op == syntax.And)
	if c.can == undecided {
		return choice{eachIs(c.Args, undecided)}
	}
	for _, operand := range c.Args {
		claims := []claim{{operand, c.can}}
		if c.can == syntax.Fails {
			claims = append(claims, eachIs(c.Args, undecided|syntax.Fails)...)
		}
		cases = append(cases, claims)
	}
	return cases
}

// failures are the ways in which a call that needs all its arguments can fail.
func (b *branch) failures(e *syntax.Expr) (cases choice) {
	for _, arg := range e.Args {
		cases = append(cases, []claim{{arg, syntax.Fails}})
	}
	guard := b.guardOf(e)
	switch {
	case !b.isTotal(e) && e.InnerChoice() != nil:
		return lifted(claim{e, syntax.Fails})
	case !b.isTotal(e):
		return append(cases, eachIs(e.Args, syntax.Gives))
	case guard != nil:
		return append(cases, []claim{{guard, syntax.False}})
	}
	return cases
}

// guardOf returns the test that must be true for a value to be read, or nil.
func (q *question) guardOf(e *syntax.Expr) *syntax.Expr {
	switch {
	case e.Op == syntax.Field:
		return e.Presence()
	case e.Op == syntax.Variable && e.Name == syntax.OldSelf:
		return syntax.Named(syntax.HasOldSelf)
	case e.Op != syntax.Index:
	case q.viewOf(e.Args[0]).isMap():
		return syntax.Call(syntax.In, e.Args[1], e.Args[0])
	case q.viewOf(e.Args[0]).isList():
		return syntax.Call(syntax.And, syntax.Call(syntax.Less, e.Args[1], syntax.Call(syntax.Size, e.Args[0])), syntax.Call(syntax.Not, syntax.Call(syntax.Less, e.Args[1], syntax.Constant(int64(0)))))
	}
	return nil
}

// mostMembers bounds the items that are named, since each can call for another.
const mostMembers = 4

// macroCases names the item that decides a macro.
func (b *branch) macroCases(c claim) choice {
	over := c.Args[0]
	cases := choice{{{over, syntax.Gives}}}
	decisive := map[string]syntax.Outcome{syntax.All: syntax.False, syntax.Exists: syntax.True, syntax.ExistsOne: syntax.True}[c.Op]
	isDecided := c.can == syntax.Fails || c.can == decisive
	if len(b.members) < mostMembers && (isDecided || b.sizes(over).low > 0) {
		item, claims := b.memberOf(over)
		if isDecided {
			claims = append(claims, claim{c.On(item), c.can})
		}
		cases[0] = claims
	}
	if c.can != syntax.Fails {
		return cases
	} else if !b.isTyped(over) {
		return choice{nil}
	}
	return append(cases, []claim{{over, syntax.Fails}})
}

// memberOf returns a new variable, and the claims that make it an item of a list or a key of a map.
func (q *question) memberOf(over *syntax.Expr) (item *syntax.Expr, claims []claim) {
	item = syntax.Named("Item" + strconv.Itoa(len(q.views)))
	for {
		claims = append(claims, claim{syntax.Call(syntax.In, item, over), syntax.True}, claim{syntax.Call(syntax.Less, syntax.Constant(int64(0)), syntax.Call(syntax.Size, over)), syntax.True})
		if over.Op != syntax.Filter {
			break
		}
		claims, over = append(claims, claim{over.On(item), syntax.True}), over.Args[0]
	}
	q.views[item.Name] = q.viewOf(over).member()
	return item, claims
}

// restatesKeys recognises list.exists_one(y, x.key == y.key) for an x of that list, which its own keys guarantee.
func (b *branch) restatesKeys(macro *syntax.Expr) bool {
	list := b.viewOf(macro.Args[0])
	if !list.isList() || list.old.ListType() == "atomic" {
		return false
	}
	return slices.ContainsFunc(b.members, func(member claim) bool {
		x, y := member.Args[0], syntax.Named(macro.Name)
		pairs := [][2]*syntax.Expr{{x, y}}
		if list.old.ListType() == "map" {
			pairs = nil
			for _, key := range list.old.XListMapKeys {
				pairs = append(pairs, [2]*syntax.Expr{x.Select(syntax.Field, key), y.Select(syntax.Field, key)})
			}
		}
		tests := macro.Args[1].Operands(syntax.And)
		return member.Args[1].Text == macro.Args[0].Text && len(tests) == len(pairs) && !slices.ContainsFunc(pairs, func(pair [2]*syntax.Expr) bool {
			return b.viewOf(pair[0]).isConverted() || !slices.ContainsFunc(tests, func(test *syntax.Expr) bool {
				return test.Text == syntax.Call(syntax.Equals, pair[0], pair[1]).Text || test.Text == syntax.Call(syntax.Equals, pair[1], pair[0]).Text
			})
		})
	})
}
