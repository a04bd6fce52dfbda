package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// OnlyTruthCounts reports whether the rule's verdict is the same whether the term is false or fails.
func (t *Term) OnlyTruthCounts() bool { return t.Polarity() > 0 }

// Polarity is 1 where a term's failure counts as its being false, -1 where it counts as its being true, and else 0.
func (t *Term) Polarity() int {
	switch parent := t.Parent; {
	case parent == nil && !t.Source.IsMessage:
		return 1
	case parent == nil:
	case parent.Calls(operators.LogicalNot):
		return -parent.Polarity()
	case parent.Calls(operators.LogicalAnd, operators.LogicalOr),
		parent.Calls(operators.Conditional) && t != parent.Args[0],
		parent.IsMacro("all", "exists") && t != parent.Target:
		return parent.Polarity()
	}
	return 0
}

// Measured returns what a call of size() measures, or nil.
func (t *Term) Measured() *Term {
	if !t.Calls(overloads.Size) {
		return nil
	}
	return t.Operands()[0]
}

// Counted returns the tests of which the term counts the true ones, in either of controller-gen's spellings.
func (t *Term) Counted() []*Term {
	switch list := t.Measured(); {
	case list != nil && list.IsMacro("filter"):
		return list.TrueItems()
	case t.Calls(operators.Conditional) && t.Args[1].Literal() == types.Int(1) && t.Args[2].Literal() == types.Int(0):
		return t.Args[:1]
	case t.Calls(operators.Add):
		if first, second := t.Args[0].Counted(), t.Args[1].Counted(); first != nil && second != nil {
			return slices.Concat(first, second)
		}
	}
	return nil
}

// TrueItems returns the items of [a, b].MACRO(x, x == true), or nil.
func (t *Term) TrueItems() []*Term {
	test := t.Args[0]
	if operand, operator, other := test.Comparison(); operator == operators.Equals && other.Literal() == types.True {
		test = operand
	}
	if t.Target.Kind != ListTerm || !test.IsName() || !slices.Equal(t.Variables, []string{test.Name}) ||
		slices.ContainsFunc(t.Target.Args, func(item *Term) bool { return item.Optional || !item.IsOfType(types.BoolKind) }) {
		return nil
	}
	return t.Target.Args
}

// NeverEmpty reports whether the term is a string with at least one character, whatever the object holds.
func (t *Term) NeverEmpty() bool {
	if text, isLiteral := t.Literal().(types.String); isLiteral {
		return text != ""
	}
	if t.Calls(operators.Add) {
		return slices.ContainsFunc(t.Args, (*Term).NeverEmpty)
	}
	field, ok := t.SchemaType()
	if !ok || field.Schema == nil || field.Schema.ValueValidation == nil {
		return false
	}
	shortest := field.Schema.ValueValidation.MinLength
	return shortest != nil && *shortest > 0
}

// Comparison returns the sides of a comparison, with any constant last; or nil.
func (t *Term) Comparison() (operand *Term, operator string, other *Term) {
	mirrored, isComparison := map[string]string{
		operators.Equals: operators.Equals, operators.NotEquals: operators.NotEquals,
		operators.Less: operators.Greater, operators.Greater: operators.Less,
		operators.LessEquals: operators.GreaterEquals, operators.GreaterEquals: operators.LessEquals,
	}[t.Name]
	switch {
	case t.Kind != CallTerm || !isComparison:
		return nil, "", nil
	case t.Args[0].Literal() != nil:
		return t.Args[1], mirrored, t.Args[0]
	}
	return t.Args[0], t.Name, t.Args[1]
}
