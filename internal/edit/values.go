package edit

import (
	"encoding/json"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// layers are the schemas that speak of one field: a patch's own keywords, and then the field's.
type layers []*manifest.Node

func (l layers) below(keys ...string) layers {
	var inner layers
	for _, schema := range l {
		if found := schema.Get(keys...); found != nil {
			inner = append(inner, found)
		}
	}
	return inner
}

// readValues returns a keyword with any values in it read as the field's type asks: in a string
// field 1.20 is text, and in an integer field a ${var} is a number.
func (l layers) readValues(keyword *manifest.Node) *manifest.Node {
	switch keyword.Key {
	case "default", "example":
		return l.read(keyword)
	case "enum":
		return withChildren(keyword, l.read)
	}
	return keyword
}

func (l layers) read(value *manifest.Node) *manifest.Node {
	switch value.Kind {
	case manifest.Null:
		return value
	case manifest.List:
		return withChildren(value, l.below("items").read)
	case manifest.Map:
		return withChildren(value, func(entry *manifest.Node) *manifest.Node {
			return slices.Concat(l.below("properties", entry.Key), l.below("additionalProperties")).read(entry)
		})
	default:
		scalar := *value
		if types := l.below("type"); len(types) > 0 {
			// One that does not fit stays as it is, for the server's validation to name.
			map[string]ValueType{"string": Text, "integer": Number, "number": Number, "boolean": Flag}[types[0].Text()].fit(&scalar)
		}
		return &scalar
	}
}

func withChildren(node *manifest.Node, change func(*manifest.Node) *manifest.Node) *manifest.Node {
	changed := *node
	changed.Children = make([]*manifest.Node, len(node.Children))
	for at, child := range node.Children {
		changed.Children[at] = change(child)
	}
	return &changed
}

func isNumber(text string) bool {
	var number json.Number
	return json.Unmarshal([]byte(text), &number) == nil && number.String() == text && text != ""
}
