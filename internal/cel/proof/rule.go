// Package proof proves that a CEL rule holds for every value that an older schema accepts.
// It errs one way only: what it cannot prove may still be true.
package proof

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// Rule is a parsed validation rule.
type Rule struct {
	apiextensionsv1.ValidationRule
	// Text is the expression in one spelling, whatever its spacing, quotes and parentheses.
	Text string
	// Transition is set when the rule reads oldSelf.
	Transition bool
	// expr is nil when the rule does not parse.
	expr ast.Expr
}

// Parse reads a schema's rules.
func Parse(rules []apiextensionsv1.ValidationRule) []Rule {
	parsed := make([]Rule, len(rules))
	for at, rule := range rules {
		r := Rule{ValidationRule: rule, Text: strings.TrimSpace(rule.Rule), expr: parse(rule.Rule)}
		if r.expr != nil {
			r.Text, r.Transition = spell(r.expr), reads(r.expr, "oldSelf")
		}
		parsed[at] = r
	}
	return parsed
}

// Spelling returns any CEL expression in one spelling.
func Spelling(expression string) string {
	if expr := parse(expression); expr != nil {
		return spell(expr)
	}
	return strings.TrimSpace(expression)
}

// parse leaves macros such as has and all as calls.
func parse(text string) ast.Expr {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	if err != nil || text == "" {
		return nil
	}
	tree, errs := p.Parse(common.NewTextSource(text))
	if len(errs.GetErrors()) > 0 {
		return nil
	}
	// self.__namespace__ and self.namespace are one field.
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.SelectKind {
			if escaped, ok := apiservercel.Escape(fieldName(e)); ok {
				e.SetKindCase(ast.NewExprFactory().NewSelect(e.ID(), e.AsSelect().Operand(), escaped))
			}
		}
	}))
	if _, err := parser.Unparse(tree.Expr(), nil); err != nil {
		return nil
	}
	return tree.Expr()
}

func fieldName(e ast.Expr) string {
	if name, ok := apiservercel.Unescape(e.AsSelect().FieldName()); ok {
		return name
	}
	return e.AsSelect().FieldName()
}

// spell cannot fail: parse has tried it on the whole expression.
func spell(e ast.Expr) string {
	text, _ := parser.Unparse(e, nil, parser.WrapOnOperators())
	return text
}

func reads(e ast.Expr, variable string) bool {
	found := false
	ast.PostOrderVisit(e, ast.NewExprVisitor(func(e ast.Expr) {
		found = found || e.Kind() == ast.IdentKind && e.AsIdent() == variable
	}))
	return found
}

// OnCreate reports whether the rule also runs where there is no stored value.
func (r Rule) OnCreate() bool { return !r.Transition || r.OptionalOldSelf != nil }

// Same reports whether two rules are one check, whatever their messages.
func (r Rule) Same(other Rule) bool { return r.Text == other.Text && r.OnCreate() == other.OnCreate() }

// Holds reports whether the rule, on the field's new schema, is true of each value that meets
// the old schema and its rules.
func Holds(rule Rule, oldRules []Rule, old, next *apiserver.Schema) bool {
	if rule.expr == nil {
		return false
	}
	known := scope{variables: map[string]value{"self": valueOf(old, next)}}
	var choices []ast.Expr
	for _, given := range oldRules {
		// A rule on oldSelf says nothing of a create, and oldSelf is of another type when optional.
		applies := !given.Transition || rule.Transition && given.OnCreate() == rule.OnCreate()
		if given.expr != nil && applies {
			known = known.assuming(given.expr, true)
			choices = append(choices, operands(given.expr, operators.LogicalAnd)...)
		}
	}
	for _, part := range operands(rule.expr, operators.LogicalAnd) {
		if !known.eval(part).is(true) && !slices.ContainsFunc(choices, func(choice ast.Expr) bool {
			return known.implies(term{Expr: choice}, term{Expr: part}) || known.inEachCase(choice, part)
		}) {
			return false
		}
	}
	return true
}

// inEachCase reports whether the goal is true whichever side of a true `a || b` is.
func (s scope) inEachCase(choice, goal ast.Expr) bool {
	cases := operands(choice, operators.LogicalOr)
	return len(cases) > 1 && !slices.ContainsFunc(cases, func(c ast.Expr) bool { return !s.assuming(c, true).eval(goal).is(true) })
}

// operands flattens a chain of one operator.
func operands(e ast.Expr, operator string) []ast.Expr {
	if function, args := call(e); function == operator {
		return slices.Concat(operands(args[0], operator), operands(args[1], operator))
	}
	return []ast.Expr{e}
}

// call returns a call's function and arguments, a receiver first; "" for any other expression.
func call(e ast.Expr) (function string, args []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return "", nil
	}
	c := e.AsCall()
	if c.IsMemberFunction() {
		args = append(args, c.Target())
	}
	return c.FunctionName(), append(args, c.Args()...)
}
