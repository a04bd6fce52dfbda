package lint

import (
	"fmt"
	"slices"
	"time"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// prunedMetadata finds a nested metadata whose labels and annotations the server prunes.
func (v *version) prunedMetadata(path manifest.Path, s *schema.Schema) {
	if len(path) < 2 || path[len(path)-1].Name != "metadata" || s.Type != "object" || len(s.Fields) > 0 || s.Rest() != nil || v.Schema.At(path[:len(path)-1]).Resource {
		return
	}
	hint := v.fieldPatchHint("Declare them", "embeddedMeta: "+patchPath(path))
	if v.isGenerated(s.Source) {
		hint = "Declare them with an embeddedMeta patch, or everywhere with this in crdpatch.yaml:\n  controllerGen: {generateEmbeddedObjectMeta: true}"
	}
	v.warnAt(path, s.Source, report.Finding{Rule: finding.PrunedMetadata, Message: "this metadata has no properties, so its labels and annotations are pruned", Hint: hint})
}

// laxDuration finds a duration that the server stores and Go cannot decode.
func (v *version) laxDuration(path manifest.Path, s *schema.Schema) {
	if s.Type != "string" || len(path) == 0 || path[0].Name == "status" {
		return
	}
	origin, isGenerated := v.Origin(s.Source)
	if s.Format != "duration" && !origin.IsDuration {
		return
	}
	values := []any{"30d", "1d", "1w", "1 hour", "30"}
	for _, option := range s.Enum {
		values = append(values, option)
	}
	for _, value := range values {
		text, _ := value.(string)
		if _, err := time.ParseDuration(text); err == nil || !s.IsMetBy(value) {
			continue
		}
		found := v.search.With(path, value)
		if found == nil {
			continue
		}
		const what = "Take only Go's units"
		hint := v.fieldPatchHint(what, fmt.Sprintf("schema: {%s: {pattern: %s}}", patchPath(path), yamlText(regular.GoDuration)))
		if isGenerated && !origin.IsForeign && !path[len(path)-1].Each {
			hint = markerHint(what, "kubebuilder:validation:Type=string", "kubebuilder:validation:Pattern="+goText(regular.GoDuration))
		}
		v.warnAt(path, s.Source, report.Finding{Rule: finding.LaxDuration, Message: fmt.Sprintf("the server stores %q, which Go cannot decode as a duration", text), Hint: hint, Witness: spell(found.Object)})
		return
	}
}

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
			Hint:    v.fieldPatchHint("If it is always an object, give it that type. Else remove its properties", fmt.Sprintf("schema: {%s: {properties: null}}", patchPath(path))),
		})
	}
}
