package rewrite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// Guarded returns a rule with a test before each step that can end in an error, or "" where it knows of none.
func Guarded(rule *schema.Rule) string {
	tree := syntax.Syntax(rule.Rule)
	if tree == nil {
		return ""
	}
	g := &guarding{ExprFactory: ast.NewExprFactory(), variables: map[string]*schema.Schema{syntax.Self: rule.Self(), syntax.OldSelf: rule.Self()}}
	if guarded := g.spell(g.test(tree, nil, true)); guarded != g.spell(tree) {
		return guarded
	}
	return ""
}

type guarding struct {
	ast.ExprFactory
	variables map[string]*schema.Schema
}

func (g *guarding) spell(e ast.Expr) string {
	text, _ := parser.Unparse(e, ast.NewSourceInfo(nil), parser.WrapOnColumn(math.MaxInt32)) // it prints all that the parser gives
	if !strings.ContainsAny(text, `'\`) {
		return strings.ReplaceAll(text, `"`, "'")
	}
	return text
}

func (g *guarding) parse(format string, args ...any) ast.Expr {
	return cmp.Or(syntax.Syntax(fmt.Sprintf(format, args...)), g.NewUnspecifiedExpr(0))
}

func calls(e ast.Expr, functions ...string) bool {
	return e.Kind() == ast.CallKind && slices.Contains(functions, e.AsCall().FunctionName())
}

// implied returns the tests that are true where an expression has that truth.
func (g *guarding) implied(e ast.Expr, truth bool) (tests []string) {
	for test := range logic.Implied(e, truth, func(e ast.Expr) (string, []ast.Expr) { return e.AsCall().FunctionName(), e.AsCall().Args() }) {
		tests = append(tests, g.spell(test))
	}
	return tests
}

// test guards a boolean expression. known are the tests that hold there, and standsAlone is set where it is no alternative to another.
func (g *guarding) test(e ast.Expr, known []string, standsAlone bool) ast.Expr {
	given := func(other ast.Expr, truth bool) []string { return slices.Concat(known, g.implied(other, truth)) }
	switch args := e.AsCall().Args(); {
	case calls(e, operators.LogicalAnd, operators.LogicalOr):
		isAnd := calls(e, operators.LogicalAnd)
		left := g.test(args[0], given(args[1], isAnd), standsAlone && isAnd)
		return g.NewCall(0, e.AsCall().FunctionName(), left, g.test(args[1], given(left, isAnd), standsAlone && isAnd))
	case calls(e, operators.LogicalNot):
		return g.NewCall(0, operators.LogicalNot, g.test(args[0], known, false))
	case calls(e, operators.Conditional):
		condition := g.test(args[0], known, false)
		return g.NewCall(0, operators.Conditional, condition, g.test(args[1], given(condition, true), false), g.test(args[2], given(condition, false), false))
	}
	var needs []string
	holdsIfAbsent := g.holdsIfAbsent(e, standsAlone)
	e = g.value(e, known, &needs, standsAlone)
	if args := e.AsCall().Args(); calls(e, operators.Equals) && len(needs) > 0 && g.spell(args[0]) != g.spell(args[1]) &&
		strings.Replace(g.spell(args[0]), syntax.OldSelf, syntax.Self, 1) == strings.Replace(g.spell(args[1]), syntax.OldSelf, syntax.Self, 1) {
		// What may not change may not come or go either.
		before, now := partitionByOldSelf(needs)
		if len(before) > 0 && len(now) > 0 {
			return g.parse("(%s) == (%s) && (!(%[1]s) || %[3]s)", strings.Join(now, " && "), strings.Join(before, " && "), g.spell(e))
		}
	}
	for _, need := range slices.Backward(needs) {
		// A value that does not convert, or a divisor of zero, stays refused.
		isPresence := strings.HasPrefix(need, "has(") || strings.HasPrefix(need, "size(") || strings.Contains(need, " in ")
		if isPresence && !calls(e, operators.Has) && holdsIfAbsent {
			e = g.parse("!(%s) || %s", need, g.spell(e))
		} else {
			e = g.parse("%s && (%s)", need, g.spell(e))
		}
	}
	return e
}

// holdsIfAbsent is what a test should say of a value that is not there. A test for emptiness takes it for empty, as omitempty does.
// Any other passes where it stands alone. Among alternatives, what is absent equals nothing.
func (g *guarding) holdsIfAbsent(e ast.Expr, standsAlone bool) bool {
	if args := e.AsCall().Args(); len(args) == 2 {
		isSize, other := calls(args[0], "size"), g.spell(args[1])
		switch isEmpty := slices.Contains([]string{"''", "[]", "{}"}, other) || isSize && other == "0"; {
		case isEmpty && calls(e, operators.Equals), isSize && other == "1" && calls(e, operators.Less):
			return true
		case isEmpty && calls(e, operators.NotEquals, operators.Greater), isSize && other == "1" && calls(e, operators.GreaterEquals):
			return false
		}
	}
	return standsAlone || calls(e, operators.NotEquals)
}

func partitionByOldSelf(needs []string) (before, now []string) {
	for _, need := range needs {
		if strings.Contains(need, syntax.OldSelf) {
			before = append(before, need)
		} else {
			now = append(now, need)
		}
	}
	return before, now
}

// value guards the tests inside an expression, and adds to needs what must hold for the rest of it to have a value.
func (g *guarding) value(e ast.Expr, known []string, needs *[]string, standsAlone bool) ast.Expr {
	need := func(format string, args ...any) {
		if test := g.spell(g.parse(format, args...)); !slices.Contains(known, test) && !slices.Contains(*needs, test) {
			*needs = append(*needs, test)
		}
	}
	each := func(list []ast.Expr) (values []ast.Expr) {
		for _, item := range list {
			values = append(values, g.value(item, known, needs, false))
		}
		return values
	}
	call := e.AsCall()
	switch name, args := call.FunctionName(), call.Args(); {
	case e.Kind() == ast.SelectKind:
		operand := g.value(e.AsSelect().Operand(), known, needs, false)
		owner, field := g.schemaOf(operand), g.schemaOf(e)
		if field != nil && !field.Implied && !owner.Presence(propertyOf(e)).HasValue() {
			need("has(%s)", g.spell(e))
		}
		return g.NewSelect(0, operand, e.AsSelect().FieldName())
	case e.Kind() == ast.ListKind:
		return g.NewList(0, each(e.AsList().Elements()), e.AsList().OptionalIndices())
	case e.Kind() != ast.CallKind:
		return e
	case calls(e, operators.Has):
		g.value(args[0].AsSelect().Operand(), known, needs, false)
		return e
	case calls(e, operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot):
		return g.test(e, known, false)
	case calls(e, operators.Conditional):
		condition := g.test(args[0], known, false)
		return g.NewCall(0, name, condition, g.value(args[1], slices.Concat(known, g.implied(condition, true)), needs, false), g.value(args[2], slices.Concat(known, g.implied(condition, false)), needs, false))
	case call.IsMemberFunction() && len(args) == 2 && args[0].Kind() == ast.IdentKind && calls(e, operators.All, operators.Exists, operators.ExistsOne, operators.Filter, operators.Map):
		over, variable := g.value(call.Target(), known, needs, false), args[0].AsIdent()
		defer func(outer *schema.Schema) { g.variables[variable] = outer }(g.variables[variable])
		known = append(slices.Clip(known), variable+" in "+g.spell(over))
		g.variables[variable] = nil
		if g.schemaOf(over) != nil {
			g.variables[variable] = g.schemaOf(over).Item
		}
		if name != operators.Map {
			return g.NewMemberCall(0, name, over, args[0], g.test(args[1], known, standsAlone && name == operators.All))
		}
		var inner []string
		if body := g.value(args[1], known, &inner, false); inner != nil {
			return g.NewMemberCall(0, name, over, args[0], g.parse("%s", strings.Join(inner, " && ")), body)
		}
		return g.NewMemberCall(0, name, over, args...)
	case call.IsMemberFunction():
		return g.NewMemberCall(0, name, g.value(call.Target(), known, needs, false), each(args)...)
	}
	args := each(call.Args())
	if test := g.precondition(call.FunctionName(), args); test != "" {
		need("%s", test)
	}
	return g.NewCall(0, call.FunctionName(), args...)
}

// precondition returns the test under which a function or operator has a value, or "".
func (g *guarding) precondition(function string, args []ast.Expr) string {
	if len(args) == 0 {
		return ""
	}
	first, last, s := g.spell(args[0]), g.spell(args[len(args)-1]), g.schemaOf(args[0])
	index, isIndex := args[len(args)-1].AsLiteral().(types.Int)
	switch isText := s == nil || s.Type == "string" && s.Format == ""; {
	case function == operators.Index && s != nil && s.Item == nil:
		return fmt.Sprintf("(%s) in (%s)", last, first)
	case function == operators.Index && isIndex && s != nil && s.MinItems != nil && *s.MinItems > int64(index):
	case function == operators.Index && isIndex:
		return fmt.Sprintf("size(%s) > %s", first, last)
	case function == operators.Index:
		return fmt.Sprintf("size(%s) > (%s) && (%[2]s) >= 0", first, last)
	case args[len(args)-1].Kind() == ast.LiteralKind:
	case function == operators.Divide, function == operators.Modulo:
		if divisor := g.schemaOf(args[1]); divisor == nil || divisor.Type == "integer" {
			return fmt.Sprintf("(%s) != 0", last)
		}
	case !isText:
	case s == nil && !calls(args[0], operators.Index, "substring", "trim", "replace") && slices.Contains([]string{"int", "uint", "double"}, function):
	default:
		if test := convertibleIf[function]; test != "" {
			return fmt.Sprintf(test, "("+first+")")
		}
	}
	return ""
}

// convertibleIf has, for each function that reads a string, a test that the string is of its form.
var convertibleIf = map[string]string{
	"ip": "isIP(%s)", "cidr": "isCIDR(%s)", "url": "isURL(%s)", "quantity": "isQuantity(%s)", "semver": "isSemver(%s)",
	"int":       "%s.matches('^[-+]?[0-9]{1,18}$')",
	"uint":      "%s.matches('^[0-9]{1,19}$')",
	"double":    "%s.matches('^[-+]?[0-9]{1,99}([.][0-9]+)?$')",
	"duration":  "%s.matches('" + regular.GoDuration + "')",
	"timestamp": "!format.datetime().validate(%s).hasValue()",
}

func propertyOf(selection ast.Expr) string {
	return syntax.Named(selection.AsSelect().FieldName()).Property()
}

// schemaOf returns the schema of an expression's value, where it has one.
func (g *guarding) schemaOf(e ast.Expr) *schema.Schema {
	switch {
	case e.Kind() == ast.IdentKind:
		return g.variables[e.AsIdent()]
	case e.Kind() == ast.SelectKind:
		if owner := g.schemaOf(e.AsSelect().Operand()); owner != nil {
			return cmp.Or(owner.Fields[propertyOf(e)], owner.Value)
		}
	case calls(e, operators.Index):
		if owner := g.schemaOf(e.AsCall().Args()[0]); owner != nil {
			return cmp.Or(owner.Item, owner.Value)
		}
	case calls(e, operators.Filter, "value") && e.AsCall().IsMemberFunction():
		return g.schemaOf(e.AsCall().Target())
	}
	return nil
}
