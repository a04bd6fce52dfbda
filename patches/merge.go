package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// merger widens one schema until it accepts all that others do.
type merger struct {
	*lowering
	reported map[string]bool
}

func (m merger) report(f *manifest.Field, what string) {
	if key := f.Path().String() + " " + what; !m.reported[key] {
		m.reported[key] = true
		m.weakened(use{feature: compat.PerVersionSchema, field: f}, report.Validation, what)
	}
}

func (m merger) merge(f *manifest.Field, other *manifest.Node) {
	schema := f.Schema
	if schema.Equal(other) {
		return
	}
	if f.Via != manifest.ViaRoot && !sameShape(schema, other) {
		m.report(f, "the versions disagree on its type, so it takes that of any")
		either(schema, other.Clone())
		return
	}
	m.mergeProperties(f, other)
	for _, key := range keysOfBoth(schema, other) {
		ours, theirs := schema.Get(key), other.Get(key)
		switch {
		case ours.Equal(theirs) || key == "properties" || isDocumentation(key) || key == "exclusiveMinimum" || key == "exclusiveMaximum":
		case key == "items" && ours.Is(manifest.Map) && theirs.Is(manifest.Map):
			// A list's mark holds for its items.
			for _, list := range []*manifest.Node{schema, other} {
				if list.Get(crd.XPreserve).IsTrue() {
					list.Get("items").Set(crd.XPreserve, manifest.NewBool(true))
				}
			}
			m.merge(f.Child(ours, manifest.ViaItems, ""), theirs)
		case key == "additionalProperties" && ours.Is(manifest.Map) && theirs.Is(manifest.Map):
			m.merge(f.Child(ours, manifest.ViaValues, ""), theirs)
		case key == crd.XPreserve || key == "nullable":
			if theirs.IsTrue() {
				schema.Set(key, theirs.Clone())
			}
		default:
			if widen(schema, other, key) {
				m.report(f, key+" loosened to what all served versions allow")
			}
		}
	}
	for _, bound := range []string{"minimum", "maximum"} {
		if exclusive := crd.ExclusiveOf(bound); schema.Get(exclusive).IsTrue() != other.Get(exclusive).IsTrue() && schema.Get(bound).Equal(other.Get(bound)) {
			schema.Delete(exclusive)
			m.report(f, bound+" loosened to what all served versions allow")
		}
	}
}

func (m merger) mergeProperties(f *manifest.Field, other *manifest.Node) {
	schema := f.Schema
	ours, theirs := schema.Get("properties"), other.Get("properties")
	isMetadata := f.Via == manifest.ViaProperty && f.Name == "metadata" && implies(f.Parent, f.Parent.Schema, f.Name)
	for _, name := range keysOfBoth(ours, theirs) {
		switch own, their := ours.Get(name), theirs.Get(name); {
		case own != nil && their != nil:
			m.merge(f.Child(own, manifest.ViaProperty, name), their)
		case own != nil && implies(f, other, name):
			m.merge(f.Child(own, manifest.ViaProperty, name), typed(resourceFieldType(name)))
		case their != nil && implies(f, schema, name):
			implied := typed(resourceFieldType(name))
			schema.Ensure("properties").Set(name, implied)
			m.merge(f.Child(implied, manifest.ViaProperty, name), their)
		case own != nil && takesAnything(other) || their != nil && takesAnything(schema) || isMetadata:
			m.report(f.Child(own, manifest.ViaProperty, name), "left undescribed, as another version takes any value there")
			ours.Delete(name)
		case own == nil:
			schema.Ensure("properties").Set(name, their.Clone())
		}
	}
	if ours != nil && crd.IsZero(ours) {
		schema.Delete("properties")
	}
}

// implies reports whether an object has a field of a resource without declaring it.
// An embedded resource has lost its mark by now, and requires its kind instead.
func implies(f *manifest.Field, schema *manifest.Node, name string) bool {
	isResource := f.Via == manifest.ViaRoot || crd.Requires(schema, "kind") && crd.Requires(schema, "apiVersion")
	return isResource && resourceFieldType(name) != ""
}

// takesAnything reports whether the fields that a schema does not declare are meant to be there.
func takesAnything(schema *manifest.Node) bool {
	return schema.Get(crd.XPreserve).IsTrue() || !crd.IsZero(schema.Get("additionalProperties")) || crd.IsZero(schema)
}

// sameShape reports whether two schemas can be merged keyword by keyword.
func sameShape(a, b *manifest.Node) bool {
	isMap := func(schema *manifest.Node) bool { return schema.Get("additionalProperties").Is(manifest.Map) }
	return a.Get("type").Text() == b.Get("type").Text() && isMap(a) == isMap(b)
}

// either makes a schema accept what it did, and what the other does. Null passes an untyped schema.
func either(schema, other *manifest.Node) {
	own := &manifest.Node{Kind: manifest.Map, Children: schema.Children}
	schema.Children = nil
	move(own, "description", schema, "description")
	options := manifest.NewList()
	for _, option := range []*manifest.Node{own, other} {
		option.DeleteFunc(func(entry *manifest.Node) bool { return isDocumentation(entry.Key) || entry.Key == "nullable" })
		alternatives := []*manifest.Node{option}
		if len(option.Children) == 1 && option.Get("anyOf") != nil {
			alternatives = option.Get("anyOf").Items()
		}
		for _, alternative := range alternatives {
			if !slices.ContainsFunc(options.Children, alternative.Equal) {
				options.Append(alternative)
			}
		}
	}
	schema.Set("anyOf", options)
}

// widen loosens one keyword to cover the other schema's, and reports whether either version loses by it.
func widen(schema, other *manifest.Node, key string) bool {
	ours, theirs := schema.Get(key), other.Get(key)
	switch {
	case ours == nil || theirs == nil:
		schema.Delete(key)
		schema.Delete(crd.ExclusiveOf(key))
		return !crd.IsZero(ours) || !crd.IsZero(theirs)
	case key == "required" || key == "allOf":
		lost := ours.DeleteFunc(func(item *manifest.Node) bool { return !slices.ContainsFunc(theirs.Children, item.Equal) })
		if crd.IsZero(ours) {
			schema.Delete(key)
		}
		return lost || len(ours.Children) < len(theirs.Children)
	case key == "enum":
		before := len(ours.Children)
		for _, value := range theirs.Items() {
			if !slices.ContainsFunc(ours.Children, value.Equal) {
				ours.Append(value.Clone())
			}
		}
		return len(ours.Children) > min(before, len(theirs.Children))
	case ours.Is(manifest.Number) && key != "multipleOf":
		if isLower := key[:len("min")] == "min"; isLower == (float(theirs) < float(ours)) {
			schema.Set(key, theirs.Clone())
			schema.Delete(crd.ExclusiveOf(key))
			if exclusive := other.Get(crd.ExclusiveOf(key)); exclusive != nil {
				schema.Set(exclusive.Key, exclusive.Clone())
			}
		}
	default:
		schema.Delete(key)
	}
	return true
}

func isDocumentation(key string) bool {
	return key == "description" || key == "title" || key == "example" || key == "externalDocs"
}

func keysOfBoth(a, b *manifest.Node) []string {
	keys := a.Keys()
	for _, entry := range b.Entries() {
		if a.Get(entry.Key) == nil {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}
