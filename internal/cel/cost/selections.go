package cost

import (
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	exprpb "google.golang.org/genproto/googleapis/api/expr/v1alpha1"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
)

// selections makes the linked estimate price fields as the release after it does.
type selections struct {
	// checked calls each operand of a selection a map, since the linked estimate charges for no other.
	checked *cel.Ast
	// paths has the path by which a server looks up the size of each expression.
	paths map[int64][]string

	tree *ast.AST
	// growing has the paths as a server builds them, by plain append. Sibling fields of a deep path can share a backing
	// array there, so a path may change between the time that it is made and the time that it is read.
	growing   map[int64][]string
	variables map[string][]string
	// uncharged are the ids of the operands that checked must disguise.
	uncharged []int64
}

func selectionsOf(x *compile.Expression) *selections {
	return compile.Derive(x, (*selections)(nil), func() *selections {
		s := &selections{checked: x.Checked, tree: x.Tree(), paths: map[int64][]string{}, growing: map[int64][]string{}, variables: map[string][]string{}}
		s.walk(x.Tree().Expr())
		s.read(x.Tree().Expr())
		if len(s.uncharged) == 0 {
			return s
		}
		disguised, err := cel.AstToCheckedExpr(x.Checked)
		if err != nil {
			return s // it was checked, so it converts
		}
		dyn := &exprpb.Type{TypeKind: &exprpb.Type_Dyn{}}
		for _, id := range s.uncharged {
			disguised.TypeMap[id] = &exprpb.Type{TypeKind: &exprpb.Type_MapType_{MapType: &exprpb.Type_MapType{KeyType: dyn, ValueType: dyn}}}
		}
		s.checked = cel.CheckedExprToAst(disguised)
		return s
	})
}

// read fixes the paths of some expressions, as a server does when it first asks for their sizes.
func (s *selections) read(all ...ast.Expr) {
	for _, e := range all {
		if _, isRead := s.paths[e.ID()]; !isRead {
			s.paths[e.ID()] = slices.Clone(s.growing[e.ID()])
		}
	}
}

func (s *selections) walk(e ast.Expr) {
	switch e.Kind() {
	case ast.IdentKind:
		path, isLocal := s.variables[e.AsIdent()]
		if !isLocal {
			path = []string{e.AsIdent()}
		}
		s.growing[e.ID()] = path
	case ast.SelectKind:
		s.walkSelection(e)
	case ast.CallKind:
		operands := e.AsCall().Args()
		if e.AsCall().IsMemberFunction() {
			operands = append(slices.Clip(operands), e.AsCall().Target())
		}
		for _, operand := range operands {
			s.walk(operand)
		}
		s.read(operands...)
		for _, overload := range s.tree.GetOverloadIDs(e.ID()) {
			if step := map[string]string{overloads.IndexList: compile.ItemsStep, overloads.IndexMap: compile.ValuesStep}[overload]; step != "" {
				s.growing[e.ID()] = append(s.growing[operands[0].ID()], step)
				s.read(e)
			}
		}
	case ast.ComprehensionKind:
		s.walkLoop(e.AsComprehension())
	default:
		members := ast.NavigateExpr(s.tree, e).Children()
		for _, member := range members {
			s.walk(member)
		}
		for _, member := range members {
			s.read(member)
		}
	}
}

func (s *selections) walkSelection(e ast.Expr) {
	operand := e.AsSelect().Operand()
	s.walk(operand)
	if e.AsSelect().IsTestOnly() {
		return
	}
	if kind := s.tree.GetType(operand.ID()).Kind(); kind != types.MapKind && kind != types.StructKind {
		s.uncharged = append(s.uncharged, operand.ID())
	}
	if path := s.growing[operand.ID()]; len(path) > 0 {
		s.growing[e.ID()] = append(path, e.AsSelect().FieldName())
	}
}

func (s *selections) walkLoop(loop ast.ComprehensionExpr) {
	over, outer := loop.IterRange(), maps.Clone(s.variables)
	s.walk(over)
	s.walk(loop.AccuInit())
	s.read(loop.AccuInit(), over)
	s.variables[loop.AccuVar()] = s.growing[loop.AccuInit().ID()]
	steps := []string{compile.KeysStep, compile.ValuesStep}
	switch isList := s.tree.GetType(over.ID()).Kind() == types.ListKind; {
	case isList && loop.HasIterVar2():
		steps = []string{"@indices", compile.ItemsStep}
	case isList:
		steps[0] = compile.ItemsStep
	}
	s.variables[loop.IterVar()] = append(s.growing[over.ID()], steps[0])
	if loop.HasIterVar2() {
		s.variables[loop.IterVar2()] = append(s.growing[over.ID()], steps[1])
	}
	for _, part := range []ast.Expr{loop.LoopCondition(), loop.LoopStep(), loop.Result()} {
		s.walk(part)
		s.read(part)
	}
	s.variables = outer
}
