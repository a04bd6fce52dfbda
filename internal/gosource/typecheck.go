package gosource

import (
	"context"
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"
)

// confirmed asks the compiler, and keeps the suspects on whose lines it finds an error too.
func confirmed(ctx context.Context, p *loader.Package, buildTags []string, suspects []packages.Error) []packages.Error {
	if len(suspects) == 0 {
		return nil
	}
	compile := exec.CommandContext(ctx, "go", "build", "-tags="+strings.Join(buildTags, ","), "-gcflags=-e", "-o", os.DevNull, ".")
	compile.Dir = filepath.Dir(p.GoFiles[0])
	said, _ := compile.CombinedOutput() // it says nothing of a package that compiles
	return slices.DeleteFunc(suspects, func(suspect packages.Error) bool {
		line := suspect.Pos[:strings.LastIndex(suspect.Pos, ":")+1]
		return !strings.Contains(string(said), string(filepath.Separator)+filepath.Base(line))
	})
}

// suspectedErrors checks a package's own code, and takes each use of an import on trust: loading those would take many
// times as long as generating. Generated code may be missing or stale, since it is made from the same types.
func suspectedErrors(p *loader.Package, buildTags []string) []packages.Error {
	if p.NeedSyntax(); len(p.Syntax) == 0 {
		return nil
	}
	p.NeedTypesInfo() // this sets p.Fset
	files := slices.Clone(p.Syntax)
	tagged := build.Default
	tagged.BuildTags = buildTags
	for _, path := range p.IgnoredFiles {
		if isBuilt, _ := tagged.MatchFile(filepath.Split(path)); isBuilt && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			if file, err := parser.ParseFile(p.Fset, path, nil, parser.SkipObjectResolution); err == nil {
				files = append(files, file)
			}
		}
	}
	if slices.ContainsFunc(files, hasDotImport) {
		return nil
	}
	var all []types.Error
	config := types.Config{Importer: unloaded(p.Package.Imports), FakeImportC: true, Sizes: p.TypesSizes, Error: func(err error) {
		if fault, ok := errors.AsType[types.Error](err); ok {
			all = append(all, fault)
		}
	}}
	_, _ = config.Check(p.PkgPath, p.Fset, files, nil) // each error went to config.Error
	var found []packages.Error
	for _, fault := range all {
		if position := p.Fset.Position(fault.Pos); slices.Contains(p.GoFiles, position.Filename) && !isImport(files, fault.Pos) && !needsDeepCopy(files, fault.Pos) {
			found = append(found, packages.Error{Pos: position.String(), Msg: fault.Msg})
		}
	}
	for _, file := range p.Syntax {
		for _, spec := range unusedImports(file, p.Package.Imports) {
			found = append(found, packages.Error{Pos: p.Fset.Position(spec.Pos()).String(), Msg: spec.Path.Value + " imported and not used"})
		}
	}
	return found
}

// unusedImports does what go/types leaves undone for an import that it could not load.
func unusedImports(file *ast.File, imports map[string]*packages.Package) []*ast.ImportSpec {
	used := map[string]bool{"_": true, "": true}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if qualifier, ok := selector.X.(*ast.Ident); ok {
				used[qualifier.Name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(file.Imports), func(spec *ast.ImportSpec) bool {
		if spec.Name != nil {
			return used[spec.Name.Name]
		}
		path, _ := strconv.Unquote(spec.Path.Value)
		return imports[path] == nil || used[imports[path].Name]
	})
}

// needsDeepCopy reports whether an error is at the name of a generated method, which may be missing or stale.
func needsDeepCopy(files []*ast.File, at token.Pos) bool {
	return slices.ContainsFunc(files, func(file *ast.File) bool {
		if at < file.FileStart || at > file.FileEnd {
			return false
		}
		path, _ := astutil.PathEnclosingInterval(file, at, at)
		name, isName := path[0].(*ast.Ident)
		return isName && strings.HasPrefix(name.Name, "DeepCopy")
	})
}

// isImport reports whether an error is at an import, as that of each unloaded one is.
func isImport(files []*ast.File, at token.Pos) bool {
	return slices.ContainsFunc(files, func(file *ast.File) bool {
		return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Pos() <= at && at < spec.End() })
	})
}

func hasDotImport(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Name != nil && spec.Name.Name == "." })
}

var errUnloaded = errors.New("left unloaded")

// unloaded fails each import, after which go/types says nothing of what comes from it.
type unloaded map[string]*packages.Package

func (imports unloaded) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if imported := imports[path]; imported != nil {
		return types.NewPackage(path, imported.Name), errUnloaded
	}
	return nil, errUnloaded
}
