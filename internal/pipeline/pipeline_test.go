package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

// widgets has a default, which v1beta1 lacks, and a rule that needs 1.31.
const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 1}
              address: {type: string, maxLength: 64, x-kubernetes-validations: [{rule: isIP(self)}]}
`

// inProject returns the options for a folder with widgets.yaml and a config.
func inProject(t *testing.T, config string) Options {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"widgets.yaml": widgets, "crdpatch.yaml": "inputs: widgets.yaml\n" + config} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Dir: dir}
}

func mustBuild(t *testing.T, options Options) *Result {
	t.Helper()
	result, err := Build(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func ofRule(findings []report.Finding, rule string) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.Rule != rule })
}

func TestATargetIsCutWhereOneManifestCannotServe(t *testing.T) {
	for config, want := range map[string]string{
		"target: 1.25..":                     "1.25..",
		"target: 1.14..":                     "1.14..1.15, 1.16..",
		"target: [1.31, 1.25, 1.31]":         "1.25, 1.31",
		"target: 1.15..1.16\nsplit: true":    "1.15, 1.16",
		"outputs: {a: {target: 1.20..1.21}}": "1.20..1.21",
	} {
		if got := spell(mustBuild(t, inProject(t, config)).Outputs[0].ranges()); got != want {
			t.Errorf("%q gives the variants %s, not %s", config, got, want)
		}
	}
}

func TestAReleaseOutsideEachVariantGetsTheNearestThatItServes(t *testing.T) {
	out := Output{Variants: []Variant{{Target: compat.Target{From: 13, To: 15}}, {Target: compat.Target{From: 25, To: 28}}}}
	for release, want := range map[compat.Version]int{11: 0, 14: 0, 21: 0, 22: 1, 26: 1, 35: 1} {
		if got := out.variantFor(release); got != want {
			t.Errorf("%s gets variant %d, not %d", release, got, want)
		}
	}
}

func TestAnInheritedAllowanceIsUnusedOnlyIfNoOutputNeedsIt(t *testing.T) {
	options := inProject(t, `allowLoss: [{rule: "*"}]
outputs: {old: {target: 1.14, path: old}, new: {target: 1.31.., path: new}}`)
	for _, only := range [][]string{nil, {"new"}} {
		options.Only = only
		if result := mustBuild(t, options); report.Failed(result.Findings) || len(ofRule(result.Findings, "unused-allowance")) > 0 {
			t.Errorf("with --only %v: %+v", only, result.Findings)
		}
	}
	result := mustBuild(t, inProject(t, "allowLoss: [{rule: map-type}]\ntarget: 1.14"))
	if !report.Failed(ofRule(result.Findings, "default")) || len(ofRule(result.Findings, "unused-allowance")) != 1 {
		t.Errorf("a list that covers nothing gives %+v", result.Findings)
	}
}

func TestCheckSaysOnceWhatSeveralTargetsShare(t *testing.T) {
	options := inProject(t, "")
	options.Inputs, options.Targets = []string{"widgets.yaml"}, []string{"1.20", "1.22", "1.28", "1.29"}
	r, err := Check(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	// Each of the first two names its own release as the one that drops CEL.
	if len(ofRule(r.Findings, "cel")) != 2 || len(ofRule(r.Findings, "cel-function")) != 1 || len(ofRule(r.Findings, "min-version")) != 1 {
		t.Errorf("got %+v", r.Findings)
	}
}

// verdicts returns all that is decided of findings after they are made: the losses that fail the
// build, what is allowed, the unused entries, and what a CI system counts.
func verdicts(t *testing.T, options Options, reword func(string) string) string {
	t.Helper()
	cfg, err := LoadConfig(options)
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(cfg, options)
	built, err := p.buildOutput(t.Context(), newPlan(cfg.Top, cfg.Dir, options))
	if err != nil {
		t.Fatal(err)
	}
	findings := built.Variants[0].Findings
	for at, f := range findings {
		findings[at].Message, findings[at].Hint = reword(f.Message), reword(f.Hint)
	}
	p.judgeLosses(built)
	r := &report.Report{Command: "build", Findings: append(findings, p.allow.Unused()...)}
	p.finish(r, report.SeverityWarning)
	var junit, text strings.Builder
	if err := r.Write(&junit, report.JUnit, report.Style{}); err != nil {
		t.Fatal(err)
	}
	for _, f := range r.Findings {
		fmt.Fprintln(&text, f.ID(), f.Severity, f.Allowed, f.Releases)
	}
	return text.String() + strings.Split(junit.String(), "\n")[1]
}

func TestVerdictsSurviveARewording(t *testing.T) {
	options := inProject(t, "target: 1.14\nallowLoss: [{rule: default}, {rule: map-type}]")
	want := verdicts(t, options, func(text string) string { return text })
	if !strings.Contains(want, "error false") || !strings.Contains(want, "warning true") {
		t.Fatalf("the project has no verdicts of both kinds:\n%s", want)
	}
	for _, words := range []string{"", "x-kubernetes-validations needs Kubernetes 1.99 (column 3)"} {
		if got := verdicts(t, options, func(string) string { return words }); got != want {
			t.Errorf("with each text as %q, got:\n%s\nwant:\n%s", words, got, want)
		}
	}
}
