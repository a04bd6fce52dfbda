package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var rootKeywordsRule = rule{
	name: "root-keywords",
	inSchema: func(c definition, f *manifest.Field) []use {
		if f.Via != manifest.ViaRoot || !c.hasStatus(f.Schema) {
			return nil
		}
		// Such a server drops the keywords that it does not know before it looks.
		allowed := []string{
			"properties", "required", "description",
			"nullable", crd.XIntOrString, crd.XPreserve, crd.XEmbedded, crd.XListType, crd.XListMapKeys, crd.XMapType, crd.XValidations,
		}
		var uses []use
		for _, entry := range f.Schema.Entries() {
			if !slices.Contains(allowed, entry.Key) && !crd.IsZero(entry) {
				uses = append(uses, use{feature: compat.RootKeywords, node: entry})
			}
		}
		return uses
	},
	lower: each(func(l *lowering, u use) {
		switch u.node.Key {
		case "title", "example", "externalDocs":
			l.remove(u, report.Display, "it is not published")
		case "allOf", "anyOf", "oneOf", "not", "enum", "minProperties", "maxProperties", "additionalProperties":
			l.remove(u, report.Validation, "it is not checked")
		default:
			u.holder.Delete(u.node.Key)
			l.lossless(u, "the root's "+u.node.Key+" removed")
		}
	}),
}

var metadataExampleRule = rule{
	name: "metadata-example",
	inSchema: func(_ definition, f *manifest.Field) []use {
		if !crd.IsRootMetadata(f) {
			return nil
		}
		return append(keyUse(f.Schema, "example", compat.MetadataExample), keyUse(f.Schema, "externalDocs", compat.MetadataExample)...)
	},
	lower: each(func(l *lowering, u use) { l.remove(u, report.Display, "it is not published") }),
}
