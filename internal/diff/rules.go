package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/diff/internal/celproof"
	"github.com/crdpatch/crdpatch/internal/diff/internal/subset"
	"github.com/crdpatch/crdpatch/internal/diff/internal/witness"
	"github.com/crdpatch/crdpatch/report"
)

const rulesKeyword = "x-kubernetes-validations"

func (c *comparison) compareRules(p *place) {
	if p.old.Source.Get(rulesKeyword).Equal(p.next.Source.Get(rulesKeyword)) {
		return
	}
	old, next := celproof.Parse(p.old.Rules), celproof.Parse(p.next.Rules)
	gone := slices.DeleteFunc(slices.Clone(old), func(r celproof.Rule) bool { return slices.ContainsFunc(next, r.Same) })
	added := slices.DeleteFunc(slices.Clone(next), func(r celproof.Rule) bool { return slices.ContainsFunc(old, r.Same) })
	for at, rule := range next {
		var ch change
		switch {
		case slices.ContainsFunc(old, func(r celproof.Rule) bool { return r.Same(rule) && wording(r) == wording(rule) }):
			continue
		case slices.ContainsFunc(old, rule.Same):
			ch = change{rule: "cel-message", effect: report.Docs, message: "the message of the rule " + quoteRule(rule) + " changed"}
		default:
			// Pairing a new rule with an old one only words the finding. It decides nothing.
			was := slices.IndexFunc(gone, func(r celproof.Rule) bool {
				return len(gone)+len(added) == 2 || r.Text == rule.Text || r.Message != "" && r.Message == rule.Message
			})
			message := "rule added: " + quoteRule(rule)
			if was >= 0 {
				message = fmt.Sprintf("rule changed from %s to %s", quoteRule(gone[was]), quoteRule(rule))
				gone = slices.Delete(gone, was, was+1)
			}
			ch = judgeRule(p, rule, old, message)
		}
		ch.at = p.next.Source.Get(rulesKeyword).Items()[at]
		c.add(p, rulesKeyword, ch)
	}
	for _, rule := range gone {
		c.add(p, rulesKeyword, change{rule: "cel", effect: report.Compatible, message: "rule removed: " + quoteRule(rule)})
	}
}

func quoteRule(r celproof.Rule) string {
	if r.Transition && r.OnCreate() {
		return "`" + shorten(r.Text) + "` (with optionalOldSelf)"
	}
	return "`" + shorten(r.Text) + "`"
}

// wording is all that a rule says when it refuses.
func wording(r celproof.Rule) [4]string {
	reason := "FieldValueInvalid"
	if r.Reason != nil {
		reason = string(*r.Reason)
	}
	return [4]string{unwrapped(r.Message), celproof.Spelling(r.MessageExpression), reason, r.FieldPath}
}

func judgeRule(p *place, rule celproof.Rule, old []celproof.Rule, message string) change {
	ch := change{rule: "cel", effect: report.Compatible, message: message + ", which refuses nothing that was accepted"}
	if celproof.Holds(rule, old, p.old, p.next) {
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
	hints := witness.HintsOfRule(rule.Rule)
	if rule.OnCreate() {
		ch.goals = p.shownBy(hints, refuses)
		ch.hint = beforeUpgrading("make each object meet the rule")
	}
	if rule.Transition {
		ch.goals = append(ch.goals, witness.Goal{Path: p.path, Hints: hints, Changes: func(value, before any) bool { return refusal(value, before) != "" }})
		ch.hint = "Make the updates that the rule forbids before upgrading, or recreate the object."
	}
	return ch
}
