// Package code prints CEL. Each piece knows how tightly it binds, so that a larger piece
// gets the parentheses that it needs and no others:
//
//	Not(Or(Word("a"), Word("b")))  // !(a || b)
//	Or(Not(Word("a")), Word("b"))  // !a || b
package code

import (
	"slices"
	"strconv"
	"strings"
)

// Code is a piece of CEL.
type Code struct {
	Text    string
	Binding Binding
}

// Binding is how tightly a piece of CEL holds together. Looser ones are greater.
type Binding uint8

// The levels of CEL's grammar, from a.b to a ? b : c.
const (
	Member Binding = iota
	Unary
	Arithmetic
	Relation
	Conjunction
	Disjunction
	Conditional
)

// Index selects a member of a list or map.
func (c Code) Index(key Code) Code { return Word(c.In(Member) + "[" + key.Text + "]") }

// Word is a name, a literal, or any other text that needs no parentheses anywhere.
func Word(text string) Code { return Code{text, Member} }

// Dot selects a field.
func (c Code) Dot(field string) Code { return Word(c.In(Member) + "." + field) }

// Method calls a function on the code.
func (c Code) Method(name string, args ...Code) Code { return c.Dot(Call(name, args...).Text) }

// Call calls a global function.
func Call(name string, args ...Code) Code { return Word(name + "(" + commas(args) + ")") }

// List is a list literal.
func List(items ...Code) Code { return Word("[" + commas(items) + "]") }

func commas(items []Code) string { return spell(items, ", ", Conditional) }

func spell(items []Code, separator string, limit Binding) string {
	texts := make([]string, len(items))
	for at, item := range items {
		texts[at] = item.In(limit)
	}
	return strings.Join(texts, separator)
}

// Compare puts ==, <, in or one of their kin between two operands.
func Compare(a Code, operator string, b Code) Code {
	return Code{a.In(Arithmetic) + " " + operator + " " + b.In(Arithmetic), Relation}
}

// Chain puts one operator between all the operands.
func Chain(operator string, level Binding, operands ...Code) Code {
	if len(operands) == 1 {
		return operands[0]
	}
	return Code{spell(operands, " "+operator+" ", level), level}
}

// True is the literal true.
func True() Code { return Word("true") }

// And joins tests, and leaves out those that are True.
func And(tests ...Code) Code { return join("&&", Conjunction, True(), tests) }

func join(operator string, level Binding, neutral Code, tests []Code) Code {
	tests = slices.DeleteFunc(tests, func(c Code) bool { return c == neutral })
	switch {
	case slices.Contains(tests, Not(neutral)):
		return Not(neutral)
	case len(tests) == 0:
		return neutral
	}
	return Chain(operator, level, tests...)
}

// False is the literal false.
func False() Code { return Word("false") }

// Or joins tests, and leaves out those that are False.
func Or(tests ...Code) Code { return join("||", Disjunction, False(), tests) }

// Not negates a test, or takes its ! away.
func Not(c Code) Code {
	if c == False() {
		return True()
	}
	if c == True() {
		return False()
	}
	if operand, negated := strings.CutPrefix(c.Text, "!"); negated && c.Binding == Unary {
		return Code{operand, Unary}
	}
	return Code{"!" + c.In(Member), Unary}
}

// Choose is the operator ? :.
func Choose(condition, then, otherwise Code) Code {
	if condition == True() {
		return then
	}
	return Code{condition.In(Disjunction) + " ? " + then.In(Disjunction) + " : " + otherwise.Text, Conditional}
}

// Quoted spells a string literal. Go's escapes are all CEL's too.
func Quoted(text string) Code {
	inner := strconv.Quote(text)
	inner = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(inner[1 : len(inner)-1])
	return Word("'" + inner + "'")
}

// In spells the code for a place that takes nothing looser than limit.
func (c Code) In(limit Binding) string {
	if c.Binding > limit {
		return "(" + c.Text + ")"
	}
	return c.Text
}
