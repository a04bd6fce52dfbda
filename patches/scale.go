package patches

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var scaleSelectorRule = Rule{
	Name:     "scale-selector",
	Doc:      "A scale subresource's labelSelectorPath is removed where it must lie under .status and does not. Autoscalers then find no selector.",
	Features: []compat.Feature{compat.ScaleSelectorInSpec},
	inCRD: func(c definition) []use {
		var uses []use
		for _, h := range c.holders() {
			scale := h.node.Get("subresources", "scale")
			if path := scale.Get("labelSelectorPath"); strings.HasPrefix(path.Text(), ".spec.") {
				uses = append(uses, use{feature: compat.ScaleSelectorInSpec, node: path, holder: scale, version: h.version})
			}
		}
		return uses
	},
	lower: each(func(l *lowering, u use) { l.remove(u, report.Serving, "/scale gives no selector") }),
}

var scaleDefaultRule = Rule{
	Name: "scale-default",
	Doc: "The first releases with defaults fill a number in as a float, which the scale subresource refuses as a count of replicas. " +
		"The replicas field loses its default there, and so its place in any default above it. Your controller must then cope with the absent field.",
	Features: []compat.Feature{compat.ScaleDefault},
	inSchema: func(c definition, f *manifest.Field) []use {
		if name := f.Schema.Get("type").Text(); name == "string" || name == "object" || !c.isScaleReplicas(f, "specReplicasPath", "statusReplicasPath") || !getsDefault(f) {
			return nil
		}
		return []use{{feature: compat.ScaleDefault, node: crd.DefaultOf(f.Schema)}}
	},
	lower: each(func(l *lowering, u use) {
		for above := u.field.Parent; above != nil; above = above.Parent {
			walkValue(above.Schema, crd.DefaultOf(above.Schema), func(schema, value *manifest.Node) {
				if schema == u.field.Parent.Schema && value.Delete(u.field.Name) != nil {
					crd.SetRequired(schema, u.field.Name, false)
					l.weakened(u, report.Defaulting, "taken out of the default of "+above.Path().String())
				}
			})
		}
		if u.node != nil {
			l.dropDefaults([]use{u})
		}
	}),
}

// isScaleReplicas reports whether one of the keys of a scale subresource names the field.
func (c definition) isScaleReplicas(f *manifest.Field, keys ...string) bool {
	return f.Via == manifest.ViaProperty && !f.InBranch && slices.ContainsFunc(c.VersionNames(), func(version string) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			path := c.Scale(version).Get(key).Text()
			return strings.HasSuffix(path, f.Name) && path == "."+f.Path().String() && c.Schema(version) == rootOf(f).Schema
		})
	})
}
