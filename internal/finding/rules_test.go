package finding_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/glob"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func TestEachRuleOfAGroupHasItsOwnNameAndASentence(t *testing.T) {
	for _, group := range finding.Groups() {
		seen := map[string]bool{}
		for _, rule := range group.Rules {
			if rule.Name == "" || seen[rule.Name] || !strings.HasSuffix(rule.Doc, ".") {
				t.Errorf("the rule %q of %s is repeated, or lacks its name or text", rule.Name, group.Commands)
			}
			seen[rule.Name] = true
		}
	}
}

func entryFor(t *testing.T, rule string) finding.Allowance {
	t.Helper()
	source, err := manifest.ParseNode("crdpatch.yaml", []byte(`{rule: "`+rule+`"}`))
	if err != nil {
		t.Fatal(err)
	}
	return finding.Allowance{Rule: []glob.Pattern{glob.Pattern(rule)}, Source: source}
}

func TestEachListCoversOnlyItsOwnKindOfFinding(t *testing.T) {
	loss := report.Finding{Rule: "cel", Severity: report.SeverityWarning, Effect: report.Weakened}
	refusal := report.Finding{Rule: finding.CRDRefused, Severity: report.SeverityError}
	for name, test := range map[string]struct {
		key   finding.Key
		found report.Finding
		// want is the severity of a covered finding, and empty for one that is not covered.
		want report.Severity
	}{
		"a loss":                  {finding.AllowLoss, loss, report.SeverityWarning},
		"a lossless change":       {finding.AllowLoss, report.Finding{Effect: report.Lossless}, ""},
		"a field that is left":    {finding.Leave, loss, report.SeverityInfo},
		"a warning of check":      {finding.CheckAllow, report.Finding{Severity: report.SeverityWarning}, report.SeverityWarning},
		"an error of check":       {finding.CheckAllow, refusal, ""},
		"a breaking change":       {finding.DiffAllow, report.Finding{Severity: report.SeverityError, Effect: report.Breaking}, report.SeverityWarning},
		"a lossy conversion":      {finding.VerifyAllow, report.Finding{Rule: finding.ConversionLost, Severity: report.SeverityError}, report.SeverityInfo},
		"a CRD that is not taken": {finding.VerifyAllow, refusal, ""},
	} {
		var policy finding.Policy
		covered := policy.List(test.key, []finding.Allowance{entryFor(t, "*")}, nil).Allow(&test.found)
		if covered != (test.want != "") || covered && test.found.Severity != test.want || covered == (policy.Unused() != nil) {
			t.Errorf("%s: covered is %t, as %+v, and unused are %v", name, covered, test.found, policy.Unused())
		}
	}
}

func TestAnEntryIsUnusedOnlyWhereItsCheckRan(t *testing.T) {
	var policy finding.Policy
	entries := []finding.Allowance{entryFor(t, "upgrade-*"), entryFor(t, finding.ApplyRefused), entryFor(t, finding.ConversionLost)}
	policy.List(finding.VerifyAllow, entries, nil).Skipped(finding.UpgradePruned)
	// A second output inherits the entries, and needs one.
	policy.List(finding.VerifyAllow, entries, nil).Allow(&report.Finding{Rule: finding.ConversionLost})
	var unused []string
	for _, f := range policy.Unused() {
		unused = append(unused, f.Subject)
	}
	if !slices.Equal(unused, []string{"{rule: apply-refused}"}) {
		t.Errorf("unused are %q", unused)
	}
}
