package crd

import (
	"cmp"

	"k8s.io/client-go/util/jsonpath"

	"github.com/crdpatch/crdpatch/manifest"
)

// FieldPath is a setting of a version that names a field of the custom resource.
type FieldPath struct {
	// What calls it in a message.
	What string
	Node *manifest.Node
	// Column is the printer column, and Key the scale subresource's key, where it is one of those.
	Column *manifest.Node
	Key    string
	// Steps lead to the field. A filter is a step to each item. IsWhole is false where more follows that steps cannot say.
	Steps   manifest.Path
	IsWhole bool
	// Filters are the fields that the path's filters read.
	Filters []manifest.Path
}

// FieldPaths returns those of a version's printer columns, scale subresource and selectable fields.
func (d Definition) FieldPaths(version string) (paths []FieldPath) {
	add := func(path FieldPath) {
		parsed, err := jsonpath.Parse("", "{"+path.Node.Text()+"}")
		if err == nil && path.Node.Text() != "" && len(parsed.Root.Nodes) == 1 {
			if list, ok := parsed.Root.Nodes[0].(*jsonpath.ListNode); ok {
				path.Steps, path.IsWhole = path.read(nil, list)
				paths = append(paths, path)
			}
		}
	}
	for _, column := range d.Columns(version) {
		add(FieldPath{What: "the column " + column.Get("name").Text(), Node: ColumnPath(column), Column: column})
	}
	for _, key := range d.Scale(version).Entries() {
		add(FieldPath{What: "scale's " + key.Key, Node: key, Key: key.Key})
	}
	for _, field := range d.Setting(version, "selectableFields").Items() {
		add(FieldPath{What: "the selectable field", Node: field.Get("jsonPath")})
	}
	return paths
}

func (p *FieldPath) read(steps manifest.Path, list *jsonpath.ListNode) (_ manifest.Path, isWhole bool) {
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *jsonpath.FieldNode:
			if node.Value != "" {
				steps = steps.Field(node.Value)
			}
		case *jsonpath.ArrayNode, *jsonpath.WildcardNode:
			steps = steps.Each()
		case *jsonpath.FilterNode:
			steps = steps.Each()
			if read, isWhole := p.read(steps, node.Left); isWhole {
				p.Filters = append(p.Filters, read)
			}
		default:
			return steps, false
		}
	}
	return steps, true
}

// Below returns the schema one step down, or nil.
func Below(schema *manifest.Node, step manifest.Step) *manifest.Node {
	values := schema.Get("additionalProperties")
	if !values.Is(manifest.Map) {
		values = nil
	}
	if step.IsName() {
		return cmp.Or(schema.Get("properties", step.Name), values)
	}
	return cmp.Or(schema.Get("items"), values)
}

// Child returns the schema of an object's key, or nil.
func Child(schema *manifest.Node, key string) *manifest.Node {
	return Below(schema, manifest.Step{Name: key})
}
