package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

var generatorNoiseRule = rule{
	name: "generator-noise",
	inCRD: func(c definition) []use {
		feature := compat.GeneratorNoise
		if isPartialStatus(c.Root.Get("status")) {
			feature = compat.PartialStatus
		}
		return append(keyUse(c.Root.Get("metadata"), "creationTimestamp", compat.GeneratorNoise), keyUse(c.Root, "status", feature)...)
	},
	lower: each(func(l *lowering, u use) {
		u.holder.Delete(u.node.Key)
		if u.feature == compat.GeneratorNoise {
			u.feature = ""
		}
		l.lossless(u, "the generator's "+u.node.Key+" removed")
	}),
}

func isPartialStatus(status *manifest.Node) bool {
	complete := status.Get("conditions").Is(manifest.List) && status.Get("storedVersions").Is(manifest.List) &&
		status.Get("acceptedNames", "kind").Is(manifest.String) && status.Get("acceptedNames", "plural").Is(manifest.String)
	return status.Is(manifest.Map) && !complete
}
