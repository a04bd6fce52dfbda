package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var pruningRule = rule{
	name: "pruning",
	inCRD: func(c definition) []use {
		if node := c.Spec("preserveUnknownFields"); node != nil && c.API() == compat.V1beta1 {
			return []use{{feature: compat.Pruning, node: node, holder: c.Spec()}}
		}
		return nil
	},
	lower: each(func(l *lowering, u use) {
		u.holder.Delete(u.node.Key)
		if u.node.IsFalse() {
			l.weakened(u, report.Pruning, "unknown fields are stored, not pruned")
			return
		}
		l.lossless(u, "preserveUnknownFields removed")
	}),
}

var preserveUnknownRule = rule{
	name: "preserve-unknown-fields",
	inSchema: func(_ definition, f *manifest.Field) []use {
		node := f.Schema.Get(crd.XPreserve)
		if node == nil {
			return nil
		}
		uses := []use{{feature: compat.PreserveUnknown, node: node}}
		if items := f.Schema.Get("items"); items.Get("type").Text() == "object" && !items.Get(crd.XPreserve).IsTrue() {
			uses = append(uses, use{feature: compat.PreserveOnList, node: node})
		}
		return uses
	},
	lower: each(func(l *lowering, u use) {
		u.holder.Delete(crd.XPreserve)
		l.lossless(u, crd.XPreserve+" removed, as nothing is pruned")
	}),
}

var embeddedResourceRule = rule{
	name:     "embedded-resource",
	inSchema: keyword(crd.XEmbedded, compat.EmbeddedResource),
	lower: each(func(l *lowering, u use) {
		if !u.isZero {
			crd.SetRequired(u.holder, "apiVersion", true)
			crd.SetRequired(u.holder, "kind", true)
		}
		l.remove(u, report.Validation, "apiVersion and kind are only required, and metadata is not checked")
	}),
}

var keepUnknownRule = rule{name: "keep-unknown-fields"}

func (l *lowering) keepUnknownFields() {
	l.rule = &keepUnknownRule
	l.Walk(func(version string, f *manifest.Field) bool {
		if f.InBranch || crd.IsRootMetadata(f) {
			return false
		}
		schema := f.Schema
		values := schema.Get("additionalProperties")
		if values.IsTrue() {
			// It keeps the keys, and prunes all below them.
			schema.Delete("additionalProperties")
		} else if values != nil || schema.Get("type").Text() != "object" {
			return true
		}
		if !schema.Get(crd.XPreserve).IsTrue() {
			schema.Set(crd.XPreserve, manifest.NewBool(true))
			l.lossless(use{field: f, version: version}, "marked to keep unknown fields, as v1beta1 did")
		}
		return true
	})
}
