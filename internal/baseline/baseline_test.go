package baseline

import (
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/report"
)

func warning(path, subject string, line int) report.Finding {
	return report.Finding{Rule: "cel-error", Severity: report.SeverityWarning, CRD: "a.example.com", Version: "v1", Path: path, Subject: subject, File: "a.yaml", Line: line, Message: "old words"}
}

func update(t *testing.T, text string, isWhole bool, findings ...report.Finding) string {
	t.Helper()
	b, err := Parse("baseline.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	data, err := b.Updated(findings, isWhole)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestABaselineSurvivesMovedLinesAndNewWordsAndHoldsNoMore(t *testing.T) {
	typo := report.Finding{Rule: "marker-unknown", Severity: report.SeverityError, Subject: "// +typo", File: "api/types.go", Line: 3}
	text := update(t, "", true, warning("spec", "a  &&\n on", 5), warning("1.20", "yes", 9), warning("status", "", 12), typo)
	b, err := Parse("baseline.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	second, inOtherOutput := typo, warning("1.20", "yes", 70)
	second.Line, inOtherOutput.Output = 30, "chart"
	now := []report.Finding{warning("spec", "a && on", 50), warning("1.20", "yes", 90), inOtherOutput, typo, second, warning("spec", "b", 51)}
	now[0].Message = "new words"
	notes := b.Apply(now, true)
	var held []bool
	for _, f := range now {
		held = append(held, f.Baselined && f.Allowed && f.Severity == report.SeverityWarning)
	}
	if !slices.Equal(held, []bool{true, true, true, true, false, false}) {
		t.Errorf("it holds %v of the findings:\n%s", held, text)
	}
	if len(notes) != 1 || !strings.Contains(notes[0].Subject, "status") || notes[0].Severity != report.SeverityInfo || b.Apply(nil, false) != nil {
		t.Errorf("the notes are %+v", notes)
	}
}

func TestAFindingThatGainsAFieldIsNew(t *testing.T) {
	listing := []report.Finding{warning("spec", "int32", 5)}
	listing[0].MoreFields = 2
	b, err := Parse("baseline.yaml", []byte(update(t, "", true, listing...)))
	if err != nil {
		t.Fatal(err)
	}
	listing[0].MoreFields++
	b.Apply(listing, true)
	if listing[0].Baselined {
		t.Error("the baseline holds a field that it never saw")
	}
}

func TestAnUpdateSortsTheEntriesAndKeepsTheirComments(t *testing.T) {
	const before = `# Ours.
version: 1
findings:
- {crd: a.example.com, version: v1, path: c, rule: cel-error}
# See the tracker.
- {crd: a.example.com, version: v1, path: b, rule: cel-error} # soon
`
	const want = `# Ours.
version: 1
findings:
- crd: a.example.com
  version: v1
  path: a
  rule: cel-error
  count: 2
# See the tracker.
- {crd: a.example.com, version: v1, path: b, rule: cel-error} # soon
`
	findings := []report.Finding{warning("b", "", 1), warning("a", "", 2), warning("a", "", 3)}
	if got := update(t, before, true, findings...); got != want || update(t, got, true, findings...) != got {
		t.Errorf("got:\n%s", got)
	}
	if got := update(t, before, false, findings...); !strings.Contains(got, "path: c") {
		t.Errorf("a run on a part dropped the rest:\n%s", got)
	}
}

func TestAnotherFileIsNotTakenForABaseline(t *testing.T) {
	for _, text := range []string{"version: 1\ninputs: [crds]\n", "apiVersion: v1\n", "version: 2\n", "version: 1\nfindings: [{rule: a, paht: b}]\n", "version: 1\nfindings: [{rule: a, count: 0}]\n"} {
		if _, err := Parse("file.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "file.yaml:") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
