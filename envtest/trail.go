package envtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// trail is a place in a document: the nodes from its root down.
type trail []*manifest.Node

func (t trail) end() *manifest.Node { return t[len(t)-1] }

func (t trail) down(child *manifest.Node) trail { return append(slices.Clip(t), child) }

// position returns the nearest source line: a node that lowering made has none of its own.
func (t trail) position() (file string, line int) {
	for _, node := range slices.Backward(t) {
		if file, line = node.Position(); file != "" {
			break
		}
	}
	return file, line
}

// in returns the node at the same place in another document, or nil.
func (t trail) in(other *manifest.Node) *manifest.Node {
	for at, node := range t[1:] {
		if t[at].Is(manifest.Map) {
			other = other.Get(node.Key)
		} else if index := slices.Index(t[at].Children, node); index < len(other.Items()) {
			other = other.Children[index]
		} else {
			return nil
		}
	}
	return other
}

// String spells the place with its list indexes: spec.rules[0].name.
func (t trail) String() string {
	var text strings.Builder
	for at, node := range t[1:] {
		if t[at].Is(manifest.List) {
			fmt.Fprintf(&text, "[%d]", slices.Index(t[at].Children, node))
		} else if step := (manifest.Path{{Name: node.Key}}).String(); at == 0 || step[0] == '[' {
			text.WriteString(step)
		} else {
			text.WriteString("." + step)
		}
	}
	return text.String()
}

// field returns the path of a place in a custom resource, and the schemas on the way to it
// for as far as they are declared.
func (t trail) field(schema *manifest.Node) (manifest.Path, []*manifest.Node) {
	var path manifest.Path
	schemas := []*manifest.Node{schema}
	for at, node := range t[1:] {
		step, below := manifest.Step{Name: node.Key}, schema.Get("properties", node.Key)
		if t[at].Is(manifest.List) {
			step, below = manifest.Step{Each: true}, schema.Get("items")
		} else if values := schema.Get("additionalProperties"); below == nil && values.Is(manifest.Map) {
			step, below = manifest.Step{Each: true}, values
		}
		path, schema = append(path, step), below
		schemas = append(schemas, schema)
	}
	return path, schemas
}

// follow goes as far as it can along a place that a server spelled, such as
// spec.properties[a.b].enum[0], and returns what is left of the text. Servers do not quote
// keys, so it takes the longest key that fits.
func follow(root *manifest.Node, place string) (trail, string) {
	t := trail{root}
	for place != "" {
		var next *manifest.Node
		rest := place
		for at, child := range t.end().Children {
			key := child.Key
			if t.end().Is(manifest.List) {
				key = strconv.Itoa(at)
			}
			if after, ok := cutStep(place, key); ok && len(after) < len(rest) {
				next, rest = child, after
			}
		}
		if next == nil {
			break
		}
		t, place = t.down(next), rest
	}
	return t, strings.TrimPrefix(place, ".")
}

func cutStep(place, key string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(place, "["+key+"]"); ok {
		return rest, true
	}
	rest, ok = strings.CutPrefix(strings.TrimPrefix(place, "."), key)
	return rest, ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
