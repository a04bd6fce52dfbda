package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// description is one that can be taken out of its schema, and put back.
type description struct {
	schema        *manifest.Node
	depth         int
	with, without []*manifest.Node
}

// shrinkChart removes the outputs' descriptions from one depth down: the deepest at which the chart fits.
// All CRDs and variants lose the same depths, so that variants go on sharing their lines.
func (p *project) shrinkChart(chart *chartWrite, outputs []Output, before chartSize) (chartSize, []report.Finding, error) {
	fits := func(size chartSize) bool { return chart.fits(size) && len(p.unstorable(outputs)) == 0 }
	if fits(before) {
		return before, nil, nil
	}
	descriptions, depths := map[*manifest.Object][]description{}, 0
	for _, out := range outputs {
		for _, variant := range out.Variants {
			for _, object := range slices.Concat(variant.Objects, out.plan.templated[variant.Target]) {
				for depth, schemas := range describedByDepth(object) {
					for _, schema := range schemas {
						without := slices.DeleteFunc(slices.Clone(schema.Children), func(entry *manifest.Node) bool { return entry.Key == "description" })
						descriptions[object] = append(descriptions[object], description{schema, depth, schema.Children, without})
					}
					depths = max(depths, depth+1)
				}
			}
		}
	}
	cutFrom := func(depth int) {
		for _, own := range descriptions {
			for _, d := range own {
				d.schema.Children = d.with
				if d.depth >= depth {
					d.schema.Children = d.without
				}
			}
		}
	}
	// Each try compresses the whole chart, so the depth is found by halving.
	sizes := map[int]chartSize{depths: before}
	var errs []error
	tooLarge := sort.Search(depths, func(depth int) bool {
		cutFrom(depth)
		size, err := chart.measure()
		sizes[depth], errs = size, append(errs, err)
		return !fits(size)
	})
	depth := max(tooLarge-1, 0)
	cutFrom(depth)

	var findings []report.Finding
	for _, out := range outputs {
		for at := range out.Variants {
			variant := &out.Variants[at]
			for _, object := range variant.Objects {
				if !slices.ContainsFunc(descriptions[object], func(d description) bool { return d.depth >= depth }) {
					continue
				}
				f := report.Finding{
					Rule: sizeRule, Severity: report.SeverityInfo, Effect: report.Requested, CRD: object.Name(), Path: ".", Output: out.Name,
					Message: fmt.Sprintf("removed descriptions from depth %d down, for Helm's limits; a release goes from %d%% to %d%% of its Secret", depth, percentOfRelease(before), percentOfRelease(sizes[depth])),
				}
				f.SetTarget(variant.Target)
				f.File, f.Line = object.Root.Position()
				variant.Findings, findings = append(variant.Findings, f), append(findings, f)
			}
		}
	}
	return sizes[depth], findings, errors.Join(errs...)
}
