package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
)

func TestJSONFindingsAreNeverNull(t *testing.T) {
	wantText(t, render(t, &Report{}, JSON, Style{}), "{\n  \"findings\": []\n}\n")
}

func TestAnnotationsPutErrorsFirstAndSumUpNotices(t *testing.T) {
	r := largeBuild()
	r.Findings = append(r.Findings, Finding{Rule: "size", Severity: SeverityError, File: "a,b:c.yaml", Line: 7, Message: "100% full", Hint: "Shrink it."})
	got := render(t, r, GitHub, Style{})
	first, _, _ := strings.Cut(got, "\n")
	wantText(t, first, "::error file=a%2Cb%3Ac.yaml,line=7,title=crdpatch (size)::100%25 full%0AShrink it.")
	if warnings, notices := strings.Count(got, "::warning "), strings.Count(got, "::notice "); warnings != 1000 || notices != 1 {
		t.Errorf("%d warnings and %d notices", warnings, notices)
	}
}

func parseJUnit(t *testing.T, r *Report) junitRun {
	t.Helper()
	var run junitRun
	if err := xml.Unmarshal([]byte(render(t, r, JUnit, Style{})), &run); err != nil {
		t.Fatal(err)
	}
	return run
}

func TestJUnitCountsEachCRDOnEachServer(t *testing.T) {
	run := parseJUnit(t, matrix())
	if want := (junitCounts{Tests: 24*2 + 1, Failures: 1, Skipped: 1}); run.junitCounts != want || len(run.Suites) != 25 {
		t.Errorf("%+v in %d suites, want %+v in 25", run.junitCounts, len(run.Suites), want)
	}
}

func TestJUnitIsNeverEmptyAndTellsFaultsFromFailures(t *testing.T) {
	if got := parseJUnit(t, &Report{Command: "diff"}).junitCounts; got != (junitCounts{Tests: 1}) {
		t.Errorf("a clean run: %+v", got)
	}
	faulty := &Report{Command: "check", Findings: FromErrors([]error{errors.New("no such file")})}
	if got := parseJUnit(t, faulty).junitCounts; got != (junitCounts{Tests: 1, Errors: 1}) {
		t.Errorf("a wrong call: %+v", got)
	}
}

func TestMarkdownHasTheGridAndTheVerdicts(t *testing.T) {
	wantParts(t, render(t, matrix(), Markdown, Style{}),
		"| CRD | 1.13 | 1.14 | 1.15 | 1.16 |", "| `routes.gateway.example.com` | ✓ | - | ✓ | ✗ |", "### Errors")
	wantParts(t, render(t, checkOfTwo(), Markdown, Style{}),
		"| widgets.example.com | 1.25 | 1.25..1.37 | 1.16..1.24 |  | 1.11..1.15 | `widgets.yaml:31`: `spec.size`: needs more |")
}

// awkward is text that some format would obey.
const awkward = "a\x1b[2J\x07\r\u009b\u202e\xff\x00 | b `c` <img src=x> [d](e) @f ]]> %0A\n::error::g\n```\n# h"

// awkwardReports has that text in every field, in each command's short and long layout.
func awkwardReports() []*Report {
	var reports []*Report
	for _, command := range []string{"build", "check", "verify", "diff"} {
		for _, size := range []int{1, 2 * screenful} {
			r := &Report{
				Command: command,
				CRDs:    []CRD{{Name: awkward, Output: awkward, MinVersion: "1.16", Versions: map[string]Verdict{"1.15": Dropped, "1.16": Accepted}}},
				Servers: []Server{{Version: awkward, Source: awkward, Output: awkward, Message: awkward, Result: NotTried, CRDs: map[string]Result{awkward: NotTried}}},
			}
			witness, _ := json.Marshal(awkward)
			for line := range size {
				for effect, severity := range map[Effect]Severity{Weakened: SeverityWarning, Breaking: SeverityError, Lossless: SeverityInfo} {
					r.Findings = append(r.Findings, Finding{
						Rule: "rule", Severity: severity, Effect: effect, Line: line, Target: "1.15", Allowed: line%2 == 1, Witness: witness,
						CRD: awkward, Version: awkward, Path: awkward, File: awkward, Message: awkward,
						Hint: awkward, Detail: awkward, Output: awkward, Server: awkward, Reason: awkward, Refusal: awkward,
					})
				}
			}
			reports = append(reports, r)
		}
	}
	return reports
}

func TestNoFormatPassesControlCharactersToATerminal(t *testing.T) {
	obeyed := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	for _, r := range awkwardReports() {
		for _, format := range Formats() {
			for _, style := range []Style{{}, {Verbose: true}, {Quiet: true}} {
				if got := render(t, r, format, style); strings.ContainsFunc(got, obeyed) {
					t.Errorf("%s as %s: %.300q", r.Command, format, got[strings.IndexFunc(got, obeyed):])
				}
			}
		}
	}
}

func TestUsersTextStaysTextInJSONAndJUnit(t *testing.T) {
	for _, r := range awkwardReports() {
		var back Report
		if err := json.Unmarshal([]byte(render(t, r, JSON, Style{})), &back); err != nil {
			t.Fatal(err)
		}
		wantText(t, back.Findings[0].Message, strings.ToValidUTF8(awkward, "\ufffd"))
		wantParts(t, parseJUnit(t, r).Suites[0].Cases[0].Failure.Text, "<img src=x> [d](e) @f ]]>")
	}
}

func TestUsersTextCannotStartAnAnnotation(t *testing.T) {
	annotation := regexp.MustCompile(`^::(error|warning|notice) (file=[^,:]+,(line=\d+,)?)?title=crdpatch[^,:]*::.*%250A`)
	for _, r := range awkwardReports() {
		for line := range strings.Lines(render(t, r, GitHub, Style{})) {
			if !annotation.MatchString(line) {
				t.Fatalf("%s: %q", r.Command, line)
			}
		}
	}
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	escapedOrCode := regexp.MustCompile("\\\\.|`[^`|]+`|</?(code|details|summary|br)>|@&#8203;")
	for _, r := range awkwardReports() {
		fence, columns := "", 0
		for line := range strings.Lines(render(t, r, Markdown, Style{Verbose: true})) {
			ticks := regexp.MustCompile("^`{3,}").FindString(strings.TrimSpace(line))
			if fence != "" || ticks != "" {
				if fence == "" {
					fence = ticks
				} else if len(ticks) >= len(fence) {
					fence = ""
				}
				continue
			}
			markup := escapedOrCode.ReplaceAllString(line, "")
			if strings.ContainsAny(markup, "<[@`") || strings.HasPrefix(markup, "# h") {
				t.Fatalf("%s: live markup in %q", r.Command, line)
			}
			pipes := strings.Count(markup, "|")
			if columns > 0 && pipes > 0 && pipes != columns {
				t.Fatalf("%s: %d pipes in a table of %d: %q", r.Command, pipes, columns, line)
			}
			columns = pipes
		}
		if fence != "" {
			t.Errorf("%s: a code block is left open", r.Command)
		}
	}
}

func TestJUnitHasTimesAndClassNamesThatJenkinsKeepsWhole(t *testing.T) {
	text := render(t, &Report{Command: "verify", Servers: []Server{{
		Version: "1.25", Result: Passed, Took: 1500 * time.Millisecond, CRDs: map[string]Result{"widgets.example.com": Passed},
	}}}, JUnit, Style{})
	wantParts(t, text, `<testsuite name="Kubernetes 1.25" tests="1" failures="0" errors="0" skipped="0" time="1.500">`,
		`<testcase name="widgets.example.com" classname="Kubernetes 1_25" time="0.000">`)
	if got := strings.Count(text, ` time="`); got != 3 {
		t.Errorf("%d of the three elements have a time:\n%s", got, text)
	}
}

func TestMarkdownFitsAJobSummaryAndEndsOutsideAnyBlock(t *testing.T) {
	for _, command := range []string{"build", "check", "verify", "diff"} {
		r := &Report{Command: command}
		for line := range 400 {
			r.Findings = append(r.Findings, Finding{
				Rule: "rule", Severity: SeverityError, Effect: Breaking, CRD: "widgets.example.com", File: "a.yaml", Line: line + 1,
				Path: fmt.Sprint("spec.f", line), Message: fmt.Sprint("fault ", line), Detail: strings.Repeat("```\nmore\n", 500),
				Witness: json.RawMessage(`[` + strings.Repeat(`"item",`, 500) + `1]`),
			})
		}
		text := render(t, r, Markdown, Style{Verbose: true})
		if len(text) >= 1<<20 || len(text) < 1000<<10 || !strings.HasSuffix(text, "400 errors and 0 other findings. `--format json` gives them all.\n") ||
			strings.Count(text, "````")%2 != 0 || strings.Count(text, "<details>") != strings.Count(text, "</details>") {
			t.Errorf("%s: %d bytes, which end:\n%s", command, len(text), text[max(0, len(text)-300):])
		}
	}
}

func (s *seconds) UnmarshalText(text []byte) error {
	took, err := time.ParseDuration(string(text) + "s")
	*s = seconds(took)
	return err
}
