package keywords

import (
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// StringTest is a term that asks whether one string is in a regular set.
type StringTest struct {
	Text *compile.Term
	// Passes is where the term is true, among the strings on which it does not fail.
	Passes Condition
	// Parser names the test, such as isIP, that is false where the term fails. It is "" if the term never does.
	Parser string
	// isQuantity is set for isQuantity() itself, whose patterns take a few strings too many.
	isQuantity bool
}

// ParserOf returns the test for the strings on which a call such as ip(text) does not fail, or "".
func ParserOf(t *compile.Term) string {
	if t == nil || t.Kind != compile.CallTerm || t.Target != nil || len(t.Args) != 1 {
		return ""
	}
	return map[string]string{"ip": "isIP", "cidr": "isCIDR", "quantity": "isQuantity", "semver": "isSemver"}[t.Name]
}

// ParsedAddress returns the call that parses an IP, which may be that of a CIDR; or nil.
func ParsedAddress(t *compile.Term) *compile.Term {
	switch {
	case ParserOf(t) == "isIP":
		return t
	case t != nil && t.Calls("ip") && ParserOf(t.Target) == "isCIDR":
		return t.Target
	}
	return nil
}

// TestOf returns a test of the string that a call such as ip() parses.
func TestOf(parse *compile.Term, passes Condition) (StringTest, bool) {
	return StringTest{Text: parse.Args[0], Passes: passes, Parser: ParserOf(parse)}, true
}

// NewerStringTest reads a term that is made of functions which some releases lack.
func NewerStringTest(t *compile.Term) (StringTest, bool) {
	if t.Kind != compile.CallTerm {
		return StringTest{}, false
	}
	if language, ok := parsedBy(t.Name); ok && (len(t.Args) == 1 || t.Args[1].Literal() == types.False) {
		return StringTest{Text: t.Args[0], Passes: language, isQuantity: t.Name == "isQuantity"}, true
	}
	if class, ok := addressClass(t.Name); ok && ParsedAddress(t.Target) != nil {
		return TestOf(ParsedAddress(t.Target), class)
	}
	switch {
	case t.Calls("isSemver") && t.Args[1].Literal() == types.True:
		return StringTest{Text: t.Args[0], Passes: looseSemver()}, true
	case t.Calls("ip.isCanonical"):
		return StringTest{Text: t.Args[0], Passes: canonicalAddress(), Parser: "isIP"}, true
	case t.Calls("hasValue"):
		return formatTest(t.Target)
	case t.Calls("isGreaterThan", "isLessThan") && ParserOf(t.Target) == "isQuantity" && isZeroQuantity(t.Args[0]):
		return TestOf(t.Target, QuantityOfSign(map[string]int64{"isGreaterThan": 1, "isLessThan": -1}[t.Name]))
	}
	operand, operator, other := t.Comparison()
	if operand == nil {
		return StringTest{}, false
	}
	number, isNumber := other.Literal().(types.Int)
	if !isNumber {
		return StringTest{}, false
	}
	return numberTest(operand, func(value int64) bool { return relates(value, operator, int64(number)) })
}

func relates(a int64, operator string, b int64) bool {
	return map[string]bool{
		operators.Equals: a == b, operators.NotEquals: a != b, operators.Less: a < b,
		operators.LessEquals: a <= b, operators.Greater: a > b, operators.GreaterEquals: a >= b,
	}[operator]
}

// formatTest reads format.NAME().validate(text), as the test that it finds a fault.
func formatTest(t *compile.Term) (StringTest, bool) {
	if !t.Calls("validate") {
		return StringTest{}, false
	}
	name := strings.TrimPrefix(t.Target.Name, "format.")
	if t.Target.Calls("value") && t.Target.Target.Calls("format.named") {
		name = t.Target.Target.Args[0].ConstantText()
	}
	format, known := namedFormat(name)
	return StringTest{Text: t.Args[0], Passes: Negate(format)}, known && t.Target.Kind == compile.CallTerm
}

// numberTest reads a family, a prefix length or a sign, of which the test takes some values.
func numberTest(t *compile.Term, takes func(int64) bool) (StringTest, bool) {
	var taken []Condition
	var refused Condition
	switch parse := SignedQuantity(t); {
	case t.Calls("family") && ParsedAddress(t.Target) != nil:
		return TestOf(ParsedAddress(t.Target), anyOf(allOf(Holds(takes(4)), Negate(Matching(":"))), allOf(Holds(takes(6)), Matching(":"))))
	case t.Calls("prefixLength") && ParserOf(t.Target) == "isCIDR":
		return TestOf(t.Target, prefixLengths(takes))
	case parse != nil:
		for sign := int64(-1); sign <= 1; sign++ {
			if takes(sign) {
				taken = append(taken, QuantityOfSign(sign))
			} else {
				refused = QuantityOfSign(sign)
			}
		}
		if len(taken) == 2 {
			return TestOf(parse, Negate(refused))
		}
		return TestOf(parse, anyOf(taken...))
	}
	return StringTest{}, false
}

// SignedQuantity returns the call that parses a quantity, where the term is its sign; or nil.
func SignedQuantity(t *compile.Term) *compile.Term {
	switch {
	case t.Calls("sign") && ParserOf(t.Operands()[0]) == "isQuantity":
		return t.Operands()[0]
	case t.Calls("compareTo") && ParserOf(t.Target) == "isQuantity" && isZeroQuantity(t.Args[0]):
		return t.Target
	}
	return nil
}

func isZeroQuantity(t *compile.Term) bool {
	if ParserOf(t) != "isQuantity" {
		return false
	}
	quantity, err := resource.ParseQuantity(t.Args[0].ConstantText())
	return err == nil && quantity.IsZero()
}

// prefixLengths matches the CIDRs whose length the test takes, with one choice for each run of tens.
func prefixLengths(takes func(int64) bool) Condition {
	const longest = 128
	var choices []string
	for tens := int64(0); tens <= longest/10; tens++ {
		units := ""
		for unit := range int64(10) {
			if takes(tens*10 + unit) {
				units += strconv.FormatInt(unit, 10)
			}
		}
		switch lead := strings.TrimPrefix(strconv.FormatInt(tens, 10), "0"); len(units) {
		case 0:
		case 1:
			choices = append(choices, lead+units)
		case 10:
			choices = append(choices, lead+`\d`)
		default:
			choices = append(choices, lead+"["+units+"]")
		}
	}
	if len(choices) > longest/20+1 && !takes(-1) == takes(longest+1) {
		return Negate(prefixLengths(func(length int64) bool { return !takes(length) }))
	}
	if len(choices) == 0 {
		return Holds(false)
	}
	return Matching(`/(` + strings.Join(choices, "|") + `)$`)
}

// Code spells the test with patterns.
func (s StringTest) Code() code.Code {
	field, _ := s.Text.SchemaType()
	patterns := s.Passes.among(field).Code(s.Text.Code())
	switch {
	case !s.isQuantity || Matching(hugeExponent).among(field).is(false):
		return patterns
	case s.Passes.kind == notKind:
		return code.Or(patterns, code.Not(takesExponent(s.Text.Code())))
	}
	return code.And(patterns, takesExponent(s.Text.Code()))
}
