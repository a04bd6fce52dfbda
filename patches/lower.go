package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// lowering is the work on one CRD for one target.
type lowering struct {
	definition
	engine  *Engine
	support compat.Support
	// forfeited are features that the target has, but only for a structural schema.
	forfeited []compat.Feature
	// rule is the one at work.
	rule     *rule
	findings []report.Finding
}

// Lower edits a CRD in place so that it works on each release of the target, which must be
// one of Target.Manifests. siblings are the targets of the variants that ship beside it.
// An error among the findings means that no such CRD exists. Any other object stays as it is.
func (e *Engine) Lower(object *manifest.Object, target compat.Target, siblings []compat.Target) []report.Finding {
	if target.IsZero() {
		return nil
	}
	if !object.IsCRD() {
		return unservedKind(object, target)
	}
	original := definitionOf(object)
	originalAPI, originalPrunes := original.API(), original.Prunes()
	l := e.lower(original, target)
	l.statePruning(originalAPI, originalPrunes, siblings)
	if !report.Failed(l.findings) {
		l.judgeResult()
	}
	return l.findings
}

func (e *Engine) lower(c definition, target compat.Target) *lowering {
	l := &lowering{definition: c, engine: e, support: target.Support(target.APIFor(c.API()))}
	l.convert()
	l.applyPasses()
	again := false
	for _, schema := range l.Schemas() {
		findings, addedKeywords := e.cel.Lower(schema.Root, l.hasStatus(schema.Root), target)
		l.adopt(crd.SoleVersion(schema), findings)
		again = again || addedKeywords
	}
	// The keywords that stand in for rules may need lowering too.
	if again && !report.Failed(l.findings) {
		l.applyPasses()
	}
	l.shareIdentical()
	return l
}

func (l *lowering) applyPasses() {
	fields := l.fields()
	for _, rule := range passes() {
		if rule.lower == nil || !slices.ContainsFunc(finding.FeaturesOf(rule.name), l.lacks) {
			continue
		}
		uses := slices.DeleteFunc(find(l.definition, fields, rule), func(u use) bool {
			return !l.lacks(u.feature) || l.engine.covers != nil && l.engine.leaves(u.feature, l.support.Target, new(u.locate(l.definition, report.Finding{})))
		})
		if len(uses) > 0 {
			l.rule = rule
			rule.lower(l, uses)
			fields = l.fields()
		}
	}
}

// adopt takes over the findings about a schema's CEL rules.
func (l *lowering) adopt(version string, findings []report.Finding) {
	for _, result := range findings {
		result.CRD, result.Version = l.Name(), version
		result.SetTarget(l.support.Target)
		l.findings = append(l.findings, result)
	}
}

func (l *lowering) lacks(feature compat.Feature) bool {
	if feature == compat.GeneratorNoise {
		// It does no harm, but has no place in a manifest that is rewritten anyway.
		return l.support.Outcome(feature) != compat.Works
	}
	return l.support.Lacks(feature) || slices.Contains(l.forfeited, feature)
}

// judgeResult turns what the target would still refuse into errors, and what it
// would not enforce into notes.
func (l *lowering) judgeResult() {
	for _, p := range l.engine.judge(l.definition, l.support.Target) {
		result := p.finding(l.support.Target.Versions())
		result.SetTarget(l.support.Target)
		if p.outcome >= compat.Dropped && !l.engine.leaves(p.feature, l.support.Target, &result) {
			result.Severity = report.SeverityError
		}
		l.findings = append(l.findings, result)
	}
}

// lossless reports a change that keeps the CRD's meaning.
func (l *lowering) lossless(u use, what string) {
	l.addBecause(u, report.Finding{Severity: report.SeverityInfo, Effect: report.Lossless, Message: what})
}

// weakened reports a change that gives something up.
func (l *lowering) weakened(u use, impact report.Impact, what string) {
	l.addBecause(u, report.Finding{Severity: report.SeverityWarning, Effect: report.Weakened, Impact: impact, Message: what})
}

// stop reports that the guarantees cannot hold, with the patch that would settle it.
func (l *lowering) stop(u use, what, hint string) {
	l.addBecause(u, report.Finding{Severity: report.SeverityError, Message: what, Hint: hint})
}

// remove deletes the used key, and reports the loss unless it was a zero value.
func (l *lowering) remove(u use, impact report.Impact, consequence string) {
	u.holder.Delete(u.node.Key)
	if u.isZero {
		l.lossless(u, u.node.Key+" removed")
		return
	}
	l.weakened(u, impact, u.node.Key+" removed, so "+consequence)
}

// addBecause ends the finding's message with the releases that call for it.
func (l *lowering) addBecause(u use, result report.Finding) {
	result.Message, result.Lacking = l.because(u, result.Message), l.lacking(u)
	l.add(u, result)
}

func (l *lowering) add(u use, result report.Finding) {
	u.rule = l.rule
	result = u.locate(l.definition, result)
	result.SetTarget(l.support.Target)
	l.findings = append(l.findings, result)
}

// because adds to a change the releases that call for it.
func (l *lowering) because(u use, what string) string {
	if u.feature == "" {
		return what
	}
	if !l.support.Lacks(u.feature) && slices.Contains(l.forfeited, u.feature) {
		return what + ": the schema is not structural, which " + u.feature.Title() + " demands"
	}
	return what + ": " + describe(u.feature, l.support.Outcome(u.feature), l.lacking(u))
}

// lacking returns the releases of the target that treat a use worst.
func (l *lowering) lacking(u use) []compat.Version {
	if u.feature == "" {
		return nil
	}
	worst := l.support.Outcome(u.feature)
	return slices.DeleteFunc(l.support.Target.Versions(), func(v compat.Version) bool { return u.feature.On(v, l.support.API) != worst })
}

// locate fills in where a finding belongs. A node that an edit made has the line of the nearest one that was read.
func (u use) locate(c definition, result report.Finding) report.Finding {
	result.Rule, result.CRD, result.Version, result.Path = u.rule.name, c.Name(), u.version, "."
	result.Feature = u.feature
	if u.node != nil {
		result.Keyword = u.node.Key
	}
	candidates := []*manifest.Node{u.node, u.holder}
	if u.field != nil {
		result.Path = u.field.Path().String()
		for f := u.field; f != nil; f = f.Parent {
			candidates = append(candidates, f.Schema)
		}
	}
	for _, node := range append(candidates, c.Root) {
		result.File, result.Line = node.Position()
		if result.File != "" {
			break
		}
	}
	return result
}
