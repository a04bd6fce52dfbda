package manifest

import "slices"

// Via is the keyword that leads from a schema to one below it.
type Via uint8

// ViaValues is additionalProperties. ViaBranch is allOf, anyOf, oneOf or not.
const (
	ViaRoot Via = iota
	ViaProperty
	ViaItems
	ViaValues
	ViaBranch
)

// Field is one schema met on a walk, and the way to it.
type Field struct {
	Schema *Node
	Parent *Field
	// Name is the property's name, or the keyword of a branch.
	Name string
	Via  Via
	// InBranch is set at and below a branch, where a schema constrains a field but does not declare it.
	InBranch bool
}

// Path returns the field of the custom resource that the schema describes.
func (f *Field) Path() Path {
	var path Path
	for ; f != nil; f = f.Parent {
		switch f.Via {
		case ViaProperty:
			path = append(path, Step{Name: f.Name})
		case ViaItems, ViaValues:
			path = append(path, Step{Each: true})
		case ViaRoot, ViaBranch:
		}
	}
	slices.Reverse(path)
	return path
}

// Walk visits a schema and each one below it, parents first. It knows that a property
// named like a keyword is no keyword. visit may edit the schema that it is given,
// and returns false to skip what lies below.
func Walk(root *Node, visit func(*Field) bool) {
	(&Field{Schema: root}).Walk(visit)
}

// Walk is the package's Walk, from a field that a walk has reached.
func (f *Field) Walk(visit func(*Field) bool) {
	if !f.Schema.Is(Map) || !visit(f) {
		return
	}
	for _, keyword := range f.Schema.Children {
		switch keyword.Key {
		case "properties":
			fields := make([]Field, len(keyword.Entries()))
			for at, property := range keyword.Entries() {
				fields[at] = *f.Child(property, ViaProperty, property.Key)
				fields[at].Walk(visit)
			}
		case "items":
			f.Child(keyword, ViaItems, "").Walk(visit)
		case "additionalProperties":
			f.Child(keyword, ViaValues, "").Walk(visit)
		case "not":
			f.Child(keyword, ViaBranch, keyword.Key).Walk(visit)
		case "allOf", "anyOf", "oneOf":
			for _, branch := range keyword.Items() {
				f.Child(branch, ViaBranch, keyword.Key).Walk(visit)
			}
		}
	}
}

// Child returns the field of a schema directly below this one.
func (f *Field) Child(schema *Node, via Via, name string) *Field {
	return &Field{Schema: schema, Parent: f, Via: via, Name: name, InBranch: f.InBranch || via == ViaBranch}
}
