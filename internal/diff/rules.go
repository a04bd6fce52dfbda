package diff

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/report"
)

func (c *comparison) compareRules(p *place) {
	if p.old.Source.Get(crd.XValidations).Equal(p.next.Source.Get(crd.XValidations)) {
		return
	}
	old, next := byCheck(p.old.Rules), byCheck(p.next.Rules)
	gone := slices.DeleteFunc(slices.Clone(p.old.Rules), func(r *schema.Rule) bool { return next[checkOf(r)] != nil })
	added := slices.DeleteFunc(slices.Clone(p.next.Rules), func(r *schema.Rule) bool { return old[checkOf(r)] != nil })
	for _, constraint := range p.next.Constraints() {
		var ch change
		switch rule := constraint.Rule; {
		case rule == nil || c.ctx.Err() != nil || slices.ContainsFunc(old[checkOf(rule)], func(r *schema.Rule) bool { return wording(r) == wording(rule) }):
			continue
		case old[checkOf(rule)] != nil:
			ch = change{rule: "cel-message", effect: report.Docs, message: "the message of the rule " + quoteRule(rule) + " changed"}
		default:
			// Pairing a new rule with an old one only words the finding. It decides nothing.
			was := slices.IndexFunc(gone, func(r *schema.Rule) bool {
				return len(gone)+len(added) == 2 || r.Parsed().Spelling == rule.Parsed().Spelling || r.Message != "" && r.Message == rule.Message
			})
			message := "rule added: " + quoteRule(rule)
			if was >= 0 {
				message = fmt.Sprintf("rule changed from %s to %s", quoteRule(gone[was]), quoteRule(rule))
				gone = slices.Delete(gone, was, was+1)
			}
			ch = c.judgeRule(p, constraint, message)
		}
		ch.at, ch.subject = constraint.Node, constraint.Rule.Rule
		c.add(p, crd.XValidations, ch)
	}
	for _, rule := range gone {
		c.add(p, crd.XValidations, change{rule: "cel", effect: report.Compatible, subject: rule.Rule, message: "rule removed: " + quoteRule(rule)})
	}
}

// check is what a rule checks, whatever its messages.
type check struct {
	spelling string
	onCreate bool
}

func checkOf(r *schema.Rule) check { return check{r.Parsed().Spelling, r.OnCreate()} }

func byCheck(rules []*schema.Rule) map[check][]*schema.Rule {
	found := map[check][]*schema.Rule{}
	for _, rule := range rules {
		found[checkOf(rule)] = append(found[checkOf(rule)], rule)
	}
	return found
}

func quoteRule(r *schema.Rule) string {
	quoted := "`" + shorten(r.Parsed().Spelling) + "`"
	if r.IsTransition() && r.OnCreate() {
		return quoted + " (with optionalOldSelf)"
	}
	return quoted
}

// wording is all that a rule says when it refuses.
func wording(r *schema.Rule) [4]string {
	reason := "FieldValueInvalid"
	if r.Reason != nil {
		reason = string(*r.Reason)
	}
	return [4]string{unwrapped(r.Message), syntax.Parse(r.MessageExpression, false).Spelling, reason, r.FieldPath}
}

func (c *comparison) judgeRule(p *place, constraint *schema.Constraint, message string) change {
	ch := change{rule: "cel", effect: report.Compatible, message: message + ", which refuses nothing that was accepted", isProved: true}
	rule := constraint.Rule
	if !c.prover.Can(rule, p.path, syntax.False|syntax.Fails, syntax.True) || c.respells(p, rule) {
		return ch
	}
	refuses := func(value any) bool { return constraint.Judge(value, nil) != syntax.True }
	values, few := logic.Of(p.old, p.next).Only(p.next.Kinds()).List()
	if few && !rule.IsTransition() && !slices.ContainsFunc(values, refuses) {
		return ch
	}
	ch.effect, ch.impact, ch.message, ch.isProved = report.Unknown, report.Validation, message, false
	goal := sample.Goal{Path: p.path, Constraint: constraint, Outcomes: syntax.False | syntax.Fails}
	if rule.OnCreate() {
		ch.goals, ch.hint = []sample.Goal{goal}, beforeUpgrading("make each object meet the rule")
	}
	if rule.IsTransition() {
		goal.Update = true
		ch.goals, ch.hint = append(ch.goals, goal), "Make the updates that the rule forbids before upgrading, or recreate the object."
	}
	return ch
}

// respells reports whether a new rule is what lowering makes of an old one that reads the same fields, or the other way round.
func (c *comparison) respells(p *place, rule *schema.Rule) bool {
	tree := rule.Parsed().Tree
	if tree == nil {
		return false
	}
	fields := tree.Fields()
	return slices.ContainsFunc(p.old.Rules, func(old *schema.Rule) bool {
		other := old.Parsed().Tree
		return other != nil && old.Message == rule.Message && (len(p.old.Rules) < mostCompared || slices.Equal(other.Fields(), fields)) && mayRespell(other, tree) &&
			c.rules.Respells(p.old.Source, p.old.IsRoot(), old.Node, rule.Node, func(a, b string) bool {
				return syntax.Parse(a, false).Spelling == syntax.Parse(b, false).Spelling
			})
	})
}

const mostCompared = 8

// mayRespell is false of two rules that differ only in their numbers, which no lowering changes by itself.
func mayRespell(a, b *syntax.Expr) bool {
	withoutNumbers := func(e *syntax.Expr) string {
		return e.Replace(func(part *syntax.Expr) *syntax.Expr {
			if schema.KindOf(part.Value) == schema.Integer {
				return syntax.Constant(int64(0))
			}
			return nil
		}).Text
	}
	return a.Text == b.Text || withoutNumbers(a) != withoutNumbers(b)
}
