package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

var unservedSchemaRule = rule{
	name: "unserved-schema",
	inCRD: func(c definition) []use {
		inUse := c.inUse()
		return slices.DeleteFunc(c.perVersionUses("schema", compat.PerVersionSchema), func(u use) bool { return slices.Contains(inUse, u.holder) })
	},
	lower: each(func(l *lowering, u use) {
		u.holder.Delete("schema")
		l.lossless(u, "the schema of this unserved version removed")
	}),
}

var sharedSchemaRule = rule{
	name: "per-version-schema",
	inCRD: func(c definition) []use {
		inUse := c.inUse()
		return slices.DeleteFunc(c.perVersionUses("schema", compat.PerVersionSchema), func(u use) bool { return !slices.Contains(inUse, u.holder) })
	},
	lower: func(l *lowering, uses []use) {
		versions := l.inUse()
		shared := versions[0].Ensure("schema", "openAPIV3Schema")
		m := merger{lowering: l, reported: map[string]bool{}}
		for _, version := range versions[1:] {
			m.merge(&manifest.Field{Schema: shared}, version.Ensure("schema", "openAPIV3Schema"))
		}
		if len(m.reported) == 0 {
			l.lossless(uses[0], "schema moved to spec.validation")
		}
		if crd.IsZero(shared) {
			l.Share("schema", nil)
			return
		}
		l.Share("schema", versions[0].Get("schema"))
	},
}
