package patches

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var scaleSelectorRule = rule{
	name: "scale-selector",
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

var scaleDefaultRule = rule{
	name: "scale-default",
	inCRD: func(c definition) (uses []use) {
		for _, schema := range c.Schemas() {
			paths := c.scalePaths(schema.Versions, "specReplicasPath", "statusReplicasPath")
			manifest.Walk(schema.Root, func(f *manifest.Field) bool {
				if name := f.Schema.Get("type").Text(); name != "string" && name != "object" && isAmong(f, paths) && getsDefault(f) {
					uses = append(uses, use{feature: compat.ScaleDefault, node: crd.DefaultOf(f.Schema), field: f, holder: f.Schema, version: crd.SoleVersion(schema)})
				}
				return len(paths) > 0
			})
		}
		return uses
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

// scalePaths returns what the keys of the versions' scale subresources name.
func (c definition) scalePaths(versions []string, keys ...string) (paths []manifest.Path) {
	for _, version := range versions {
		scale := c.Scale(version)
		for _, key := range keys {
			if path := scale.Get(key).Text(); strings.HasPrefix(path, ".") {
				paths = append(paths, manifest.PathOf(strings.Split(path, ".")[1:]...))
			}
		}
	}
	return paths
}

func isAmong(f *manifest.Field, paths []manifest.Path) bool {
	return f.Via == manifest.ViaProperty && !f.InBranch && slices.ContainsFunc(paths, func(path manifest.Path) bool {
		return path.Last().Name == f.Name && slices.Equal(path, f.Path())
	})
}
