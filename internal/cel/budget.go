package cel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// loss is an expression that does not fit.
type loss struct {
	*cost.Charge
	cause cause
	// fitsAlone is set where only the schema's total is at fault.
	fitsAlone bool
}

// fitCost brings the schema within the target's cost limits, and returns the findings for the bounds that it adds.
func (l *ruleLowerer) fitCost() (findings []report.Finding) {
	losses := l.admit(l.ledger())
	for _, lost := range losses {
		other := rewrite.Cheaper(lost.Expression)
		if other != lost.Expression && cost.Worst(lost.Entry, other, l.on) < lost.Worst() {
			l.respell(lost.Entry, lost.Key, other.Text, lost.cause)
		}
	}
	// What is left of a rule may not fit either, so this goes round again.
	for round := 0; len(losses) > 0; round++ {
		ledger := l.ledger()
		implied := ledger.AssumeImplied()
		losses = l.admit(ledger)
		for _, b := range implied {
			if ledger.WriteIfNeeded(b) {
				f := findingAt(b.Field, finding.CELCost, b.Message, b.Cause)
				f.Effect, f.Severity = report.Lossless, report.SeverityInfo
				findings = append(findings, f)
			}
		}
		for _, lost := range losses {
			// A comparison by parts has a cheaper form that checks nearly as much, whichever limit it is over.
			hasCheaperForm := lost.Key == compile.RuleKey && rewrite.Excusing(l.meant(lost.Entry), l.on) != nil
			l.mayAddNoWork[lost.Node] = l.mayAddNoWork[lost.Node] || hasCheaperForm && lost.fitsAlone
			l.giveUpForCost(lost, round == 0 && (!lost.fitsAlone || hasCheaperForm))
		}
	}
	return findings
}

// ledger has the schema's expressions as they now stand.
func (l *ruleLowerer) ledger() *cost.Ledger {
	ledger := cost.NewLedger(l.on)
	for _, at := range l.entries() {
		for _, key := range []string{compile.RuleKey, compile.MessageExpressionKey} {
			if x := at.Expression(key); x != nil && x.Failure == "" {
				ledger.Add(at, x)
			}
		}
	}
	return ledger
}

// admit counts each expression that still fits, so none that it leaves out could be put back alone.
// Rules go before messages, and the cheap ones first.
func (l *ruleLowerer) admit(ledger *cost.Ledger) (losses []loss) {
	rank := map[*cost.Charge]int{}
	for _, c := range ledger.Charges {
		ledger.Count(c, c.Worst() <= cost.ExpressionLimit)
	}
	for _, c := range ledger.Charges {
		// Where the total is too high, a rule that keywords can check as well gives way to one that they cannot.
		if c.Key != compile.RuleKey {
			rank[c] = 2
		} else if !ledger.Fits() && len(asKeywords(c.Entry, l.meant(c.Entry)).Unchecked) == 0 {
			rank[c] = 1
		}
	}
	for _, c := range ledger.Charges {
		ledger.Count(c, false)
	}
	slices.SortStableFunc(ledger.Charges, func(a, b *cost.Charge) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a.Worst(), b.Worst())) })
	gone := map[*manifest.Node]bool{}
	for _, c := range ledger.Charges {
		if gone[c.Node] {
			continue
		}
		ledger.Count(c, true)
		if ledger.Fits() {
			continue
		}
		lost := loss{c, overLimit("the "+c.Key, c.Worst(), cost.ExpressionLimit, ledger.Over(c.Costs, cost.ExpressionLimit)), c.Worst() <= cost.ExpressionLimit}
		if lost.fitsAlone {
			lost.cause.why = fmt.Sprintf("the schema's rules together are over the cost limit of %s on Kubernetes %s", grouped(cost.SchemaLimit), ledger.Over(ledger.Totals, cost.SchemaLimit))
		}
		ledger.Count(c, false)
		losses, gone[c.Node] = append(losses, lost), true
	}
	return losses
}

func (l *ruleLowerer) giveUpForCost(lost loss, mayKeepCEL bool) {
	blamed := l.blame(lost.Entry, lost.Key, lost.cause)
	if lost.Key == compile.RuleKey {
		l.salvage(lost.Entry, blamed, mayKeepCEL)
	} else {
		l.remove(lost.Entry, lost.Key, blamed)
	}
}

// blame returns the feature that forced a rewrite, where there was one: the user never wrote what is too costly.
func (l *ruleLowerer) blame(at compile.Entry, key string, otherwise cause) cause {
	for _, c := range l.changes[at.Node] {
		if c.key == key && c.cause.rule != finding.CELCost {
			c.cause.why = strings.TrimSuffix(c.cause.why, olderIsTooCostly) + olderIsTooCostly
			return c.cause
		}
	}
	return otherwise
}

const olderIsTooCostly = ", and the older spelling is too costly"

// affordable returns the expression, or a cheaper spelling of it, if the target takes that by itself; else nil.
func (l *ruleLowerer) affordable(at compile.Entry, x *compile.Expression) *compile.Expression {
	for _, candidate := range []*compile.Expression{x, rewrite.Cheaper(x)} {
		ledger := cost.NewLedger(l.on)
		c := ledger.Add(at, candidate)
		if c.Worst() > cost.ExpressionLimit {
			ledger.AssumeImplied()
		}
		if c.Worst() <= cost.ExpressionLimit {
			return candidate
		}
	}
	return nil
}
