package pipeline

import (
	"errors"
	"os"
	"slices"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/helm"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// readPackaged reports whether the CRDs to check are those that the targets' charts and bundles hold,
// as they are when no input is named anywhere. It puts a chart's in p.given.
func (p *project) readPackaged() (bool, error) {
	if len(p.options.Inputs)+len(p.config.Top.Inputs)+len(p.config.Outputs) > 0 {
		return false, nil
	}
	plan := newPlan(p.config.Top, p.config.Dir, p.options)
	charts := plan.targetFolders(chartPrefix)
	if len(charts) > 0 && len(plan.Inputs) > 0 {
		return false, errors.New("both a chart and a bundle could be the input; name an INPUT, or check each on its own")
	}
	var errs []error
	for _, dir := range charts {
		errs = append(errs, p.readChart(helm.ChartFolder(Within(plan.targetDir, dir))))
	}
	return len(plan.Inputs)+len(p.given) > 0, errors.Join(errs...)
}

// readChart joins no CRDs: subcharts often bring the same one, and Helm sends each as it is.
func (p *project) readChart(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return nil // the target has the better error
	}
	texts, missing, err := helm.CRDFiles(dir)
	errs := []error{err}
	for _, text := range texts {
		if edited, ok := p.overlay.Lookup(text.Path); ok {
			text.Data = edited
		}
		objects, err := text.Objects(source.Options{SawUnknownKey: &p.sawUnknownKey})
		errs = append(errs, err)
		for _, object := range objects {
			if !slices.ContainsFunc(p.given, func(o *manifest.Object) bool { return o.Name() == object.Name() && o.Root.Equal(object.Root) }) {
				p.given = append(p.given, object)
			}
		}
	}
	const hint = "Run `helm dependency build` first."
	for _, name := range missing {
		problem := manifest.ErrorAt(name, "the subchart %s is not in the charts folder, so its CRDs were not checked", name.Text())
		problem.Hint = hint
		if len(texts) == 0 {
			errs = append(errs, problem)
		}
		p.resolver.findings = append(p.resolver.findings, report.Finding{
			Rule: finding.Target, Severity: report.SeverityWarning, File: problem.File, Line: problem.Line, Message: problem.Message, Hint: hint,
		})
	}
	return errors.Join(errs...)
}
