package keywords

import (
	"math"
	"regexp"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// atom translates a test of one field that no operator of logic takes further apart.
func (tr translator) atom(t *compile.Term) verdicts {
	if path, _, ok := tr.path(t); ok && t.Kind == compile.HasTerm {
		there, _ := tr.has(path)
		return tr.at(path.Parent(), certain(there))
	}
	operand, v, ok := tr.valueTest(t)
	for ok {
		operand = tr.resolve(operand)
		if part, isPiece := pieceOf(operand); isPiece {
			v, ok = part.ofWhole(v)
			operand = part.text
		} else if separator, most, isSplit := splitOf(operand); isSplit {
			v, ok = ofPieces(separator, most, v)
			operand = operand.Target
		} else {
			break
		}
	}
	if !ok {
		return unknown(t)
	}
	if constant := literalNode(tr.resolve(operand)); constant != nil {
		value := schema.ValueOf(constant)
		return verdicts{Holds(v.yes.accepts(value)), Holds(v.no.accepts(value)), v.total}
	}
	path, _, ok := tr.path(operand)
	if !ok {
		return unknown(t)
	}
	return tr.at(path, v)
}

// kindOf is the kind of an operand's value, with an int-or-string's as the translator takes it.
func (tr translator) kindOf(t *compile.Term) types.Kind {
	t = tr.resolve(t)
	if t.IsName() && t.Name == tr.variable && tr.only != types.UnspecifiedKind {
		return tr.only
	}
	return t.Type().Kind()
}

// valueTest returns the operand that a term tests against constants, and the verdicts on its value.
func (tr translator) valueTest(t *compile.Term) (operand *compile.Term, v verdicts, ok bool) {
	test, isStringTest := NewerStringTest(t)
	if older := olderStringTest(t); older != nil {
		test, isStringTest = *older, true
	}
	if isStringTest {
		field, _ := tr.resolve(test.Text).SchemaType()
		parses := Holds(true)
		if language, isParsed := parsedBy(test.Parser); isParsed {
			parses = language.among(field)
		} else if test.Parser == "isURL" {
			// url() also reads a fragment's escapes.
			parses = allOf(uri(), Negate(Matching(`#.*%([\da-fA-F]?([^\da-fA-F]|$))`)))
		}
		passes := test.Passes.among(field)
		v = verdicts{allOf(parses, passes), allOf(parses, Negate(passes)), parses.is(true)}
		if huge := Matching(hugeExponent).among(field); !huge.is(false) && (test.isQuantity || test.Parser == "isQuantity") {
			undecided := Condition{kind: unknownKind, name: "whether a string like e9999999999, with no digit before a long exponent, is a quantity"}
			v.yes, v.total = allOf(v.yes, undecided), false
			if test.isQuantity {
				v.no = anyOf(v.no, allOf(huge, undecided))
			} else {
				v.no = allOf(v.no, undecided)
			}
		}
		return test.Text, v, tr.kindOf(test.Text) == types.StringKind
	}
	if t.Calls(operators.In) {
		return tr.membership(t.Args[0], t.Args[1])
	}
	operand, operator, other := t.Comparison()
	if operand == nil {
		return t, certain(keyword("enum", manifest.NewList(manifest.NewBool(true)))), t.Kind == compile.FieldTerm || t.IsName()
	}
	if operand.Calls("type") && other.IsName() && tr.only != types.UnspecifiedKind && (other.Name == "int" || other.Name == "string") {
		isSame := other.Name == "int" == (tr.kindOf(operand.Args[0]) == types.IntKind)
		return operand.Args[0], certain(Holds(isSame == (operator == operators.Equals))), true
	}
	constant := literalNode(other)
	if sized := tr.resolve(operand).Measured(); sized != nil && constant.Is(manifest.Number) {
		noun, isSized := map[types.Kind]string{types.StringKind: "Length", types.ListKind: "Items", types.MapKind: "Properties"}[tr.kindOf(sized)]
		return sized, between("min"+noun, "max"+noun, operator, *compile.WholeNumber(constant), 0), isSized
	}
	switch kind := tr.kindOf(operand); {
	case constant == nil:
	case kind == types.IntKind && constant.Is(manifest.Number) && !t.Calls(operators.Equals, operators.NotEquals):
		return operand, between("minimum", "maximum", operator, *compile.WholeNumber(constant), math.MinInt64), true
	case kind == types.DoubleKind && constant.Is(manifest.Number):
		return operand, fractionBetween(operator, constant), true
	case t.Calls(operators.Equals, operators.NotEquals) && kind == other.Type().Kind():
		v = certain(keyword("enum", manifest.NewList(constant)))
		if operator == operators.NotEquals {
			v = v.negated()
		}
		return operand, v, true
	}
	return nil, verdicts{}, false
}

// membership translates `in`: of a value in a list of constants, or of a constant in a list or map.
func (tr translator) membership(member, container *compile.Term) (*compile.Term, verdicts, bool) {
	if container.Kind == compile.ListTerm {
		options := manifest.NewList()
		for _, item := range container.Args {
			option := literalNode(item)
			if option == nil || item.Type().Kind() != tr.kindOf(member) || item.IsOfType(types.DoubleKind) {
				return nil, verdicts{}, false
			}
			options.Append(option)
		}
		return member, certain(keyword("enum", options)), len(options.Children) > 0
	}
	_, field, ok := tr.path(container)
	constant := literalNode(member)
	switch {
	case !ok || constant == nil:
	case field.Decl.IsMap():
		return container, certain(Condition{kind: hasKind, name: constant.Value}), true
	case field.Decl.IsList() && field.Decl.ElemType.CelType().Kind() == member.Type().Kind() && !member.IsOfType(types.DoubleKind):
		is := keyword("enum", manifest.NewList(constant))
		return container, verdicts{Condition{kind: someKind}.with(is), Condition{kind: eachKind}.with(Negate(is)), true}, !field.Schema.Items.Nullable
	}
	return nil, verdicts{}, false
}

// between compares a whole number, which is never below least, with n.
func between(lower, upper, operator string, n, least int64) verdicts {
	from := func(n int64) Condition {
		if n <= least {
			return Holds(true)
		}
		return limit(lower, n)
	}
	upTo := func(n int64) Condition {
		if n < least {
			return Holds(false)
		}
		return limit(upper, n)
	}
	return compared(operator, upTo(n-1), upTo(n), from(n), from(n+1))
}

func fractionBetween(operator string, n *manifest.Node) verdicts {
	upTo, from := keyword("maximum", n), keyword("minimum", n)
	below, above := upTo, from
	below.exclusive, above.exclusive = true, true
	return compared(operator, below, upTo, from, above)
}

func compared(operator string, below, upTo, from, above Condition) verdicts {
	equal := verdicts{allOf(from, upTo), anyOf(below, above), true}
	return map[string]verdicts{
		operators.Less: {below, from, true}, operators.LessEquals: {upTo, above, true},
		operators.Greater: {above, upTo, true}, operators.GreaterEquals: {from, below, true},
		operators.Equals: equal, operators.NotEquals: equal.negated(),
	}[operator]
}

// literalNode returns a constant that a keyword can hold exactly, or nil. Servers read a bound as a
// float, and misjudge whole numbers against one with a fraction.
func literalNode(t *compile.Term) *manifest.Node {
	const exact = 1 << 52
	switch value := t.Literal().(type) {
	case types.String:
		return manifest.NewString(string(value))
	case types.Bool:
		return manifest.NewBool(bool(value))
	case types.Int:
		if -exact < value && value < exact {
			return manifest.NewInt(int64(value))
		}
	case types.Double:
		if whole := int64(value); float64(whole) == float64(value) && -exact < whole && whole < exact {
			return manifest.NewInt(whole)
		}
	}
	return nil
}

// olderStringTest reads a test of a string that every release with CEL has, or returns nil.
func olderStringTest(t *compile.Term) *StringTest {
	test := func(text *compile.Term, pattern string, want bool) *StringTest {
		found := &StringTest{Text: text, Passes: Matching(pattern)}
		if !want {
			found.Passes = Negate(found.Passes)
		}
		return found
	}
	if t.Kind == compile.MacroTerm {
		return eachPiece(t)
	}
	if t.Calls("isURL") {
		return &StringTest{Text: t.Args[0], Passes: uri()}
	}
	if t.Calls("matches", "startsWith", "endsWith", "contains") && t.Target != nil && t.Args[0].IsText() {
		text := t.Args[0].ConstantText()
		literal := regexp.QuoteMeta(text)
		return test(t.Target, map[string]string{"matches": text, "startsWith": "^" + literal, "endsWith": literal + "$", "contains": literal}[t.Name], true)
	}
	operand, operator, other := t.Comparison()
	if operand == nil || !other.IsText() || !t.Calls(operators.Equals, operators.NotEquals) {
		return nil
	}
	switch text := other.ConstantText(); {
	case operand.Calls("find") && text == "" && operand.Args[0].IsText() && neverMatchesEmpty(operand.Args[0].ConstantText()):
		return test(operand.Target, operand.Args[0].ConstantText(), operator == operators.NotEquals)
	case operand.Calls("getScheme") && operand.Target.Calls("url") && scheme.MatchString(text):
		found := test(operand.Target.Args[0], "(?i)^"+regexp.QuoteMeta(text)+":", operator == operators.Equals)
		found.Parser = "isURL"
		return found
	}
	return nil
}

var scheme = regexp.MustCompile(`^[a-z][a-z0-9+.-]*$`)

// neverMatchesEmpty reports whether each match of the pattern starts with some fixed text.
func neverMatchesEmpty(pattern string) bool {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return false
	}
	prefix, _ := compiled.LiteralPrefix()
	return prefix != ""
}
