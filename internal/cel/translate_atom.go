package cel

import (
	"math"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// atom translates a test of one field that no operator of logic takes further apart.
func (tr translator) atom(t *term) verdicts {
	if path, _, ok := tr.path(t); ok && t.kind == hasTerm {
		step := path[len(path)-1]
		there := condition{kind: hasKind, name: step.name, nullable: step.nullable}
		if step.always || slices.Contains(tr.present, path.String()) {
			there = holds(true)
		}
		return tr.at(path[:len(path)-1], certain(there))
	}
	operand, v, ok := tr.valueTest(t)
	for ok {
		operand = tr.resolve(operand)
		if part, isPiece := operand.piece(); isPiece {
			v, ok = part.ofWhole(v)
			operand = part.text
		} else if separator, most, isSplit := operand.splitting(); isSplit {
			v, ok = ofPieces(separator, most, v)
			operand = operand.target
		} else {
			break
		}
	}
	if !ok {
		return unknown(t)
	}
	if constant := literalNode(tr.resolve(operand)); constant != nil {
		value := apiserver.ValueOf(constant)
		return verdicts{holds(v.yes.accepts(value)), holds(v.no.accepts(value)), v.total}
	}
	path, _, ok := tr.path(operand)
	if !ok {
		return unknown(t)
	}
	return tr.at(path, v)
}

// kindOf is the kind of an operand's value, with an int-or-string's as the translator takes it.
func (tr translator) kindOf(t *term) types.Kind {
	if t = tr.resolve(t); t.isName() && t.name == tr.variable && tr.only != types.UnspecifiedKind {
		return tr.only
	}
	return t.typ().Kind()
}

// valueTest returns the operand that a term tests against constants, and the verdicts on its value.
func (tr translator) valueTest(t *term) (operand *term, v verdicts, ok bool) {
	test, isStringTest := t.newerStringTest()
	if older := t.olderStringTest(); older != nil {
		test, isStringTest = *older, true
	}
	if isStringTest {
		field, _ := tr.resolve(test.text).shape()
		parses := holds(true)
		if language, isParsed := parsedBy(test.parser); isParsed {
			parses = language.among(field)
		} else if test.parser == "isURL" {
			// url() also reads a fragment's escapes.
			parses = allOf(uri(), negate(matching(`#.*%([\da-fA-F]?([^\da-fA-F]|$))`)))
		}
		passes := test.passes.among(field)
		return test.text, verdicts{allOf(parses, passes), allOf(parses, negate(passes)), parses.is(true)}, tr.kindOf(test.text) == types.StringKind
	}
	if t.calls(operators.In) {
		return tr.membership(t.args[0], t.args[1])
	}
	operand, operator, other := t.comparison()
	if operand == nil {
		return t, certain(keyword("enum", manifest.NewList(manifest.NewBool(true)))), t.kind == fieldTerm || t.isName()
	}
	if operand.calls("type") && other.isName() && tr.only != types.UnspecifiedKind && (other.name == "int" || other.name == "string") {
		isSame := other.name == "int" == (tr.kindOf(operand.args[0]) == types.IntKind)
		return operand.args[0], certain(holds(isSame == (operator == operators.Equals))), true
	}
	constant := literalNode(other)
	if sized := tr.resolve(operand).measured(); sized != nil && constant.Is(manifest.Number) {
		noun, isSized := map[types.Kind]string{types.StringKind: "Length", types.ListKind: "Items", types.MapKind: "Properties"}[tr.kindOf(sized)]
		return sized, between("min"+noun, "max"+noun, operator, *bound(constant), 0), isSized
	}
	switch kind := tr.kindOf(operand); {
	case constant == nil:
	case kind == types.IntKind && constant.Is(manifest.Number) && !t.calls(operators.Equals, operators.NotEquals):
		return operand, between("minimum", "maximum", operator, *bound(constant), math.MinInt64), true
	case kind == types.DoubleKind && constant.Is(manifest.Number):
		return operand, fractionBetween(operator, constant), true
	case t.calls(operators.Equals, operators.NotEquals) && kind == other.typ().Kind():
		if v = certain(keyword("enum", manifest.NewList(constant))); operator == operators.NotEquals {
			v = v.negated()
		}
		return operand, v, true
	}
	return nil, verdicts{}, false
}

// membership translates `in`: of a value in a list of constants, or of a constant in a list or map.
func (tr translator) membership(member, container *term) (*term, verdicts, bool) {
	if container.kind == listTerm {
		options := manifest.NewList()
		for _, item := range container.args {
			option := literalNode(item)
			if option == nil || item.typ().Kind() != tr.kindOf(member) || item.is(types.DoubleKind) {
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
	case field.decl.IsMap():
		return container, certain(condition{kind: hasKind, name: constant.Value}), true
	case field.decl.IsList() && field.decl.ElemType.CelType().Kind() == member.typ().Kind() && !member.is(types.DoubleKind):
		is := keyword("enum", manifest.NewList(constant))
		return container, verdicts{condition{kind: someKind}.with(is), condition{kind: eachKind}.with(negate(is)), true}, !field.schema.Items.Nullable
	}
	return nil, verdicts{}, false
}

// between compares a whole number, which is never below least, with n.
func between(lower, upper, operator string, n, least int64) verdicts {
	from := func(n int64) condition {
		if n <= least {
			return holds(true)
		}
		return limit(lower, n)
	}
	upTo := func(n int64) condition {
		if n < least {
			return holds(false)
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

func compared(operator string, below, upTo, from, above condition) verdicts {
	equal := verdicts{allOf(from, upTo), anyOf(below, above), true}
	return map[string]verdicts{
		operators.Less: {below, from, true}, operators.LessEquals: {upTo, above, true},
		operators.Greater: {above, upTo, true}, operators.GreaterEquals: {from, below, true},
		operators.Equals: equal, operators.NotEquals: equal.negated(),
	}[operator]
}

// literalNode returns a constant that a keyword can hold exactly, or nil. Servers read a bound as a
// float, and misjudge whole numbers against one with a fraction.
func literalNode(t *term) *manifest.Node {
	const exact = 1 << 52
	switch value := t.literal().(type) {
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
func (t *term) olderStringTest() *stringTest {
	test := func(text *term, pattern string, want bool) *stringTest {
		found := &stringTest{text: text, passes: matching(pattern)}
		if !want {
			found.passes = negate(found.passes)
		}
		return found
	}
	if t.kind == macroTerm {
		return t.eachPiece()
	}
	if t.calls("isURL") {
		return &stringTest{text: t.args[0], passes: uri()}
	}
	if t.calls("matches", "startsWith", "endsWith", "contains") && t.target != nil && t.args[0].isText() {
		text := t.args[0].constantText()
		literal := regexp.QuoteMeta(text)
		return test(t.target, map[string]string{"matches": text, "startsWith": "^" + literal, "endsWith": literal + "$", "contains": literal}[t.name], true)
	}
	operand, operator, other := t.comparison()
	if operand == nil || !other.isText() || !t.calls(operators.Equals, operators.NotEquals) {
		return nil
	}
	switch text := other.constantText(); {
	case operand.calls("find") && text == "" && operand.args[0].isText() && neverMatchesEmpty(operand.args[0].constantText()):
		return test(operand.target, operand.args[0].constantText(), operator == operators.NotEquals)
	case operand.calls("getScheme") && operand.target.calls("url") && scheme.MatchString(text):
		found := test(operand.target.args[0], "(?i)^"+regexp.QuoteMeta(text)+":", operator == operators.Equals)
		found.parser = "isURL"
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
