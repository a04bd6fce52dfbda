package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var itemsKeyRule = rule{
	name: "items-key",
	inSchema: func(_ definition, f *manifest.Field) []use {
		node := f.Schema.Get("properties", "items")
		// Under a key named properties, the server knows items for a field's name.
		if node == nil || f.Name == "properties" && f.Parent.Name != "properties" {
			return nil
		}
		for above := f; above != nil; above = above.Parent {
			if above.Via == manifest.ViaItems {
				return []use{{feature: compat.ItemsKeyInList, node: node}}
			}
		}
		return []use{{feature: compat.ItemsKey, node: node}}
	},
	lower: (*lowering).undescribe,
}

var itemsKeyDefaultRule = rule{
	name: "items-key-default",
	inSchema: func(_ definition, f *manifest.Field) []use {
		var uses []use
		walkValue(f.Schema, crd.DefaultOf(f.Schema), func(_, value *manifest.Node) {
			if (value.Get("items") != nil) != (value.Get("type").Text() == "array") {
				uses = keyUse(f.Schema, "default", compat.SchemaLikeDefault)
			}
		})
		return uses
	},
	lower: (*lowering).dropDefaults,
}

func (l *lowering) undescribe(uses []use) {
	structural := l.mustBeStructural()
	for _, u := range uses {
		path := u.field.Path()
		if len(path) == 0 {
			l.stop(u, "the resource itself has a field named items", "Raise the target, or rename the field.")
			continue
		}
		// A branch above can describe the same object, and an earlier use can have removed it.
		var described []*manifest.Field
		rootOf(u.field).Walk(func(f *manifest.Field) bool {
			at := f.Path()
			if slices.Equal(at, path) {
				described = append(described, f)
			}
			return len(at) < len(path) && slices.Equal(at, path[:len(at)])
		})
		if len(described) == 0 {
			continue
		}
		l.dropDefaultsWithin(described, u)
		for _, f := range described {
			l.detach(f, structural, u)
		}
		l.weakened(u, report.Validation, "left undescribed, so its content is stored unchecked")
	}
}

func (l *lowering) dropDefaultsWithin(fields []*manifest.Field, cause use) {
	var defaults []use
	for _, top := range fields {
		top.Walk(func(f *manifest.Field) bool {
			if value := crd.DefaultOf(f.Schema); value != nil {
				defaults = append(defaults, use{feature: cause.feature, node: value, holder: f.Schema, field: f, version: cause.version})
			}
			return true
		})
	}
	l.dropDefaults(defaults)
}

// detach takes a schema out of its parent, and keeps the parent valid and its content unpruned.
func (l *lowering) detach(f *manifest.Field, structural bool, cause use) {
	parent := f.Parent.Schema
	keepsUnknown := l.Prunes() && !f.InBranch
	switch {
	case inverting(f) != nil:
		loosen(f, "")
	case f.Via == manifest.ViaProperty:
		parent.Get("properties").Delete(f.Name)
		if crd.IsZero(parent.Get("properties")) {
			parent.Delete("properties")
			keepsUnknown = keepsUnknown || parent.Get(crd.XEmbedded).IsTrue()
		}
	case f.Via == manifest.ViaValues:
		parent.Delete("additionalProperties")
	case structural && !f.InBranch:
		// A structural list must describe its items, so it stops saying that it is a list.
		for _, key := range []string{"items", "type", "format", crd.XListType, crd.XListMapKeys} {
			parent.Delete(key)
		}
		keepsUnknown = true
	default:
		parent.Delete("items")
	}
	if keepsUnknown && !parent.Get(crd.XPreserve).IsTrue() {
		parent.Set(crd.XPreserve, manifest.NewBool(true))
		if l.Prunes() {
			l.weakened(use{feature: cause.feature, field: f.Parent, version: cause.version}, report.Pruning, "keeps unknown fields, to hold an undescribed one")
		}
	}
}
