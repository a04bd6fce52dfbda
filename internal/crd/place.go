package crd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// Place is a node of a CRD or of a custom resource, with the nodes from the root down to it.
type Place []*manifest.Node

// End returns the node itself.
func (p Place) End() *manifest.Node { return p[len(p)-1] }

// Position returns the nearest source line: a node that lowering made has none of its own.
func (p Place) Position() (file string, line int) {
	for _, node := range slices.Backward(p) {
		if file, line = node.Position(); file != "" {
			break
		}
	}
	return file, line
}

// In returns the node at the same place in another document, or nil.
func (p Place) In(other *manifest.Node) *manifest.Node {
	if found, rest := At(other, p.Path()); len(rest) == 0 {
		return found.End()
	}
	return nil
}

// Path returns the keys and indexes that lead to the place.
func (p Place) Path() (path manifest.Path) {
	for at, node := range p[1:] {
		if p[at].Is(manifest.List) {
			path = path.Item(slices.Index(p[at].Children, node))
		} else {
			path = path.Field(node.Key)
		}
	}
	return path
}

// String spells the place's path, and the root as nothing.
func (p Place) String() string { return strings.TrimPrefix(p.Path().String(), ".") }

// At goes as far as it can along a path of keys and indexes, and returns the steps that are left.
func At(root *manifest.Node, path manifest.Path) (Place, manifest.Path) {
	p := Place{root}
	for at, step := range path {
		var next *manifest.Node
		if items := p.End().Items(); step.IsItem && step.Index < len(items) {
			next = items[step.Index]
		} else if step.IsName() {
			next = p.End().Get(step.Name)
		}
		if next == nil {
			return p, path[at:]
		}
		p = append(p, next)
	}
	return p, nil
}

// PlaceOf returns where a node lies below the root, or nil.
func PlaceOf(root, node *manifest.Node) Place {
	if root == node {
		return Place{root}
	}
	for _, child := range root.Children {
		if below := PlaceOf(child, node); below != nil {
			return append(Place{root}, below...)
		}
	}
	return nil
}

// Field returns the path of a place in a custom resource, and the schemas on the way to it
// for as far as they are declared.
func (p Place) Field(schema *manifest.Node) (manifest.Path, []*manifest.Node) {
	path, schemas := p.Path(), []*manifest.Node{schema}
	for at, step := range path {
		below := Below(schemas[at], step)
		if step.IsItem || below != nil && schemas[at].Get("properties", step.Name) == nil {
			path[at] = manifest.Step{Each: true}
		}
		schemas = append(schemas, below)
	}
	return path, schemas
}

// Follow goes as far as it can along a place that a server spelled, such as
// spec.properties[a.b].enum[0], and returns what is left of the text. Servers do not quote
// keys, so it takes the longest key that fits. Where the path is known, [At] is exact.
func Follow(root *manifest.Node, place string) (Place, string) {
	p := Place{root}
	for place != "" {
		var next *manifest.Node
		rest := place
		for at, child := range p.End().Children {
			key := child.Key
			if p.End().Is(manifest.List) {
				key = strconv.Itoa(at)
			}
			if after, ok := cutStep(place, key); ok && len(after) < len(rest) {
				next, rest = child, after
			}
		}
		if next == nil {
			break
		}
		p, place = append(p, next), rest
	}
	return p, strings.TrimPrefix(place, ".")
}

func cutStep(place, key string) (rest string, ok bool) {
	if strings.HasPrefix(place, `["`) {
		if rest, ok = strings.CutPrefix(place, "["+strconv.Quote(key)+"]"); ok {
			return rest, true
		}
	}
	if rest, ok = strings.CutPrefix(place, "["+key+"]"); ok {
		return rest, true
	}
	rest, ok = strings.CutPrefix(strings.TrimPrefix(place, "."), key)
	return rest, ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Locate is Follow for a place that a server named in the CRD. Inside the server, what all versions
// share has v1beta1's place in spec, whatever was sent.
func (d Definition) Locate(place string) (Place, string) {
	for _, key := range SharedKeys() {
		if rest, ok := strings.CutPrefix(place, "spec."+SpecKey(key)); ok && d.Spec(SpecKey(key)) == nil {
			place = "spec.versions[0]." + key + rest
		}
	}
	return Follow(d.Root, place)
}

// FieldAt returns the field whose schema holds a place of the CRD, or nil, the version that has
// that schema to itself, and the place from the field's schema on.
func (d Definition) FieldAt(place Place) (field *manifest.Field, version string, within Place) {
	within = place
	d.Walk(func(name string, f *manifest.Field) bool {
		at := slices.Index(place, f.Schema)
		if at >= 0 {
			field, version, within = f, name, place[at:]
		}
		return at >= 0
	})
	return field, version, within
}

// Pointer spells the place as a JSON patch does.
func (p Place) Pointer() string {
	var text strings.Builder
	for _, step := range p.Path() {
		if step.IsItem {
			step.Name = strconv.Itoa(step.Index)
		}
		text.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step.Name))
	}
	return text.String()
}
