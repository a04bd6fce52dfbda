package envtest

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// refusals returns a finding for each cause that the server gave.
func refusals(d *definition, rule, what string, refusal *metav1.Status) []report.Finding {
	if refusal.Details == nil || len(refusal.Details.Causes) == 0 {
		return []report.Finding{d.failure(rule, what+": "+shorten(refusal.Message))}
	}
	var findings []report.Finding
	for _, cause := range refusal.Details.Causes {
		findings = append(findings, d.failureAt(d.locate(cause.Field), rule, what+": "+cause.Field+": "+shorten(cause.Message)))
	}
	return findings
}

// serverWarnings leaves out those of unknown fields, which reading back reports with their lines.
func serverWarnings(about report.Finding, warnings []string) []report.Finding {
	var findings []report.Finding
	for _, warning := range warnings {
		if !strings.HasPrefix(warning, "unknown field ") {
			about.Rule, about.Message = verifyrule.ServerWarning, "the server warns: "+warning
			findings = append(findings, asWarning(about))
		}
	}
	return findings
}

// sampleRefusals returns a finding for each cause that the server gave.
func sampleRefusals(s sample, rule, what string, refusal *metav1.Status) []report.Finding {
	var findings []report.Finding
	for _, cause := range sampleCauses(refusal) {
		place, absent := crd.Follow(s.body, cause.Field)
		finding := s.failureAt(place, rule, what+": "+shorten(cause.Message))
		// An upgrade's finding has the path that diff gives, which for a field that became required is its own.
		if path, schemas := place.Field(s.definition.Schema(s.version)); rule == verifyrule.UpgradeObject && schemas[len(schemas)-1].Get("properties", absent) != nil {
			finding.Path = append(path, manifest.Step{Name: absent}).String()
		}
		findings = append(findings, finding)
	}
	if len(findings) == 0 {
		findings = append(findings, s.failure(rule, what+": "+shorten(refusal.Message)))
	}
	return findings
}

// sampleCauses gives the causes of a refusal one form: each message names its field.
func sampleCauses(refusal *metav1.Status) []metav1.StatusCause {
	if refusal.Details == nil {
		return nil
	}
	var causes []metav1.StatusCause
	for _, cause := range refusal.Details.Causes {
		// Old servers give one cause: the whole object, and then a line for each reason.
		if _, reasons, ok := strings.Cut(cause.Message, "validation failure list:\n"); ok {
			for reason := range strings.SplitSeq(reasons, "\n") {
				field, _, _ := strings.Cut(reason, " in body ")
				causes = append(causes, metav1.StatusCause{Field: field, Message: reason})
			}
			continue
		}
		// This only says that other causes kept the server from running CEL rules.
		if strings.Contains(cause.Message, "some validation rules were not checked") {
			continue
		}
		if cause.Field != "" && cause.Field != "<nil>" {
			cause.Message = cause.Field + ": " + cause.Message
		}
		causes = append(causes, cause)
	}
	return causes
}
