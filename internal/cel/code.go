package cel

import (
	"slices"
	"strconv"
	"strings"
)

// These build CEL from pieces, with no more parentheses than the pieces need.

func word(text string) code { return code{text, member} }

func (c code) dot(field string) code { return word(c.in(member) + "." + field) }

func (c code) index(key code) code { return word(c.in(member) + "[" + key.text + "]") }

func (c code) method(name string, args ...code) code { return c.dot(call(name, args...).text) }

func call(name string, args ...code) code { return word(name + "(" + commas(args) + ")") }

func commas(items []code) string {
	texts := make([]string, len(items))
	for at, item := range items {
		texts[at] = item.text
	}
	return strings.Join(texts, ", ")
}

func compare(a code, operator string, b code) code {
	return code{a.in(arithmetic) + " " + operator + " " + b.in(arithmetic), relation}
}

func chain(operator string, level binding, operands ...code) code {
	if len(operands) == 1 {
		return operands[0]
	}
	texts := make([]string, len(operands))
	for at, operand := range operands {
		texts[at] = operand.in(level)
	}
	return code{strings.Join(texts, " "+operator+" "), level}
}

func always() code { return word("true") }

func and(operands ...code) code {
	if slices.Contains(operands, never()) {
		return never()
	}
	if operands = slices.DeleteFunc(operands, func(c code) bool { return c == always() }); len(operands) == 0 {
		return always()
	}
	return chain("&&", conjunction, operands...)
}

func never() code { return word("false") }

func or(operands ...code) code {
	if slices.Contains(operands, always()) {
		return always()
	}
	if operands = slices.DeleteFunc(operands, func(c code) bool { return c == never() }); len(operands) == 0 {
		return never()
	}
	return chain("||", disjunction, operands...)
}

func not(c code) code {
	if c == never() {
		return always()
	}
	if c == always() {
		return never()
	}
	if operand, negated := strings.CutPrefix(c.text, "!"); negated && c.binding == unary {
		return code{operand, unary}
	}
	return code{"!" + c.in(member), unary}
}

func choose(condition, then, otherwise code) code {
	if condition == always() {
		return then
	}
	return code{condition.in(disjunction) + " ? " + then.in(disjunction) + " : " + otherwise.text, conditional}
}

// quoted spells a string literal. Go's escapes are all CEL's too.
func quoted(text string) code {
	inner := strconv.Quote(text)
	inner = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(inner[1 : len(inner)-1])
	return word("'" + inner + "'")
}

func codes(terms []*term) []code {
	all := make([]code, len(terms))
	for at, t := range terms {
		all[at] = t.code()
	}
	return all
}

// freshName returns a variable name that the expression does not use.
func (t *term) freshName(stem string) code {
	name := stem
	for count := 2; t.root().mentions(name); count++ {
		name = stem + strconv.Itoa(count)
	}
	return word(name)
}

// substitute spells body with value in place of a variable. value reads the names that those
// terms and variables do. It fails where a macro in body would capture or hide one of them.
func substitute(body *term, variable string, value code, from *term, reads ...string) (code, bool) {
	var edits []edit
	for t := range body.all() {
		for _, bound := range t.variables {
			if bound == variable || slices.Contains(reads, bound) || from != nil && from.mentions(bound) {
				return code{}, false
			}
		}
		if t.isName() && t.name == variable {
			edits = append(edits, t.becomes(value))
		}
	}
	return body.code(edits...), true
}
