package fix

import (
	"fmt"
	"testing"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// In this test's world, a name with no pattern is a finding, and one with a pattern needs a maxLength to install.
func TestATrialKeepsOnlyTheFixesThatInstallAndEndTheFinding(t *testing.T) {
	objects, err := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b},
  spec: {versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {properties: {name: {type: string}}}}}]}}`))
	must(t, err)
	name := func(d crd.Definition) *manifest.Node { return d.Schema("v1").Get("properties", "name") }
	set := func(title, keyword string, value *manifest.Node) report.Fix {
		return report.Fix{Title: title, Safe: true, Edits: []report.Edit{finding.SetKeyword(field("name"), keyword, value)}}
	}
	lax := report.Finding{Rule: "lax", Severity: report.SeverityWarning, Version: "v1", Path: "name"}
	trial := Trial{
		CRD: crd.Of(objects[0]),
		Find: func(d crd.Definition, _ report.Finding) []report.Finding {
			if name(d).Get("pattern") != nil {
				return nil
			}
			return []report.Finding{lax}
		},
		Judge: func(d crd.Definition) (verdict Verdict) {
			bound := set("Bound it", "maxLength", manifest.NewInt(9))
			bound.Safe, bound.Changes = false, "A longer name is now refused."
			if pattern := name(d).Get("pattern"); pattern.Text() == "(" {
				verdict.Errors = []report.Finding{{Rule: "invalid", Severity: report.SeverityError}}
			} else if pattern != nil && name(d).Get("maxLength") == nil {
				verdict.Errors = []report.Finding{{Rule: "cost", Severity: report.SeverityError, Version: "v1", Fixes: []report.Fix{bound}}}
			}
			return verdict
		},
	}
	findings := []report.Finding{lax}
	findings[0].Fixes = []report.Fix{
		set("Breaks the CRD", "pattern", manifest.NewString("(")),
		set("Leaves the finding", "title", manifest.NewString("x")),
		{Title: "Has no place", Edits: []report.Edit{finding.RemoveKeyword(field("other"), "type")}},
		set("Works with a bound", "pattern", manifest.NewString("^a")),
		set("Works with a bound", "pattern", manifest.NewString("^b")),
	}
	trial.Sift(findings)
	got := findings[0].Fixes
	if len(got) != 1 || got[0].Title != "Works with a bound" || got[0].Safe || got[0].Changes != "A longer name is now refused." || len(got[0].Edits) != 2 {
		t.Errorf("got %+v", got)
	}
	if name(trial.CRD).Get("pattern") != nil {
		t.Error("the trial changed the CRD itself")
	}
}

func TestTheFixesOfManyRulesOnOneFieldAreTriedTogetherUnlessOneFails(t *testing.T) {
	const count = 6
	for failing, wantSearches := range map[int]int{-1: 1, 2: 1 + count} {
		root := manifest.NewMap()
		var findings []report.Finding
		for n := range count {
			rule := fmt.Sprint("bad", n)
			crd.AppendTo(root, crd.XValidations, manifest.NewMap().Set("rule", manifest.NewString(rule)))
			edit := finding.SetInRule(nil, n, "rule", map[bool]string{false: "good", true: "bad again"}[n == failing])
			findings = append(findings, report.Finding{Rule: "bad", Version: "v1", Path: ".", Subject: rule, Fixes: []report.Fix{{Title: "Mend it", Edits: []report.Edit{edit}}}})
		}
		objects, err := manifest.Parse("crd.yaml", fmt.Appendf(nil, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b},
  spec: {versions: [{name: v1, storage: true, schema: {openAPIV3Schema: %s}}]}}`, root.JSON()))
		must(t, err)
		searches := 0
		trial := Trial{CRD: crd.Of(objects[0]), Judge: func(crd.Definition) Verdict { return Verdict{} }}
		trial.Find = func(d crd.Definition, f report.Finding) (left []report.Finding) {
			searches++
			for _, entry := range d.Schema("v1").Get(crd.XValidations).Items() {
				if rule := entry.Get("rule").Text(); rule != "good" {
					left = append(left, report.Finding{Rule: f.Rule, Version: f.Version, Path: f.Path, Subject: rule})
				}
			}
			return left
		}
		trial.Sift(findings)
		for n, f := range findings {
			if (len(f.Fixes) == 0) != (n == failing) || searches != wantSearches {
				t.Errorf("with fix %d failing, finding %d has %d fixes after %d searches", failing, n, len(f.Fixes), searches)
			}
		}
	}
}
