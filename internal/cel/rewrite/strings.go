package rewrite

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// parsedStringAsPattern rewrites what is asked of a parsed IP, CIDR or quantity. It brings in
// isIP() and its kin where the rule does not have them, so it runs before they are rewritten.
func parsedStringAsPattern(lacks func(compat.Feature) bool) rewriter {
	return func(t *compile.Term) []compile.Edit {
		test, ok := keywords.NewerStringTest(t)
		var value code.Code
		switch parse := keywords.SignedQuantity(t); {
		case ok && test.Parser != "":
			value = test.Code()
		case t.Calls("family") && keywords.ParsedAddress(t.Target) != nil:
			test, _ = keywords.TestOf(keywords.ParsedAddress(t.Target), keywords.Holds(true))
			value = code.Choose(test.Text.Code().Method("contains", code.Quoted(":")), code.Word("6"), code.Word("4"))
		case t.Calls("prefixLength") && keywords.ParserOf(t.Target) == "isCIDR":
			test, _ = keywords.TestOf(t.Target, keywords.Holds(true))
			value = code.Call("int", test.Text.Code().Method("split", code.Quoted("/")).Index(code.Word("1")))
		case parse != nil:
			test, _ = keywords.TestOf(parse, keywords.Holds(true))
			text := test.Text.Code()
			value = code.Choose(keywords.QuantityOfSign(0).Code(text), code.Word("0"), code.Choose(text.Method("startsWith", code.Quoted("-")), code.Word("-1"), code.Word("1")))
		default:
			return nil
		}
		if !lacks(parserFeature(test.Parser)) {
			return nil
		}
		parses := code.Call(test.Parser, test.Text.Code())
		switch polarity := t.Polarity(); {
		case t.IsGuardedBy(parses), followsParse(t, test):
			return replace(t, value)
		case polarity > 0:
			return replace(t, code.And(parses, value))
		case polarity < 0:
			return replace(t, code.Or(code.Not(parses), value))
		}
		// An index past the end fails, as the parser would.
		return replace(t, code.List(value).Index(code.Choose(parses, code.Word("0"), code.Word("1"))))
	}
}

func parserFeature(parser string) compat.Feature {
	return map[string]compat.Feature{
		"isIP": compat.CELNetwork, "isCIDR": compat.CELNetwork, "isQuantity": compat.CELQuantity, "isSemver": compat.CELSemver,
	}[parser]
}

// stringTestAsPattern rewrites isIP(), its kin and the named formats.
func stringTestAsPattern(lacks func(compat.Feature) bool) rewriter {
	return func(t *compile.Term) []compile.Edit {
		test, ok := keywords.NewerStringTest(t)
		if !ok || test.Parser != "" || !lacks(cmp.Or(parserFeature(t.Name), compat.CELNamedFormats)) {
			return nil
		}
		if t.Parent != nil && t.Parent.Calls(operators.LogicalAnd) {
			for _, colon := range []keywords.Condition{keywords.Matching(":"), keywords.Negate(keywords.Matching(":"))} {
				if slices.ContainsFunc(t.Parent.Args, func(other *compile.Term) bool { return other.Code().Text == colon.Code(test.Text.Code()).Text }) {
					test.Passes = keywords.OfFamily(test.Passes, colon)
				}
			}
		}
		if t.Parent != nil && t.Parent.Calls(operators.LogicalNot) {
			test.Passes = keywords.Negate(test.Passes)
			return replace(t.Parent, test.Code())
		}
		return replace(t, test.Code())
	}
}

// followsParse reports whether an earlier side of the same && refuses each string that the test's parser does.
func followsParse(t *compile.Term, test keywords.StringTest) bool {
	bare := func(t *compile.Term) *compile.Term {
		if t.Calls(operators.LogicalNot) {
			return t.Args[0]
		}
		return t
	}
	side := t
	if t.Parent != nil && t.Parent.Calls(operators.LogicalNot) {
		side = t.Parent
	}
	if side.Parent == nil || !side.Parent.Calls(operators.LogicalAnd) || !side.Parent.OnlyTruthCounts() {
		return false
	}
	return slices.ContainsFunc(side.Parent.Args[:slices.Index(side.Parent.Args, side)], func(earlier *compile.Term) bool {
		other, ok := keywords.NewerStringTest(bare(earlier))
		return ok && other.Parser == test.Parser && other.Text.Code() == test.Text.Code()
	})
}
