package logic

import (
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// claim says that an expression has one of the outcomes.
type claim struct {
	*syntax.Expr
	can syntax.Outcome
}

// choice is a claim taken apart: it holds only if all the claims of one case do.
type choice [][]claim

// branch is one case of a question.
type branch struct {
	*question
	facts map[string]syntax.Outcome
	// tests, macros and members are the facts that others are checked against.
	tests, macros, members []claim
	undecided              []choice
}

// lettersPerPart estimates the size of an expression from its text.
const lettersPerPart = 16

// assume adds claims, and is false where it meets a contradiction.
func (b *branch) assume(claims []claim) bool {
	for _, c := range claims {
		// To leave claims out can only hide a contradiction.
		b.work -= 1 + len(c.Text)/lettersPerPart
		if b.work < 0 {
			return true
		}
		known, isKnown := b.facts[c.Text]
		c.can = b.allowed(c)
		if c.can == 0 {
			return false
		} else if isKnown && c.can == known {
			continue
		}
		b.facts[c.Text] = c.can
		if cases := b.cases(c); len(cases) != 1 {
			b.undecided = append(b.undecided, cases)
		} else if !b.assume(cases[0]) {
			return false
		}
		if c.can&syntax.Fails == 0 || c.IsMacro() {
			if !b.assume(b.consequences(c, isKnown && known&syntax.Fails == 0)) {
				return false
			}
		}
	}
	return true
}

// allowed returns the outcomes of the claim that the facts and the schema leave.
func (b *branch) allowed(c claim) syntax.Outcome {
	if known, ok := b.facts[c.Text]; ok {
		c.can &= known
	}
	if c.can&syntax.Gives == 0 {
		return c.can
	}
	return c.can & (b.truths(c.Expr) | syntax.Fails)
}

// consequences records a fact, and returns what follows from it together with others.
func (b *branch) consequences(c claim, wasThere bool) (claims []claim) {
	ofEach := func(macro, member claim) {
		if body := macro.ofEach(); body != 0 && macro.Args[0].Text == member.Args[1].Text {
			claims = append(claims, claim{macro.On(member.Args[0]), body})
		}
	}
	switch {
	case c.IsMacro():
		b.macros = append(b.macros, c)
		for _, member := range b.members {
			ofEach(c, member)
		}
	case c.Op == syntax.In && c.can == syntax.True && c.Args[0].Op == syntax.Variable:
		b.members = append(b.members, c)
		for _, macro := range b.macros {
			ofEach(macro, c)
		}
	case c.Is(syntax.Variable, syntax.Field, syntax.Index) && !wasThere:
		return b.rulesOn(c.Expr)
	case c.IsTest() && !c.Is(syntax.Has, syntax.Not, syntax.And, syntax.Or) && c.can != syntax.Gives:
		b.tests = append(b.tests, c)
	}
	return claims
}

// ofEach returns what the claim on a macro says of its body on each item, if anything.
func (c claim) ofEach() syntax.Outcome {
	switch {
	case c.Op == syntax.All && c.can&syntax.False == 0:
		return c.can | syntax.True
	case c.Op == syntax.Exists && c.can&syntax.True == 0:
		return c.can | syntax.False
	case !c.Is(syntax.All, syntax.Exists) && c.can&syntax.Fails == 0:
		return syntax.Gives
	}
	return 0
}

// isOpen is false where each way to settle the undecided choices is contradictory.
func (b *branch) isOpen() bool {
	for len(b.undecided) > 0 {
		if b.work < 0 {
			return true
		}
		cases := b.takeNarrowest()
		if len(cases) == 1 {
			if !b.assume(cases[0]) {
				return false
			}
			continue
		}
		b.splits--
		if b.splits < 0 {
			return true
		}
		return slices.ContainsFunc(cases, func(claims []claim) bool {
			inner := b.clone()
			return inner.assume(claims) && inner.isOpen()
		})
	}
	return !slices.ContainsFunc(b.tests, func(c claim) bool { return b.allowed(c) == 0 }) && b.stringsExist()
}

// takeNarrowest removes the choice with the fewest cases left, and returns those.
func (b *branch) takeNarrowest() (narrowest choice) {
	// A choice that the facts have made is no choice.
	b.undecided = slices.DeleteFunc(b.undecided, func(cases choice) bool {
		return slices.ContainsFunc(cases, func(claims []claim) bool {
			return !slices.ContainsFunc(claims, func(c claim) bool { return b.facts[c.Text] == 0 || b.facts[c.Text]&^c.can != 0 })
		})
	})
	best := -1
	for at, cases := range slices.Backward(b.undecided) {
		left := slices.DeleteFunc(slices.Clone(cases), func(claims []claim) bool {
			return slices.ContainsFunc(claims, func(c claim) bool { return b.allowed(c) == 0 })
		})
		if best < 0 || len(left) < len(narrowest) {
			best, narrowest = at, left
			if len(left) < 2 {
				break
			}
		}
	}
	if best < 0 {
		return choice{nil}
	}
	b.undecided = slices.Delete(b.undecided, best, best+1)
	return narrowest
}

func (b *branch) clone() *branch {
	return &branch{
		question: b.question, facts: maps.Clone(b.facts), undecided: slices.Clone(b.undecided),
		tests: slices.Clip(b.tests), macros: slices.Clip(b.macros), members: slices.Clip(b.members),
	}
}
