package gosource

import (
	"errors"
	"fmt"
	"go/ast"
	"go/version"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/report"
)

var goPosition = regexp.MustCompile(`^(.+?):([0-9]+)(?::[0-9]+)?$`)

// failure returns what is wrong in the packages, one fault for each line. That explains
// a failure of the generator better than its own error, which is returned only where there is no fault.
func (p *Packages) failure(generatorErr error) error {
	const mostFaults = 50
	var roots []*packages.Package
	for _, root := range p.runtime.Roots {
		roots = append(roots, root.Package)
	}
	var errs []error
	apiLines, seen := p.apiLines(), map[report.InputError]bool{}
	for pkg := range packages.Postorder(roots) {
		for _, err := range pkg.Errors {
			position := goPosition.FindStringSubmatch(err.Pos)
			// The generator loads only the imports that API types need, so a type error elsewhere means nothing.
			if err.Kind == packages.TypeError && (position == nil || !apiLines[position[1]+":"+position[2]] || strings.HasPrefix(err.Msg, "\t")) {
				continue
			}
			fault := &report.InputError{File: p.Name, Message: strings.Replace(err.Msg, "re-run with crd:allowDangerousTypes=true", "set controllerGen: {allowDangerousTypes: true} in crdpatch.yaml", 1)}
			if err.Kind == packages.ParseError && pkg.Module != nil && version.Compare(version.Lang("go"+pkg.Module.GoVersion), version.Lang(runtime.Version())) > 0 {
				fault.Hint = fmt.Sprintf("The module is for Go %s, and this crdpatch was built with %s, so it may not know the syntax. Install one that was built with a newer Go.", pkg.Module.GoVersion, runtime.Version())
			}
			place := *fault
			if position != nil {
				fault.File = p.faultyFile(position[1])
				fault.Line, _ = strconv.Atoi(position[2])
				place = report.InputError{File: fault.File, Line: fault.Line}
			}
			if !seen[place] && len(errs) < mostFaults {
				seen[place], errs = true, append(errs, fault)
			}
		}
	}
	if len(errs) == 0 && generatorErr != nil {
		return &report.InputError{File: p.Name, Message: "controller-gen failed: " + generatorErr.Error()}
	}
	return errors.Join(errs...)
}

// apiLines returns the lines, as FILE:LINE, that declare the project's kinds, and the types and fields that those reach.
func (p *Packages) apiLines() map[string]bool {
	lines, seen := map[string]bool{}, map[ast.Node]bool{}
	var visit func(*loader.Package, ast.Node, ast.Expr)
	visit = func(pkg *loader.Package, declaration ast.Node, of ast.Expr) {
		if seen[declaration] || !p.isOwn(pkg) {
			return
		}
		position := pkg.Fset.Position(declaration.Pos())
		seen[declaration], lines[fmt.Sprintf("%s:%d", position.Filename, position.Line)] = true, true
		ast.Inspect(of, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Field:
				if tag, isTagged := loader.ParseAstTag(node.Tag).Lookup("json"); isTagged && tag != "-" {
					visit(pkg, node, node.Type)
				}
			case *ast.Ident, *ast.SelectorExpr:
				if named, ok := p.declarationOf(goType{pkg, node.(ast.Expr)}); ok {
					visit(named.pkg, named.spec, named.spec.Type)
				}
			default:
				return true
			}
			return false
		})
	}
	for _, root := range p.runtime.Roots {
		for _, spec := range p.specsOf(root) {
			if p.isKind(root, spec) && root.Fset != nil {
				visit(root, spec, spec.Type)
			}
		}
	}
	return lines
}

func (p *Packages) faultyFile(path string) string {
	// The go command's own errors name files from the folder that it ran in.
	for _, root := range p.runtime.Roots {
		for _, file := range root.GoFiles {
			if !filepath.IsAbs(path) && strings.HasSuffix(file, string(filepath.Separator)+path) {
				path = file
			}
		}
	}
	return p.fileName(path)
}
