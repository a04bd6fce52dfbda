package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/helm"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// chartWrite is all that a build puts into one chart.
type chartWrite struct {
	// dir is "" where an output lies in no chart, and is measured as a chart of its own.
	dir    string
	drafts []draft
	// names are those of the drafts within the chart.
	names  []string
	onDisk helm.Chart
}

// chartSize is what Helm's limits apply to.
type chartSize struct {
	oversized []helm.File
	release   int
}

// fitCharts holds each chart that the build writes into to Helm's limits, and shrinks the outputs that ask for it.
func (p *project) fitCharts(result *Result) {
	if p.options.AsIs || p.skipsLowering {
		return
	}
	for _, chart := range chartWrites(result.Outputs) {
		budgeted := chart.outputs(func(size *config.Size) bool { return size.Max.Helm })
		// Only a build reports sizes, but each command must see the CRDs as they are shrunk.
		if p.ignoreLoss && len(budgeted) == 0 {
			continue
		}
		size, err := chart.measure()
		if shrinking := chart.outputs(func(size *config.Size) bool { return size.Max.Helm && size.Shrink }); err == nil && len(shrinking) > 0 {
			var removals []report.Finding
			size, removals, err = p.shrinkChart(chart, shrinking, size)
			result.Findings = append(result.Findings, removals...)
		}
		if !p.ignoreLoss {
			result.Findings = append(result.Findings, chart.findings(size, err, budgeted)...)
			result.Findings = append(result.Findings, p.unstorable(budgeted)...)
		}
	}
}

// chartWrites leaves out an output that cannot be written: writing reports why.
func chartWrites(outputs []Output) (charts []*chartWrite) {
	known := map[[2]string]*chartWrite{}
	for _, out := range outputs {
		drafts, err := out.drafts()
		if err != nil || slices.ContainsFunc(out.Variants, func(v Variant) bool { return report.Failed(v.Findings) }) {
			continue
		}
		for at, d := range drafts {
			dir, name, ok := "", "", false
			if d.path != "" {
				dir, name, ok = helm.Locate(d.path)
			}
			key := [2]string{"output", out.Name}
			switch {
			case ok:
				key = [2]string{"chart", output.Identity(dir)}
			case out.plan.template != nil || out.plan.Size != nil && out.plan.Size.Max.Helm:
				name = fmt.Sprintf("templates/%d.yaml", at)
			default:
				continue
			}
			if known[key] == nil {
				known[key] = &chartWrite{dir: dir}
				charts = append(charts, known[key])
			}
			known[key].drafts, known[key].names = append(known[key].drafts, d), append(known[key].names, name)
		}
	}
	return charts
}

// outputs returns those whose size key matches.
func (c *chartWrite) outputs(match func(*config.Size) bool) (outputs []Output) {
	for _, d := range c.drafts {
		if size := d.output.plan.Size; size != nil && match(size) && !slices.ContainsFunc(outputs, func(o Output) bool { return o.plan == d.output.plan }) {
			outputs = append(outputs, d.output)
		}
	}
	return outputs
}

func (c *chartWrite) measure() (size chartSize, err error) {
	if c.dir != "" && c.onDisk.Path == "" {
		c.onDisk, err = helm.Load(c.dir)
	}
	files := make([]helm.File, len(c.drafts))
	_ = parallel.For(context.Background(), len(files), func(at int) { // only a context can fail it
		files[at], _ = c.drafts[at].render() // writing reports a template that does not parse
		files[at].Name = c.names[at]
	})
	chart := c.onDisk.With(files)
	size.oversized = chart.Oversized()
	if err == nil {
		size.release, err = chart.ReleaseSize()
	}
	return size, err
}

// fits leaves aside the files that the build does not write, which no shrinking helps.
func (c *chartWrite) fits(size chartSize) bool {
	return size.release <= helm.ReleaseBudget && !slices.ContainsFunc(size.oversized, func(f helm.File) bool { return slices.Contains(c.names, f.Name) })
}

// findings are errors where Helm cannot load a file of the build, or where the size is an output's budget.
func (c *chartWrite) findings(size chartSize, unread error, budgeted []Output) (findings []report.Finding) {
	remedy, severity := "set size: {max: helm, shrink: true} in crdpatch.yaml", report.SeverityWarning
	if len(budgeted) > 0 {
		remedy, severity = "set `shrink: true` under size", report.SeverityError
		if budgeted[0].plan.Size.Shrink {
			remedy = "cut a field's schema with a patch, {opaque: PATH}"
		}
	}
	for _, file := range size.oversized {
		f := report.Finding{
			Rule: finding.HelmSize, Severity: report.SeverityWarning, File: filepath.Join(c.dir, file.Name),
			Message: fmt.Sprintf("the file is %d bytes, and Helm %s loads no chart with a file over %d (5 MiB)", len(file.Data), helm.FileLimitReleases, helm.FileLimit),
			Hint:    "This build does not write it. Delete it, or name it in .helmignore.",
		}
		if at := slices.Index(c.names, file.Name); at >= 0 {
			d := c.drafts[at]
			f.Severity, f.File, f.Output, f.Hint = report.SeverityError, d.path, d.output.Name, "To make it smaller, "+remedy+"."
			if slices.ContainsFunc(d.objects, func(objects []*manifest.Object) bool { return len(objects) > 1 }) {
				f.Hint = "Write a file for each CRD, with {name} in the path, or " + remedy + "."
			}
		}
		findings = append(findings, f)
	}
	f := report.Finding{Rule: finding.HelmSize, Severity: severity, File: c.drafts[0].path, Output: append(budgeted, c.drafts[0].output)[0].Name}
	if c.dir != "" {
		f.File = filepath.Join(c.dir, "Chart.yaml")
	}
	switch {
	case unread != nil:
		f.Message = "cannot measure a release of the chart: " + unread.Error()
	case size.release > helm.ReleaseBudget:
		outcome := "your users' values may not fit"
		if size.release > helm.ReleaseLimit {
			outcome = "helm install will fail"
		}
		f.Message = fmt.Sprintf("a release of the chart takes about %d bytes, %d%% of the 1 MiB Secret that Helm stores it in, so %s", size.release, percentOfRelease(size), outcome)
		f.Hint = fmt.Sprintf("To get under 90%%, %s; or move CRDs to a subchart, whose files Helm does not store. `helm template` and Argo CD store no release.", remedy)
	default:
		return findings
	}
	return append(findings, f)
}

func percentOfRelease(size chartSize) int { return size.release * 100 / helm.ReleaseLimit }

// unstorable returns an error for each CRD that a chart can hold, but no server.
func (p *project) unstorable(outputs []Output) (findings []report.Finding) {
	for _, out := range outputs {
		for _, variant := range out.Variants {
			for _, object := range variant.Objects {
				for _, f := range patches.SizeWarnings(object) {
					// Lowering has left size as the only reason for no release to take it.
					if oldest, _ := p.engine.MinVersion(object); oldest == 0 {
						f.Severity, f.Output = report.SeverityError, out.Name
						f.SetTarget(variant.Target)
						findings = append(findings, f)
					}
				}
			}
		}
	}
	return findings
}
