package verify

import (
	"errors"
	"fmt"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/report"
)

// onEmbedded gives the job of the newest release to the embedded server, and notes that in the report.
// A variant that starts at the linked release is left out, since the embedded server has it as its other end.
func (j job) onEmbedded(done *report.Report) job {
	const cause = "its server is not installed, and could not be downloaded"
	note := report.Finding{
		Rule: finding.VariantNotTried, Severity: report.SeverityInfo,
		Message: fmt.Sprintf("Kubernetes %s was not tried: %s; the embedded %s ran instead", j.spec, cause, compat.Linked),
		Hint:    fmt.Sprintf("`crdpatch servers install %s` says why, and can compile one.", j.spec),
	}
	note.SetTarget(compat.Only(j.spec.Minor))
	done.Findings = append(done.Findings, note)
	done.Servers = notTried(j.spec.String(), "", where(j.variants, func(v variant) bool { return v.Target.From == compat.Linked }), errors.New(cause))
	return job{spec: servers.Embedded(), variants: where(j.variants, func(v variant) bool { return v.Target.From != compat.Linked })}
}

// splitByLinked sets apart the CRDs that only a release after the linked one takes.
// Where the target includes the linked release, its refusal is a true failure, so there are none.
func (m *matrix) splitByLinked(v variant) (rest, tooNew []*cases.CRD) {
	if v.Target.Contains(compat.Linked) {
		return v.crds, nil
	}
	for _, d := range v.crds {
		checked, _ := m.engine.Check(d.Object, compat.Target{From: compat.Linked, To: compat.Newest})
		if checked.Versions[compat.Linked.String()] != report.Accepted && checked.Versions[compat.Newest.String()] == report.Accepted {
			tooNew = append(tooNew, d)
		} else {
			rest = append(rest, d)
		}
	}
	return rest, tooNew
}

// markNotTried adds those CRDs to the embedded server's result, and returns a warning for each.
func markNotTried(result *report.Server, tooNew []*cases.CRD) (warnings []report.Finding) {
	if len(tooNew) > 0 && len(result.CRDs) == 0 {
		result.Result, result.Message, result.CRDs = report.NotTried, "the CRDs need Kubernetes "+compat.Newest.String(), map[string]report.Result{}
	}
	for _, d := range tooNew {
		result.CRDs[d.Name()] = report.NotTried
		warnings = append(warnings, report.Finding{
			Rule: finding.VariantNotTried, Severity: report.SeverityWarning, CRD: d.Name(), Server: result.Version,
			Message: fmt.Sprintf("the CRD was not tried: it needs Kubernetes %s, and the embedded server is %s", compat.Newest, compat.Linked),
			Hint:    fmt.Sprintf("Give --server %s.", compat.Newest),
		})
	}
	return warnings
}
