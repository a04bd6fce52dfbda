// Package syntax holds a CEL rule as a tree without types, for proofs about it and for the search for values.
// Parsing is all that it takes, so it is cheap, and it needs no schema.
//
// The tree has one form for each thing that can be written in several, so that code which reads it has few cases:
//
//	self.a.size() <= 3        !(3 < size(self.a))
//	self.?a.orValue(0)        has(self.a) ? self.a : 0
//	self.a in ['x', 'y']      self.a == "x" || self.a == "y"
//
// A rule ends in one of three ways, its [Outcome]: it is true, it is false, or it fails, as on a field that is absent.
package syntax

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// The operations that are not called by a function's name.
const (
	Literal  = "literal"
	Variable = "variable"
	Field    = "field"
	List     = "[]"
	Map      = "{}"
	// Optional is a member of a list or map that is written with ?.
	Optional = "?"
	Has      = operators.Has
	Not      = operators.LogicalNot
	// And and Or take any number of operands.
	And       = operators.LogicalAnd
	Or        = operators.LogicalOr
	Choice    = operators.Conditional
	Equals    = operators.Equals
	Less      = operators.Less
	In        = operators.In
	Index     = operators.Index
	Add       = operators.Add
	Size      = "size"
	All       = operators.All
	Exists    = operators.Exists
	ExistsOne = operators.ExistsOne
	Filter    = operators.Filter
	Transform = operators.Map
)

// The variables of a rule. Under optionalOldSelf, HasOldSelf says whether OldSelf may be read.
const (
	Self       = "self"
	OldSelf    = "oldSelf"
	HasOldSelf = "hasOldSelf"
)

// Expr is one operation. It is never changed once it is made.
type Expr struct {
	Op string
	// Name is that of a variable, of a field as the rule spells it, or of a macro's variable.
	Name string
	// Value is a literal's, as JSON would hold it, or nil.
	Value any
	// Args has a method's receiver first. A macro has its range and its body.
	Args []*Expr
	// Text is CEL, and is equal for equal trees.
	Text string

	binding  code.Binding
	isMethod bool
	// macros is how deep macros nest inside. A macro's variable is named for it, so names never clash.
	macros int
}

// Outcome is a set of the ways in which an expression can end.
type Outcome uint8

// A value of any other type than bool is Gives.
const (
	True Outcome = 1 << iota
	False
	Fails

	Gives = True | False
)

// Truth returns True or False.
func Truth(truth bool) Outcome {
	if truth {
		return True
	}
	return False
}

// Negated swaps True and False.
func (o Outcome) Negated() Outcome { return o&Fails | o&True<<1 | o&False>>1 }

// Named returns a variable.
func Named(name string) *Expr { return &Expr{Op: Variable, Name: name, Text: name} }

// Constant returns a literal string, integer or bool.
func Constant(value any) *Expr {
	e := &Expr{Op: Literal, Value: value}
	switch value := value.(type) {
	case string:
		e.Text = strconv.Quote(value)
	case int64:
		e.Text = strconv.FormatInt(value, 10)
	case bool:
		e.Text = strconv.FormatBool(value)
	}
	return e
}

// Call returns an operator or a global function.
func Call(op string, args ...*Expr) *Expr { return (&Expr{Op: op}).with(args) }

// Macro returns all, exists or one of their kin.
func Macro(op string, over *Expr, variable string, body *Expr) *Expr {
	name := "_" + strconv.Itoa(body.macros+1)
	return (&Expr{Op: op, Name: name}).with([]*Expr{over, body.Substitute(map[string]*Expr{variable: Named(name)})})
}

// Select returns the field of an object, or with Has the test for it.
func (e *Expr) Select(op, property string) *Expr {
	return (&Expr{Op: op, Name: fieldSpelling(property)}).with([]*Expr{e})
}

// Presence returns has() of a field, or the field that has() tests for.
func (e *Expr) Presence() *Expr {
	return (&Expr{Op: map[string]string{Field: Has, Has: Field}[e.Op], Name: e.Name}).with(e.Args)
}

// Is reports whether the expression is one of the operations.
func (e *Expr) Is(ops ...string) bool { return slices.Contains(ops, e.Op) }

// IsMacro reports whether the expression binds Name in its last argument.
func (e *Expr) IsMacro() bool { return e.Name != "" && len(e.Args) == 2 }

// IsTest reports whether the expression's form shows that it is a bool.
func (e *Expr) IsTest() bool {
	_, isBool := e.Value.(bool)
	return isBool || e.Is(Has, Not, And, Or, Equals, Less, In, All, Exists, ExistsOne, "matches", "startsWith", "endsWith", "contains")
}

// Operands returns the operands of And or Or, and any other expression as its only one.
func (e *Expr) Operands(op string) []*Expr {
	if e.Op == op {
		return e.Args
	}
	return []*Expr{e}
}

// Parts yields the expression and each one inside it, outer ones first.
func (e *Expr) Parts() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.Contains(func(part *Expr) bool { return !yield(part) }) }
}

// Contains reports whether the expression, or one inside it, passes the test.
func (e *Expr) Contains(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(test) })
}

// Replace returns the expression with other parts, where the function gives one.
func (e *Expr) Replace(other func(*Expr) *Expr) *Expr {
	if replaced := other(e); replaced != nil {
		return replaced
	}
	args := make([]*Expr, len(e.Args))
	for at, arg := range e.Args {
		args[at] = arg.Replace(other)
	}
	if slices.Equal(args, e.Args) {
		return e
	}
	return e.with(args)
}

// Substitute puts expressions in the place of variables.
func (e *Expr) Substitute(values map[string]*Expr) *Expr {
	return e.Replace(func(part *Expr) *Expr {
		if part.Op == Variable {
			return values[part.Name]
		}
		return nil
	})
}

// with returns the same operation on other arguments.
func (e *Expr) with(args []*Expr) *Expr {
	switch {
	case e.Op == Not && args[0].Op == Not && args[0].Args[0].IsTest():
		return args[0].Args[0]
	case e.Op == Equals && isSwapped(args[0], args[1]):
		args = []*Expr{args[1], args[0]}
	case e.Is(And, Or):
		var flat []*Expr
		for _, arg := range args {
			flat = append(flat, arg.Operands(e.Op)...)
		}
		args = flat
		switch len(args) {
		case 0:
			return Constant(e.Op == And)
		case 1:
			return args[0]
		}
	}
	made := &Expr{Op: e.Op, Name: e.Name, Args: args, isMethod: e.isMethod}
	for _, arg := range args {
		made.macros = max(made.macros, arg.macros)
	}
	if made.IsMacro() {
		made.macros = max(made.macros, args[1].macros+1)
	}
	spelt := made.spell()
	made.Text, made.binding = spelt.Text, spelt.Binding
	return made
}

// isSwapped puts a literal last, and oldSelf after self. Other sides stay: where one is a set, the left decides whether order counts.
func isSwapped(left, right *Expr) bool {
	return left.Op == Literal && right.Op != Literal || left.Text != right.Text && strings.Replace(left.Text, OldSelf, Self, 1) == right.Text
}

// Code returns the expression as a piece from which larger ones can be printed.
func (e *Expr) Code() code.Code { return code.Code{Text: e.Text, Binding: e.binding} }

func (e *Expr) spell() code.Code {
	args := make([]code.Code, len(e.Args))
	for at, arg := range e.Args {
		args[at] = arg.Code()
	}
	symbol, isOperator := operators.FindReverse(e.Op)
	switch {
	case e.Op == Field:
		return args[0].Dot(e.Name)
	case e.Op == operators.OptSelect:
		return args[0].Dot("?" + e.Name)
	case e.Op == Has:
		return code.Call(Has, args[0].Dot(e.Name))
	case e.Op == Optional:
		return code.Word("?" + args[0].Text)
	case e.Op == List:
		return code.List(args...)
	case e.Op == Map:
		var entries []string
		for entry := range slices.Chunk(args, 2) {
			entries = append(entries, entry[0].In(code.Disjunction)+": "+entry[1].Text)
		}
		return code.Word("{" + strings.Join(entries, ", ") + "}")
	case e.Op == Index:
		return args[0].Index(args[1])
	case e.Op == operators.OptIndex:
		return args[0].Index(code.Word("?" + args[1].Text))
	case e.Op == Choice:
		return code.Choose(args[0], args[1], args[2])
	case e.Op == And:
		return code.Chain(symbol, code.Conjunction, args...)
	case e.Op == Or:
		return code.Chain(symbol, code.Disjunction, args...)
	case e.Is(Equals, Less, In):
		return code.Compare(args[0], symbol, args[1])
	case isOperator && len(args) == 1:
		return code.Code{Text: symbol + args[0].In(code.Member), Binding: code.Unary}
	case isOperator:
		return code.Code{Text: code.Chain(symbol, code.Unary, args...).Text, Binding: code.Arithmetic}
	case e.IsMacro():
		return args[0].Method(e.Op, code.Word(e.Name), args[1])
	case e.isMethod:
		return args[0].Method(e.Op, args[1:]...)
	}
	return code.Call(e.Op, args...)
}
