package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// hoistType gives an untyped field the type that its branches spell out. Null passed it, so it becomes nullable.
func (l *lowering) hoistType(u use) {
	schema := u.field.Schema
	if u.field.Via == manifest.ViaRoot {
		l.typeRoot(u)
	}
	if schema.Get("type") != nil || schema.Get(crd.XIntOrString).IsTrue() {
		return
	}
	reversed := manifest.NewList(typed("string"), typed("integer"))
	// No value is of both types, so exactly one is the same as any.
	if oneOf := schema.Get("oneOf"); schema.Get("anyOf") == nil && (oneOf.Equal(integerOrString()) || oneOf.Equal(reversed)) {
		rename(schema, "oneOf", "anyOf")
	}
	spellIntOrStringPlainly(schema)
	if schema.Get("anyOf").Equal(reversed) {
		slices.Reverse(schema.Get("anyOf").Children)
	}
	allOf := schema.Get("allOf")
	at := slices.IndexFunc(allOf.Items(), func(branch *manifest.Node) bool { return branch.Get("type") != nil })
	switch {
	case spellsIntOrString(schema) && !schema.Get(crd.XPreserve).IsTrue():
		schema.Set(crd.XIntOrString, manifest.NewBool(true))
	case at >= 0:
		move(allOf.Children[at], "type", schema, "type")
		if schema.Get("format") == nil {
			move(allOf.Children[at], "format", schema, "format")
		}
		if allOf.DeleteFunc(crd.IsZero); crd.IsZero(allOf) {
			schema.Delete("allOf")
		}
	case sharedType(schema) != nil:
		schema.Set("type", sharedType(schema).Clone())
	default:
		return
	}
	schema.Set("nullable", manifest.NewBool(true))
	l.lossless(u, "typed as its branches say")
}

// spellIntOrStringPlainly moves what the two branches of an int-or-string say beside their types
// up to the field. Each of these keywords applies to one of the types alone.
func spellIntOrStringPlainly(schema *manifest.Node) {
	movable := map[string][]string{
		"integer": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "format"},
		"string":  {"minLength", "maxLength", "pattern"},
	}
	branches := schema.Get("anyOf").Items()
	if len(branches) != 2 || branches[0].Get("type").Equal(branches[1].Get("type")) || schema.Get(crd.XPreserve).IsTrue() {
		return
	}
	for _, branch := range branches {
		keys := movable[branch.Get("type").Text()]
		if keys == nil || slices.ContainsFunc(branch.Keys(), func(key string) bool {
			return key != "type" && (!slices.Contains(keys, key) || schema.Get(key) != nil)
		}) {
			return
		}
	}
	for _, branch := range branches {
		for _, key := range movable[branch.Get("type").Text()] {
			move(branch, key, schema, key)
		}
	}
}

// sharedType returns the type that every branch of an anyOf or a oneOf has, or nil.
func sharedType(schema *manifest.Node) *manifest.Node {
	for _, key := range []string{"anyOf", "oneOf"} {
		branches := schema.Get(key).Items()
		if len(branches) > 0 && !slices.ContainsFunc(branches, func(branch *manifest.Node) bool {
			return branch.Get("type") == nil || !branch.Get("type").Equal(branches[0].Get("type"))
		}) {
			return branches[0].Get("type")
		}
	}
	return nil
}
