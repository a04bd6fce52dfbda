package cel

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
)

// parsedStringAsPattern rewrites what is asked of a parsed IP, CIDR or quantity. It brings in
// isIP() and its kin where the rule does not have them, so it runs before they are rewritten.
func parsedStringAsPattern(lacks func(compat.Feature) bool) rewriter {
	return func(t *term) []edit {
		test, ok := t.newerStringTest()
		value := code{}
		switch parse := t.signed(); {
		case ok && test.parser != "":
			value = test.code()
		case t.calls("family") && t.target.address() != nil:
			test, _ = testOf(t.target.address(), holds(true))
			value = choose(test.text.code().method("contains", quoted(":")), word("6"), word("4"))
		case t.calls("prefixLength") && t.target.parserOf() == "isCIDR":
			test, _ = testOf(t.target, holds(true))
			value = call("int", test.text.code().method("split", quoted("/")).index(word("1")))
		case parse != nil:
			test, _ = testOf(parse, holds(true))
			text := test.text.code()
			value = choose(quantityOfSign(0).code(text), word("0"), choose(text.method("startsWith", quoted("-")), word("-1"), word("1")))
		default:
			return nil
		}
		if !lacks(parserFeature(test.parser)) {
			return nil
		}
		parses := call(test.parser, test.text.code())
		switch polarity := t.polarity(); {
		case t.isGuardedBy(parses), t.followsParse(test):
			return t.rewrittenAs(value)
		case polarity > 0:
			return t.rewrittenAs(and(parses, value))
		case polarity < 0:
			return t.rewrittenAs(or(not(parses), value))
		}
		// An index past the end fails, as the parser would.
		return t.rewrittenAs(word("[" + value.text + "]").index(choose(parses, word("0"), word("1"))))
	}
}

func parserFeature(parser string) compat.Feature {
	return map[string]compat.Feature{
		"isIP": compat.CELNetwork, "isCIDR": compat.CELNetwork, "isQuantity": compat.CELQuantity, "isSemver": compat.CELSemver,
	}[parser]
}

// stringTestAsPattern rewrites isIP(), its kin and the named formats.
func stringTestAsPattern(lacks func(compat.Feature) bool) rewriter {
	return func(t *term) []edit {
		test, ok := t.newerStringTest()
		if !ok || test.parser != "" || !lacks(cmp.Or(parserFeature(t.name), compat.CELNamedFormats)) {
			return nil
		}
		if t.parent != nil && t.parent.calls(operators.LogicalAnd) {
			for _, colon := range []condition{matching(":"), negate(matching(":"))} {
				if slices.ContainsFunc(t.parent.args, func(other *term) bool { return other.code().text == colon.code(test.text.code()).text }) {
					test.passes = ofFamily(test.passes, colon)
				}
			}
		}
		if t.parent != nil && t.parent.calls(operators.LogicalNot) {
			test.passes = negate(test.passes)
			return t.parent.rewrittenAs(test.code())
		}
		return t.rewrittenAs(test.code())
	}
}

func (s stringTest) code() code {
	field, _ := s.text.shape()
	return s.passes.among(field).code(s.text.code())
}

// followsParse reports whether an earlier side of the same && refuses each string that the test's parser does.
func (t *term) followsParse(test stringTest) bool {
	bare := func(t *term) *term {
		if t.calls(operators.LogicalNot) {
			return t.args[0]
		}
		return t
	}
	side := t
	if t.parent != nil && t.parent.calls(operators.LogicalNot) {
		side = t.parent
	}
	if side.parent == nil || !side.parent.calls(operators.LogicalAnd) || !side.parent.onlyTruthCounts() {
		return false
	}
	return slices.ContainsFunc(side.parent.args[:slices.Index(side.parent.args, side)], func(earlier *term) bool {
		other, ok := bare(earlier).newerStringTest()
		return ok && other.parser == test.parser && other.text.code() == test.text.code()
	})
}

// isGuardedBy reports whether the term's value counts only where the test is true.
func (t *term) isGuardedBy(test code) bool {
	var says func(t *term, truth bool) bool
	says = func(t *term, truth bool) bool {
		switch {
		case t.calls(operators.LogicalNot):
			return says(t.args[0], !truth)
		case t.calls(operators.LogicalAnd) && truth, t.calls(operators.LogicalOr) && !truth:
			return slices.ContainsFunc(t.args, func(operand *term) bool { return says(operand, truth) })
		}
		return truth && t.kind == callTerm && t.target == nil && strings.HasPrefix(test.text, t.name) && t.code() == test
	}
	for inner := t; inner.parent != nil; inner = inner.parent {
		switch outer := inner.parent; {
		case outer.calls(operators.LogicalAnd, operators.LogicalOr):
			if slices.ContainsFunc(outer.args, func(other *term) bool { return other != inner && says(other, outer.calls(operators.LogicalAnd)) }) {
				return true
			}
		case outer.calls(operators.Conditional) && inner != outer.args[0]:
			if says(outer.args[0], inner == outer.args[1]) {
				return true
			}
		case inner != outer.target && slices.ContainsFunc(outer.variables, t.mentions):
			return false // beyond the macro, that name means something else
		}
	}
	return false
}

// countAsSum counts the members of a union without building lists, which is most of what that costs.
func countAsSum(t *term) []edit {
	members := t.counted()
	if t.calls(operators.Add) || len(members) == 0 && !t.isMacro("exists_one") {
		return nil
	}
	isTest := len(members) == 0
	if isTest {
		members = t.trueItems()
	}
	terms := make([]code, len(members))
	for at, member := range members {
		terms[at] = choose(member.code(), word("1"), word("0"))
	}
	switch {
	case len(terms) < 2:
		return nil
	case isTest:
		return t.rewrittenAs(compare(chain("+", arithmetic, terms...), "==", word("1")))
	}
	return t.rewrittenAs(chain("+", arithmetic, terms...))
}

// counted returns the tests of which the term counts the true ones, in either of controller-gen's spellings.
func (t *term) counted() []*term {
	switch list := t.measured(); {
	case list != nil && list.isMacro("filter"):
		return list.trueItems()
	case t.calls(operators.Conditional) && t.args[1].literal() == types.Int(1) && t.args[2].literal() == types.Int(0):
		return t.args[:1]
	case t.calls(operators.Add):
		if first, second := t.args[0].counted(), t.args[1].counted(); first != nil && second != nil {
			return slices.Concat(first, second)
		}
	}
	return nil
}

// trueItems returns the items of [a, b].MACRO(x, x == true), or nil.
func (t *term) trueItems() []*term {
	test := t.args[0]
	if operand, operator, other := test.comparison(); operator == operators.Equals && other.literal() == types.True {
		test = operand
	}
	if t.target.kind != listTerm || !test.isName() || !slices.Equal(t.variables, []string{test.name}) ||
		slices.ContainsFunc(t.target.args, func(item *term) bool { return item.optional || !item.is(types.BoolKind) }) {
		return nil
	}
	return t.target.args
}
