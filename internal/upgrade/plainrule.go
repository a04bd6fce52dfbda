package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// mostSteps keeps a rule that is passed here far below the cost at which a server stops one.
const mostSteps = 20_000

// plainRule finds that a rule is true, where that takes only logic, comparisons and loops over
// booleans, integers and plain strings. Most rules are such, and cel-go takes twenty times as long over
// them, which would be half of the time of a large dump. It never finds a rule false: whatever it
// does not know, an error included, is left to cel-go.
type plainRule struct {
	// variables are self and oldSelf, and then those of the loops that are open.
	variables []variable
	steps     int
	patterns  *sync.Map
}

type variable struct {
	name string
	operand
}

// operand is a value, with its schema if it is a list or an object. The zero operand is unknown.
type operand struct {
	value any
	field *schema.Schema
}

// operandOf returns a stored value, unless CEL gives it a type of its own, as it does a duration or a number.
func operandOf(field *schema.Schema, value any) operand {
	if field == nil || field.Implied || field.Resource && !field.IsRoot() || schema.KindOf(value)&field.Kinds() == 0 {
		return operand{}
	}
	switch field.Type {
	case "string":
		if slices.Contains([]string{"byte", "date", "date-time", "duration"}, field.Format) {
			return operand{}
		}
	case "boolean", "integer", "array", "object":
	default:
		return operand{}
	}
	return operand{value, field}
}

// isTrue reports whether the rule surely holds for a value. before is the one that it replaces, or nil.
func (p *plainRule) isTrue(rule *schema.Rule, value, before any) bool {
	tree := rule.Parsed().Tree
	if tree == nil || rule.OptionalOldSelf != nil {
		return false
	}
	self, oldSelf := operandOf(rule.Self(), value), operandOf(rule.Self(), before)
	p.variables, p.steps = append(p.variables[:0], variable{syntax.Self, self}, variable{syntax.OldSelf, oldSelf}), 0
	return p.evaluate(tree).value == true && p.steps <= mostSteps
}

func (p *plainRule) evaluate(e *syntax.Expr) operand {
	p.steps++
	switch e.Op {
	case syntax.Literal:
		return operand{value: e.Value}
	case syntax.Variable:
		for _, v := range slices.Backward(p.variables) {
			if v.name == e.Name {
				return v.operand
			}
		}
	case syntax.Field, syntax.Has:
		return selectField(p.evaluate(e.Args[0]), e)
	case syntax.Not:
		if truth, ok := p.evaluate(e.Args[0]).value.(bool); ok {
			return operand{value: !truth}
		}
	case syntax.And, syntax.Or:
		for _, arg := range e.Args {
			if truth, ok := p.evaluate(arg).value.(bool); !ok {
				return operand{}
			} else if truth == (e.Op == syntax.Or) {
				return operand{value: truth}
			}
		}
		return operand{value: e.Op == syntax.And}
	case syntax.Choice:
		if truth, ok := p.evaluate(e.Args[0]).value.(bool); ok && truth {
			return p.evaluate(e.Args[1])
		} else if ok {
			return p.evaluate(e.Args[2])
		}
	case syntax.Size:
		if sized := p.evaluate(e.Args[0]); schema.KindOf(sized.value)&(schema.String|schema.List) != 0 {
			return operand{value: schema.SizeOf(sized.value)}
		}
	case syntax.All, syntax.Exists, syntax.ExistsOne, syntax.Filter:
		return p.loop(e)
	case syntax.Equals, syntax.Less, syntax.Add, syntax.Index, "matches", "startsWith", "endsWith", "contains":
		if len(e.Args) == 2 {
			return p.combine(e, p.evaluate(e.Args[0]), p.evaluate(e.Args[1]))
		}
	}
	return operand{}
}

func selectField(owner operand, e *syntax.Expr) operand {
	object, isObject := owner.value.(map[string]any)
	if !isObject {
		return operand{}
	}
	name := e.Property()
	field := owner.field.Fields[name]
	switch selected := operandOf(field, object[name]); {
	case e.Op == syntax.Field:
		return selected
	case field != nil && object[name] == nil:
		return operand{value: false}
	case selected.value != nil:
		// Even has() ends in an error for a value that does not fit its field.
		return operand{value: true}
	}
	return operand{}
}

func (p *plainRule) loop(e *syntax.Expr) operand {
	over := p.evaluate(e.Args[0])
	list, isList := over.value.([]any)
	if !isList || !e.IsMacro() {
		return operand{}
	}
	outer := len(p.variables)
	defer func() { p.variables = p.variables[:outer] }()
	passed := []any{}
	for _, item := range list {
		p.variables = append(p.variables[:outer], variable{e.Name, operandOf(over.field.Item, item)})
		if truth, ok := p.evaluate(e.Args[1]).value.(bool); !ok || p.steps > mostSteps {
			return operand{}
		} else if truth {
			passed = append(passed, item)
		}
	}
	switch e.Op {
	case syntax.All:
		return operand{value: len(passed) == len(list)}
	case syntax.Exists:
		return operand{value: len(passed) > 0}
	case syntax.ExistsOne:
		return operand{value: len(passed) == 1}
	}
	return operand{passed, over.field}
}

func (p *plainRule) combine(e *syntax.Expr, left, right operand) operand {
	switch a := left.value.(type) {
	case bool:
		if b, ok := right.value.(bool); ok && e.Op == syntax.Equals {
			return operand{value: a == b}
		}
	case int64:
		switch b, ok := right.value.(int64); {
		case ok && e.Op == syntax.Equals:
			return operand{value: a == b}
		case ok && e.Op == syntax.Less:
			return operand{value: a < b}
		case ok && e.Op == syntax.Add && (a+b > a) == (b > 0):
			return operand{value: a + b}
		}
	case string:
		if b, ok := right.value.(string); ok {
			return p.compareStrings(e, a, b)
		}
	case []any:
		if index, ok := right.value.(int64); ok && e.Op == syntax.Index && index >= 0 && index < int64(len(a)) {
			return operandOf(left.field.Item, a[index])
		}
	}
	return operand{}
}

func (p *plainRule) compareStrings(e *syntax.Expr, a, b string) operand {
	// No function of two strings costs a server more than this.
	p.steps += (len(a)/10 + 1) * (len(b)/4 + 1)
	switch {
	case e.Op == syntax.Equals:
		return operand{value: a == b}
	case e.Op == "startsWith":
		return operand{value: strings.HasPrefix(a, b)}
	case e.Op == "endsWith":
		return operand{value: strings.HasSuffix(a, b)}
	case e.Op == "contains":
		return operand{value: strings.Contains(a, b)}
	case e.Op == "matches" && e.Args[1].Op == syntax.Literal:
		pattern := remember(p.patterns, e, func() *regexp.Regexp {
			compiled, _ := regexp.Compile(b) // cel-go has the error.
			return compiled
		})
		if pattern != nil {
			return operand{value: pattern.MatchString(a)}
		}
	}
	return operand{}
}
