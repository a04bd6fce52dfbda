package sample

import (
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// A search runs each rule, and each part of it, on thousands of drafts. The server's interpreter parses each
// part and tracks its cost, which takes most of a search's time. So the commonest operations are worked out
// here on the rule's tree, and the interpreter gets the rest. It alone confirms a case.

// result is what an expression gives.
type result struct {
	// value is a bool, an int64, a string, or a list or object of the schema.
	value  any
	schema *schema.Schema
	// foreign is set instead on an error, and on a value that only the interpreter can work with, such as a duration.
	foreign ref.Val
}

var failure = result{foreign: types.NewErr("the expression fails")}

// resultOf returns a stored value as a rule sees it. A map's key has no schema.
func resultOf(field *schema.Schema, value any) result {
	isPlain := schema.KindOf(value)&^schema.Fraction != 0
	if field == nil {
		return result{value: value}
	}
	switch field.Format {
	case "byte", "date", "date-time", "duration":
		isPlain = false
	}
	if !isPlain || field.Type == "number" || schema.KindOf(value)&field.Kinds() == 0 || field.Kinds() == schema.AnyKind {
		return result{foreign: field.CELValue(value)}
	}
	return result{value: value, schema: field}
}

func (r result) outcome() syntax.Outcome {
	if truth, isBool := r.value.(bool); isBool {
		return syntax.Truth(truth)
	}
	return syntax.OutcomeOf(r.foreign)
}

func (r result) fails() bool { return r.foreign != nil && types.IsError(r.foreign) }

// evaluation runs expressions on some variables.
type evaluation struct {
	// root has the interpreter's programs.
	root *schema.Schema
	// variables gives those of the rule, and bound has those of the macros that are being run, the innermost last.
	variables func(name string) result
	bound     []binding
	// steps counts the operations, and ends a run that the server would end for its cost.
	steps int
	// trace, if set, gets how each test ended.
	trace map[traced]bool
}

// traced is one way in which a test ended. For a comparison of integers it also has how near they were.
type traced struct {
	test   *syntax.Expr
	ending int64
}

type binding struct {
	name string
	result
}

// evaluationOf returns one with a rule's variables for a value.
func evaluationOf(visit schema.Visit) *evaluation {
	return &evaluation{root: visit.Schema, variables: func(name string) result {
		switch {
		case name == syntax.Self:
			return resultOf(visit.Schema, visit.Value)
		case name == syntax.HasOldSelf:
			return result{value: visit.Before != nil}
		case name == syntax.OldSelf && visit.Before != nil:
			return resultOf(visit.Schema, visit.Before)
		}
		return failure
	}}
}

// judge is the constraint's Judge, which for a rule is quicker here.
func (s *Search) judge(c *schema.Constraint, value, before any) syntax.Outcome {
	if c.Rule == nil || value == nil || c.Rule.Parsed().Tree == nil || before == nil && !c.Rule.OnCreate() {
		return c.Judge(value, before)
	}
	run := evaluationOf(schema.Visit{Schema: c.Schema, Value: value, Before: before})
	defer func() { s.work += run.steps / stepsPerValue }()
	return run.value(c.Rule.Parsed().Tree).outcome()
}

func (v *evaluation) variable(name string) result {
	for at := len(v.bound) - 1; at >= 0; at-- {
		if v.bound[at].name == name {
			return v.bound[at].result
		}
	}
	return v.variables(name)
}

func (v *evaluation) value(e *syntax.Expr) result {
	r := v.run(e)
	if truth, isBool := r.value.(bool); isBool && v.trace != nil {
		v.trace[traced{e, int64(syntax.Truth(truth))}] = true
	}
	return r
}

func (v *evaluation) run(e *syntax.Expr) result {
	v.steps++
	if v.steps > maxSteps {
		return failure
	}
	if known, ok := v.quickly(e); ok {
		return known
	}
	v.steps += interpreterSteps
	value := v.root.Evaluate(e.Text, func(name string) ref.Val {
		switch r := v.variable(name); {
		case r.fails():
			return nil
		case r.foreign != nil:
			return r.foreign
		case r.schema != nil:
			return r.schema.CELValue(r.value)
		default:
			return types.DefaultTypeAdapter.NativeToValue(r.value)
		}
	})
	switch value.(type) {
	case types.Bool, types.Int, types.String:
		return result{value: value.Value()}
	}
	return result{foreign: value}
}

// quickly reports false for what is left to the interpreter.
func (v *evaluation) quickly(e *syntax.Expr) (_ result, ok bool) {
	switch e.Op {
	case syntax.Literal:
		return result{value: e.Value}, schema.KindOf(e.Value)&^schema.Fraction != 0
	case syntax.Variable:
		r := v.variable(e.Name)
		return r, !r.fails()
	case syntax.Not:
		return truthOf(v.value(e.Args[0]).outcome().Negated()), true
	case syntax.And, syntax.Or:
		return fold(e.Op == syntax.Or, len(e.Args), func(at int) result { return v.value(e.Args[at]) }), true
	case syntax.Choice:
		test, isBool := v.value(e.Args[0]).value.(bool)
		if !isBool {
			return failure, true
		} else if test {
			return v.value(e.Args[1]), true
		}
		return v.value(e.Args[2]), true
	case syntax.Field, syntax.Has, syntax.Size:
		return unary(e, v.value(e.Args[0]))
	case syntax.All, syntax.Exists, syntax.ExistsOne, syntax.Filter:
		return v.macro(e)
	case syntax.Equals, syntax.Less, syntax.Add, syntax.Index, "startsWith", "endsWith", "contains":
		if len(e.Args) == 2 {
			left, right := v.value(e.Args[0]), v.value(e.Args[1])
			m, isNumber := left.value.(int64)
			n, isOtherNumber := right.value.(int64)
			if v.trace != nil && isNumber && isOtherNumber && e.IsTest() {
				const near = 2
				v.trace[traced{e, int64(syntax.Fails) + near + min(max(m-n, -near), near)}] = true
			}
			return binary(e.Op, left, right)
		}
	}
	return failure, false
}

func truthOf(outcome syntax.Outcome) result {
	if outcome == syntax.Fails {
		return failure
	}
	return result{value: outcome == syntax.True}
}

// fold is || or &&, over operands or over a macro's items: one that decides hides the failure of any other.
func fold(decisive bool, count int, operand func(at int) result) result {
	outcome := syntax.Truth(!decisive)
	for at := range count {
		switch operand(at).outcome() {
		case syntax.Truth(decisive):
			return result{value: decisive}
		case syntax.Fails:
			outcome = syntax.Fails
		}
	}
	return truthOf(outcome)
}

func unary(e *syntax.Expr, operand result) (_ result, ok bool) {
	object, isObject := operand.value.(map[string]any)
	switch {
	case operand.fails():
		return operand, true
	case e.Op == syntax.Size:
		return result{value: schema.SizeOf(operand.value)}, schema.KindOf(operand.value)&(schema.String|schema.List) != 0
	case !isObject || operand.schema.Fields[e.Property()] == nil:
		return failure, false
	}
	value := object[e.Property()]
	if e.Op == syntax.Has {
		return result{value: value != nil}, true
	}
	if value == nil {
		_, isNull := object[e.Property()]
		return failure, !isNull
	}
	return resultOf(operand.schema.Fields[e.Property()], value), true
}

func binary(op string, left, right result) (_ result, ok bool) {
	if left.fails() || right.fails() {
		return failure, true
	}
	a, isText := left.value.(string)
	b, isOtherText := right.value.(string)
	m, isNumber := left.value.(int64)
	n, isOtherNumber := right.value.(int64)
	list, isList := left.value.([]any)
	switch {
	case op == syntax.Equals:
		return result{value: !isComposite(left.value) && left.value == right.value}, left.foreign == nil && right.foreign == nil && !isComposite(left.value)
	case op == syntax.Index && isList && isOtherNumber && 0 <= n && n < int64(len(list)):
		return resultOf(left.schema.Each(), list[n]), true
	case op == syntax.Less:
		return result{value: m < n}, isNumber && isOtherNumber
	case op == syntax.Add:
		return result{value: m + n}, isNumber && isOtherNumber && (m+n > m) == (n > 0)
	case op == "startsWith":
		return result{value: strings.HasPrefix(a, b)}, isText && isOtherText
	case op == "endsWith":
		return result{value: strings.HasSuffix(a, b)}, isText && isOtherText
	}
	return result{value: strings.Contains(a, b)}, op == "contains" && isText && isOtherText
}

func (v *evaluation) macro(e *syntax.Expr) (_ result, ok bool) {
	if !e.IsMacro() {
		return failure, false
	}
	over := v.value(e.Args[0])
	list, isList := over.value.([]any)
	if !isList {
		return over, over.fails()
	}
	body := func(at int) result {
		v.bound = append(v.bound, binding{e.Name, resultOf(over.schema.Each(), list[at])})
		defer func() { v.bound = v.bound[:len(v.bound)-1] }()
		return v.value(e.Args[1])
	}
	if e.Is(syntax.All, syntax.Exists) {
		return fold(e.Op == syntax.Exists, len(list), body), true
	}
	var passed []any
	for at, item := range list {
		switch body(at).outcome() {
		case syntax.Fails:
			return failure, true
		case syntax.True:
			passed = append(passed, item)
		}
	}
	if e.Op == syntax.Filter {
		return result{value: passed, schema: over.schema}, true
	}
	return result{value: len(passed) == 1}, true
}
