package source

import (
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

	"github.com/crdpatch/crdpatch/report"
)

var goPosition = regexp.MustCompile(`^(.+?):([0-9]+)(?::[0-9]+)?$`)

// packageFaults returns what is wrong in the packages, one fault for each line. name is the input's.
func (r reader) packageFaults(roots []*loader.Package, name string) error {
	var found []packages.Error
	var raw []*packages.Package
	for _, root := range roots {
		raw = append(raw, root.Package)
	}
	packages.Visit(raw, nil, func(p *packages.Package) {
		for _, err := range p.Errors {
			// The generator checks only the types that it needs, so its type errors mean nothing.
			if err.Kind != packages.TypeError {
				found = append(found, err)
			}
		}
	})
	if !slices.ContainsFunc(found, func(err packages.Error) bool { return err.Kind != packages.UnknownError }) {
		for _, root := range roots {
			found = append(typeErrors(root), found...)
		}
	}
	var faults []error
	seen := map[report.InputError]bool{}
	for _, err := range found {
		fault := &report.InputError{File: name, Message: err.Msg}
		place := *fault
		if position := goPosition.FindStringSubmatch(err.Pos); position != nil {
			fault.File = r.goFileName(position[1], roots)
			fault.Line, _ = strconv.Atoi(position[2])
			place = report.InputError{File: fault.File, Line: fault.Line}
		}
		if !seen[place] && len(faults) < maxFaults {
			seen[place], faults = true, append(faults, fault)
		}
	}
	return errors.Join(faults...)
}

func (r reader) goFileName(path string, roots []*loader.Package) string {
	// The go command's own errors name files from the folder that it ran in.
	for _, root := range roots {
		for _, file := range root.GoFiles {
			if !filepath.IsAbs(path) && strings.HasSuffix(file, string(filepath.Separator)+path) {
				path = file
			}
		}
	}
	if name := r.label(path); name != path {
		return name
	}
	if here, err := filepath.Abs("."); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// typeErrors checks a package's own code, and takes each use of an import on trust: loading those would take many
// times as long as generating. Generated code may be missing or stale, since it is made from the same types.
func typeErrors(p *loader.Package) []packages.Error {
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
		if position := p.Fset.Position(fault.Pos); isCertain(fault, checked) && slices.Contains(p.GoFiles, position.Filename) {
			found = append(found, packages.Error{Pos: position.String(), Msg: fault.Msg})
		}
	}
	return found
}

var (
	// certainFault matches the type errors that an unloaded import cannot cause.
	certainFault = regexp.MustCompile(`^undefined: |^(too many|not enough) |^unknown field |^invalid recursive type|` +
		`^cannot use .*\(untyped \w+ constant| redeclared| already declared|^cannot use .* of type \w+\) as (string|bool|u?int\d*) value`)
	missingMember = regexp.MustCompile(`\(type \*?(\w+) has no field or method (\w+)`)
)

func isCertain(fault types.Error, checked *types.Package) bool {
	member := missingMember.FindStringSubmatch(fault.Msg)
	if member == nil {
		return certainFault.MatchString(fault.Msg) && !strings.Contains(fault.Msg, "invalid type")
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
