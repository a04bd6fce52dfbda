package report

import (
	"fmt"
	"strings"
	"testing"
)

// inThreeCRDs returns a finding as it shows in each CRD that uses one Go type.
func inThreeCRDs(f Finding) (findings []Finding) {
	for at, crd := range []string{"as.example.com", "bs.example.com", "cs.example.com"} {
		f.CRD, f.Version, f.File, f.Line = crd, "v1", crd+".yaml", 10+at
		findings = append(findings, f)
	}
	return findings
}

func TestFindingsFromOneGoLineAreOneEntry(t *testing.T) {
	shared := Finding{Rule: "cel-error", Severity: SeverityWarning, Path: "spec.net", Subject: "self.a > 0", Source: &Source{File: "net.go", Line: 7}, Message: "it errs"}
	other := shared
	other.Subject, other.Message = "self.b > 0", "so does this"
	r := &Report{Command: "check", Findings: append(inThreeCRDs(shared), inThreeCRDs(other)[0])}
	for _, format := range []Format{Text, Markdown, GitHub} {
		got := render(t, r, format, Style{})
		wantParts(t, got, "also at bs.example.com spec.net and cs.example.com spec.net", "so does this")
		if strings.Count(got, "it errs") != 1 || strings.Count(render(t, r, format, Style{Verbose: true}), "it errs") != 3 {
			t.Errorf("%s:\n%s", format, got)
		}
	}
}

func TestReleaseNotesSayOnceWhatOneGoLineChanged(t *testing.T) {
	added := Finding{Rule: "field-added", Severity: SeverityInfo, Effect: Compatible, Message: "field added"}
	own := added
	own.Path, own.Source, own.NewField = "spec.net.mtu", &Source{File: "net.go", Line: 7}, &NewField{Type: "integer", Summary: "MTU is the packet size."}
	r := &Report{Command: "diff", Findings: inThreeCRDs(own)}
	for n := range 40 {
		added.Path, added.Source = fmt.Sprint("spec.pod.f", n), &Source{File: "pod.go", Line: 3, IsForeign: true}
		r.Findings = append(r.Findings, inThreeCRDs(added)...)
	}
	for n := range 2 {
		broken := Finding{Rule: "maximum", Severity: SeverityError, Effect: Breaking, Path: fmt.Sprint("spec.pod.g", n), Source: added.Source, Message: "maximum added"}
		r.Findings = append(r.Findings, inThreeCRDs(broken)...)
	}
	got := render(t, r, Markdown, Style{})
	wantParts(t, got, "field added, of type integer. MTU is the packet size.", "39 more changes in the type that pod.go:3 brings in", "`spec.pod.g0`", "`spec.pod.g1`")
	if entries := strings.Count(got, "\n- "); entries != 4 {
		t.Errorf("%d entries:\n%s", entries, got)
	}
	if annotations := render(t, r, GitHub, Style{}); strings.Count(annotations, "::error") != 1 {
		t.Errorf("got:\n%s", annotations)
	}
}
