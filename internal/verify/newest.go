package verify

import (
	"fmt"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/report"
)

// newestNotTried is the note for a target whose newest end the embedded server had to take.
func newestNotTried(spec servers.Spec) report.Finding {
	f := report.Finding{
		Rule: finding.VariantNotTried, Severity: report.SeverityInfo,
		Message: fmt.Sprintf("Kubernetes %s was not tried: its server is not installed and could not be downloaded, so the embedded %s ran", spec, compat.Linked),
		Hint:    fmt.Sprintf("`crdpatch servers install %s` says why, and can compile one.", spec),
	}
	f.SetTarget(compat.Only(spec.Minor))
	return f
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
