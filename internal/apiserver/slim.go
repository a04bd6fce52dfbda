package apiserver

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// slim removes from a copy of a v1 CRD what cannot change the server's verdict: descriptions,
// and the plain or repeated fields that nothing refers to. Those are most of a large CRD,
// and validating them would take longer than all the rest of a build.
func slim(c crd.Definition) {
	var named []string
	for _, version := range c.Versions() {
		for _, selectable := range version.Get("selectableFields").Items() {
			named = append(named, strings.Split(selectable.Get("jsonPath").Text(), ".")...)
		}
	}
	seen := map[string]bool{}
	for _, schema := range c.Schemas() {
		root := schema.Root
		if slices.ContainsFunc(root.Entries(), judgesFields) {
			continue
		}
		named := withJunctorNames(named, root)
		for _, property := range root.Get("properties").Entries() {
			// Under the root's metadata, even a description or a plain field is an error.
			if property.Key != "metadata" {
				slimSchema(property, named, seen)
			}
		}
	}
}

// judgesFields reports whether a keyword is validated against the fields below its schema.
func judgesFields(keyword *manifest.Node) bool {
	return slices.Contains([]string{"default", crd.XEmbedded, crd.XValidations}, keyword.Key)
}

// withJunctorNames adds each key under the schema's junctors, since a field that they name must be declared.
func withJunctorNames(named []string, schema *manifest.Node) []string {
	named = slices.Clip(named)
	for _, key := range crd.Junctors {
		if junctor := schema.Get(key); junctor != nil {
			for node := range junctor.All() {
				named = append(named, node.Key)
			}
		}
	}
	return named
}

// slimSchema slims a schema, and reports whether it is plain: valid on its face, with only plain schemas below.
func slimSchema(schema *manifest.Node, named []string, seen map[string]bool) (plain bool) {
	schema.Delete("description")
	if !schema.Is(manifest.Map) || slices.ContainsFunc(schema.Children, judgesFields) {
		return false
	}
	typeName := schema.Get("type").Text()
	named = withJunctorNames(named, schema)
	plain = crd.IsKnownType(typeName) && (typeName == "array") == (schema.Get("items") != nil)
	for _, entry := range schema.Children {
		switch entry.Key {
		case "type", "format", "required", "enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
			"properties", "items":
		case "additionalProperties":
			if schema.Get("properties") != nil {
				return false
			}
		case crd.XListType, crd.XMapType:
			plain = plain && entry.Value == "atomic" && typeName == map[string]string{crd.XListType: "array", crd.XMapType: "object"}[entry.Key]
		case crd.XListMapKeys:
			plain, named = false, slices.Concat(named, entry.Texts())
		default:
			plain = false
		}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if below := schema.Get(key); below != nil {
			plain = slimSchema(below, named, seen) && plain
		}
	}
	properties := schema.Get("properties")
	properties.DeleteFunc(func(property *manifest.Node) bool {
		removable := slimSchema(property, named, seen)
		if !removable {
			text := string(property.JSON())
			removable, seen[text] = seen[text], true
		}
		return removable && !slices.Contains(named, property.Key)
	})
	return plain && crd.IsZero(properties)
}
