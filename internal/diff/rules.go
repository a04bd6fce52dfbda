package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/proof"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/subset"
	"github.com/crdpatch/crdpatch/report"
)

func (c *comparison) compareRules(p *place) {
	if p.old.Source.Get(crd.XValidations).Equal(p.next.Source.Get(crd.XValidations)) {
		return
	}
	old, next := proof.Parse(p.old.Rules), proof.Parse(p.next.Rules)
	gone := slices.DeleteFunc(slices.Clone(old), func(r proof.Rule) bool { return slices.ContainsFunc(next, r.Same) })
	added := slices.DeleteFunc(slices.Clone(next), func(r proof.Rule) bool { return slices.ContainsFunc(old, r.Same) })
	for at, rule := range next {
		var ch change
		switch {
		case slices.ContainsFunc(old, func(r proof.Rule) bool { return r.Same(rule) && wording(r) == wording(rule) }):
			continue
		case slices.ContainsFunc(old, rule.Same):
			ch = change{rule: "cel-message", effect: report.Docs, message: "the message of the rule " + quoteRule(rule) + " changed"}
		default:
			// Pairing a new rule with an old one only words the finding. It decides nothing.
			was := slices.IndexFunc(gone, func(r proof.Rule) bool {
				return len(gone)+len(added) == 2 || r.Text == rule.Text || r.Message != "" && r.Message == rule.Message
			})
			message := "rule added: " + quoteRule(rule)
			if was >= 0 {
				message = fmt.Sprintf("rule changed from %s to %s", quoteRule(gone[was]), quoteRule(rule))
				gone = slices.Delete(gone, was, was+1)
			}
			ch = judgeRule(p, rule, old, message)
		}
		ch.at = p.next.Source.Get(crd.XValidations).Items()[at]
		c.add(p, crd.XValidations, ch)
	}
	for _, rule := range gone {
		c.add(p, crd.XValidations, change{rule: "cel", effect: report.Compatible, message: "rule removed: " + quoteRule(rule)})
	}
}

func quoteRule(r proof.Rule) string {
	if r.Transition && r.OnCreate() {
		return "`" + shorten(r.Text) + "` (with optionalOldSelf)"
	}
	return "`" + shorten(r.Text) + "`"
}

// wording is all that a rule says when it refuses.
func wording(r proof.Rule) [4]string {
	reason := "FieldValueInvalid"
	if r.Reason != nil {
		reason = string(*r.Reason)
	}
	return [4]string{unwrapped(r.Message), proof.Spelling(r.MessageExpression), reason, r.FieldPath}
}

func judgeRule(p *place, rule proof.Rule, old []proof.Rule, message string) change {
	ch := change{rule: "cel", effect: report.Compatible, message: message + ", which refuses nothing that was accepted"}
	if proof.Holds(rule, old, p.old, p.next) {
		return ch
	}
	refusal := p.next.Rule(rule.ValidationRule)
	refuses := func(value any) bool { return refusal(value, nil) != "" }
	values, few := subset.Of(p.old, p.next).Only(p.next.Kinds()).List()
	if few && !rule.Transition && !slices.ContainsFunc(values, refuses) {
		return ch
	}
	ch.effect, ch.impact, ch.message = report.Unknown, report.Validation, message
	ch.refusal = cmp.Or(unwrapped(rule.Message), "failed rule: "+rule.Text)
	hints := sample.HintsOfRule(rule.Rule)
	if rule.OnCreate() {
		ch.goals = p.shownBy(hints, refuses)
		ch.hint = beforeUpgrading("make each object meet the rule")
	}
	if rule.Transition {
		ch.goals = append(ch.goals, sample.Goal{Path: p.path, Hints: hints, Changes: func(value, before any) bool { return refusal(value, before) != "" }})
		ch.hint = "Make the updates that the rule forbids before upgrading, or recreate the object."
	}
	return ch
}
