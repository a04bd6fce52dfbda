package gosource

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/internal/crd"
)

// goType is a type as some package spells it.
type goType struct {
	pkg  *loader.Package
	expr ast.Expr
}

// declared is a named type.
type declared struct {
	pkg  *loader.Package
	spec *ast.TypeSpec
}

// resolve follows pointers, aliases and names to a struct, list, map or basic type, and returns the names on the way.
func (p *Packages) resolve(t goType) (_ goType, names []declared) {
	for {
		switch e := t.expr.(type) {
		case *ast.StarExpr:
			t.expr = e.X
		case *ast.ParenExpr:
			t.expr = e.X
		case *ast.IndexExpr:
			t.expr = e.X
		case *ast.IndexListExpr:
			t.expr = e.X
		case *ast.Ident, *ast.SelectorExpr:
			next, ok := p.declarationOf(t)
			if !ok || slices.Contains(names, next) {
				return t, names
			}
			t, names = goType{next.pkg, next.spec.Type}, append(names, next)
		default:
			return t, names
		}
	}
}

func (p *Packages) declarationOf(t goType) (_ declared, ok bool) {
	name, _ := t.expr.(*ast.Ident)
	if selector, isQualified := t.expr.(*ast.SelectorExpr); isQualified {
		name = selector.Sel
	}
	pkg := t.pkg
	if t.pkg.TypesInfo != nil {
		if object, isType := t.pkg.TypesInfo.Uses[name].(*types.TypeName); isType && object.Pkg() != nil && object.Pkg() != pkg.Types {
			pkg = p.used[object.Pkg().Path()]
		}
	}
	if pkg == nil {
		return declared{}, false
	}
	spec := p.specsOf(pkg)[name.Name]
	return declared{pkg, spec}, spec != nil && (pkg != t.pkg || name == t.expr)
}

func (p *Packages) specsOf(pkg *loader.Package) map[string]*ast.TypeSpec {
	known, ok := p.specs.Load(pkg)
	if !ok {
		specs := map[string]*ast.TypeSpec{}
		loader.EachType(pkg, func(_ *ast.File, _ *ast.GenDecl, spec *ast.TypeSpec) { specs[spec.Name.Name] = spec })
		known, _ = p.specs.LoadOrStore(pkg, specs)
	}
	return known.(map[string]*ast.TypeSpec)
}

// goField is a field of a struct, by its name in JSON. One with no name is an embedded struct.
type goField struct {
	name string
	// steps lead through the embedded structs to the field itself.
	steps []fieldStep
}

type fieldStep struct {
	pkg   *loader.Package
	field *ast.Field
}

func (f goField) last() fieldStep { return f.steps[len(f.steps)-1] }

func (s fieldStep) goType() goType { return goType{s.pkg, s.field.Type} }

// fieldsOf returns a struct's fields, with those of the structs that it embeds.
func (p *Packages) fieldsOf(t goType, embedders ...fieldStep) (fields []goField) {
	t, _ = p.resolve(t)
	list, isStruct := t.expr.(*ast.StructType)
	if !isStruct {
		return nil
	}
	for _, field := range list.Fields.List {
		step := fieldStep{t.pkg, field}
		tag, isTagged := loader.ParseAstTag(field.Tag).Lookup("json")
		name, options, _ := strings.Cut(tag, ",")
		if !isTagged || tag == "-" || slices.Contains(embedders, step) {
			continue
		} else if slices.Contains(strings.Split(options, ","), "inline") {
			name = ""
		}
		own := goField{name, append(slices.Clip(embedders), step)}
		fields = append(fields, own)
		if name == "" {
			fields = append(fields, p.fieldsOf(step.goType(), own.steps...)...)
		}
	}
	return fields
}

// kindOf returns the Go type of one version of a CRD.
func (p *Packages) kindOf(d crd.Definition, version string) (_ declared, ok bool) {
	for _, pkg := range p.markedPackages() {
		group, name := "", pkg.Name
		for _, m := range p.marked[pkg].all {
			switch m.name() {
			case "groupName":
				group, _ = m.value().(string)
			case "versionName":
				name, _ = m.value().(string)
			}
		}
		if spec := p.specsOf(pkg)[d.ResourceKind()]; spec != nil && group == d.Group() && name == version {
			return declared{pkg, spec}, true
		}
	}
	return declared{}, false
}
