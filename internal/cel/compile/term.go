package compile

import (
	"iter"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// Kind is the form of a term.
type Kind uint8

// The kinds of term.
const (
	LiteralTerm Kind = iota
	NameTerm
	// FieldTerm is target.name, OptFieldTerm is target.?name, and HasTerm is has(target.name).
	FieldTerm
	OptFieldTerm
	HasTerm
	// CallTerm is a function or an operator. A chain of && or || is one term.
	CallTerm
	// MacroTerm is target.name(variables..., args...).
	MacroTerm
	ListTerm
	// MapTerm has its keys and values in turn as args.
	MapTerm
	MessageTerm
)

// Term is a part of a checked expression as the user wrote it: macros are not expanded.
type Term struct {
	Kind      Kind
	Name      string
	Target    *Term
	Args      []*Term
	Variables []string
	Parent    *Term
	// Optional marks the members of a literal that are written with ?.
	Optional bool

	Expr   ast.Expr
	Source *termSource
}

// Root returns a fresh tree, which one goroutine may use.
func (x *Expression) Root() *Term {
	builder := termBuilder{text: &termSource{Expression: x}, byID: map[int64]ast.Expr{}}
	ast.PostOrderVisit(x.Tree().Expr(), ast.NewExprVisitor(func(e ast.Expr) { builder.byID[e.ID()] = e }))
	return builder.build(x.Tree().Expr(), nil)
}

type termBuilder struct {
	text *termSource
	// byID leads from the copies in a macro's record to the checked nodes.
	byID map[int64]ast.Expr
}

func (b termBuilder) build(e ast.Expr, parent *Term) *Term {
	if checked, ok := b.byID[e.ID()]; ok {
		e = checked
	}
	t := &Term{Expr: e, Parent: parent, Source: b.text}
	add := func(arg ast.Expr, optional bool) {
		child := b.build(arg, t)
		child.Optional = optional
		t.Args = append(t.Args, child)
	}
	if macro, ok := b.text.Tree().SourceInfo().GetMacroCall(e.ID()); ok && e.Kind() != ast.SelectKind {
		call := macro.AsCall()
		t.Kind, t.Name, t.Target = MacroTerm, call.FunctionName(), b.build(call.Target(), t)
		count := 1
		if e.Kind() == ast.ComprehensionKind && e.AsComprehension().HasIterVar2() {
			count = 2
		}
		for _, variable := range call.Args()[:count] {
			t.Variables = append(t.Variables, variable.AsIdent())
		}
		for _, arg := range call.Args()[count:] {
			add(arg, false)
		}
		return t
	}
	switch e.Kind() {
	case ast.IdentKind:
		t.Kind, t.Name = NameTerm, e.AsIdent()
	case ast.SelectKind:
		t.Kind, t.Name, t.Target = FieldTerm, e.AsSelect().FieldName(), b.build(e.AsSelect().Operand(), t)
		if e.AsSelect().IsTestOnly() {
			t.Kind = HasTerm
		}
	case ast.CallKind:
		b.buildCall(t, e.AsCall())
	case ast.ListKind:
		t.Kind = ListTerm
		for at, item := range e.AsList().Elements() {
			add(item, e.AsList().IsOptional(int32(at)))
		}
	case ast.MapKind:
		t.Kind = MapTerm
		for _, entry := range e.AsMap().Entries() {
			add(entry.AsMapEntry().Key(), false)
			add(entry.AsMapEntry().Value(), entry.AsMapEntry().IsOptional())
		}
	case ast.StructKind:
		t.Kind = MessageTerm
		for _, field := range e.AsStruct().Fields() {
			add(field.AsStructField().Value(), field.AsStructField().IsOptional())
		}
	default:
		t.Kind = LiteralTerm
	}
	return t
}

func (b termBuilder) buildCall(t *Term, call ast.CallExpr) {
	if call.FunctionName() == operators.OptSelect {
		name, _ := call.Args()[1].AsLiteral().Value().(string)
		t.Kind, t.Name, t.Target = OptFieldTerm, name, b.build(call.Args()[0], t)
		return
	}
	t.Kind, t.Name = CallTerm, call.FunctionName()
	if call.IsMemberFunction() {
		t.Target = b.build(call.Target(), t)
	}
	for _, arg := range call.Args() {
		child := b.build(arg, t)
		if child.Calls(t.Name) && t.Calls(operators.LogicalAnd, operators.LogicalOr) {
			for _, operand := range child.Args {
				operand.Parent = t
			}
			t.Args = append(t.Args, child.Args...)
		} else {
			t.Args = append(t.Args, child)
		}
	}
}

// All yields the term and each one inside it, outer ones first.
func (t *Term) All() iter.Seq[*Term] {
	return func(yield func(*Term) bool) { t.Contains(func(inner *Term) bool { return !yield(inner) }) }
}

// Operands returns the terms directly inside this one.
func (t *Term) Operands() []*Term {
	if t.Target == nil {
		return t.Args
	}
	return append([]*Term{t.Target}, t.Args...)
}

// Contains reports whether the term, or one inside it, passes the test.
func (t *Term) Contains(test func(*Term) bool) bool {
	return test(t) || t.Target != nil && t.Target.Contains(test) || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Contains(test) })
}

func (t *Term) root() *Term {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// Type returns what the checker found.
func (t *Term) Type() *types.Type { return t.Source.Tree().GetType(t.Expr.ID()) }

// IsOfType reports whether the term's type is of that kind.
func (t *Term) IsOfType(kind types.Kind) bool { return t.Type().Kind() == kind }

// IsOptional reports whether the term's value is an optional.
func (t *Term) IsOptional() bool { return isOptionalType(t.Type()) }

func isOptionalType(typ *types.Type) bool {
	return typ.Kind() == types.OpaqueKind && typ.TypeName() == types.OptionalType.TypeName()
}

// HeldType is the type of the term, or of what it holds where it is optional.
func (t *Term) HeldType() *types.Type {
	if t.IsOptional() {
		return t.Type().Parameters()[0]
	}
	return t.Type()
}

// overloads returns the overloads that a call may take: more than one where an argument is dyn.
func (t *Term) overloads() []string { return t.Source.Tree().GetOverloadIDs(t.Expr.ID()) }

// Calls reports whether the term calls one of the functions or operators.
func (t *Term) Calls(names ...string) bool {
	return t.Kind == CallTerm && slices.Contains(names, t.Name)
}

// IsMacro reports whether the term is one of the macros.
func (t *Term) IsMacro(names ...string) bool {
	return t.Kind == MacroTerm && slices.Contains(names, t.Name)
}

// IsName reports whether the term is a variable, or the name of a type.
func (t *Term) IsName() bool { return t.Kind == NameTerm }

func (t *Term) selects() bool {
	return t.Kind == FieldTerm || t.Kind == OptFieldTerm || t.Kind == HasTerm
}

// Literal returns nil for any other kind of term.
func (t *Term) Literal() ref.Val {
	if t.Kind != LiteralTerm {
		return nil
	}
	return t.Expr.AsLiteral()
}

// IsText reports whether the term is a string literal.
func (t *Term) IsText() bool { return t.Kind == LiteralTerm && t.IsOfType(types.StringKind) }

// ConstantText returns the text of a string literal, and "" for any other term.
func (t *Term) ConstantText() string {
	text, _ := t.Literal().(types.String)
	return string(text)
}

// Mentions reports whether the name is read or bound anywhere in the term.
func (t *Term) Mentions(name string) bool {
	return t.Contains(func(inner *Term) bool {
		return inner.IsName() && inner.Name == name || slices.Contains(inner.Variables, name)
	})
}

// CannotFail reports whether evaluating the term gives a value whatever the object holds.
func (t *Term) CannotFail() bool {
	return !t.Contains(func(inner *Term) bool {
		return inner.Kind != LiteralTerm && inner.Kind != NameTerm && inner.Kind != ListTerm
	})
}

// EscapedName is the name of a selected field as every release spells it.
func (t *Term) EscapedName() string {
	if t.SelectsReservedWord() {
		return "__" + t.Name + "__"
	}
	return t.Name
}

// SchemaType returns the schema of a term that plainly names a part of the object.
func (t *Term) SchemaType() (SchemaType, bool) {
	owner, step := t.Target, ItemsStep
	switch {
	case t.IsName():
		macro := t.binder()
		if macro == nil {
			return t.Source.Scope.SchemaType, t.Name == syntax.Self || t.Name == syntax.OldSelf
		}
		owner = macro.Target
		if !owner.IsOfType(types.ListKind) {
			return SchemaType{}, false
		}
	case t.Calls(operators.Index):
		owner = t.Args[0]
	case t.Kind != FieldTerm:
		return SchemaType{}, false
	case owner.IsOfType(types.StructKind):
		step = t.EscapedName()
	}
	outer, ok := owner.SchemaType()
	if !ok {
		return SchemaType{}, false
	}
	return outer.At(step)
}

// binder returns the macro whose variable a name is, or nil.
func (t *Term) binder() *Term {
	for inner := t; inner.Parent != nil; inner = inner.Parent {
		if outer := inner.Parent; inner != outer.Target && slices.Contains(outer.Variables, t.Name) {
			return outer
		}
	}
	return nil
}

// Operation returns the function or operator that the term calls, if it does, and its arguments.
func (t *Term) Operation() (name string, args []*Term) {
	if t.Kind != CallTerm {
		return "", nil
	}
	return t.Name, t.Args
}
