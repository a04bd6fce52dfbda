package cel

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Lower edits the rules of one openAPIV3Schema so that each release of the target that has CEL takes them,
// and reports whether it gave the schema keywords in their place. Where a finding is an error, nothing is changed.
func (e *Engine) Lower(schema *manifest.Node, hasStatus bool, target compat.Target) (findings []report.Finding, addedKeywords bool) {
	l := &lowering{
		engine: e, schema: schema, hasStatus: hasStatus, on: releasesOf(target),
		changes: map[*manifest.Node][]change{}, meanings: map[*manifest.Node]*expression{}, isLimited: map[*manifest.Node]bool{},
	}
	if l.on == 0 {
		return nil, false
	}
	entries := l.survey()
	if len(entries) == 0 {
		return nil, false
	}
	var troubled []entry
	advice := e.advise(entries, l.on)
	refuse := func(at entry, objections []objection) {
		for n, o := range objections {
			if o.rule == costRule && o.outcome == compat.Rejected && o.on.has(compat.Newest) {
				objections[n].hint = strings.Replace(o.hint, costHint, advice(at, o.key), 1)
			}
		}
		findings = append(findings, at.errors(objections, l.on)...)
	}
	for _, at := range entries {
		objections := at.objections()
		refuse(at, objections)
		if slices.ContainsFunc(objections, func(o objection) bool { return o.outcome != compat.Works && o.on&l.on != 0 }) {
			troubled = append(troubled, at)
		}
		for _, o := range objections {
			if o.outlivesLowering && o.on&l.on != 0 {
				warning := at.finding(o.rule, o.key, o.message)
				warning.Severity, warning.Hint = report.SeverityWarning, o.hint
				l.changes[at.node] = append(l.changes[at.node], change{finding: warning})
			}
		}
		l.meanings[at.node] = at.expression(ruleKey, at.optionalOldSelf())
	}
	if refuse(e.totalObjections(entries)); len(findings) > 0 {
		return findings, false
	}
	for _, at := range troubled {
		l.lowerEntry(at)
	}
	findings = append(l.fitCost(), l.timeWarnings(entries)...)
	for _, at := range entries {
		for _, c := range l.changes[at.node] {
			findings = append(findings, c.finding)
		}
	}
	return findings, l.addedKeywords
}

// Broken returns an error for each rule of a field that compiles on no release.
func (e *Engine) Broken(field *manifest.Field) (findings []report.Finding) {
	at := e.newSite(field, false)
	for _, node := range field.Schema.Get(crd.XValidations).Items() {
		own := entry{at, node}
		if x := own.expression(ruleKey, own.optionalOldSelf()); x != nil && x.failure != "" {
			findings = append(findings, own.errors(own.objections(), everyRelease())...)
		}
	}
	return findings
}

// errors returns the objections of each key that the target reads and that no release accepts.
func (e entry) errors(objections []objection, target releases) []report.Finding {
	refused := map[string]releases{}
	isRefusal := func(f objection) bool { return f.outcome == compat.Rejected || f.rule == invalidRule }
	for _, f := range objections {
		if isRefusal(f) {
			refused[f.key] |= f.on
		}
	}
	var findings []report.Finding
	for _, f := range objections {
		known := everyRelease()
		if feature := keyFeature(f.key); feature != "" {
			known = having(feature)
		}
		// What the newest release holds against it is what the user has to mend.
		if isRefusal(f) && f.on.has(compat.Newest) && known&target != 0 && e.asMeant(f.key, known)&^refused[f.key] == 0 {
			finding := e.finding(f.rule, f.key, f.message)
			finding.Severity, finding.Hint = report.SeverityError, f.hint
			findings = append(findings, finding)
		}
	}
	return findings
}

// asMeant narrows releases to those that read the key as its author did.
func (e entry) asMeant(key string, known releases) releases {
	if e.optionalOldSelf() && (key == ruleKey || key == messageExpressionKey) {
		return known & having(compat.CELOptionalOldSelf)
	}
	return known
}

// lowering is one run of Lower.
type lowering struct {
	engine *Engine
	schema *manifest.Node
	on     releases
	// changes are kept by entry, since removing a rule or key voids what was done to it before.
	changes map[*manifest.Node][]change
	// meanings has what each entry's rule is to check, before it is spelt for the target.
	meanings map[*manifest.Node]*expression
	// isLimited marks the rules that now pass the objects which are too large for them.
	isLimited                map[*manifest.Node]bool
	hasStatus, addedKeywords bool
}

func (l *lowering) survey() []entry { return l.engine.survey(l.schema, l.hasStatus) }

func (l *lowering) meant(at entry) *expression { return l.meanings[at.node] }

type change struct {
	key, why string
	finding  report.Finding
}

func (l *lowering) lowerEntry(at entry) {
	if !l.lowerOldSelf(at) || !l.lowerExpression(at, ruleKey) {
		return
	}
	for _, key := range []string{messageExpressionKey, reasonKey, fieldPathKey} {
		if feature := keyFeature(key); at.node.Get(key) != nil && l.on.lack(feature) {
			l.remove(at, key, messageRule, fmt.Sprintf("it needs Kubernetes %s", feature.Since()))
		}
	}
	l.lowerExpression(at, messageExpressionKey)
}

// lowerExpression reports whether the key is still there.
func (l *lowering) lowerExpression(at entry, key string) bool {
	x := at.expression(key, at.optionalOldSelf())
	if x == nil {
		return false
	}
	if x.failure != "" {
		l.remove(at, key, oldSelfRule, "it does not compile without optionalOldSelf")
		return false
	}
	needs := x.lacking(l.on)
	if len(needs) == 0 {
		return true
	}
	lowered, blamed := x.spelledFor(l.on), needs[0]
	left := lowered.lacking(l.on)
	// Blame what the user wrote, and not what a rewrite brought in; a function before the syntax around it.
	for _, stubborn := range slices.Concat(left, rewrite(x, syntaxRewrites(l.on)).lacking(l.on)) {
		if slices.ContainsFunc(needs, func(u use) bool { return u.feature == stubborn.feature }) {
			blamed = stubborn
			break
		}
	}
	why := blamed.refusal()
	if _, outruns := at.outruns(lowered, x); len(left) == 0 && (!outruns || key != ruleKey) {
		l.respell(at, key, lowered.text, ruleFor(blamed.feature), why)
		return true
	}
	if len(left) == 0 {
		why += ", and the older spelling is too costly"
	}
	if key == ruleKey {
		l.salvage(at, ruleFor(blamed.feature), why, true)
	} else {
		l.remove(at, key, ruleFor(blamed.feature), why)
	}
	return at.node.Get(key) != nil
}

// lacking returns the uses that keep the expression from one of the releases.
func (x *expression) lacking(on releases) []use {
	return slices.DeleteFunc(slices.Clone(x.uses), func(u use) bool {
		if x.isMessage {
			return on&^where(u.feature, compat.Misjudged)&^having(u.feature) == 0
		}
		return !on.lack(u.feature)
	})
}

func (l *lowering) respell(at entry, key, text, rule, why string) {
	finding := at.finding(rule, key, fmt.Sprintf("%s, so the %s now reads: %s", why, key, oneLine(text)))
	finding.Effect, finding.Severity = report.Lossless, report.SeverityInfo
	at.node.Get(key).Value = text
	l.changes[at.node] = append(l.changes[at.node], change{key, why, finding})
}

// remove takes a key other than the rule out of the entry.
func (l *lowering) remove(at entry, key, rule, why string) {
	finding := at.finding(rule, key, fmt.Sprintf("removed the rule's %s: %s", key, why))
	finding.Effect, finding.Impact, finding.Severity = report.Weakened, report.Display, report.SeverityWarning
	if rule == costRule {
		finding.Hint = costHint
	}
	if value := at.node.Delete(key); isBlank(value) || key == optionalOldSelfKey || key == reasonKey && value.Value == string(apiextensions.FieldValueInvalid) {
		finding.Effect, finding.Impact, finding.Severity = report.Lossless, "", report.SeverityInfo
	}
	kept := slices.DeleteFunc(l.changes[at.node], func(c change) bool { return c.key == key })
	l.changes[at.node] = append(kept, change{key, why, finding})
}

// oneLine fits an expression in a message.
func oneLine(text string) string { return excerpt.Start(strings.Join(strings.Fields(text), " "), 120) }
