package patches

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

// problem is one thing that some releases do to one place in a CRD.
type problem struct {
	place    report.Finding
	outcome  compat.Outcome
	releases []compat.Version
	// feature is set where the table explains the problem; otherwise place has a message.
	feature compat.Feature
}

// finding words the problem for those of its releases that are of interest.
func (p problem) finding(within []compat.Version) report.Finding {
	finding := p.place
	releases := slices.DeleteFunc(slices.Clone(p.releases), func(v compat.Version) bool { return !slices.Contains(within, v) })
	finding.SetReleases(releases)
	if p.feature != "" {
		finding.Message, finding.Lacking = describe(p.feature, p.outcome, releases), releases
	}
	finding.Severity = report.SeverityWarning
	if p.outcome == compat.Ignored {
		finding.Severity, finding.Impact = report.SeverityInfo, report.Validation
	}
	return finding
}

// describe says what some releases do with a feature.
func describe(feature compat.Feature, outcome compat.Outcome, releases []compat.Version) string {
	form := "Kubernetes %s refuses %s"
	switch outcome {
	case compat.Ignored:
		form = "Kubernetes %s does not enforce %s"
	case compat.Varies:
		form = "some builds of Kubernetes %s refuse %s"
	case compat.Misjudged:
		form = "Kubernetes %s refuses good objects, given %s"
	case compat.KubectlRefuses:
		form = "kubectl %s refuses %s"
	case compat.Dropped:
		form = "Kubernetes %s silently drops %s"
	case compat.Works, compat.Rejected:
	}
	return fmt.Sprintf(form, compat.Spell(releases), feature.Title())
}

// judge returns the problems of a CRD on those releases of the target that serve it,
// apart from those inside CEL rules.
func (e *Engine) judge(c definition, target compat.Target) []problem {
	s := newSurvey(c, target)
	return append(s.tableProblems(), s.validationProblems(e.definitions)...)
}

// survey is what a CRD uses, and the releases to judge it on.
type survey struct {
	definition
	uses     []use
	releases []compat.Version
	// structural holds the releases that demand a structural schema of it.
	structural map[compat.Version]bool
}

func newSurvey(c definition, target compat.Target) survey {
	s := survey{definition: c, uses: find(c, c.fields(), passes()...), structural: map[compat.Version]bool{}}
	for _, v := range target.Versions() {
		if v.Serves(c.API()) {
			s.releases = append(s.releases, v)
			s.structural[v] = demandsStructural(c, s.uses, v)
		}
	}
	return s
}

func (s survey) tableProblems() []problem {
	type kind struct {
		feature                           compat.Feature
		isZero, defaulted, isRuleInBranch bool
	}
	// Thousands of uses share a few features.
	byKind := map[kind][]problem{}
	var problems []problem
	for _, u := range s.uses {
		key := kind{u.feature, u.isZero, u.defaulted, u.isRuleInBranch()}
		if _, known := byKind[key]; !known {
			byKind[key] = s.featureProblems(u)
		}
		for _, p := range byKind[key] {
			p.place = u.locate(s.definition, p.place)
			problems = append(problems, p)
		}
	}
	return problems
}

// featureProblems returns a problem for each way in which the releases fail a use, without its place.
func (s survey) featureProblems(u use) []problem {
	if u.feature == compat.GeneratorNoise {
		return nil
	}
	var problems []problem
	for _, v := range s.releases {
		for _, patch := range u.feature.EarlyPatches(compat.Only(v)) {
			message := fmt.Sprintf("on Kubernetes %s before %[1]s.%d, %s", v, patch.Fixed, patch.How)
			problems = append(problems, problem{place: report.Finding{Message: message, Lacking: []compat.Version{v}}, releases: []compat.Version{v}})
		}
		outcome := u.outcome(v, s.API())
		if u.rule == &patternRule && outcome == compat.Misjudged && s.structural[v] {
			outcome = compat.Rejected
		}
		if outcome == compat.Works || u.feature == compat.ClosedBranch && !s.structural[v] {
			continue
		}
		at := slices.IndexFunc(problems, func(p problem) bool { return p.outcome == outcome })
		if at < 0 {
			at = len(problems)
			problems = append(problems, problem{outcome: outcome, feature: u.feature})
		}
		problems[at].releases = append(problems[at].releases, v)
	}
	return problems
}
