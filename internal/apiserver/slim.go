package apiserver

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// slim removes from a copy of a v1 CRD what cannot change the server's verdict: descriptions,
// and the plain or repeated fields that nothing refers to. Those are most of a large CRD,
// and validating them would take longer than all the rest of a build. It returns the schemas that stay, as JSON.
func (all *Definitions) slim(d crd.Definition) (kept map[string]bool) {
	var selectable []string
	for _, version := range d.Versions() {
		for _, field := range version.Get("selectableFields").Items() {
			selectable = append(selectable, strings.Split(field.Get("jsonPath").Text(), ".")...)
		}
	}
	kept = map[string]bool{}
	keep := func(f *manifest.Field) bool {
		for above := f.Parent; above != nil; above = above.Parent {
			if dependsOn(above.Schema, f.Name) {
				return true
			}
		}
		// The root's own fields, such as kind, have types that a server prescribes.
		if f.Parent.Via == manifest.ViaRoot || slices.Contains(selectable, f.Name) {
			return true
		}
		if isPlain(f.Schema) {
			return false
		}
		text := string(f.Schema.JSON())
		if _, hasPassed := all.passed.Load(text); hasPassed || kept[text] {
			return false
		}
		kept[text] = true
		return true
	}
	slicer := schema.Slicer{KeepsSliced: keep, Drops: func(_ *manifest.Field, keyword string) bool { return keyword == "description" }}
	for _, version := range d.Schemas() {
		properties := version.Root.Get("properties")
		if crd.IsZero(properties) {
			continue
		}
		// Under the root's metadata, even a description or a plain field is an error.
		metadata := properties.Delete("metadata")
		properties.Children = slicer.Slice(version.Root).Get("properties").Children
		if metadata != nil {
			properties.Children = append(properties.Children, metadata)
		}
	}
	return kept
}

// dependsOn reports whether a schema may be valid or invalid because a field of this name lies below it.
func dependsOn(node *manifest.Node, name string) bool {
	return slices.ContainsFunc(node.Children, func(keyword *manifest.Node) bool {
		switch keyword.Key {
		case "default", crd.XEmbedded, crd.XValidations:
			return true
		case "additionalProperties":
			return node.Get("properties") != nil
		case crd.XListMapKeys:
			return slices.Contains(keyword.Texts(), name)
		case "allOf", "anyOf", "oneOf", "not":
			for inner := range keyword.All() {
				if inner.Key == name {
					return true
				}
			}
		}
		return false
	})
}

// isPlain reports whether a sliced schema is valid on its face, and has no field left below it.
func isPlain(node *manifest.Node) bool {
	typeName := node.Get("type").Text()
	if !crd.IsKnownType(typeName) || (typeName == "array") != (node.Get("items") != nil) {
		return false
	}
	return !slices.ContainsFunc(node.Children, func(keyword *manifest.Node) bool {
		switch keyword.Key {
		case "type", "format", "required", "enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
			return false
		case "properties":
			return !crd.IsZero(keyword) || node.Get("additionalProperties") != nil
		case "items", "additionalProperties":
			return !isPlain(keyword)
		case crd.XListType:
			return keyword.Value != "atomic" || typeName != "array"
		case crd.XMapType:
			return keyword.Value != "atomic" || typeName != "object"
		}
		return true
	})
}
