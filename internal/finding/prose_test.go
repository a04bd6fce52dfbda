//go:build integration

package finding_test

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// A message or a hint may be printed, copied, extended or tested for being there. Package report alone
// looks inside one, to lay it out.
func TestNoCodeReadsAMessageOrAHint(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Dir: "../..", Mode: packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo}, "./...")
	if err != nil || len(loaded) == 0 {
		t.Fatal(err)
	}
	for _, pkg := range loaded {
		if pkg.Name == "report" {
			continue
		}
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				for _, operand := range inspected(node) {
					if isProse(pkg.TypesInfo, operand) {
						t.Errorf("%s reads a finding's prose", pkg.Fset.Position(operand.Pos()))
					}
				}
			}
		}
	}
}

// inspected returns the texts that a node compares, searches or cuts.
func inspected(node ast.Node) []ast.Expr {
	switch n := node.(type) {
	case *ast.BinaryExpr:
		if (n.Op == token.EQL || n.Op == token.NEQ) && types.ExprString(n.Y) != `""` {
			return []ast.Expr{n.X, n.Y}
		}
	case *ast.CallExpr:
		for _, verb := range []string{"Contains", "Has", "Cut", "Index", "Replace", "Match", "Find", "Split", "TrimPrefix", "TrimSuffix"} {
			if strings.Contains(types.ExprString(n.Fun), "."+verb) {
				return n.Args
			}
		}
	}
	return nil
}

func isProse(info *types.Info, operand ast.Expr) bool {
	selector, ok := operand.(*ast.SelectorExpr)
	return ok && (selector.Sel.Name == "Message" || selector.Sel.Name == "Hint") && strings.HasSuffix(info.TypeOf(selector.X).String(), "report.Finding")
}
