package crd

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// Junctors are the keywords whose schemas constrain fields without declaring them.
var Junctors = []string{"allOf", "anyOf", "oneOf", "not"}

// The schema keywords that Kubernetes adds to OpenAPI.
const (
	XIntOrString = "x-kubernetes-int-or-string"
	XPreserve    = "x-kubernetes-preserve-unknown-fields"
	XEmbedded    = "x-kubernetes-embedded-resource"
	XListType    = "x-kubernetes-list-type"
	XListMapKeys = "x-kubernetes-list-map-keys"
	XMapType     = "x-kubernetes-map-type"
	XValidations = "x-kubernetes-validations"
)

// Walk visits each field of each schema. The version is "" where several share the schema.
func (d Definition) Walk(visit func(version string, f *manifest.Field) bool) {
	for _, schema := range d.Schemas() {
		version := SoleVersion(schema)
		manifest.Walk(schema.Root, func(f *manifest.Field) bool { return visit(version, f) })
	}
}

// Requires reports whether an object's schema lists the field as required.
func Requires(schema *manifest.Node, name string) bool {
	return slices.ContainsFunc(schema.Get("required").Items(), func(item *manifest.Node) bool { return item.Value == name })
}

// SetRequired adds a name to an object's required list, or takes it off, and reports whether that changed it.
func SetRequired(schema *manifest.Node, name string, required bool) bool {
	switch list := schema.Get("required"); {
	case Requires(schema, name) == required:
		return false
	case required:
		AppendTo(schema, "required", manifest.NewString(name))
	default:
		if list.DeleteFunc(func(item *manifest.Node) bool { return item.Value == name }); len(list.Children) == 0 {
			schema.Delete("required")
		}
	}
	return true
}

// AppendTo adds an item to the list under key, which it creates if need be.
func AppendTo(holder *manifest.Node, key string, item *manifest.Node) {
	if !holder.Get(key).Is(manifest.List) {
		holder.Set(key, manifest.NewList())
	}
	holder.Get(key).Append(item)
}

// DefaultOf returns a schema's default. The API reads `default: null` as none.
func DefaultOf(schema *manifest.Node) *manifest.Node {
	if value := schema.Get("default"); !value.Is(manifest.Null) {
		return value
	}
	return nil
}

// IsRootMetadata reports whether the field is the metadata of the custom resource itself.
func IsRootMetadata(f *manifest.Field) bool {
	return f.Via == manifest.ViaProperty && f.Name == "metadata" && f.Parent.Via == manifest.ViaRoot
}

// IsZero reports whether a setting is absent, or has a value that the API omits.
func IsZero(node *manifest.Node) bool {
	switch {
	case node == nil:
		return true
	case node.Kind == manifest.List || node.Kind == manifest.Map:
		return len(node.Children) == 0
	}
	return node.Kind == manifest.Null || node.IsFalse() || node.Kind == manifest.String && node.Value == ""
}

// IsKnownType reports whether a v1 CRD may name the type.
func IsKnownType(name string) bool {
	return slices.Contains([]string{"object", "array", "string", "integer", "number", "boolean"}, name)
}

// Constrain adds keywords to a schema. If it has one of them already, they go under allOf.
func Constrain(schema, keywords *manifest.Node) {
	if slices.ContainsFunc(keywords.Entries(), func(keyword *manifest.Node) bool {
		return schema.Get(keyword.Key) != nil || schema.Get(ExclusiveOf(keyword.Key)) != nil
	}) {
		if !slices.ContainsFunc(schema.Get("allOf").Items(), keywords.Equal) {
			AppendTo(schema, "allOf", keywords)
		}
		return
	}
	for _, keyword := range keywords.Entries() {
		schema.Set(keyword.Key, keyword)
	}
}

// ExclusiveOf returns the keyword that makes a bound exclusive, or "".
func ExclusiveOf(bound string) string {
	return map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}[bound]
}

// LastName returns the name of the field that a path ends in, or in whose items it ends.
func LastName(path manifest.Path) string {
	for _, step := range slices.Backward(path) {
		if !step.Each {
			return step.Name
		}
	}
	return ""
}
