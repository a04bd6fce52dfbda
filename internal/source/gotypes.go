package source

import (
	"context"
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"
)

// confirmed keeps the suspects that are still errors once every import is loaded.
func confirmed(ctx context.Context, p *loader.Package, suspects []packages.Error) []packages.Error {
	if len(suspects) == 0 {
		return nil
	}
	mode := packages.NeedImports | packages.NeedDeps | packages.NeedTypes
	whole, err := packages.Load(&packages.Config{Context: ctx, Dir: filepath.Dir(p.GoFiles[0]), Mode: mode}, ".")
	if err != nil || len(whole) != 1 {
		return suspects
	}
	return slices.DeleteFunc(suspects, func(suspect packages.Error) bool {
		return !slices.ContainsFunc(whole[0].Errors, func(fault packages.Error) bool { return fault.Pos == suspect.Pos })
	})
}

// suspectedErrors checks a package's own code, and takes each use of an import on trust: loading those would take many
// times as long as generating. Generated code may be missing or stale, since it is made from the same types.
func suspectedErrors(p *loader.Package) []packages.Error {
	if p.NeedSyntax(); len(p.Syntax) == 0 {
		return nil
	}
	p.NeedTypesInfo() // this sets p.Fset
	files := slices.Clone(p.Syntax)
	for _, path := range p.IgnoredFiles {
		if isBuilt, _ := build.Default.MatchFile(filepath.Split(path)); isBuilt && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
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
	checked, _ := config.Check(p.PkgPath, p.Fset, files, nil) // each error went to config.Error
	var found []packages.Error
	for _, fault := range all {
		if position := p.Fset.Position(fault.Pos); isSuspect(fault, checked) && slices.Contains(p.GoFiles, position.Filename) {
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

var (
	// suspectFault matches the type errors that an unloaded import seldom causes.
	suspectFault = regexp.MustCompile(`^undefined: |^(too many|not enough) |^unknown field |^invalid recursive type|` +
		`^declared and not used|^assignment mismatch|^no new variables|^duplicate (case|field|key)|^missing (function body|return)|\(mismatched types |` +
		`^cannot use .*\(untyped \w+ constant| redeclared| already declared|^cannot use .* of type \w+\) as (string|bool|u?int\d*) value`)
	missingMember = regexp.MustCompile(`\(type \*?(\w+) has no field or method (\w+)`)
)

func isSuspect(fault types.Error, checked *types.Package) bool {
	member := missingMember.FindStringSubmatch(fault.Msg)
	if member == nil {
		return suspectFault.MatchString(fault.Msg) && !strings.Contains(fault.Msg, "invalid type") && !strings.Contains(fault.Msg, "unknown type")
	}
	owner := checked.Scope().Lookup(member[1])
	if owner == nil || strings.HasPrefix(member[2], "DeepCopy") {
		return false
	}
	// An embedded type may be imported, and have the member.
	fields, isStruct := owner.Type().Underlying().(*types.Struct)
	return isStruct && !slices.ContainsFunc(slices.Collect(fields.Fields()), (*types.Var).Embedded)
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
