// Package evaluate runs CEL rules, and parts of them, quickly enough for a search, or for a dump of a large cluster.
//
// A search runs each part of a rule on thousands of drafts. The server's interpreter parses each part and tracks its
// cost, which would take most of the time. So the commonest operations are worked out here on the rule's tree, and the
// interpreter gets the rest: in has(self.a) && isIP(self.a) it sees only isIP(self.a). It alone confirms a case.
//
//	outcome := evaluate.On(visit).Value(tree).Outcome()
package evaluate

import (
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// Result is what an expression gives. It is small enough to stay in registers, which saves a third of a run.
type Result struct {
	// Value is a bool, an int64, a string, or a list or object of the schema. For an error, and for a value
	// that only the interpreter can work with, such as a duration, it is the interpreter's ref.Val.
	Value  any
	schema *schema.Schema
}

// Failure is the result of an expression that ends in an error.
var Failure = Result{Value: types.NewErr("the expression fails")}

const (
	// maxSteps stands for a server's limit on the cost of one rule.
	maxSteps = 1_000_000
	// interpreterSteps is what a call of the interpreter counts as.
	interpreterSteps = 100
	// surelyCheap is far below the cost at which a server stops a rule.
	surelyCheap = 20_000
)

// Of returns a stored value as a rule sees it. A map's key has no schema.
func Of(field *schema.Schema, value any) Result {
	isPlain := schema.KindOf(value)&^schema.Fraction != 0
	if field == nil {
		return Result{Value: value}
	}
	switch field.Format {
	case "byte", "date", "date-time", "duration":
		isPlain = false
	}
	if !isPlain || field.Type == "number" || schema.KindOf(value)&field.Kinds() == 0 || field.Kinds() == schema.AnyKind {
		return Result{Value: field.CELValue(value)}
	}
	return Result{Value: value, schema: field}
}

// Outcome returns how a test ended.
func (r Result) Outcome() syntax.Outcome {
	if truth, isBool := r.Value.(bool); isBool {
		return syntax.Truth(truth)
	}
	foreign, _ := r.Value.(ref.Val)
	return syntax.OutcomeOf(foreign)
}

// Fails reports whether the expression ended in an error.
func (r Result) Fails() bool {
	_, isError := r.Value.(*types.Err)
	return isError
}

// Run runs expressions on some variables.
type Run struct {
	// Root has the interpreter's programs.
	Root *schema.Schema
	// Variables gives those of the rule, and bound has those of the macros that are being run, the innermost last.
	Variables func(name string) Result
	bound     []binding
	// Steps counts the operations, and ends a run that the server would end for its cost.
	Steps int
	// Trace, if set, gets how each test ended.
	Trace map[Ending]bool
	// avoidsInterpreter ends the run where that would be needed, since Steps does not count what it costs.
	avoidsInterpreter bool
}

// Ending is one way in which a test ended. For a comparison of integers it also has how near they were.
type Ending struct {
	test   *syntax.Expr
	ending int64
}

type binding struct {
	name string
	Result
}

// On returns a run with a rule's variables for a value.
func On(visit schema.Visit) *Run {
	return &Run{Root: visit.Schema, Variables: func(name string) Result {
		switch {
		case name == syntax.Self:
			return Of(visit.Schema, visit.Value)
		case name == syntax.HasOldSelf:
			return Result{Value: visit.Before != nil}
		case name == syntax.OldSelf && visit.Before != nil:
			return Of(visit.Schema, visit.Before)
		}
		return Failure
	}}
}

// SurelyHolds reports whether a rule is true of a value, where that can be told without the interpreter,
// which takes twenty times as long. before is the value that it replaces, or nil.
func SurelyHolds(rule *schema.Rule, value, before any) bool {
	tree := rule.Parsed().Tree
	if tree == nil || rule.OptionalOldSelf != nil {
		return false
	}
	run := On(schema.Visit{Schema: rule.Self(), Value: value, Before: before})
	run.avoidsInterpreter = true
	return run.Value(tree).Value == true && run.Steps <= surelyCheap
}

func (v *Run) variable(name string) Result {
	for at := len(v.bound) - 1; at >= 0; at-- {
		if v.bound[at].name == name {
			return v.bound[at].Result
		}
	}
	return v.Variables(name)
}

// Value returns what an expression gives.
func (v *Run) Value(e *syntax.Expr) Result {
	r := v.compute(e)
	if truth, isBool := r.Value.(bool); isBool && v.Trace != nil {
		v.Trace[Ending{e, int64(syntax.Truth(truth))}] = true
	}
	return r
}

func (v *Run) compute(e *syntax.Expr) Result {
	v.Steps++
	if v.Steps > maxSteps {
		return Failure
	}
	if known, ok := v.quickly(e); ok {
		return known
	}
	if v.avoidsInterpreter {
		v.Steps += maxSteps
		return Failure
	}
	v.Steps += interpreterSteps
	value := v.Root.Evaluate(e.Text, func(name string) ref.Val {
		switch r := v.variable(name); {
		case r.Fails():
			return nil
		case r.schema != nil:
			return r.schema.CELValue(r.Value)
		default:
			// The adapter hands a ref.Val back as it is.
			return types.DefaultTypeAdapter.NativeToValue(r.Value)
		}
	})
	switch value.(type) {
	case types.Bool, types.Int, types.String:
		return Result{Value: value.Value()}
	}
	return Result{Value: value}
}

// quickly reports false for what is left to the interpreter.
func (v *Run) quickly(e *syntax.Expr) (_ Result, ok bool) {
	switch e.Op {
	case syntax.Literal:
		return Result{Value: e.Value}, schema.KindOf(e.Value)&^schema.Fraction != 0
	case syntax.Variable:
		r := v.variable(e.Name)
		return r, !r.Fails()
	case syntax.Not:
		return truthOf(v.Value(e.Args[0]).Outcome().Negated()), true
	case syntax.And, syntax.Or:
		return fold(e.Op == syntax.Or, len(e.Args), func(at int) Result { return v.Value(e.Args[at]) }), true
	case syntax.Choice:
		test, isBool := v.Value(e.Args[0]).Value.(bool)
		if !isBool {
			return Failure, true
		} else if test {
			return v.Value(e.Args[1]), true
		}
		return v.Value(e.Args[2]), true
	case syntax.Field, syntax.Has, syntax.Size:
		return unary(e, v.Value(e.Args[0]))
	case syntax.All, syntax.Exists, syntax.ExistsOne, syntax.Filter:
		return v.macro(e)
	case "matches":
		return v.matches(e)
	case syntax.Equals, syntax.Less, syntax.Add, syntax.Index, "startsWith", "endsWith", "contains":
		if len(e.Args) == 2 {
			left, right := v.Value(e.Args[0]), v.Value(e.Args[1])
			m, isNumber := left.Value.(int64)
			n, isOtherNumber := right.Value.(int64)
			if v.Trace != nil && isNumber && isOtherNumber && e.IsTest() {
				const near = 2
				v.Trace[Ending{e, int64(syntax.Fails) + near + min(max(m-n, -near), near)}] = true
			}
			v.Steps += stepsOf(left, right)
			return binary(e.Op, left, right)
		}
	}
	return Failure, false
}

func (v *Run) matches(e *syntax.Expr) (_ Result, ok bool) {
	pattern, isConstant := e.Pattern()
	if !isConstant {
		return Failure, false
	}
	operand, compiled := v.Value(e.Args[0]), v.Root.Regexp(pattern)
	text, isText := operand.Value.(string)
	if !isText || compiled == nil {
		return Failure, false
	}
	v.Steps += stepsOf(operand, Result{Value: pattern})
	return Result{Value: compiled.MatchString(text)}, true
}

// stepsOf is no less than what a server charges for any function of two strings.
func stepsOf(left, right Result) int {
	a, _ := left.Value.(string)
	b, _ := right.Value.(string)
	return (len(a)/10+1)*(len(b)/4+1) - 1
}

func truthOf(outcome syntax.Outcome) Result {
	if outcome == syntax.Fails {
		return Failure
	}
	return Result{Value: outcome == syntax.True}
}

// fold is || or &&, over operands or over a macro's items: one that decides hides the failure of any other.
func fold(decisive bool, count int, operand func(at int) Result) Result {
	outcome := syntax.Truth(!decisive)
	for at := range count {
		switch operand(at).Outcome() {
		case syntax.Truth(decisive):
			return Result{Value: decisive}
		case syntax.Fails:
			outcome = syntax.Fails
		}
	}
	return truthOf(outcome)
}

func unary(e *syntax.Expr, operand Result) (_ Result, ok bool) {
	object, isObject := operand.Value.(map[string]any)
	switch {
	case operand.Fails():
		return operand, true
	case e.Op == syntax.Size:
		return Result{Value: schema.SizeOf(operand.Value)}, schema.KindOf(operand.Value)&(schema.String|schema.List) != 0
	case !isObject || operand.schema.Fields[e.Property()] == nil:
		return Failure, false
	}
	value := object[e.Property()]
	if e.Op == syntax.Has {
		// Even has() ends in an error for a value that does not fit its field.
		return Result{Value: value != nil}, value == nil || schema.KindOf(value)&operand.schema.Fields[e.Property()].Kinds() != 0
	}
	if value == nil {
		_, isNull := object[e.Property()]
		return Failure, !isNull
	}
	return Of(operand.schema.Fields[e.Property()], value), true
}

func binary(op string, left, right Result) (_ Result, ok bool) {
	if left.Fails() || right.Fails() {
		return Failure, true
	}
	a, isText := left.Value.(string)
	b, isOtherText := right.Value.(string)
	m, isNumber := left.Value.(int64)
	n, isOtherNumber := right.Value.(int64)
	list, isList := left.Value.([]any)
	isScalar := schema.KindOf(left.Value)&(schema.Boolean|schema.Integer|schema.String) != 0
	switch {
	case op == syntax.Equals:
		return Result{Value: isScalar && left.Value == right.Value}, isScalar && schema.KindOf(right.Value) != 0
	case op == syntax.Index && isList && isOtherNumber && 0 <= n && n < int64(len(list)):
		return Of(left.schema.Each(), list[n]), true
	case op == syntax.Less:
		return Result{Value: m < n}, isNumber && isOtherNumber
	case op == syntax.Add:
		return Result{Value: m + n}, isNumber && isOtherNumber && (m+n > m) == (n > 0)
	case op == "startsWith":
		return Result{Value: strings.HasPrefix(a, b)}, isText && isOtherText
	case op == "endsWith":
		return Result{Value: strings.HasSuffix(a, b)}, isText && isOtherText
	}
	return Result{Value: strings.Contains(a, b)}, op == "contains" && isText && isOtherText
}

func (v *Run) macro(e *syntax.Expr) (_ Result, ok bool) {
	if !e.IsMacro() {
		return Failure, false
	}
	over := v.Value(e.Args[0])
	list, isList := over.Value.([]any)
	if !isList {
		return over, over.Fails()
	}
	body := func(at int) Result {
		v.bound = append(v.bound, binding{e.Name, Of(over.schema.Each(), list[at])})
		defer func() { v.bound = v.bound[:len(v.bound)-1] }()
		return v.Value(e.Args[1])
	}
	if e.Is(syntax.All, syntax.Exists) {
		return fold(e.Op == syntax.Exists, len(list), body), true
	}
	var passed []any
	for at, item := range list {
		switch body(at).Outcome() {
		case syntax.Fails:
			return Failure, true
		case syntax.True:
			passed = append(passed, item)
		}
	}
	if e.Op == syntax.Filter {
		return Result{Value: passed, schema: over.schema}, true
	}
	return Result{Value: len(passed) == 1}, true
}
