// Package rewrite gives a rule another spelling: one that older releases take, a cheaper one, or a weaker one.
//
// A rewriter looks at one term and returns edits to the user's own text, so the rest of the rule keeps its spelling.
// The result is compiled, and the rewriters run again on it until none applies. For 1.25:
//
//	self.?port.orValue(80) > 0    (has(self.port) ? self.port : 80) > 0
//	sets.contains(self.a, ['x'])  ['x'].all(x, x in self.a)
//
// A new spelling accepts exactly the objects that the old one does. Only [Weaken] and [Excusing] give up a part, and they say which.
package rewrite

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// For returns the expression without what some releases lack, as far as that goes. Lacking tells what is left.
func For(x *compile.Expression, on compile.Releases) *compile.Expression {
	return compile.Derive(x, on, func() *compile.Expression {
		return rewrite(x, append(rewritesBeforePatterns(on), stringTestAsPattern(on.Lack)))
	})
}

// SyntaxFor is the part of For that needs no pattern: newer functions on strings stay.
func SyntaxFor(x *compile.Expression, on compile.Releases) *compile.Expression {
	type syntaxFor compile.Releases
	return compile.Derive(x, syntaxFor(on), func() *compile.Expression { return rewrite(x, syntaxRewrites(on)) })
}

// Cheaper returns a spelling that some releases find cheaper, or else the expression itself.
func Cheaper(x *compile.Expression) *compile.Expression {
	return rewrite(x, []rewriter{compareQuantities, fuseFilter, countAsSum})
}

// rewriter returns edits that give a term another spelling, or none. The new spelling gives the
// same value for every object, and fails where the old one fails.
type rewriter func(*compile.Term) []compile.Edit

// rewritesBeforePatterns leaves isIP() and its kin as they are, where a reader can still know them.
func rewritesBeforePatterns(on compile.Releases) []rewriter {
	return append(syntaxRewrites(on), equalityByParts(on, nil), parsedStringAsPattern(on.Lack))
}

func syntaxRewrites(on compile.Releases) []rewriter {
	var rewriters []rewriter
	for _, r := range []struct {
		feature compat.Feature
		rewrite rewriter
	}{
		{compat.CELBackticks, withoutBackticks},
		{compat.CELReservedWords, escapeReservedWord},
		{compat.ShortNamedGroup, olderPattern(compat.ShortNamedGroup)},
		{compat.UnicodeClassAlias, olderPattern(compat.UnicodeClassAlias)},
		{compat.CELMixedNumbers, convertNumber},
		{compat.CELNullFirst, nullLast},
		{compat.CELLooseLiterals, allDyn},
		{compat.CELTwoVariables, oneVariable},
		{compat.CELGlobalMatches, memberMatches},
		{compat.CELIncludes, includesAsIn},
		{compat.CELSets, setsAsMacros},
		{compat.CELStringFormat, formatAsSum},
		{compat.CELListExtensions, distinctAsMacros},
		{compat.CELContainsCIDR, containsCIDRAsIP},
		{compat.CELSearchPastEnd, guardSearch(compat.CELSearchPastEnd)},
		{compat.CELLastIndexOfEmpty, guardSearch(compat.CELLastIndexOfEmpty)},
		{compat.CELEmptySearch, guardSearch(compat.CELEmptySearch)},
		{compat.CELListEnds, endAsIndex},
		{compat.CELOptionals, withoutOptional},
		{compat.CELOptionalSelect, selectFromValue},
		{compat.CELHasOnNull, guardHas},
		{compat.CELNullString, nullAsText},
	} {
		if on.Lack(r.feature) {
			rewriters = append(rewriters, r.rewrite)
		}
	}
	return rewriters
}

// rewrite applies one rewriter at a time until none applies. Each step is compiled, so the next has types to go by.
func rewrite(x *compile.Expression, rewriters []rewriter) *compile.Expression {
	// A rule that no longer names oldSelf would start to run on new objects.
	return rewriteWhile(x, rewriters, func(next *compile.Expression) bool { return next.UsesOldSelf == x.UsesOldSelf || x.IsMessage })
}

func rewriteWhile(x *compile.Expression, rewriters []rewriter, isSound func(*compile.Expression) bool) *compile.Expression {
	// A rewrite may repeat an operand, so nested ones can grow without a useful end.
	const mostSteps, mostGrowth, mostPatterns = 200, 8, 16 << 10
	longest := len(x.Text)*mostGrowth + mostPatterns
	for range mostSteps {
		next := rewriteOnce(x, rewriters, isSound)
		if next == nil || len(next.Text) > longest {
			break
		}
		x = next
	}
	return x
}

// rewriteOnce makes all the edits of one rewriter at once, so that a long rule takes no more steps than a short one.
func rewriteOnce(x *compile.Expression, rewriters []rewriter, isSound func(*compile.Expression) bool) *compile.Expression {
	root := x.Root()
	for _, rewriter := range rewriters {
		var each [][]compile.Edit
		var gather func(t *compile.Term)
		gather = func(t *compile.Term) {
			if edits := rewriter(t); len(edits) > 0 {
				each = append(each, edits)
				return // what lies inside waits for the next step
			}
			for _, inner := range t.Operands() {
				gather(inner)
			}
		}
		gather(root)
		if len(each) > 1 {
			each = slices.Insert(each, 0, slices.Concat(each...))
		}
		for _, edits := range each {
			if next := x.Respelled(root.Edited(edits...)); next.Failure == "" && isSound(next) {
				return next
			}
		}
	}
	return nil
}

func replace(t *compile.Term, replacement code.Code) []compile.Edit {
	return []compile.Edit{t.Becomes(replacement)}
}
