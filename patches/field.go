package patches

import (
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// declared returns the schema that declares the field, which a branch only constrains, or nil.
func declared(f *manifest.Field) *manifest.Node {
	if !f.InBranch {
		return f.Schema
	}
	parent := declared(f.Parent)
	switch f.Via {
	case manifest.ViaProperty:
		return crd.Child(parent, f.Name)
	case manifest.ViaItems:
		return parent.Get("items")
	case manifest.ViaValues:
		return parent.Get("additionalProperties")
	default:
		return parent
	}
}

// typeOf returns the one type that a field's values have, or "".
func typeOf(f *manifest.Field) string {
	for _, schema := range []*manifest.Node{f.Schema, declared(f)} {
		if name := schema.Get("type").Text(); name != "" {
			return name
		}
		for _, branch := range schema.Get("allOf").Items() {
			if name := branch.Get("type").Text(); name != "" {
				return name
			}
		}
	}
	if f.Via == manifest.ViaBranch {
		return typeOf(f.Parent)
	}
	return ""
}

// resourceFieldType returns the type of a field that every resource has, and "" for any other name.
func resourceFieldType(name string) string {
	switch name {
	case "apiVersion", "kind":
		return "string"
	case "metadata":
		return "object"
	}
	return ""
}

// hasUnknownType reports whether a schema names a type that v1 refuses.
func hasUnknownType(schema *manifest.Node) bool {
	name := schema.Get("type").Text()
	return name != "" && !crd.IsKnownType(name)
}

func rootOf(f *manifest.Field) *manifest.Field {
	for f.Parent != nil {
		f = f.Parent
	}
	return f
}

// loosen removes a keyword so that the schema accepts no less than before. Under oneOf
// or not, a looser branch can refuse more, so there the outermost such keyword goes whole.
func loosen(f *manifest.Field, key string) {
	if junctor := inverting(f); junctor != nil {
		junctor.Parent.Schema.Delete(junctor.Name)
		return
	}
	f.Schema.Delete(key)
}

// inverting returns the outermost branch of oneOf or not above the field, or nil.
func inverting(f *manifest.Field) *manifest.Field {
	var outermost *manifest.Field
	for ; f != nil && f.InBranch; f = f.Parent {
		if f.Via == manifest.ViaBranch && (f.Name == "oneOf" || f.Name == "not") {
			outermost = f
		}
	}
	return outermost
}

// walkValue visits a value and each one inside it that the schema describes.
func walkValue(schema, value *manifest.Node, visit func(schema, value *manifest.Node)) {
	if !schema.Is(manifest.Map) || value == nil {
		return
	}
	visit(schema, value)
	for _, entry := range value.Entries() {
		walkValue(crd.Child(schema, entry.Key), entry, visit)
	}
	for _, item := range value.Items() {
		walkValue(schema.Get("items"), item, visit)
	}
}
