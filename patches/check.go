package patches

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var minVersionRule = rule{name: "min-version"}

var objectAPIRule = rule{name: "object-api-version"}

// Check says what each release does with a CRD as it is. A finding is an error where the target
// does not accept the CRD or, with no target, where no release does. Any other object
// gets a zero result, and a warning if the target does not serve it.
func (e *Engine) Check(object *manifest.Object, target compat.Target) (report.CRD, []report.Finding) {
	if !object.IsCRD() {
		return report.CRD{}, unservedKind(object, target)
	}
	c := definitionOf(object)
	findings, oversize := unservedCRD(c, target), sizeProblems(c)
	if oversize == nil {
		findings = append(SizeWarnings(object), findings...)
	}
	problems := append(e.problems(c, target), oversize...)
	verdicts := verdictsOf(problems, c.API())
	result := report.CRD{Name: c.Name(), Versions: map[string]report.Verdict{}}
	for v, verdict := range verdicts {
		result.Versions[v.String()] = verdict
	}
	oldest := oldestAccepting(verdicts)
	if oldest != 0 {
		result.MinVersion = oldest.String()
	}
	within := target.Versions()
	if target.IsZero() {
		within = compat.All().Versions()
	}
	for _, p := range problems {
		if !slices.ContainsFunc(p.releases, func(v compat.Version) bool { return slices.Contains(within, v) }) {
			continue
		}
		finding := p.finding(within)
		if p.outcome >= compat.Dropped && !e.leaves(p.feature, target, &finding) {
			grade(&finding, p, target, oldest)
		}
		findings = append(findings, finding)
	}
	return result, append(findings, minVersionFindings(c, problems, oldest)...)
}

// grade sets how much it matters that some releases refuse or drop a part of the CRD.
func grade(finding *report.Finding, p problem, target compat.Target, oldest compat.Version) {
	switch {
	case !target.IsZero() || oldest == 0:
		finding.Severity = report.SeverityError
		if p.feature == compat.OneLetterKind {
			finding.Hint = longerKindHint
		} else if p.feature != "" {
			finding.Hint = "Change the target, or let `crdpatch build` lower the CRD for it."
		}
	case p.releases[len(p.releases)-1] < oldest:
		finding.Severity = report.SeverityInfo
	}
}

// Validate returns the errors of a CRD that no release would create, and nothing for any other.
func (e *Engine) Validate(object *manifest.Object) []report.Finding {
	if !object.IsCRD() {
		return nil
	}
	c := definitionOf(object)
	problems := e.problems(c, compat.Target{})
	var newest compat.Version
	for v, verdict := range verdictsOf(problems, c.API()) {
		if verdict == report.Accepted {
			return nil
		}
		if verdict != report.NotServed {
			newest = max(newest, v)
		}
	}
	var findings []report.Finding
	for _, p := range problems {
		if p.outcome == compat.Rejected && slices.Contains(p.releases, newest) {
			finding := p.finding(p.releases)
			finding.Severity = report.SeverityError
			findings = append(findings, finding)
		}
	}
	return findings
}

func (e *Engine) problems(c definition, target compat.Target) []problem {
	return append(e.judge(c, compat.All()), e.celProblems(c, target)...)
}

// MinVersion returns the oldest release that has each feature that a CRD uses, or 0, and the fields
// that set it. It is Check's minimum for a valid CRD, and cheaper: it leaves out the server's validation.
func (e *Engine) MinVersion(object *manifest.Object) (compat.Version, []report.Finding) {
	c := definitionOf(object)
	problems := slices.Concat(newSurvey(c, compat.All()).tableProblems(), e.celProblems(c, compat.Target{}), sizeProblems(c))
	oldest := oldestAccepting(verdictsOf(problems, c.API()))
	return oldest, minVersionFindings(c, problems, oldest)
}

func oldestAccepting(verdicts map[compat.Version]report.Verdict) compat.Version {
	for _, v := range compat.All().Versions() {
		if verdicts[v] == report.Accepted {
			return v
		}
	}
	return 0
}

func (e *Engine) celProblems(c definition, target compat.Target) []problem {
	if c.API() != compat.V1 {
		// No release has both v1beta1 and CEL.
		return nil
	}
	var problems []problem
	for _, schema := range c.Schemas() {
		for _, p := range e.cel.Check(schema.Root, target) {
			p.Finding.CRD, p.Finding.Version = c.Name(), crd.SoleVersion(schema)
			problems = append(problems, problem{place: p.Finding, outcome: p.Outcome, releases: p.Releases})
		}
	}
	return problems
}

func verdictsOf(problems []problem, api compat.API) map[compat.Version]report.Verdict {
	worst := map[compat.Version]compat.Outcome{}
	for _, p := range problems {
		for _, v := range p.releases {
			worst[v] = max(worst[v], p.outcome)
		}
	}
	verdicts := map[compat.Version]report.Verdict{}
	for _, v := range compat.All().Versions() {
		switch {
		case !v.Serves(api):
			verdicts[v] = report.NotServed
		case worst[v] == compat.Rejected:
			verdicts[v] = report.Rejected
		case worst[v] == compat.Dropped:
			verdicts[v] = report.Dropped
		default:
			verdicts[v] = report.Accepted
		}
	}
	return verdicts
}

func minVersionFindings(c definition, problems []problem, oldest compat.Version) []report.Finding {
	if oldest <= compat.Oldest {
		return nil
	}
	var findings []report.Finding
	add := func(finding report.Finding) {
		finding.Rule, finding.Severity = minVersionRule.name, report.SeverityInfo
		finding.SetHint("")
		findings = append(findings, finding)
	}
	previous := oldest - 1
	if !previous.Serves(c.API()) {
		add(use{node: c.Root.Get("apiVersion"), rule: &minVersionRule}.locate(c, report.Finding{
			Message: fmt.Sprintf("%s needs Kubernetes %s", c.API(), oldest),
		}))
	}
	for _, p := range problems {
		if p.outcome >= compat.Dropped && slices.Contains(p.releases, previous) {
			finding := p.place
			if p.feature != "" {
				finding.Message = fmt.Sprintf("%s needs Kubernetes %s", p.feature.Title(), oldest)
			}
			add(finding)
		}
	}
	return findings
}

func unservedCRD(c definition, target compat.Target) []report.Finding {
	unserved := slices.DeleteFunc(target.Versions(), func(v compat.Version) bool { return v.Serves(c.API()) })
	if len(unserved) == 0 {
		return nil
	}
	finding := use{node: c.Root.Get("apiVersion"), rule: &apiVersionRule}.locate(c, report.Finding{
		Severity: report.SeverityError,
		Lacking:  unserved,
		Message:  fmt.Sprintf("Kubernetes %s does not serve %s", compat.Spell(unserved), c.API()),
		Hint:     "Change the target, or let `crdpatch build` convert the CRD for it.",
	})
	finding.SetReleases(unserved)
	return []report.Finding{finding}
}

// unservedKind warns of an object that is no CRD. With no target, it is held to every release.
func unservedKind(object *manifest.Object, target compat.Target) []report.Finding {
	finding := report.Finding{Rule: objectAPIRule.name, Severity: report.SeverityWarning}
	finding.SetTarget(target)
	if target.IsZero() {
		target = compat.All()
	}
	unserved := slices.DeleteFunc(target.Versions(), func(v compat.Version) bool { return v.ServesKind(object.APIVersion(), object.Kind()) })
	if len(unserved) == 0 {
		return nil
	}
	name := object.Kind() + "/" + object.Name()
	finding.Subject, finding.Lacking = name, unserved
	finding.File, finding.Line = object.Root.Get("apiVersion").Position()
	finding.Message = fmt.Sprintf("%s: Kubernetes %s does not serve this kind in %s", name, compat.Spell(unserved), object.APIVersion())
	finding.Hint = fmt.Sprintf("Applying it fails there. A patch can leave it out: {drop: true, object: %s}", name)
	return []report.Finding{finding}
}
