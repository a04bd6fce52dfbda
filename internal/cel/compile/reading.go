package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/logic"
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

// IsGuardedBy reports whether the term's value counts only where a test is true.
func (t *Term) IsGuardedBy(test code.Code) bool {
	for inner := t; inner.Parent != nil; inner = inner.Parent {
		switch outer := inner.Parent; {
		case outer.Calls(operators.LogicalAnd, operators.LogicalOr):
			if slices.ContainsFunc(outer.Args, func(other *Term) bool {
				return other != inner && other.implies(outer.Calls(operators.LogicalAnd), test)
			}) {
				return true
			}
		case outer.Calls(operators.Conditional) && inner != outer.Args[0]:
			if outer.Args[0].implies(inner == outer.Args[1], test) {
				return true
			}
		case inner != outer.Target && slices.ContainsFunc(outer.Variables, t.Mentions):
			return false // beyond the macro, that name means something else
		}
	}
	return false
}

// implies reports whether a test is true where the term has that truth.
func (t *Term) implies(truth bool, test code.Code) bool {
	type claim struct {
		*Term
		isOpposite bool // the term is a == b, and stands for a != b
	}
	split := func(c claim) (operator string, operands []claim) {
		if c.Calls(operators.Equals) && !c.isOpposite {
			return operators.LogicalNot, []claim{{c.Term, true}}
		}
		operator, args := c.Operation()
		for _, arg := range args {
			operands = append(operands, claim{Term: arg})
		}
		return operator, operands
	}
	for known := range logic.Implied(claim{Term: t}, truth, split) {
		if known.Calls(operators.Equals, operators.NotEquals) && code.Compare(known.Args[0].Code(), "!=", known.Args[1].Code()) == test || !known.isOpposite && known.Code() == test {
			return true
		}
	}
	return false
}

// NotNull returns the test that a list item or map value is not null.
func (t *Term) NotNull() code.Code { return NotNull(t.Code(), t.HeldType().Kind()) }

// NotNull returns the test that a value of a kind is not null. Only an object may be compared with null as it is.
func NotNull(value code.Code, kind types.Kind) code.Code {
	if kind != types.StructKind {
		value = code.Call("dyn", value)
	}
	return code.Compare(value, "!=", code.Word("null"))
}
