package cel

import (
	"iter"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

type termKind uint8

const (
	literalTerm termKind = iota
	nameTerm
	// fieldTerm is target.name, optFieldTerm is target.?name, and hasTerm is has(target.name).
	fieldTerm
	optFieldTerm
	hasTerm
	// callTerm is a function or an operator. A chain of && or || is one term.
	callTerm
	// macroTerm is target.name(variables..., args...).
	macroTerm
	listTerm
	// mapTerm has its keys and values in turn as args.
	mapTerm
	messageTerm
)

// term is a part of a checked expression as the user wrote it: macros are not expanded.
type term struct {
	kind      termKind
	name      string
	target    *term
	args      []*term
	variables []string
	parent    *term
	// optional marks the members of a literal that are written with ?.
	optional bool

	expr ast.Expr
	text *text
}

// terms returns a fresh tree, which one goroutine may use.
func (x *expression) terms() *term {
	builder := termBuilder{text: &text{expression: x}, byID: map[int64]ast.Expr{}}
	ast.PostOrderVisit(x.tree().Expr(), ast.NewExprVisitor(func(e ast.Expr) { builder.byID[e.ID()] = e }))
	return builder.build(x.tree().Expr(), nil)
}

type termBuilder struct {
	text *text
	// byID leads from the copies in a macro's record to the checked nodes.
	byID map[int64]ast.Expr
}

func (b termBuilder) build(e ast.Expr, parent *term) *term {
	if checked, ok := b.byID[e.ID()]; ok {
		e = checked
	}
	t := &term{expr: e, parent: parent, text: b.text}
	add := func(arg ast.Expr, optional bool) {
		child := b.build(arg, t)
		child.optional = optional
		t.args = append(t.args, child)
	}
	if macro, ok := b.text.tree().SourceInfo().GetMacroCall(e.ID()); ok && e.Kind() != ast.SelectKind {
		call := macro.AsCall()
		t.kind, t.name, t.target = macroTerm, call.FunctionName(), b.build(call.Target(), t)
		count := 1
		if e.Kind() == ast.ComprehensionKind && e.AsComprehension().HasIterVar2() {
			count = 2
		}
		for _, variable := range call.Args()[:count] {
			t.variables = append(t.variables, variable.AsIdent())
		}
		for _, arg := range call.Args()[count:] {
			add(arg, false)
		}
		return t
	}
	switch e.Kind() {
	case ast.IdentKind:
		t.kind, t.name = nameTerm, e.AsIdent()
	case ast.SelectKind:
		t.kind, t.name, t.target = fieldTerm, e.AsSelect().FieldName(), b.build(e.AsSelect().Operand(), t)
		if e.AsSelect().IsTestOnly() {
			t.kind = hasTerm
		}
	case ast.CallKind:
		b.buildCall(t, e.AsCall())
	case ast.ListKind:
		t.kind = listTerm
		for at, item := range e.AsList().Elements() {
			add(item, e.AsList().IsOptional(int32(at)))
		}
	case ast.MapKind:
		t.kind = mapTerm
		for _, entry := range e.AsMap().Entries() {
			add(entry.AsMapEntry().Key(), false)
			add(entry.AsMapEntry().Value(), entry.AsMapEntry().IsOptional())
		}
	case ast.StructKind:
		t.kind = messageTerm
		for _, field := range e.AsStruct().Fields() {
			add(field.AsStructField().Value(), field.AsStructField().IsOptional())
		}
	default:
		t.kind = literalTerm
	}
	return t
}

func (b termBuilder) buildCall(t *term, call ast.CallExpr) {
	if call.FunctionName() == operators.OptSelect {
		name, _ := call.Args()[1].AsLiteral().Value().(string)
		t.kind, t.name, t.target = optFieldTerm, name, b.build(call.Args()[0], t)
		return
	}
	t.kind, t.name = callTerm, call.FunctionName()
	if call.IsMemberFunction() {
		t.target = b.build(call.Target(), t)
	}
	for _, arg := range call.Args() {
		child := b.build(arg, t)
		if child.calls(t.name) && t.calls(operators.LogicalAnd, operators.LogicalOr) {
			for _, operand := range child.args {
				operand.parent = t
			}
			t.args = append(t.args, child.args...)
		} else {
			t.args = append(t.args, child)
		}
	}
}

// all yields the term and each one inside it, outer ones first.
func (t *term) all() iter.Seq[*term] {
	return func(yield func(*term) bool) { t.visit(yield) }
}

func (t *term) visit(yield func(*term) bool) bool {
	if !yield(t) || t.target != nil && !t.target.visit(yield) {
		return false
	}
	for _, arg := range t.args {
		if !arg.visit(yield) {
			return false
		}
	}
	return true
}

// operands yields the terms directly inside this one.
func (t *term) operands() iter.Seq[*term] {
	if t.target == nil {
		return slices.Values(t.args)
	}
	return slices.Values(append([]*term{t.target}, t.args...))
}

func (t *term) contains(match func(*term) bool) bool {
	return !t.visit(func(inner *term) bool { return !match(inner) })
}

func (t *term) root() *term {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

func (t *term) typ() *types.Type { return t.text.tree().GetType(t.expr.ID()) }

func (t *term) is(kind types.Kind) bool { return t.typ().Kind() == kind }

func (t *term) isOptional() bool { return isOptionalType(t.typ()) }

func isOptionalType(typ *types.Type) bool {
	return typ.Kind() == types.OpaqueKind && typ.TypeName() == types.OptionalType.TypeName()
}

// heldType is the type of the term, or of what it holds where it is optional.
func (t *term) heldType() *types.Type {
	if t.isOptional() {
		return t.typ().Parameters()[0]
	}
	return t.typ()
}

// overloads returns the overloads that a call may take: more than one where an argument is dyn.
func (t *term) overloads() []string { return t.text.tree().GetOverloadIDs(t.expr.ID()) }

func (t *term) calls(names ...string) bool {
	return t.kind == callTerm && slices.Contains(names, t.name)
}

func (t *term) isMacro(names ...string) bool {
	return t.kind == macroTerm && slices.Contains(names, t.name)
}

func (t *term) isName() bool { return t.kind == nameTerm }

func (t *term) selects() bool {
	return t.kind == fieldTerm || t.kind == optFieldTerm || t.kind == hasTerm
}

// literal returns nil for any other kind of term.
func (t *term) literal() ref.Val {
	if t.kind != literalTerm {
		return nil
	}
	return t.expr.AsLiteral()
}

func (t *term) isText() bool { return t.kind == literalTerm && t.is(types.StringKind) }

// constantText returns the text of a string literal, and "" for any other term.
func (t *term) constantText() string {
	text, _ := t.literal().(types.String)
	return string(text)
}

// mentions reports whether the name is read or bound anywhere in the term.
func (t *term) mentions(name string) bool {
	return t.contains(func(inner *term) bool {
		return inner.isName() && inner.name == name || slices.Contains(inner.variables, name)
	})
}

// mayBeNull reports whether the term could be a null item or map value. A null property counts as absent.
func (t *term) mayBeNull() bool {
	isProperty := t.selects() && t.target.heldType().Kind() == types.StructKind
	return !isProperty && t.kind != literalTerm && t.name != selfName && t.name != oldSelfName && t.text.scope.hasNullableMembers()
}

// cannotFail reports whether evaluating the term gives a value whatever the object holds.
func (t *term) cannotFail() bool {
	return !t.contains(func(inner *term) bool {
		return inner.kind != literalTerm && inner.kind != nameTerm && inner.kind != listTerm
	})
}
