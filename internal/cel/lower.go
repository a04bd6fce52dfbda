package cel

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Lower edits the rules of one openAPIV3Schema so that each release of the target that has CEL takes them,
// and reports whether it gave the schema keywords in their place. Where a finding is an error, nothing is changed.
func (e *Engine) Lower(schema *manifest.Node, hasStatus bool, target compat.Target) (findings []report.Finding, addedKeywords bool) {
	l := &ruleLowerer{
		engine: e, schema: schema, hasStatus: hasStatus, on: compile.ReleasesOf(target),
		changes: map[*manifest.Node][]change{}, meanings: map[*manifest.Node]*compile.Expression{}, mayAddNoWork: map[*manifest.Node]bool{},
	}
	if l.on == 0 {
		return nil, false
	}
	entries := l.entries()
	if len(entries) == 0 {
		return nil, false
	}
	advise, isTroubled := newAdviser(entries, l.on), map[*manifest.Node]bool{}
	for _, at := range entries {
		objections := objectionsTo(at)
		findings = append(findings, errorsOf(at, objections, l.on, advise)...)
		isTroubled[at.Node] = slices.ContainsFunc(objections, func(o objection) bool { return o.outcome != compat.Works && o.on&l.on != 0 })
		l.meanings[at.Node] = at.Rule()
	}
	dearest, objections := totalObjections(entries)
	findings = append(findings, errorsOf(dearest, objections, l.on, advise)...)
	if len(findings) > 0 {
		return findings, false
	}
	current := entries
	if l.on.Lack(compat.CELByteFormat) && slices.ContainsFunc(entries, func(at compile.Entry) bool { return base64Use(at.Rule()) != nil }) {
		findings = l.lowerBase64(entries)
		current = l.entries()
	}
	for _, at := range current {
		if isTroubled[at.Node] {
			l.lowerEntry(at)
		}
	}
	findings = append(findings, l.fitCost()...)
	l.fitWork()
	for _, at := range append(entries, l.added...) {
		for _, c := range l.changes[at.Node] {
			// A later change met the text that an earlier one had left.
			c.finding.Subject = c.cause.at(at, c.key, "").Subject
			findings = append(findings, c.finding)
		}
	}
	return findings, l.addedKeywords
}

// Broken returns an error for each rule of a field that compiles on no release.
func (e *Engine) Broken(field *manifest.Field) (findings []report.Finding) {
	for _, own := range e.rules.EntriesOf(field, false) {
		if x := own.Rule(); x != nil && x.Failure != "" {
			findings = append(findings, errorsOf(own, objectionsTo(own), compile.EveryRelease(), nil)...)
		}
	}
	return findings
}

// errorsOf returns the objections of each key that the target reads and that no release accepts.
func errorsOf(e compile.Entry, objections []objection, target compile.Releases, advise adviser) []report.Finding {
	refused := map[string]compile.Releases{}
	isRefusal := func(o objection) bool { return o.outcome == compat.Rejected || o.rule == finding.CELInvalid }
	for _, o := range objections {
		if isRefusal(o) {
			refused[o.key] |= o.on
		}
	}
	var findings []report.Finding
	for _, o := range objections {
		known := compile.ReleasesWith(cmp.Or(keyFeatures[o.key], compat.CEL))
		asMeant := known // those that read the key as its author did
		if e.OptionalOldSelf() && (o.key == compile.RuleKey || o.key == compile.MessageExpressionKey) {
			asMeant &= compile.ReleasesWith(compat.CELOptionalOldSelf)
		}
		// What the newest release holds against it is what the user has to mend.
		if isRefusal(o) && o.on.Has(compat.Newest) && known&target != 0 && asMeant&^refused[o.key] == 0 {
			f := o.finding(e)
			f.Severity = report.SeverityError
			if o.isOverCost {
				advise.remedy(e, o.key).describe(&f)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// ruleLowerer is one run of Lower.
type ruleLowerer struct {
	engine *Engine
	schema *manifest.Node
	on     compile.Releases
	// changes are kept by entry, since removing a rule or key voids what was done to it before.
	changes map[*manifest.Node][]change
	// meanings has what each entry's rule is to check, before it is spelt for the target.
	meanings map[*manifest.Node]*compile.Expression
	// added are the entries that lowering has made.
	added []compile.Entry
	// mayAddNoWork marks the rules whose older spelling must do no more work than the original, for the sake of the others.
	mayAddNoWork             map[*manifest.Node]bool
	hasStatus, addedKeywords bool
}

func (l *ruleLowerer) entries() []compile.Entry { return l.engine.rules.Entries(l.schema, l.hasStatus) }

func (l *ruleLowerer) meant(at compile.Entry) *compile.Expression { return l.meanings[at.Node] }

// change is one thing that was done to a key of an entry.
type change struct {
	key     string
	cause   cause
	finding report.Finding
}

func (l *ruleLowerer) lowerEntry(at compile.Entry) {
	if !l.lowerOldSelf(at) || !l.lowerExpression(at, compile.RuleKey) {
		return
	}
	for _, key := range []string{compile.MessageExpressionKey, compile.ReasonKey, compile.FieldPathKey} {
		if feature := keyFeatures[key]; at.Node.Get(key) != nil && l.on.Lack(feature) {
			l.remove(at, key, needs("it", feature))
		}
	}
	l.lowerExpression(at, compile.MessageExpressionKey)
}

// lowerExpression reports whether the key is still there.
func (l *ruleLowerer) lowerExpression(at compile.Entry, key string) bool {
	x := at.Expression(key)
	if x == nil {
		return false
	}
	if x.Failure != "" {
		l.remove(at, key, cause{rule: finding.CELOptionalOldSelf, why: "it does not compile without optionalOldSelf"})
		return false
	}
	lacking := x.Lacking(l.on)
	if len(lacking) == 0 {
		return true
	}
	lowered, blamed := rewrite.For(x, l.on), lacking[0]
	left := lowered.Lacking(l.on)
	// Blame what the user wrote, and not what a rewrite brought in; a function before the syntax around it.
	for _, stubborn := range slices.Concat(left, rewrite.SyntaxFor(x, l.on).Lacking(l.on)) {
		if slices.ContainsFunc(lacking, func(u compile.Use) bool { return u.Feature == stubborn.Feature }) {
			blamed = stubborn
			break
		}
	}
	c := lacks(blamed)
	if len(left) == 0 && (key != compile.RuleKey || !l.runsOutOfTime(at, lowered, x)) {
		l.respell(at, key, lowered.Text, c)
		return true
	}
	if len(left) == 0 {
		c.why += olderIsTooCostly
	}
	if key == compile.RuleKey {
		l.salvage(at, c, true)
	} else {
		l.remove(at, key, c)
	}
	return at.Node.Get(key) != nil
}

func (l *ruleLowerer) respell(at compile.Entry, key, text string, c cause) {
	f := c.at(at, key, fmt.Sprintf("%s, so the %s now reads: %s", c.why, key, syntax.Excerpt(text)))
	f.Effect, f.Severity = report.Lossless, report.SeverityInfo
	at.Node.Get(key).Value = text
	l.changes[at.Node] = append(l.changes[at.Node], change{key, c, f})
}

// weaken gives the entry a rule that checks less.
func (l *ruleLowerer) weaken(at compile.Entry, text string, c cause, unchecked string) {
	f := c.at(at, compile.RuleKey, fmt.Sprintf("%s; no longer checked: %s; the rule now reads: %s", c.why, unchecked, syntax.Excerpt(text)))
	f.Effect, f.Impact, f.Severity = report.Weakened, report.Validation, report.SeverityWarning
	at.Node.Get(compile.RuleKey).Value = text
	l.changes[at.Node] = append(l.changes[at.Node], change{compile.RuleKey, c, f})
}

// remove takes a key other than the rule out of the entry.
func (l *ruleLowerer) remove(at compile.Entry, key string, c cause) {
	f := c.at(at, key, fmt.Sprintf("removed the rule's %s: %s", key, c.why))
	f.Effect, f.Impact, f.Severity = report.Weakened, report.Display, report.SeverityWarning
	if c.rule == finding.CELCost {
		adviseBounds(&f)
	}
	if value := at.Node.Delete(key); isBlank(value) || key == compile.OptionalOldSelfKey || key == compile.ReasonKey && value.Value == string(apiextensions.FieldValueInvalid) {
		f.Effect, f.Impact, f.Severity = report.Lossless, "", report.SeverityInfo
	}
	kept := slices.DeleteFunc(l.changes[at.Node], func(earlier change) bool { return earlier.key == key })
	l.changes[at.Node] = append(kept, change{key, c, f})
}

// Replace takes the rules off one field, for a target without CEL, and says with keywords what it can of them.
func (e *Engine) Replace(field *manifest.Field, hasStatus bool, rule, why string) (findings []report.Finding) {
	entries := e.rules.EntriesOf(field, hasStatus)
	field.Schema.Delete(crd.XValidations)
	for _, own := range entries {
		moved, text := keywords.Placement{Unchecked: []string{""}}, syntax.Excerpt(own.Node.Get(compile.RuleKey).Text())
		if x := own.Rule(); x != nil {
			moved = asKeywords(own, x)
		}
		moved.Apply()
		f := cause{rule: rule, feature: compat.CEL}.at(own, compile.RuleKey, describe(moved, why, text, false))
		f.Effect, f.Impact, f.Severity = report.Weakened, impact(moved), report.SeverityWarning
		findings = append(findings, f)
	}
	return findings
}
