package lint

import (
	"fmt"
	"slices"
	"time"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var prunedMetadata = rule{
	name: "pruned-metadata",
	doc: "A nested metadata, such as a pod template's, declares no properties, so the server prunes its labels and annotations without a word. " +
		"controller-gen writes it so unless generateEmbeddedObjectMeta is set.",
	inField: func(v *version, path manifest.Path, schema *apiserver.Schema) {
		if len(path) < 2 || path[len(path)-1].Name != "metadata" || schema.Type != "object" || len(schema.Fields) > 0 || schema.Rest() != nil || v.Schema.Below(path[:len(path)-1]).Resource {
			return
		}
		hint := v.fieldPatchHint("Declare them", "embeddedMeta: "+patchPath(path))
		if v.isGenerated(schema.Source) {
			hint = "Declare them with an embeddedMeta patch, or everywhere with this in crdpatch.yaml:\n  controllerGen: {generateEmbeddedObjectMeta: true}"
		}
		v.warnAt(path, schema.Source, report.Finding{Message: "this metadata has no properties, so its labels and annotations are pruned", Hint: hint})
	},
}

var laxDuration = rule{
	name: "lax-duration",
	doc: "A field with format: duration, or of the Go type metav1.Duration, stores values that Go's time.ParseDuration refuses, such as 30d. " +
		"One such object fails the decoding of every list, and so stops a controller's whole watch. Fields of status are left alone.",
	inField: func(v *version, path manifest.Path, schema *apiserver.Schema) {
		if schema.Type != "string" || len(path) == 0 || path[0].Name == "status" {
			return
		}
		origin, isGenerated := v.Origin(schema.Source)
		if schema.Format != "duration" && !origin.IsDuration {
			return
		}
		values := []any{"30d", "1d", "1w", "1 hour", "30"}
		for _, option := range schema.Enum {
			values = append(values, option)
		}
		for _, value := range values {
			text, _ := value.(string)
			if _, err := time.ParseDuration(text); err == nil || !schema.IsMetBy(value) {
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
			v.warnAt(path, schema.Source, report.Finding{Message: fmt.Sprintf("the server stores %q, which Go cannot decode as a duration", text), Hint: hint, Witness: spell(found.Object)})
			return
		}
	},
}

var untypedObject = rule{
	name: "untyped-object",
	doc: "A field has properties and no type, so it may hold any value. Server-side apply on older releases takes it for an object all the same, " +
		"and fails on any other value with \"expected map\". The finding names the releases.",
	inField: func(v *version, path manifest.Path, schema *apiserver.Schema) {
		if schema.Type != "" || schema.Resource || schema.XPreserveUnknownFields == nil || len(schema.Source.Get("properties").Entries()) == 0 {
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
			v.warnAt(path, schema.Source, report.Finding{
				Message: "it has properties and no type, so on Kubernetes " + compat.Spell(failing) + " server-side apply fails where it holds anything but an object",
				Hint:    v.fieldPatchHint("If it is always an object, give it that type. Else remove its properties", fmt.Sprintf("schema: {%s: {properties: null}}", patchPath(path))),
			})
		}
	},
}
