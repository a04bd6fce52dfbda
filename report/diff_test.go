package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/report"
)

func diffPage(t *testing.T, format report.Format, style report.Style, findings ...report.Finding) string {
	t.Helper()
	var text strings.Builder
	if err := (&report.Report{Command: "diff", Findings: findings}).Write(&text, format, style); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestDiffFoldsAChangeThatVersionsShare(t *testing.T) {
	v1 := report.Finding{Rule: "cel", Severity: report.SeverityError, Effect: report.Breaking, CRD: "widgets", Version: "v1", Path: "spec.id", Message: "rule added: `a || b`"}
	v1.Update = &report.Update{Stored: []byte(`{"id":"a"}`), Object: []byte(`{"id":"b"}`)}
	v2 := v1
	v2.Version = "v2"
	for format, wants := range map[report.Format][]string{
		report.Text:     {"(cel; v1, v2)", `With this stored: {"id":"a"}`, `now refused: {"id":"b"}`, "1 change in 1 CRD: 1 breaking."},
		report.Markdown: {"- `spec.id` (v1, v2): rule added: <code>a \\|\\| b</code>\n", "  id: b\n"},
	} {
		got := diffPage(t, format, report.Style{}, v1, v2)
		for _, want := range wants {
			if strings.Count(got, want) != 1 {
				t.Errorf("want %q once in\n%s", want, got)
			}
		}
	}
}

func TestDiffSumsUpTheCausesOfOneRiseUnlessVerbose(t *testing.T) {
	var causes []report.Finding
	for n := range 9 {
		causes = append(causes, report.Finding{Rule: "min-version", Effect: report.Breaking, CRD: "widgets", Path: fmt.Sprint("spec.f", n), Message: "rises"})
	}
	if got := diffPage(t, report.Text, report.Style{}, causes...); !strings.Contains(got, "likewise at 8 more places") || strings.Contains(got, "spec.f8") {
		t.Errorf("not summed up:\n%s", got)
	}
	if got := diffPage(t, report.Text, report.Style{Verbose: true}, causes...); !strings.Contains(got, "spec.f8") {
		t.Errorf("not listed:\n%s", got)
	}
}

func TestReleaseNotesKeepAnAllowedChangeAmongTheBreakingOnes(t *testing.T) {
	got := diffPage(t, report.Markdown, report.Style{},
		report.Finding{Effect: report.Compatible, CRD: "widgets", Message: "field added"},
		report.Finding{Effect: report.Breaking, CRD: "widgets", Message: "field removed", Allowed: true, Reason: "Unused."})
	breaking, _, _ := strings.Cut(got, "### Compatible changes")
	if !strings.Contains(breaking, "### Breaking changes") || !strings.Contains(breaking, "Allowed: Unused.") {
		t.Errorf("got\n%s", got)
	}
}
