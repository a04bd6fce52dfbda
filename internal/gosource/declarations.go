package gosource

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Describe is Generate for CRDs that were read as YAML: it gives their lines origins, and generates nothing.
func (p *Packages) Describe(objects []*manifest.Object, gates []string) (*Generated, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.failure(nil); err != nil {
		return nil, err
	}
	channel, err := p.newChannel(gates)
	if err != nil {
		return nil, err
	}
	g := &Generated{Packages: p, IsYAML: true}
	for _, d := range crd.Among(objects) {
		if slices.ContainsFunc(d.VersionNames(), func(version string) bool { return g.Kind(d, version) != nil }) {
			g.Objects = append(g.Objects, d.Object)
		}
	}
	g.index = sync.OnceValue(func() *index { return p.newIndex(channel, g.Objects) })
	return g, nil
}

// Kind returns the Go type of one version of a CRD, or nil. It knows a CRD that a patch has moved to another group by its lines.
func (g *Generated) Kind(d crd.Definition, version string) *types.TypeName {
	file, line := d.Root.Position()
	for _, object := range g.Objects {
		if ownFile, ownLine := object.Root.Position(); ownFile == file && ownLine == line && line > 0 {
			d = crd.Of(object)
		}
	}
	kind, ok := g.Packages.kindOf(d, version)
	if !ok {
		return nil
	}
	name, _ := kind.pkg.TypesInfo.Defs[kind.spec.Name].(*types.TypeName)
	return name
}

// Declares reports whether a type, field or constant is the project's own, and not a dependency's.
func (p *Packages) Declares(object types.Object) bool {
	return object.Pkg() != nil && p.used[object.Pkg().Path()] != nil && p.isOwn(p.used[object.Pkg().Path()])
}

// SourceOf returns the line that declares one of the project's types or fields.
func (p *Packages) SourceOf(object types.Object) report.Source {
	return p.sourceOf(p.used[object.Pkg().Path()], &ast.Ident{NamePos: object.Pos(), Name: object.Name()})
}

// FieldText is where the parts of a struct's field stand.
type FieldText struct {
	Whole, Type, Tag report.Source
	// SaysPresence is set where a marker says whether the field is required, so that its tag does not.
	SaysPresence bool
}

// TextOf returns the parts of one of the project's fields. ok is false unless it has one name and a tag.
func (p *Packages) TextOf(field *types.Var) (_ FieldText, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pkg := p.used[field.Pkg().Path()]
	for node := range ast.Preorder(fileOf(pkg, &ast.Ident{NamePos: field.Pos()})) {
		if own, isField := node.(*ast.Field); isField && len(own.Names) == 1 && own.Names[0].Pos() == field.Pos() && own.Tag != nil {
			saysPresence := slices.ContainsFunc(p.marked[pkg].on[own], func(m *marker) bool { return family(m.name()) == "required" })
			return FieldText{p.sourceOf(pkg, own), p.sourceOf(pkg, own.Type), p.sourceOf(pkg, own.Tag), saysPresence}, true
		}
	}
	return FieldText{}, false
}

// IsNamedInCode reports whether any Go file of its module may read or set a field, so that another type could break the build.
func (p *Packages) IsNamedInCode(field *types.Var) bool {
	module := p.used[field.Pkg().Path()].Module
	if module == nil || !module.Main {
		return true
	}
	texts, _ := p.modules.LoadOrStore(module.Dir, sync.OnceValue(func() [][]byte { return goFilesIn(module.Dir) }))
	selected, keyed := []byte("."+field.Name()), []byte(field.Name()+":")
	return slices.ContainsFunc(texts.(func() [][]byte)(), func(text []byte) bool { return bytes.Contains(text, selected) || bytes.Contains(text, keyed) })
}

// goFilesIn returns the code below a folder, without its comments' lines. What cannot be read cannot be built either.
func goFilesIn(dir string) (texts [][]byte) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != dir && (entry.Name() == "vendor" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go"):
			text, _ := os.ReadFile(path)
			lines := slices.DeleteFunc(slices.Collect(bytes.Lines(text)), func(line []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("//")) })
			texts = append(texts, bytes.Join(lines, nil))
		}
		return nil
	})
	return texts
}

// IsGatedValue reports whether an enum marker under a gate lists the value, so that some channel has it.
func (p *Packages) IsGatedValue(value any) bool {
	return slices.ContainsFunc(p.allMarkers(), func(m *marker) bool {
		if len(m.conditions) == 0 {
			return false
		}
		enum, _ := m.value().(crdmarkers.Enum)
		return slices.ContainsFunc(enum, func(option any) bool { return fmt.Sprint(option) == fmt.Sprint(value) })
	})
}

// DirOf returns a folder in which the go command builds a program that imports the package of one of the kinds.
func (p *Packages) DirOf(kind *types.TypeName) string {
	if pkg := p.used[kind.Pkg().Path()]; pkg.Module != nil && pkg.Module.Main {
		return filepath.Dir(pkg.GoFiles[0])
	}
	return p.Dir
}
