package cel

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/report"
)

// salvage keeps what it can of a rule that the target cannot take whole: the same check as keywords,
// or else, for each side of its &&, the first of these that there is: older CEL, keywords, weaker CEL,
// weaker keywords.
func (l *ruleLowerer) salvage(at compile.Entry, c cause, mayKeepCEL bool) {
	x := l.meant(at)
	moved := asKeywords(at, x)
	var kept []code.Code
	if len(moved.Unchecked) > 0 && mayKeepCEL {
		moved = keywords.Placement{}
		for _, part := range rewrite.Conjuncts(x) {
			stays, moves := l.salvagePart(at, part, x.UsesOldSelf)
			// The test that a string parses may be left of several sides.
			if stays != nil && !slices.Contains(kept, stays.Root().Code()) {
				kept = append(kept, stays.Root().Code())
			}
			moved.Demands, moved.Unchecked = append(moved.Demands, moves.Demands...), append(moved.Unchecked, moves.Unchecked...)
		}
	}
	moved.Apply()
	l.addedKeywords = l.addedKeywords || len(moved.Demands) > 0
	f := c.at(at, compile.RuleKey, describe(moved, c.why, x.Excerpt(), len(kept) > 0))
	f.Effect, f.Impact, f.Severity = report.Weakened, impact(moved), report.SeverityWarning
	if c.rule == finding.CELCost && f.Impact == report.Validation {
		adviseBounds(&f)
	}
	if len(kept) == 0 {
		at.Delete()
		// What was given up of its meaning before still stands, where keywords check only the rest.
		l.changes[at.Node] = slices.DeleteFunc(l.changes[at.Node], func(c change) bool {
			return c.finding.Impact != report.Validation || f.Impact == report.Validation
		})
	} else {
		left := x.Respelled(code.And(kept...).Text)
		if x.UsesOldSelf && !left.UsesOldSelf {
			left = rewrite.OnlyOnUpdate(left)
		}
		at.Node.Get(compile.RuleKey).Value, l.meanings[at.Node] = left.Text, left
		f.Message += "; the rule now reads: " + left.Excerpt()
		l.changes[at.Node] = slices.DeleteFunc(l.changes[at.Node], func(c change) bool { return c.key == compile.RuleKey && c.finding.Effect == report.Lossless })
	}
	l.changes[at.Node] = append(l.changes[at.Node], change{compile.RuleKey, c, f})
}

// salvagePart returns what stays CEL of one side of a rule's &&, if anything, and what becomes keywords.
func (l *ruleLowerer) salvagePart(at compile.Entry, part *compile.Expression, isTransition bool) (stays *compile.Expression, moves keywords.Placement) {
	installable := func(x *compile.Expression) *compile.Expression {
		if x == nil || x.Failure != "" || len(x.Lacking(l.on)) > 0 {
			return nil
		}
		return l.affordable(at, x)
	}
	usable := func(x *compile.Expression) *compile.Expression {
		x = installable(x)
		if x == nil || l.runsOutOfTime(at, x, part) {
			return nil
		}
		return x
	}
	older := rewrite.For(part, l.on)
	if whole := usable(older); whole != nil {
		return whole, keywords.Placement{}
	}
	moves = keywords.Placement{Unchecked: []string{part.Excerpt()}}
	if !isTransition || part.OptionalOldSelf {
		moves = asKeywords(at, part)
	}
	if len(moves.Unchecked) == 0 {
		return nil, moves
	}
	spellings := append([]rewrite.Excused{{Rule: older}}, rewrite.Excusing(part, l.on)...)
	for _, s := range spellings[1:] {
		// The weakest adds one cheap test, which is worth keeping the rule for.
		if excused := installable(s.Rule); excused != nil && (usable(excused) != nil || s == spellings[len(spellings)-1] && !cost.RunsOutOfTime(at, excused, part, cost.RuleWorkLimit)) {
			return excused, keywords.Placement{Unchecked: []string{s.Unchecked}}
		}
	}
	for _, s := range spellings {
		if installable(s.Rule) == nil {
			continue
		}
		if limited, unchecked := limitedBySize(at, installable(s.Rule), l.workLimit(at, part)); installable(limited) != nil {
			return limited, keywords.Placement{Unchecked: slices.DeleteFunc([]string{s.Unchecked, unchecked}, func(text string) bool { return text == "" })}
		}
	}
	// The patterns may be what is too costly, so the second try does without them.
	for _, keepsPatterns := range []bool{true, false} {
		weaker, unchecked := rewrite.Weaken(part, l.on, keepsPatterns)
		stays = usable(weaker)
		if stays == nil {
			continue
		}
		if keepsPatterns {
			moves.Demands = nil
		}
		return stays, keywords.Placement{Demands: moves.Demands, Unchecked: unchecked}
	}
	return nil, moves
}

func impact(p keywords.Placement) report.Impact {
	if len(p.Unchecked) > 0 {
		return report.Validation
	}
	return report.Display
}

// describe says what became of a rule.
func describe(p keywords.Placement, why, rule string, someStays bool) string {
	switch {
	case len(p.Unchecked) == 0 && someStays:
		return why + ", so keywords check that part, without the rule's message"
	case len(p.Unchecked) == 0:
		return why + ", so keywords check the same, without the rule's message: " + rule
	case len(p.Demands) == 0 && !someStays:
		return why + "; removed the rule: " + rule
	case !someStays:
		why += "; keywords check a part of the rule"
	}
	return why + "; no longer checked: " + strings.Join(p.Unchecked, ", ")
}

// asKeywords returns the keywords that the expression implies on the entry's field. A rule that only
// updates meet implies none.
func asKeywords(e compile.Entry, x *compile.Expression) keywords.Placement {
	if x.Failure != "" || x.UsesOldSelf && !x.OptionalOldSelf {
		return keywords.Placement{Unchecked: []string{x.Excerpt()}}
	}
	return keywords.Implied(e, x, rewrite.SyntaxFor(x, compile.EveryRelease()))
}
