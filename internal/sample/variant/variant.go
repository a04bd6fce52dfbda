// Package variant lists the near misses of a CEL rule: the rule with one part changed.
//
// A case that a rule accepts and its variant refuses, or the reverse, shows that the part matters. For a && b, the
// variant a && true needs a case with a but not b. For size(self) < 8, the variant size(self) <= 8 needs one of size 8.
// Test cases are sought for each variant, and the coverage of a rule's branches counts those that some case tells from it.
package variant

import (
	"regexp"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Variant is a rule with one part changed.
type Variant struct {
	// Part is what is changed, and replacement what takes its place.
	Part, replacement *syntax.Expr
	// Differs is true where the two differ.
	Differs *syntax.Expr
	// IsOperand is set where an operand of &&, ||, ?: or a comparison of booleans is replaced by true or false.
	IsOperand bool
	// Verdicts are those that the rule can give a case that tells it from the variant: true to accept it.
	Verdicts []bool
	// NeedsBoth is set where a case is wanted for each of those, and not for any one.
	NeedsBoth bool
	site      site
}

// site is where a part lies in a rule.
type site struct {
	// guarded extends a test on the part to one on the rule: the operands before the part let it be reached.
	// With alone, those after it also leave the verdict to it.
	guarded func(test *syntax.Expr, alone bool) *syntax.Expr
	// sign is 1 where the part's truth helps the rule to hold, -1 where it hinders, and 0 where it can do either.
	sign int
	// needsBoth is set where that is by design, as in a != b, and so cases with both verdicts are wanted.
	needsBoth bool
	// isTest is set where the part must be a bool, and isOperand where it is also one of several.
	isTest, isOperand bool
}

func is(e *syntax.Expr, truth bool) *syntax.Expr {
	if truth {
		return e
	}
	return syntax.Call(syntax.Not, e)
}

func and(tests ...*syntax.Expr) *syntax.Expr { return syntax.Call(syntax.And, tests...) }

func equals(a, b *syntax.Expr) *syntax.Expr { return syntax.Call(syntax.Equals, a, b) }

// within returns the site of a part that lies one level further down.
func (s site) within(guard func(test *syntax.Expr, alone bool) *syntax.Expr) site {
	outer := s.guarded
	s.guarded = func(test *syntax.Expr, alone bool) *syntax.Expr { return outer(guard(test, alone), alone) }
	return s
}

// All returns the variants of a rule, in the order of its text.
func All(rule *schema.Rule) []Variant {
	tree := rule.Parsed().Tree
	if tree == nil {
		return nil
	}
	return site{guarded: func(test *syntax.Expr, _ bool) *syntax.Expr { return test }, sign: 1, isTest: true}.variants(tree)
}

func (s site) variants(e *syntax.Expr) (all []Variant) {
	comparesTests := e.Op == syntax.Equals && slices.ContainsFunc(e.Args, (*syntax.Expr).IsTest) && e.Args[1].Op != syntax.Literal
	if s.isTest && !comparesTests && !e.Is(syntax.Not, syntax.And, syntax.Or, syntax.Choice, syntax.Literal) {
		for _, truth := range []bool{true, false} {
			stuck := s.variant(e, syntax.Constant(!truth), is(e, truth), truth)
			stuck.IsOperand = s.isOperand
			all = append(all, stuck)
		}
	}
	all = slices.Concat(all, s.edges(e), s.summands(e), s.arguments(e))
	for at, arg := range e.Args {
		inner := site{guarded: s.guarded, needsBoth: s.needsBoth || comparesTests}
		switch {
		case e.Op == syntax.Not:
			inner.sign, inner.isTest, inner.isOperand = -s.sign, true, s.isOperand
		case e.Is(syntax.And, syntax.Or):
			inner = s.within(func(test *syntax.Expr, alone bool) *syntax.Expr {
				var tests []*syntax.Expr
				for other, operand := range e.Args {
					if other == at {
						tests = append(tests, test)
					} else if other < at || alone {
						tests = append(tests, is(operand, e.Op == syntax.And))
					}
				}
				return and(tests...)
			})
			inner.isTest, inner.isOperand = true, true
		case e.Op == syntax.Choice && at > 0:
			inner = s.within(func(test *syntax.Expr, _ bool) *syntax.Expr { return and(is(e.Args[0], at == 1), test) })
			inner.isOperand = true
		case e.Op == syntax.Choice, comparesTests:
			// A choice between two numbers counts a union's member.
			inner.needsBoth = inner.needsBoth || e.Op == syntax.Choice && e.Args[1].Value == int64(1)
			inner.isTest, inner.isOperand = true, true
		case e.IsMacro() && at == 1:
			inner = s.within(func(test *syntax.Expr, _ bool) *syntax.Expr {
				return syntax.Macro(syntax.Exists, e.Args[0], e.Name, test)
			})
			inner.isTest, inner.isOperand = e.Op != syntax.Transform, false
			if !e.Is(syntax.All, syntax.Exists) {
				inner.sign = 0
			}
		}
		all = append(all, inner.variants(arg)...)
	}
	return all
}

// variant returns the one that differs from the rule where the part has that truth and the replacement has not.
func (s site) variant(part, replacement, differs *syntax.Expr, truth bool) Variant {
	verdicts := []bool{true, false}
	if s.sign != 0 {
		verdicts = []bool{truth == (s.sign > 0)}
	}
	return Variant{Part: part, replacement: replacement, Differs: differs, Verdicts: verdicts, NeedsBoth: s.needsBoth, site: s}
}

// edges returns the variants in which a test is a little wider or narrower, as <= is than <.
func (s site) edges(e *syntax.Expr) (all []Variant) {
	if len(e.Args) != 2 {
		return nil
	}
	left, right := e.Args[0], e.Args[1]
	add := func(replacement, differs *syntax.Expr, truth bool) {
		all = append(all, s.variant(e, replacement, differs, truth))
	}
	atLeast := func(a, b *syntax.Expr) *syntax.Expr { return is(syntax.Call(syntax.Less, a, b), false) }
	macro := func(op string, body *syntax.Expr) *syntax.Expr { return syntax.Macro(op, left, e.Name, body) }
	isWhole := slices.ContainsFunc(e.Args, func(side *syntax.Expr) bool {
		return side.Op == syntax.Size || schema.KindOf(side.Value) == schema.Integer
	})
	switch {
	case e.Op == syntax.Less:
		add(atLeast(right, left), equals(left, right), false)
		if isWhole && right.Op == syntax.Literal {
			add(syntax.Call(syntax.Less, left, plus(right, -1)), equals(left, plus(right, -1)), true)
		} else if isWhole {
			add(syntax.Call(syntax.Less, plus(left, 1), right), equals(plus(left, 1), right), true)
		}
	case e.Op == syntax.Equals && isWhole:
		add(atLeast(left, right), equals(left, plus(right, 1)), false)
		if right.Value != int64(0) || !left.Is(syntax.Size, syntax.Add) {
			add(atLeast(right, left), equals(left, plus(right, -1)), false)
		}
	case e.Is("startsWith", "endsWith") && schema.KindOf(right.Value) == schema.String:
		text := regexp.QuoteMeta(right.Value.(string))
		matches := func(pattern string) *syntax.Expr { return syntax.Call("matches", left, syntax.Constant(pattern)) }
		otherEnd := matches(map[string]string{"startsWith": text + "$", "endsWith": "^" + text}[e.Op])
		add(matches(text), and(matches(text), is(e, false)), false)
		add(otherEnd, and(e, is(otherEnd, false)), true)
	case e.IsMacro() && e.Is(syntax.All, syntax.Exists, syntax.ExistsOne):
		mixed := and(macro(syntax.Exists, right), macro(syntax.Exists, is(right, false)))
		twice := equals(syntax.Call(syntax.Size, macro(syntax.Filter, right)), syntax.Constant(int64(2)))
		switch e.Op {
		case syntax.All:
			add(macro(syntax.Exists, right), mixed, false)
		case syntax.Exists:
			add(macro(syntax.All, right), mixed, true)
			add(macro(syntax.ExistsOne, right), twice, true)
		default:
			add(macro(syntax.Exists, right), twice, false)
		}
	}
	return all
}

// summands returns the variants in which a sum that is held to a bound lacks one of its terms.
// Each is told by a sum that the term takes just past the bound.
func (s site) summands(e *syntax.Expr) (all []Variant) {
	for side, sum := range e.Args {
		if e.Op != syntax.Less || sum.Op != syntax.Add || schema.KindOf(e.Args[1-side].Value) != schema.Integer {
			continue
		}
		isAtEdge := equals(sum, plus(e.Args[1-side], int64(side)))
		atEdge := s.within(func(test *syntax.Expr, _ bool) *syntax.Expr { return and(test, isAtEdge) })
		for _, term := range termsOf(sum) {
			all = append(all, atEdge.variant(term, syntax.Constant(int64(0)), equals(term, syntax.Constant(int64(1))), side == 1))
		}
	}
	return all
}

func termsOf(sum *syntax.Expr) []*syntax.Expr {
	if sum.Op != syntax.Add {
		return []*syntax.Expr{sum}
	}
	return append(termsOf(sum.Args[0]), termsOf(sum.Args[1])...)
}

// arguments returns the variants in which a text is split at another separator, or into one more piece.
func (s site) arguments(e *syntax.Expr) (all []Variant) {
	if e.Op != "split" {
		return nil
	}
	for _, arg := range e.Args[1:] {
		switch value := arg.Value.(type) {
		case string:
			separates := syntax.Call("matches", e.Args[0], syntax.Constant(regexp.QuoteMeta(value)))
			all = append(all, s.variant(arg, syntax.Constant(value+value), separates, true))
		case int64:
			all = append(all, s.variant(arg, plus(arg, 1), syntax.Call(syntax.Equals, syntax.Call(syntax.Size, e), arg), true))
		}
	}
	return all
}

func plus(e *syntax.Expr, offset int64) *syntax.Expr {
	if number, isWhole := e.Value.(int64); isWhole {
		return syntax.Constant(number + offset)
	}
	return syntax.Call(syntax.Add, e, syntax.Constant(offset))
}

// In returns the variant's whole expression.
func (v Variant) In(rule *schema.Rule) *syntax.Expr {
	return rule.Parsed().Tree.Replace(func(part *syntax.Expr) *syntax.Expr {
		if part == v.Part {
			return v.replacement
		}
		return nil
	})
}

// Tests returns two tests for a case with that verdict. The exact one tells the rule from the variant. The loose one
// is easier to reach and mostly does too, and only it can be met where the variant would end in an error.
func (v Variant) Tests(rule *schema.Rule, verdict bool) (loose, exact *syntax.Expr) {
	own := is(rule.Parsed().Tree, verdict)
	return and(v.site.guarded(v.Differs, false), own), and(v.site.guarded(v.Differs, true), is(v.In(rule), !verdict), own)
}

// Tells returns the test that the rule gives the verdict, and that the variant gives the other.
func (v Variant) Tells(rule *schema.Rule, verdict bool) *syntax.Expr {
	return and(is(rule.Parsed().Tree, verdict), is(v.In(rule), !verdict))
}

// IsPossible is false where it is proved that no case with that verdict tells the rule at a path from the variant.
func (v Variant) IsPossible(prover *logic.Prover, path manifest.Path, rule *schema.Rule, verdict bool) bool {
	test := and(v.site.guarded(v.Differs, false), v.Tells(rule, verdict))
	return prover.Can(rule.WithTree(test), path, syntax.True|syntax.Fails, 0)
}
