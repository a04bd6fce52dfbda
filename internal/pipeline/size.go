package pipeline

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

const (
	sizeRule = "size"
	// fieldsToName is how many of a CRD's largest fields an error lists.
	fieldsToName = 5
)

// fitSize holds a CRD to its budget, and shrinks it if it may.
func fitSize(crd *manifest.Object, budget *config.Size) []report.Finding {
	if budget == nil {
		return patches.SizeWarnings(crd)
	}
	if budget.Max.Helm { // fitCharts holds all CRDs to it together
		return nil
	}
	measure, limit := patches.Size, budget.Max.Count
	limitText := fmt.Sprintf("the budget of %d", limit)
	if budget.Max.Apply {
		measure, limit = patches.ApplySize, patches.ApplyLimit
		limitText = fmt.Sprintf("the %d that a client-side kubectl apply can hold", limit)
	}
	before := measure(crd)
	if before <= limit {
		return nil
	}
	finding := report.Finding{Rule: sizeRule, CRD: crd.Name(), Path: "."}
	finding.File, finding.Line = crd.Root.Position()
	size, state := before, ""
	finding.Hint = "Set `shrink: true` under size, or cut a field's schema with a patch: {opaque: PATH}"
	if budget.Shrink {
		removed := 0
		for depth, schemas := range slices.Backward(describedByDepth(crd)) {
			for _, schema := range schemas {
				schema.Delete("description")
			}
			removed += len(schemas)
			size = measure(crd)
			if size <= limit {
				finding.Severity, finding.Effect = report.SeverityInfo, report.Requested
				finding.Message = fmt.Sprintf("removed descriptions from depth %d down, %d in all: from %d to %d bytes, within %s", depth, removed, before, size, limitText)
				finding.Hint = ""
				return []report.Finding{finding}
			}
		}
		state, finding.Hint = " with no descriptions", "Cut a field's schema with a patch: {opaque: PATH}"
	}
	finding.Severity = report.SeverityError
	finding.Message = fmt.Sprintf("%d bytes%s, over %s; its largest fields are %s", size, state, limitText, patches.LargestFields(crd, fieldsToName))
	return []report.Finding{finding}
}

// describedByDepth returns the schemas that have a description. The root has depth 0, and spec 1.
func describedByDepth(crd *manifest.Object) [][]*manifest.Node {
	var levels [][]*manifest.Node
	for _, schema := range crd.Schemas() {
		manifest.Walk(schema.Root, func(f *manifest.Field) bool {
			if f.Schema.Get("description") != nil {
				depth := len(f.Path())
				for len(levels) <= depth {
					levels = append(levels, nil)
				}
				levels[depth] = append(levels[depth], f.Schema)
			}
			return true
		})
	}
	return levels
}
