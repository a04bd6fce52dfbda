package cel

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
)

// rewriter returns edits that give a term another spelling, or none. The new spelling gives the
// same value for every object, and fails where the old one fails.
type rewriter func(*term) []edit

// featureRewrites returns the rewriters that remove a feature which one of the releases lacks.
func featureRewrites(on releases) []rewriter {
	return append(rewritesBeforePatterns(on), stringTestAsPattern(on.lack))
}

// rewritesBeforePatterns leaves isIP() and its kin as they are, where a reader can still know them.
func rewritesBeforePatterns(on releases) []rewriter {
	return append(syntaxRewrites(on), parsedStringAsPattern(on.lack))
}

func syntaxRewrites(on releases) []rewriter {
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
		{compat.CELSets, setsAsMacros},
		{compat.CELStringFormat, formatAsSum},
		{compat.CELListExtensions, distinctAsMacros},
		{compat.CELContainsCIDR, containsCIDRAsIP},
		{compat.CELSearchPastEnd, guardSearch(compat.CELSearchPastEnd)},
		{compat.CELLastIndexOfEmpty, guardSearch(compat.CELLastIndexOfEmpty)},
		{compat.CELEmptySearch, guardSearch(compat.CELEmptySearch)},
		{compat.CELListEnds, endAsIndex},
		{compat.CELOptionals, withoutOptional},
	} {
		if on.lack(r.feature) {
			rewriters = append(rewriters, r.rewrite)
		}
	}
	return rewriters
}

// costRewrites returns the rewriters whose results some releases find cheaper.
func costRewrites() []rewriter { return []rewriter{compareQuantities, fuseFilter, countAsSum} }

// rewrite applies one rewriter at a time until none applies. Each step is compiled, so the next has types to go by.
func rewrite(x *expression, rewriters []rewriter) *expression {
	// A rule that no longer names oldSelf would start to run on new objects.
	return rewriteWhile(x, rewriters, func(next *expression) bool { return next.usesOldSelf == x.usesOldSelf || x.isMessage })
}

func rewriteWhile(x *expression, rewriters []rewriter, isSound func(*expression) bool) *expression {
	// A rewrite may repeat an operand, so nested ones can grow without a useful end.
	const mostSteps, mostGrowth, mostPatterns = 200, 8, 16 << 10
	longest := len(x.text)*mostGrowth + mostPatterns
	for range mostSteps {
		next := rewriteOnce(x, rewriters, isSound)
		if next == nil || len(next.text) > longest {
			break
		}
		x = next
	}
	return x
}

// rewriteOnce makes all the edits of one rewriter at once, so that a long rule takes no more steps than a short one.
func rewriteOnce(x *expression, rewriters []rewriter, isSound func(*expression) bool) *expression {
	root := x.terms()
	for _, rewriter := range rewriters {
		var each [][]edit
		var gather func(t *term)
		gather = func(t *term) {
			if edits := rewriter(t); len(edits) > 0 {
				each = append(each, edits)
				return // what lies inside waits for the next step
			}
			for inner := range t.operands() {
				gather(inner)
			}
		}
		if gather(root); len(each) > 1 {
			each = slices.Insert(each, 0, slices.Concat(each...))
		}
		for _, edits := range each {
			if next := x.respelled(root.text.edited(edits...)); next.failure == "" && isSound(next) {
				return next
			}
		}
	}
	return nil
}

func (t *term) rewrittenAs(replacement code) []edit { return []edit{t.becomes(replacement)} }

func (t *term) renamed(name string) []edit {
	at, _ := t.fieldName()
	return []edit{{extent: at, code: word(name)}}
}

func escapeReservedWord(t *term) []edit {
	if !t.selectsReservedWord() {
		return nil
	}
	return t.renamed(t.escapedName())
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func withoutBackticks(t *term) []edit {
	if !t.inBackticks() {
		return nil
	}
	if name := t.escapedName(); plainName.MatchString(name) && !slices.Contains([]string{"in", "true", "false", "null"}, name) {
		return t.renamed(name)
	}
	if t.target.heldType().Kind() != types.MapKind {
		return nil
	}
	owner, key := t.target.code(), quoted(t.name)
	optional := owner.index(word("?" + key.text))
	switch {
	case t.kind == fieldTerm:
		return t.rewrittenAs(owner.index(key))
	case t.kind == optFieldTerm:
		return t.rewrittenAs(optional)
	case t.target.isOptional():
		return t.rewrittenAs(optional.method("hasValue"))
	}
	return t.rewrittenAs(compare(key, "in", owner))
}

// convertNumber relies on CEL ordering an integer against a double by converting it to one.
func convertNumber(t *term) []edit {
	if t.kind != callTerm || callFeature(t) != compat.CELMixedNumbers {
		return nil
	}
	for side, operand := range t.args {
		other := t.args[1-side]
		switch value := operand.literal().(type) {
		case types.Double:
			// Below this, doubles and integers are the same numbers.
			const exact = 1 << 53
			if whole := int64(value); other.is(types.IntKind) && float64(whole) == float64(value) && -exact < whole && whole < exact {
				return operand.rewrittenAs(word(strconv.FormatInt(whole, 10)))
			}
		case types.Int:
			if other.is(types.DoubleKind) {
				return operand.rewrittenAs(word(strconv.FormatInt(int64(value), 10) + ".0"))
			}
			if value >= 0 {
				return operand.rewrittenAs(word(strconv.FormatInt(int64(value), 10) + "u"))
			}
		case types.Uint:
			if other.is(types.IntKind) && int64(value) >= 0 {
				return operand.rewrittenAs(word(strconv.FormatUint(uint64(value), 10)))
			}
		}
	}
	for side, operand := range t.args {
		if t.args[1-side].is(types.DoubleKind) {
			return operand.rewrittenAs(call("double", operand.code()))
		}
	}
	return nil
}

func olderPattern(feature compat.Feature) rewriter {
	return func(t *term) []edit {
		if respelled := t.respelledPattern(feature); respelled != "" {
			return t.rewrittenAs(quoted(respelled))
		}
		return nil
	}
}

// oneVariable looks a map's value up by its key, and leaves out a list's index that nothing reads.
func oneVariable(t *term) []edit {
	name, ok := map[string]string{
		"all": "all", "exists": "exists", "existsOne": "exists_one", "exists_one": "exists_one", "transformList": "map",
	}[t.name]
	if !ok || len(t.variables) != 2 {
		return nil
	}
	key, value := t.variables[0], t.variables[1]
	var args []code
	switch {
	case t.target.is(types.ListKind) && !slices.ContainsFunc(t.args, func(arg *term) bool { return arg.mentions(key) }):
		args = append([]code{word(value)}, codes(t.args)...)
	case t.target.is(types.MapKind) && !t.target.mentions(key):
		args = []code{word(key)}
		for _, arg := range t.args {
			body, ok := substitute(arg, value, t.target.code().index(word(key)), t.target, key)
			if !ok {
				return nil
			}
			args = append(args, body)
		}
	default:
		return nil
	}
	return t.rewrittenAs(t.target.code().method(name, args...))
}

// fuseFilter turns filter(x, p).all(y, q) into all(x, p ? q : true), whose range has a known size.
// Where p fails, the new form may be false instead, so the rule must hang on its being true.
func fuseFilter(t *term) []edit {
	if !t.isMacro("all") || len(t.variables) != 1 || !t.target.isMacro("filter") || !t.onlyTruthCounts() {
		return nil
	}
	filter := t.target
	variable, body := filter.variables[0], t.args[0].code()
	if variable != t.variables[0] {
		var ok bool
		if body, ok = substitute(t.args[0], t.variables[0], word(variable), nil); !ok || t.args[0].mentions(variable) {
			return nil
		}
	}
	return t.rewrittenAs(filter.target.code().method("all", word(variable), choose(filter.args[0].code(), body, always())))
}

// onlyTruthCounts reports whether the rule's verdict is the same whether the term is false or fails.
func (t *term) onlyTruthCounts() bool { return t.polarity() > 0 }

// polarity is 1 where a term's failure counts as its being false, -1 where it counts as its being true, and else 0.
func (t *term) polarity() int {
	switch parent := t.parent; {
	case parent == nil && !t.text.isMessage:
		return 1
	case parent == nil:
	case parent.calls(operators.LogicalNot):
		return -parent.polarity()
	case parent.calls(operators.LogicalAnd, operators.LogicalOr),
		parent.calls(operators.Conditional) && t != parent.args[0],
		parent.isMacro("all", "exists") && t != parent.target:
		return parent.polarity()
	}
	return 0
}
