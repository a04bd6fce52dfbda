//go:build unix

package release

import (
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/crdpatch/crdpatch"

var record = flag.String("record", "", "record the release that is checked out in this `folder`, in testdata/released")

// publicPackages has each package after those that it imports.
func publicPackages() []string {
	return []string{
		module + "/report", module + "/manifest", module + "/compat",
		module + "/patches", module, module + "/envtest",
	}
}

func stubFile(importPath string) string {
	return "testdata/released/api/" + path.Base(importPath) + ".go.txt"
}

func TestThePublicPackagesKeepTheReleasedAPI(t *testing.T) {
	if *record != "" {
		released := loadPackages(t, *record)
		for _, importPath := range publicPackages() {
			write(t, stubFile(importPath), stubOf(t, released[importPath]))
		}
	}
	for _, change := range breaks(t, func(importPath string) string { return read(t, stubFile(importPath)) }) {
		t.Error(change)
	}
}

func TestARemovedNameAndARenamedJSONFieldAreBreaks(t *testing.T) {
	got := breaks(t, func(importPath string) string {
		stub := read(t, stubFile(importPath))
		if path.Base(importPath) == "report" {
			stub = strings.Replace(stub, `json:\"minVersion\"`, `json:\"oldest\"`, 1) + "func Gone()\n"
		}
		return stub
	})
	want := []string{"report: Gone: removed", `report: CRD.MinVersion: its tag is no longer json:"oldest"`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// breaks compares today's packages with the stubs of the released ones.
func breaks(t *testing.T, stub func(importPath string) string) (changes []string) {
	t.Helper()
	current := loadPackages(t, repository(t))
	released := maps.Clone(current)
	for _, importPath := range publicPackages() {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, stubFile(importPath), stub(importPath), 0)
		if err != nil {
			t.Fatal(err)
		}
		config := types.Config{Importer: released, IgnoreFuncBodies: true}
		if released[importPath], err = config.Check(importPath, files, []*ast.File{file}, nil); err != nil {
			t.Fatal(err)
		}
		old, now := released[importPath], current[importPath]
		for _, change := range apidiff.Changes(old, now).Changes {
			if !change.Compatible {
				changes = append(changes, old.Name()+": "+change.Message)
			}
		}
		changes = append(changes, changedTags(old, now)...)
	}
	return changes
}

// changedTags covers what apidiff leaves out: the names that fields have in JSON.
func changedTags(old, now *types.Package) (changes []string) {
	tags := func(p *types.Package) map[string]string {
		byField := map[string]string{}
		for _, name := range p.Scope().Names() {
			fields, isStruct := p.Scope().Lookup(name).Type().Underlying().(*types.Struct)
			for at := 0; isStruct && at < fields.NumFields(); at++ {
				byField[name+"."+fields.Field(at).Name()] = fields.Tag(at)
			}
		}
		return byField
	}
	current := tags(now)
	for field, tag := range tags(old) {
		if tag != "" && current[field] != tag {
			changes = append(changes, fmt.Sprintf("%s: %s: its tag is no longer %s", old.Name(), field, tag))
		}
	}
	return changes
}

type packageSet map[string]*types.Package

func (set packageSet) Import(importPath string) (*types.Package, error) {
	if set[importPath] == nil {
		return nil, fmt.Errorf("the public packages no longer use %s", importPath)
	}
	return set[importPath], nil
}

// loadPackages returns the public packages of a checkout, and those that their API names.
func loadPackages(t *testing.T, checkout string) packageSet {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: checkout, Mode: packages.NeedName | packages.NeedTypes}, publicPackages()...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load the packages of %s: %v", checkout, err)
	}
	set := packageSet{}
	for _, public := range loaded {
		for _, p := range append(public.Types.Imports(), public.Types) {
			p.MarkComplete()
			set[p.Path()] = p
		}
	}
	return set
}

// stubOf writes a package's exported declarations as Go source, so that the check needs no git history.
func stubOf(t *testing.T, p *types.Package) string {
	t.Helper()
	imports := map[string]bool{}
	spell := func(typ types.Type) string {
		return types.TypeString(typ, func(other *types.Package) string {
			if other == p {
				return ""
			}
			imports[fmt.Sprintf("import %q\n", other.Path())] = true
			return other.Name()
		})
	}
	var body strings.Builder
	for _, name := range slices.DeleteFunc(p.Scope().Names(), func(name string) bool { return !token.IsExported(name) }) {
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			typ := spell(object.Type())
			if strings.HasPrefix(typ, "untyped ") {
				typ = ""
			}
			fmt.Fprintf(&body, "const %s %s = %s\n", name, typ, object.Val().ExactString())
		case *types.Var:
			fmt.Fprintf(&body, "var %s %s\n", name, spell(object.Type()))
		case *types.Func:
			fmt.Fprintf(&body, "func %s%s\n", name, strings.TrimPrefix(spell(object.Type()), "func"))
		case *types.TypeName:
			fmt.Fprintf(&body, "type %s %s\n", name, exportedPart(object.Type(), spell))
			for method := range object.Type().(*types.Named).Methods() {
				if method.Exported() {
					fmt.Fprintf(&body, "func (%s) %s%s\n", spell(method.Signature().Recv().Type()), method.Name(), strings.TrimPrefix(spell(method.Type()), "func"))
				}
			}
		}
	}
	text, err := format.Source([]byte("package " + p.Name() + "\n" + strings.Join(slices.Sorted(maps.Keys(imports)), "") + body.String()))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func exportedPart(named types.Type, spell func(types.Type) string) string {
	fields, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		return spell(named.Underlying())
	}
	text := "struct {\n"
	for at := range fields.NumFields() {
		if field := fields.Field(at); field.Exported() {
			text += strings.TrimSuffix(fmt.Sprintf("%s %s %q", field.Name(), spell(field.Type()), fields.Tag(at)), ` ""`) + "\n"
		}
	}
	if !types.Comparable(named) {
		text += "_ func()\n"
	}
	return text + "}"
}
