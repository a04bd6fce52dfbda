package syntax

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// Parsed is a rule's expression.
type Parsed struct {
	// Spelling is the expression as it was written, whatever its spacing, quotes and parentheses.
	Spelling string
	// Tree is nil where the expression does not parse.
	Tree *Expr
	// Transition is set where it reads oldSelf.
	Transition bool
}

// macroFree leaves has(), all() and their kin as calls.
var macroFree = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
})

// Syntax returns CEL text as the library's tree, with has(), all() and their kin as calls; or nil.
func Syntax(text string) ast.Expr {
	p, err := macroFree()
	if err != nil || strings.TrimSpace(text) == "" {
		return nil
	}
	tree, errs := p.Parse(common.NewTextSource(text))
	if len(errs.GetErrors()) > 0 {
		return nil
	}
	return tree.Expr()
}

// Parse reads a rule or a messageExpression.
func Parse(text string, optionalOldSelf bool) Parsed {
	parsed := Parsed{Spelling: strings.TrimSpace(text)}
	tree := Syntax(text)
	if tree == nil {
		return parsed
	}
	isPlain := true
	ast.PostOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		isPlain = isPlain && e.Kind() != ast.StructKind
		parsed.Transition = parsed.Transition || e.Kind() == ast.IdentKind && e.AsIdent() == OldSelf
		if e.Kind() == ast.SelectKind {
			e.SetKindCase(ast.NewExprFactory().NewSelect(e.ID(), e.AsSelect().Operand(), oneSpelling(e.AsSelect().FieldName())))
		}
	}))
	if spelling, err := parser.Unparse(tree, nil, parser.WrapOnOperators()); err == nil {
		parsed.Spelling = spelling
		if isPlain {
			parsed.Tree = reader{optionalOldSelf}.read(tree)
		}
	}
	return parsed
}

// Property returns the name in the schema of the field that the expression selects.
func (e *Expr) Property() string {
	if strings.Contains(e.Name, "__") {
		if name, ok := apiservercel.Unescape(e.Name); ok {
			return name
		}
	}
	return strings.Trim(e.Name, "`")
}

// oneSpelling reads self.__namespace__ as self.namespace, which newer releases take too.
func oneSpelling(name string) string {
	if property, ok := apiservercel.Unescape(name); ok && name == "__"+property+"__" && !isKeyword(property) {
		return property
	}
	return name
}

func isKeyword(name string) bool {
	return slices.Contains([]string{"in", "true", "false", "null"}, name)
}

func fieldSpelling(property string) string {
	if escaped, ok := apiservercel.Escape(property); ok {
		return oneSpelling(escaped)
	}
	return "`" + property + "`"
}

type reader struct{ optionalOldSelf bool }

func (r reader) read(e ast.Expr) *Expr {
	if present, value := r.optional(e); present != nil {
		of := func(function string, args ...*Expr) *Expr {
			return (&Expr{Op: function, isMethod: true}).with(append([]*Expr{Named("optional")}, args...))
		}
		return Call(Choice, Call(And, present...), of("of", value), of("none"))
	}
	var members []*Expr
	add := func(member ast.Expr, isOptional bool) {
		members = append(members, r.read(member))
		if isOptional {
			members[len(members)-1] = Call(Optional, members[len(members)-1])
		}
	}
	switch e.Kind() {
	case ast.IdentKind:
		return Named(e.AsIdent())
	case ast.SelectKind:
		return selection(r.read(e.AsSelect().Operand()), e.AsSelect().FieldName())
	case ast.CallKind:
		return r.call(e.AsCall())
	case ast.ListKind:
		for at, item := range e.AsList().Elements() {
			add(item, e.AsList().IsOptional(int32(at)))
		}
		return Call(List, members...)
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			add(entry.AsMapEntry().Key(), entry.AsMapEntry().IsOptional())
			add(entry.AsMapEntry().Value(), false)
		}
		return Call(Map, members...)
	default:
	}
	switch value := e.AsLiteral().Value().(type) {
	case string, int64, bool:
		return Constant(value)
	default:
		literal := &Expr{Op: Literal}
		literal.Text, _ = parser.Unparse(e, nil) // Parse has spelt the whole
		if fraction, ok := value.(float64); ok {
			literal.Value = fraction
		}
		return literal
	}
}

func selection(object *Expr, name string) *Expr {
	if strings.ContainsAny(name, "-./ ") || isKeyword(name) {
		name = "`" + name + "`"
	}
	return (&Expr{Op: Field, Name: name}).with([]*Expr{object})
}

// optional takes a chain such as a.?b.c apart: into the tests that it has a value, and that value.
// It returns nil for any other expression.
func (r reader) optional(e ast.Expr) (present []*Expr, value *Expr) {
	through := func(operand ast.Expr, starts bool, step func(owner *Expr) (test, value *Expr)) ([]*Expr, *Expr) {
		present, owner := r.optional(operand)
		if present == nil && !starts {
			return nil, nil
		} else if present == nil {
			owner = r.read(operand)
		}
		test, value := step(owner)
		return append(present, test), value
	}
	field := func(name string) func(*Expr) (_, _ *Expr) {
		return func(owner *Expr) (_, _ *Expr) { return selection(owner, name).Presence(), selection(owner, name) }
	}
	switch call := e.AsCall(); {
	case e.Kind() == ast.IdentKind && e.AsIdent() == OldSelf && r.optionalOldSelf:
		return []*Expr{Named(HasOldSelf)}, Named(OldSelf)
	case e.Kind() == ast.SelectKind:
		return through(e.AsSelect().Operand(), false, field(e.AsSelect().FieldName()))
	case call.FunctionName() == operators.OptSelect && !mayBeOptional(call.Args()[0]):
		name, _ := call.Args()[1].AsLiteral().Value().(string)
		return through(call.Args()[0], true, field(oneSpelling(name)))
	}
	return nil, nil
}

// mayBeOptional is true of the calls that optional cannot see through.
func mayBeOptional(e ast.Expr) bool {
	switch name := e.AsCall().FunctionName(); {
	case e.Kind() == ast.SelectKind:
		return mayBeOptional(e.AsSelect().Operand())
	case name == operators.OptSelect:
		return mayBeOptional(e.AsCall().Args()[0])
	case name == Index:
		return e.AsCall().Args()[0].Kind() != ast.IdentKind || e.AsCall().Args()[0].AsIdent() == OldSelf
	default:
		return e.Kind() == ast.CallKind && name != "value" && name != "orValue"
	}
}

func (r reader) call(call ast.CallExpr) *Expr {
	op, written := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		written = append([]ast.Expr{call.Target()}, written...)
	}
	if len(written) > 0 {
		switch present, value := r.optional(written[0]); {
		case present == nil:
		case op == "hasValue", op == Has:
			return Call(And, present...)
		case op == "value":
			return value
		case op == "orValue" && len(written) == 2:
			return Call(Choice, Call(And, present...), value, r.read(written[1]))
		}
	}
	args := make([]*Expr, len(written))
	for at, arg := range written {
		args[at] = r.read(arg)
	}
	if op == operators.OptSelect {
		return (&Expr{Op: op, Name: selection(args[0], args[1].Value.(string)).Name}).with(args[:1])
	}
	if plain := inOneForm(op, args); plain != nil {
		return plain
	}
	return (&Expr{Op: op, isMethod: op != Size && call.IsMemberFunction() || op == "matches"}).with(args)
}

// inOneForm returns the form that the tree has for a call, or nil where that is the call itself.
func inOneForm(op string, args []*Expr) *Expr {
	switch {
	case op == Has && len(args) == 1 && args[0].Op == Field:
		return args[0].Presence()
	case op == operators.NotEquals:
		return Call(Not, Call(Equals, args...))
	case op == operators.Greater:
		return Call(Less, args[1], args[0])
	case op == operators.GreaterEquals:
		return Call(Not, Call(Less, args...))
	case op == operators.LessEquals:
		return Call(Not, Call(Less, args[1], args[0]))
	case op == In && args[1].Op == List && len(args[1].Args) > 0 && !slices.ContainsFunc(args[1].Args, func(e *Expr) bool { return e.Op != Literal }):
		var tests []*Expr
		for _, member := range args[1].Args {
			tests = append(tests, Call(Equals, args[0], member))
		}
		return Call(Or, tests...)
	case op == Size && len(args) == 1 && args[0].Op == Filter:
		return count(args[0])
	case slices.Contains([]string{All, Exists, ExistsOne, Filter, Transform}, op) && len(args) == 3 && args[1].Op == Variable:
		macro := Macro(op, args[0], args[1].Name, args[2])
		if sum := count(macro); sum != nil && op == ExistsOne {
			return Call(Equals, sum, Constant(int64(1)))
		}
		return macro
	}
	return nil
}

// count returns, as a sum, how many tests of a list such as [has(self.a), has(self.b)] a macro finds true; or nil.
func count(macro *Expr) (sum *Expr) {
	if !macro.IsMacro() || macro.Args[0].Op != List {
		return nil
	}
	if item := Named(macro.Name); macro.Args[1].Text != item.Text && macro.Args[1].Text != Call(Equals, item, Constant(true)).Text {
		return nil
	}
	for _, test := range macro.Args[0].Args {
		one := Call(Choice, test, Constant(int64(1)), Constant(int64(0)))
		switch {
		case !test.IsTest():
			return nil
		case sum == nil:
			sum = one
		default:
			sum = Call(Add, sum, one)
		}
	}
	return sum
}
