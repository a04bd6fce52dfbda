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

// Lower edits the rules of one openAPIV3Schema so that each release of the target that has CEL
// takes them. Where a finding is an error, the schema is left as it was.
func (e *Engine) Lower(schema *manifest.Node, target compat.Target) []report.Finding {
	on := releasesOf(target)
	if on == 0 {
		return nil
	}
	entries := e.survey(schema)
	if len(entries) == 0 {
		return nil
	}
	l := &lowering{engine: e, schema: schema, on: on, changes: map[*manifest.Node][]change{}, written: map[*manifest.Node]string{}}
	var errors []report.Finding
	var troubled []entry
	for _, at := range entries {
		objections := at.objections()
		errors = append(errors, at.errors(objections, on)...)
		if slices.ContainsFunc(objections, func(f objection) bool { return f.outcome != compat.Works && f.on&on != 0 }) {
			troubled = append(troubled, at)
		}
		for _, f := range objections {
			if f.outlivesLowering && f.on&on != 0 {
				warning := at.finding(f.rule, f.key, f.message)
				warning.Severity, warning.Hint = report.SeverityWarning, f.hint
				l.changes[at.node] = append(l.changes[at.node], change{finding: warning})
			}
		}
		l.written[at.node] = at.node.Get(ruleKey).Text()
	}
	dearest, totals := e.totalObjections(entries)
	if errors = append(errors, dearest.errors(totals, on)...); len(errors) > 0 {
		return errors
	}
	for _, at := range troubled {
		l.lowerEntry(at)
	}
	findings := l.fitCost()
	for _, at := range entries {
		for _, c := range l.changes[at.node] {
			findings = append(findings, c.finding)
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
		if isRefusal(f) && f.on.has(compat.Newest) && known&target != 0 && e.meant(f.key, known)&^refused[f.key] == 0 {
			finding := e.finding(f.rule, f.key, f.message)
			finding.Severity, finding.Hint = report.SeverityError, f.hint
			findings = append(findings, finding)
		}
	}
	return findings
}

// meant narrows releases to those that read the key as its author did.
func (e entry) meant(key string, known releases) releases {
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
	// written has each entry's rule as the user wrote it.
	written map[*manifest.Node]string
}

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
	lowered := rewrite(x, featureRewrites(l.on))
	if left := lowered.lacking(l.on); len(left) > 0 {
		// Blame what the user wrote, and not what a rewrite brought in.
		blamed := left[0]
		if !slices.ContainsFunc(needs, func(u use) bool { return u.feature == blamed.feature }) {
			blamed = needs[0]
		}
		l.remove(at, key, ruleFor(blamed.feature), blamed.refusal())
		return false
	}
	l.respell(at, key, lowered.text, ruleFor(needs[0].feature), needs[0].refusal())
	return true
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

// remove takes a key out of the entry. Without its rule, the whole entry goes.
func (l *lowering) remove(at entry, key, rule, why string) {
	finding := at.finding(rule, key, fmt.Sprintf("removed the rule's %s: %s", key, why))
	finding.Effect, finding.Impact, finding.Severity = report.Weakened, report.Display, report.SeverityWarning
	if rule == costRule {
		finding.Hint = costHint
	}
	switch value := at.node.Delete(key); {
	case key == ruleKey:
		finding.Impact = report.Validation
		finding.Message = fmt.Sprintf("%s; removed the rule: %s", why, oneLine(l.written[at.node]))
		list := at.field.Schema.Get(crd.XValidations)
		list.DeleteFunc(func(node *manifest.Node) bool { return node == at.node })
		if len(list.Children) == 0 {
			at.field.Schema.Delete(crd.XValidations)
		}
	case isBlank(value), key == optionalOldSelfKey, key == reasonKey && value.Value == string(apiextensions.FieldValueInvalid):
		finding.Effect, finding.Impact, finding.Severity = report.Lossless, "", report.SeverityInfo
	}
	kept := slices.DeleteFunc(l.changes[at.node], func(c change) bool { return key == ruleKey || c.key == key })
	l.changes[at.node] = append(kept, change{key, why, finding})
}

// removeForCost blames the feature that forced a rewrite, where there was one: the user never wrote what is too costly.
func (l *lowering) removeForCost(lost loss) {
	for _, c := range l.changes[lost.node] {
		if c.key == lost.key && c.finding.Rule != costRule {
			l.remove(lost.entry, lost.key, c.finding.Rule, c.why+", and the older spelling is too costly")
			return
		}
	}
	l.remove(lost.entry, lost.key, costRule, lost.why)
}

// oneLine fits an expression in a message.
func oneLine(text string) string { return excerpt.Start(strings.Join(strings.Fields(text), " "), 120) }
