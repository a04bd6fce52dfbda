// Package finding holds what all commands share about their findings: the list of rules, the edits
// that fixes are made of, and the policy by which crdpatch.yaml allows a finding.
//
// A finding is a [report.Finding]. It is data first: a rule, a place, a feature and the releases on
// which it holds. Its message and hint are made from those, for people, and no code reads them.
//
//	f := report.Finding{Rule: finding.LaxDuration, CRD: "widgets.example.com", Version: "v1", Path: "spec.timeout", Keyword: "pattern"}
//	f.Fixes = []report.Fix{{
//		Title:   "Give it the pattern of a Go duration",
//		Changes: "A string that is no duration is now refused.",
//		Edits:   []report.Edit{finding.SetKeyword(path, "pattern", duration)},
//	}}
//	f.Message = "the field takes any string, but its Go type reads only a duration"
//
// To add a rule, add its row to the file of its group, such as rules_check.go. `crdpatch explain`,
// shell completion, docs/rules.md and the allow lists all read those rows.
package finding

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// Rule explains a name that findings carry. Two groups may use one name for kindred things.
type Rule struct {
	Name, Doc string
	// Features are the rows of the compat table that the rule looks for.
	Features []compat.Feature
	// Allowable is set on a rule of verify whose findings verify.allow can accept.
	Allowable bool
}

// Group is the rules that the same commands report.
type Group struct {
	// Commands names them, as in "a rule of build and check".
	Commands string
	Rules    []Rule
}

// Groups returns every rule, in the order in which `crdpatch explain` lists them.
func Groups() []Group {
	return []Group{
		{"build and check", Lowering()},
		{"check", checkRules},
		{"verify", verifyRules},
		{"diff", diffRules},
		{"impact", impactRules},
		{"check, and verify --go-client", goTypeRules},
		{"any run on Go packages", goRules},
		{"any run", runRules},
	}
}

// Lowering returns the rules about what a release lacks, sorted by name.
func Lowering() []Rule {
	rules := slices.Concat(loweringRules, celRules)
	slices.SortFunc(rules, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return rules
}

// Names returns the name of each rule, once and sorted.
func Names() (names []string) {
	for _, group := range Groups() {
		for _, rule := range group.Rules {
			names = append(names, rule.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// FeaturesOf returns the features that a rule of build and check looks for.
func FeaturesOf(name string) []compat.Feature {
	for _, rules := range [][]Rule{loweringRules, celRules} {
		if at := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Name == name }); at >= 0 {
			return rules[at].Features
		}
	}
	return nil
}

// CELRuleOf returns the rule that covers a feature of CEL. What no other rule lists counts as syntax.
func CELRuleOf(feature compat.Feature) string {
	for _, rule := range celRules {
		if slices.Contains(rule.Features, feature) {
			return rule.Name
		}
	}
	return CELSyntax
}
