package gosource

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"
	"strings"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Origin is what stands behind one line of a generated CRD.
type Origin struct {
	// Source is the marker that made the line, or else the field. For a type of a dependency, it is the project's own field that brings it in.
	Source report.Source
	// IsPointer is for the line of a field. IsForeign is set inside a dependency's type.
	IsPointer, IsForeign bool
	// IsMarker is set where Source is a marker that the user can edit.
	IsMarker bool
	// Site is, for the line of a field, where a new marker for it goes. It is nil where none can reach it.
	Site *Site
}

// Origin returns what made a line of a generated file.
func (g *Generated) Origin(file string, line int) (_ Origin, ok bool) {
	if !slices.ContainsFunc(g.Objects, func(o *manifest.Object) bool { own, _ := o.Root.Position(); return own == file }) {
		return Origin{}, false
	}
	at, ok := g.index().origins[position{file, line}]
	if ok {
		at.Source, at.Site = at.source(), g.index().siteOf(at.site)
	}
	return at.Origin, ok
}

type position struct {
	file string
	line int
}

// origin puts off reading the Go line, since few are ever asked for.
type origin struct {
	Origin
	source func() report.Source
	site   site
}

// index walks the generated CRDs beside their Go types.
type index struct {
	*Packages
	channel *channel
	origins map[position]origin
	// off has the gates of the fields that an object's schema lacks, by name.
	off      map[*manifest.Node]map[string]string
	dangling []report.Finding
	// overrides has, for a field's schema, the gated markers that come before all others of their family.
	overrides map[*manifest.Node][]*marker
}

func (p *Packages) newIndex(c *channel, objects []*manifest.Object) *index {
	ix := &index{Packages: p, channel: c, origins: map[position]origin{}, off: map[*manifest.Node]map[string]string{}, overrides: map[*manifest.Node][]*marker{}}
	for _, d := range crd.Among(objects) {
		ix.definition(d)
		if len(c.off) > 0 {
			ix.findDangling(d)
		}
	}
	return ix
}

// mark gives the nodes, and all below them, an origin. A later call for a node inside one wins.
func (ix *index) mark(at origin, nodes ...*manifest.Node) {
	for _, node := range nodes {
		if file, line := node.Position(); line > 0 {
			ix.origins[position{file, line}] = at
		}
		if node != nil {
			ix.mark(at, node.Children...)
		}
	}
}

func (ix *index) at(pkg *loader.Package, node ast.Node) origin {
	return origin{source: func() report.Source { return ix.sourceOf(pkg, node) }}
}

func (ix *index) atMarker(m *marker) origin {
	return origin{Origin: Origin{IsMarker: isEditable(m.pkg)}, source: func() report.Source { return ix.sourceOfMarker(m) }}
}

// markersOn returns the markers that apply to a field or a type of the project.
func (ix *index) markersOn(pkg *loader.Package, node ast.Node) []*marker {
	if !ix.isOwn(pkg) || ix.marked[pkg] == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(ix.marked[pkg].on[node]), func(m *marker) bool { return m.definition == nil || !ix.channel.applies(m) })
}

func (ix *index) definition(d crd.Definition) {
	// What all versions share is said by the stored one, unless another has the marker.
	versions := slices.DeleteFunc(d.VersionNames(), func(version string) bool { return version == d.Storage() })
	if kind, ok := ix.kindOf(d, d.Storage()); ok {
		ix.mark(ix.at(kind.pkg, kind.spec.Name), d.Root)
	}
	for _, version := range append(versions, d.Storage()) {
		kind, ok := ix.kindOf(d, version)
		if !ok {
			continue
		}
		entry, own := d.Version(version), ix.at(kind.pkg, kind.spec.Name)
		ix.mark(own, entry)
		seen := map[string]int{}
		for _, m := range ix.markersOn(kind.pkg, kind.spec) {
			nth := func(list *manifest.Node) *manifest.Node {
				seen[m.name()]++
				if seen[m.name()] > len(list.Items()) {
					return nil
				}
				if seen[m.name()] == 1 {
					ix.mark(ix.atMarker(m), list)
				}
				return list.Items()[seen[m.name()]-1]
			}
			at := ix.atMarker(m)
			switch name := strings.TrimPrefix(m.name(), "kubebuilder:"); name {
			case "printcolumn":
				ix.mark(at, nth(entry.Get("additionalPrinterColumns")))
			case "selectablefield":
				ix.mark(at, nth(entry.Get("selectableFields")))
			case "subresource:status", "subresource:scale":
				ix.mark(at, entry.Get("subresources", strings.TrimPrefix(name, "subresource:")))
			case "deprecatedversion":
				ix.mark(at, entry.Get("deprecated"), entry.Get("deprecationWarning"))
			case "storageversion":
				ix.mark(at, entry.Get("storage"))
			case "unservedversion":
				ix.mark(at, entry.Get("served"))
			case "resource":
				ix.mark(at, d.Spec("names"), d.Spec("scope"))
			case "metadata":
				ix.mark(at, d.Root.Get("metadata", "annotations"), d.Root.Get("metadata", "labels"))
			}
		}
		ix.schema(d.Schema(version), goType{kind.pkg, kind.spec.Name}, own, nil, nil)
	}
}

// schema gives origins to one field's keywords, and to the fields below it. given are the markers of its field,
// and inherited those that its list has for its items.
func (ix *index) schema(node *manifest.Node, t goType, at origin, given, inherited []*marker) {
	if node == nil {
		return
	}
	_, at.IsPointer = t.expr.(*ast.StarExpr)
	t, names := ix.resolve(t)
	var itemsSite site
	at.site, itemsSite = ix.sitesFor(at.site, names)
	for _, name := range names {
		given = append(given, ix.markersOn(name.pkg, name.spec)...)
	}
	fields := ix.fieldsOf(t)
	for _, f := range fields {
		if f.name == "" && ix.channel.waitsFor(f) == "" {
			_, embedded := ix.resolve(f.last().goType())
			given = append(given, ix.markersOn(f.last().pkg, f.last().field)...)
			for _, name := range embedded {
				given = append(given, ix.markersOn(name.pkg, name.spec)...)
			}
		}
	}
	ix.mark(at, node)
	ofItems := slices.DeleteFunc(slices.Clone(given), func(m *marker) bool { return !strings.HasPrefix(m.name(), crdmarkers.ValidationItemsPrefix) })
	given = slices.Concat(inherited, slices.DeleteFunc(slices.Clone(given), func(m *marker) bool { return slices.Contains(ofItems, m) }))
	ix.noteOverrides(node, given)
	ix.keywords(node, given)
	at.IsForeign = at.IsForeign || !ix.isOwn(t.pkg)
	switch e := t.expr.(type) {
	case *ast.ArrayType:
		at.site = itemsSite
		ix.schema(node.Get("items"), goType{t.pkg, e.Elt}, at, nil, ofItems)
	case *ast.MapType:
		at.site = site{}
		ix.schema(node.Get("additionalProperties"), goType{t.pkg, e.Value}, at, nil, nil)
	}
	ix.properties(node, fields, at)
}

func (ix *index) properties(node *manifest.Node, fields []goField, owner origin) {
	done := map[string]bool{}
	for _, f := range fields {
		if gate := ix.channel.waitsFor(f); gate != "" && node.Get("properties", f.name) == nil {
			if ix.off[node] == nil {
				ix.off[node] = map[string]string{}
			}
			ix.off[node][f.name] = gate
		} else if gate == "" && f.name != "" && !done[f.name] {
			at := owner
			for _, step := range f.steps {
				switch {
				case !ix.isOwn(step.pkg):
					at.IsForeign = true
				case len(step.field.Names) > 0:
					at = ix.at(step.pkg, step.field.Names[0])
				default:
					at = ix.at(step.pkg, step.field.Type)
				}
			}
			at.site = site{}
			if ix.isOwn(f.last().pkg) {
				at.site = site{pkg: f.last().pkg, node: f.last().field}
			}
			own := ix.markersOn(f.last().pkg, f.last().field)
			done[f.name] = true
			ix.schema(node.Get("properties", f.name), f.last().goType(), at, own, nil)
			for _, entry := range node.Get("required").Items() {
				if entry.Value == f.name {
					if marker := slices.IndexFunc(own, func(m *marker) bool { return strings.HasSuffix(strings.ToLower(m.name()), "required") }); marker >= 0 {
						at = ix.atMarker(own[marker])
					}
					ix.mark(at, entry)
				}
			}
		}
	}
}

// keywords gives each keyword that a marker made that marker.
func (ix *index) keywords(node *manifest.Node, given []*marker) {
	plain := func(name string) string {
		name = strings.ToLower(strings.NewReplacer("x-kubernetes-", "", "-", "", "structType", "mapType").Replace(name[strings.LastIndex(name, ":")+1:]))
		return strings.TrimSuffix(strings.TrimPrefix(name, "x"), "s")
	}
	markBy := func(made *manifest.Node, makes func(*marker) bool) {
		if at := slices.IndexFunc(given, makes); at >= 0 {
			ix.mark(ix.atMarker(given[at]), made)
		}
	}
	for _, keyword := range node.Entries() {
		markBy(keyword, func(m *marker) bool { return plain(m.name()) == plain(keyword.Key) && keyword.Key != "required" })
	}
	for _, key := range node.Get(crd.XListMapKeys).Items() {
		markBy(key, func(m *marker) bool { return plain(m.name()) == "listmapkey" && fmt.Sprint(m.value()) == key.Value })
	}
	for _, entry := range node.Get(crd.XValidations).Items() {
		markBy(entry, func(m *marker) bool { return ix.makes(m, entry) })
	}
	// A keyword that both a field and its type set ends up there.
	for _, branch := range node.Get("allOf").Items() {
		ix.keywords(branch, given)
	}
}

// makes reports whether a marker gives an entry of x-kubernetes-validations.
func (ix *index) makes(m *marker, entry *manifest.Node) bool {
	rule := entry.Get("rule").Text()
	if own, ok := m.value().(crdmarkers.XValidation); ok {
		return own.Rule == rule && own.Message == entry.Get("message").Text()
	} else if !isUnion(m) {
		return m.name() == "k8s:immutable" && strings.Contains(rule, "oldSelf")
	}
	left := members(&marker{definition: m.definition, text: cmp.Or(ix.channel.texts[m], m.text)})
	// The generator's message says which sort of union it is, and lists the fields.
	sort := strings.ToLower(strings.TrimSuffix(m.name()[strings.LastIndex(m.name(), ":")+1:], "OneOf"))
	message := entry.Get("message").Text()
	return strings.HasPrefix(strings.ReplaceAll(message, " ", ""), sort) && strings.Contains(message, fmt.Sprint(left))
}
