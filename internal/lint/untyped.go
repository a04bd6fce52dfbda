package lint

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// untypedObject finds a field on which server-side apply fails in older releases.
func (v *version) untypedObject(path manifest.Path, s *schema.Schema) {
	if s.Type != "" || s.Resource || s.XPreserveUnknownFields == nil || len(s.Source.Get("properties").Entries()) == 0 {
		return
	}
	var failing []compat.Version
	for _, release := range compat.All().Versions() {
		isAsked := slices.ContainsFunc(v.Targets, func(t compat.Target) bool { return t.IsZero() || t.Contains(release) })
		if traits := release.Server(); isAsked && traits.ServerSideApply && !traits.AppliesUntypedFields {
			failing = append(failing, release)
		}
	}
	if failing != nil {
		v.warnAt(path, s.Source, report.Finding{
			Rule:    finding.UntypedObject,
			Message: "it has properties and no type, so on Kubernetes " + compat.Spell(failing) + " server-side apply fails where it holds anything but an object",
			Hint:    "If it is always an object, give it that type. Else remove its properties.",
			Fixes: []report.Fix{
				changingFix("Remove its properties", "What they declared is now kept as it is sent: it is no longer checked, pruned or defaulted.", finding.RemoveKeyword(path, "properties")),
				changingFix("Give it the type object", "A value that is no object is now refused.", finding.SetKeyword(path, "type", manifest.NewString("object"))),
			},
		})
	}
}
