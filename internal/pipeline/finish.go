package pipeline

import (
	"cmp"

	"github.com/crdpatch/crdpatch/report"
)

// finish completes a report in place.
func (p *run) finish(r *report.Report, failOn report.Severity) {
	for at := range r.Findings {
		f := &r.Findings[at]
		if cmp.Or(failOn, report.Severity(p.config.FailOn)) == report.SeverityWarning && f.Severity == report.SeverityWarning && !f.Allowed {
			f.Severity = report.SeverityError
		}
	}
}
