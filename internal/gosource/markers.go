package gosource

import (
	"fmt"
	"go/ast"
	"iter"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdpatch/crdpatch/report"
)

// marker is one comment that starts with a plus.
type marker struct {
	pkg     *loader.Package
	comment *ast.Comment
	// text is the marker within any +crdpatch:if, and conditions are the gates of those.
	text       string
	conditions []string
	// node is the field, type or file that it stands on, or nil.
	node ast.Node
	// definition is nil for a marker that controller-gen's CRD generator does not know there.
	definition *markers.Definition
}

type packageMarkers struct {
	all []*marker
	on  map[ast.Node][]*marker
}

const (
	ownPrefix  = "+crdpatch:"
	gatePrefix = "+crdpatch:gate="
	ifPrefix   = "+crdpatch:if:"
)

func markerText(comment *ast.Comment) string {
	if text, isLine := strings.CutPrefix(comment.Text, "//"); isLine {
		return strings.TrimSpace(text)
	}
	return ""
}

func comments(pkg *loader.Package) iter.Seq[*ast.Comment] {
	return func(yield func(*ast.Comment) bool) {
		for _, file := range pkg.Syntax {
			for _, group := range file.Comments {
				if slices.ContainsFunc(group.List, func(comment *ast.Comment) bool { return !yield(comment) }) {
					return
				}
			}
		}
	}
}

func hasGates(pkg *loader.Package) bool {
	for comment := range comments(pkg) {
		if strings.HasPrefix(markerText(comment), ownPrefix) {
			return true
		}
	}
	return false
}

// readMarkers asks controller-gen's collector where each marker stands. That forgets the positions of
// markers and all that it does not know, so each comment is given to it as one that holds its own number.
func readMarkers(pkg *loader.Package, registry *markers.Registry) *packageMarkers {
	const probe = "crdpatch:number"
	found, probes := &packageMarkers{on: map[ast.Node][]*marker{}}, &markers.Registry{}
	for _, target := range targets() {
		_ = probes.Define(probe, target, 0) // an int is always a marker's type
	}
	for comment := range comments(pkg) {
		if text := markerText(comment); strings.HasPrefix(text, "+") {
			defer func(written string) { comment.Text = written }(comment.Text)
			comment.Text, found.all = fmt.Sprintf("// +%s=%d", probe, len(found.all)), append(found.all, newMarker(pkg, comment, text))
		}
	}
	numbers, _ := (&markers.Collector{Registry: probes}).MarkersInPackage(pkg)
	for node, values := range numbers {
		for _, number := range values[probe] {
			m := found.all[number.(int)]
			m.node, m.definition = node, registry.Lookup(m.text, targetOf(node))
			// One that stands apart from a type's own comment may be the package's.
			if spec, isType := node.(*ast.TypeSpec); isType && m.definition == nil && !isInDoc(pkg, spec, m.comment) {
				if ofPackage := registry.Lookup(m.text, markers.DescribesPackage); ofPackage != nil {
					m.node, m.definition = fileOf(pkg, m.comment), ofPackage
				}
			}
		}
	}
	for _, m := range found.all {
		found.on[m.node] = append(found.on[m.node], m)
	}
	return found
}

func newMarker(pkg *loader.Package, comment *ast.Comment, text string) *marker {
	m := &marker{pkg: pkg, comment: comment, text: text}
	for {
		rest, isConditional := strings.CutPrefix(m.text, ifPrefix)
		condition, inner, hasInner := strings.Cut(rest, ":")
		if !isConditional || !hasInner {
			return m
		}
		m.conditions, m.text = append(m.conditions, condition), "+"+strings.TrimPrefix(inner, "+")
	}
}

func targets() []markers.TargetType {
	return []markers.TargetType{markers.DescribesField, markers.DescribesType, markers.DescribesPackage}
}

func targetOf(node ast.Node) markers.TargetType {
	switch node.(type) {
	case *ast.Field:
		return markers.DescribesField
	case *ast.TypeSpec:
		return markers.DescribesType
	}
	return markers.DescribesPackage
}

func fileOf(pkg *loader.Package, node ast.Node) *ast.File {
	return pkg.Syntax[slices.IndexFunc(pkg.Syntax, func(file *ast.File) bool { return file.FileStart <= node.Pos() && node.Pos() <= file.FileEnd })]
}

func isInDoc(pkg *loader.Package, spec *ast.TypeSpec, comment *ast.Comment) bool {
	docs := []*ast.CommentGroup{spec.Doc}
	for _, decl := range fileOf(pkg, spec).Decls {
		if group, ok := decl.(*ast.GenDecl); ok && slices.Contains(group.Specs, ast.Spec(spec)) {
			docs = append(docs, group.Doc)
		}
	}
	return slices.ContainsFunc(docs, func(doc *ast.CommentGroup) bool { return doc != nil && slices.Contains(doc.List, comment) })
}

// name returns the marker's name without its plus, or "" for an unknown one.
func (m *marker) name() string {
	if m.definition == nil {
		return ""
	}
	return m.definition.Name
}

// value returns the marker's arguments as controller-gen's type for them, or nil.
func (m *marker) value() any {
	if m.definition == nil {
		return nil
	}
	value, _ := m.definition.Parse(m.text) // the generator reports a fault
	return value
}

// sourceOfMarker returns the marker's line, with the marker as the part at fault.
func (p *Packages) sourceOfMarker(m *marker) report.Source {
	source := p.sourceOf(m.pkg, m.comment)
	source.From += max(strings.Index(source.Text[source.From:], "+"), 0)
	source.To = len(source.Text)
	return source
}
