package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
)

var patternRule = rule{
	name: "pattern",
	inSchema: func(_ definition, f *manifest.Field) []use {
		text := f.Schema.Get("pattern")
		var uses []use
		for _, feature := range []compat.Feature{compat.ShortNamedGroup, compat.UnicodeClassAlias} {
			if text != nil && regular.Respell(text.Value, feature) != text.Value {
				uses = append(uses, use{feature: feature, node: text})
			}
		}
		return uses
	},
	lower: each(func(l *lowering, u use) {
		u.node.Value = regular.Respell(u.node.Value, u.feature)
		l.lossless(u, "pattern respelt")
	}),
}
