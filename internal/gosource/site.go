package gosource

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/report"
)

// Site is the line of a field or type above which a new marker for a schema goes.
type Site struct {
	report.Source
	// IsItems is set where the schema is that of the items of the list there.
	IsItems bool
	// IsNamed is set where the schema's type is declared elsewhere, so that controller-gen does not know it at the site.
	IsNamed bool
}

// site is a Site whose line has not been read. The zero site is for a schema that no marker of the project can reach.
type site struct {
	pkg              *loader.Package
	node             ast.Node
	isItems, isNamed bool
}

// isEditable is false for a package of the module cache, even one that was named as an input.
func isEditable(pkg *loader.Package) bool { return pkg.Module != nil && pkg.Module.Main }

func (p *Packages) siteOf(s site) *Site {
	if s.node == nil || !isEditable(s.pkg) {
		return nil
	}
	return &Site{p.sourceOf(s.pkg, s.node), s.isItems, s.isNamed}
}

// sitesFor returns the site of a schema and that of its items. given is the one that its field or list offers,
// and names are the types on the way to it. A field is preferred, since other fields may share a type.
func (p *Packages) sitesFor(given site, names []declared) (own, items site) {
	var ofType site
	if len(names) > 0 && p.isOwn(names[0].pkg) {
		ofType = site{pkg: names[0].pkg, node: names[0].spec.Name, isNamed: len(names) > 1}
	}
	own = given
	own.isNamed = len(names) > 0
	if given.node == nil {
		own = ofType
	}
	// An items marker must stand where the list is spelled.
	switch {
	case len(names) == 0 && !own.isItems:
		items = own
	case len(names) == 1:
		items = ofType
	}
	items.isItems = true
	return own, items
}

// parseOverlay gives the project's packages their syntax as it is after the edits, which the loader would read from the disk.
func (p *Packages) parseOverlay(files *token.FileSet) error {
	seen := map[*loader.Package]bool{}
	for queue := slices.Clone(p.runtime.Roots); len(p.Overlay) > 0 && len(queue) > 0; queue = queue[1:] {
		pkg := queue[0]
		if seen[pkg] || !p.isOwn(pkg) {
			continue
		}
		seen[pkg] = true
		queue = slices.AppendSeq(queue, maps.Values(pkg.Imports()))
		for _, path := range pkg.CompiledGoFiles {
			_, isEdited := p.Overlay.Lookup(path)
			p.isEdited = p.isEdited || isEdited
			text, err := p.Overlay.Read(path)
			if err != nil {
				return err
			}
			file, err := parser.ParseFile(files, path, text, parser.ParseComments)
			if err != nil {
				return err
			}
			pkg.Syntax = append(pkg.Syntax, file)
		}
	}
	return nil
}
