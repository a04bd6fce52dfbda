package cel

import (
	"cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// stringTest is a term that asks whether one string is in a regular set.
type stringTest struct {
	text *term
	// passes is where the term is true, among the strings on which it does not fail.
	passes condition
	// parser names the test, such as isIP, that is false where the term fails. It is "" if the term never does.
	parser string
}

// parserOf returns the test for the strings on which a call such as ip(text) does not fail, or "".
func (t *term) parserOf() string {
	if t == nil || t.kind != callTerm || t.target != nil || len(t.args) != 1 {
		return ""
	}
	return map[string]string{"ip": "isIP", "cidr": "isCIDR", "quantity": "isQuantity", "semver": "isSemver"}[t.name]
}

// address returns the call that parses an IP, which may be that of a CIDR; or nil.
func (t *term) address() *term {
	switch {
	case t.parserOf() == "isIP":
		return t
	case t != nil && t.calls("ip") && t.target.parserOf() == "isCIDR":
		return t.target
	}
	return nil
}

func testOf(parse *term, passes condition) (stringTest, bool) {
	return stringTest{text: parse.args[0], passes: passes, parser: parse.parserOf()}, true
}

// newerStringTest reads a term that is made of functions which some releases lack.
func (t *term) newerStringTest() (stringTest, bool) {
	if t.kind != callTerm {
		return stringTest{}, false
	}
	if language, ok := parsedBy(t.name); ok && (len(t.args) == 1 || t.args[1].literal() == types.False) {
		return stringTest{text: t.args[0], passes: language}, true
	}
	if class, ok := addressClass(t.name); ok && t.target.address() != nil {
		return testOf(t.target.address(), class)
	}
	switch {
	case t.calls("isSemver") && t.args[1].literal() == types.True:
		return stringTest{text: t.args[0], passes: looseSemver()}, true
	case t.calls("ip.isCanonical"):
		return stringTest{text: t.args[0], passes: canonicalAddress(), parser: "isIP"}, true
	case t.calls("hasValue"):
		return t.target.formatTest()
	case t.calls("isGreaterThan", "isLessThan") && t.target.parserOf() == "isQuantity" && t.args[0].isZeroQuantity():
		return testOf(t.target, quantityOfSign(map[string]int64{"isGreaterThan": 1, "isLessThan": -1}[t.name]))
	}
	operand, operator, other := t.comparison()
	if operand == nil {
		return stringTest{}, false
	}
	number, isNumber := other.literal().(types.Int)
	if !isNumber {
		return stringTest{}, false
	}
	return operand.numberTest(func(value int64) bool { return relates(value, operator, int64(number)) })
}

// comparison returns the sides of a comparison, with any constant last; or nil.
func (t *term) comparison() (operand *term, operator string, other *term) {
	mirrored, isComparison := map[string]string{
		operators.Equals: operators.Equals, operators.NotEquals: operators.NotEquals,
		operators.Less: operators.Greater, operators.Greater: operators.Less,
		operators.LessEquals: operators.GreaterEquals, operators.GreaterEquals: operators.LessEquals,
	}[t.name]
	switch {
	case t.kind != callTerm || !isComparison:
		return nil, "", nil
	case t.args[0].literal() != nil:
		return t.args[1], mirrored, t.args[0]
	}
	return t.args[0], t.name, t.args[1]
}

func relates(a int64, operator string, b int64) bool {
	return map[string]bool{
		operators.Equals: a == b, operators.NotEquals: a != b, operators.Less: a < b,
		operators.LessEquals: a <= b, operators.Greater: a > b, operators.GreaterEquals: a >= b,
	}[operator]
}

// formatTest reads format.NAME().validate(text), as the test that it finds a fault.
func (t *term) formatTest() (stringTest, bool) {
	if !t.calls("validate") {
		return stringTest{}, false
	}
	name := strings.TrimPrefix(t.target.name, "format.")
	if t.target.calls("value") && t.target.target.calls("format.named") {
		name = t.target.target.args[0].constantText()
	}
	format, known := namedFormat(name)
	return stringTest{text: t.args[0], passes: negate(format)}, known && t.target.kind == callTerm
}

// numberTest reads a family, a prefix length or a sign, of which the test takes some values.
func (t *term) numberTest(takes func(int64) bool) (stringTest, bool) {
	var taken []condition
	var refused condition
	switch parse := t.signed(); {
	case t.calls("family") && t.target.address() != nil:
		return testOf(t.target.address(), anyOf(allOf(holds(takes(4)), negate(matching(":"))), allOf(holds(takes(6)), matching(":"))))
	case t.calls("prefixLength") && t.target.parserOf() == "isCIDR":
		return testOf(t.target, prefixLengths(takes))
	case parse != nil:
		for sign := int64(-1); sign <= 1; sign++ {
			if takes(sign) {
				taken = append(taken, quantityOfSign(sign))
			} else {
				refused = quantityOfSign(sign)
			}
		}
		if len(taken) == 2 {
			return testOf(parse, negate(refused))
		}
		return testOf(parse, anyOf(taken...))
	}
	return stringTest{}, false
}

// signed returns the call that parses a quantity, where the term is its sign; or nil.
func (t *term) signed() *term {
	switch {
	case t.calls("sign") && cmp.Or(t.target, t.firstArg()).parserOf() == "isQuantity":
		return cmp.Or(t.target, t.firstArg())
	case t.calls("compareTo") && t.target.parserOf() == "isQuantity" && t.args[0].isZeroQuantity():
		return t.target
	}
	return nil
}

func (t *term) firstArg() *term { return cmp.Or(t.args...) }

func (t *term) isZeroQuantity() bool {
	if t.parserOf() != "isQuantity" {
		return false
	}
	quantity, err := resource.ParseQuantity(t.args[0].constantText())
	return err == nil && quantity.IsZero()
}

// prefixLengths matches the CIDRs whose length the test takes, with one choice for each run of tens.
func prefixLengths(takes func(int64) bool) condition {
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
		return negate(prefixLengths(func(length int64) bool { return !takes(length) }))
	}
	if len(choices) == 0 {
		return holds(false)
	}
	return matching(`/(` + strings.Join(choices, "|") + `)$`)
}
