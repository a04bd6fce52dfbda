package cel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// loss is an expression that does not fit.
type loss struct {
	*charge
	why string
	// fitsAlone is set where only the schema's total is at fault.
	fitsAlone bool
}

// fitCost brings the schema within the target's cost limits, and returns the findings for the bounds that it adds.
func (l *lowering) fitCost() (findings []report.Finding) {
	_, losses := l.admit(false)
	for _, lost := range losses {
		cheaper := rewrite(lost.x, costRewrites())
		if cheaper != lost.x && l.engine.newLedger(l.on).add(lost.entry, lost.key, cheaper).worst() < lost.worst() {
			l.respell(lost.entry, lost.key, cheaper.text, costRule, lost.why)
		}
	}
	// What is left of a rule may not fit either, so this goes round again.
	for round := 0; len(losses) > 0; round++ {
		var book budget
		book, losses = l.admit(true)
		for _, b := range book.implied {
			if b.assume(book.ledger, false); !book.fits() {
				b.assume(book.ledger, true)
				b.apply()
				findings = append(findings, b.finding)
			}
		}
		for _, lost := range losses {
			l.giveUpForCost(lost, round == 0 && !lost.fitsAlone)
		}
	}
	return findings
}

// budget is a ledger that may count on the bounds which the schema implies.
type budget struct {
	*ledger
	implied []impliedBound
}

// admit counts each expression that still fits, so none that it leaves out could be put back alone.
// Rules go before messages, and the cheap ones first.
func (l *lowering) admit(withImplied bool) (book budget, losses []loss) {
	book.ledger = l.engine.newLedger(l.on)
	for _, at := range l.survey() {
		for _, key := range []string{ruleKey, messageExpressionKey} {
			if x := at.expression(key, at.optionalOldSelf()); x != nil && x.failure == "" {
				book.add(at, key, x)
			}
		}
	}
	if withImplied {
		book.implied = book.impliedBounds()
	}
	for _, b := range book.implied {
		b.assume(book.ledger, true)
	}
	rank := map[*charge]int{}
	for _, c := range book.charges {
		book.count(c, c.worst() <= expressionLimit)
	}
	for _, c := range book.charges {
		// Where the total is too high, a rule that keywords can check as well gives way to one that they cannot.
		if c.key != ruleKey {
			rank[c] = 2
		} else if !book.fits() && len(c.asKeywords(l.meant(c.entry)).unchecked) == 0 {
			rank[c] = 1
		}
	}
	for _, c := range book.charges {
		book.count(c, false)
	}
	slices.SortStableFunc(book.charges, func(a, b *charge) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a.worst(), b.worst())) })
	gone := map[*manifest.Node]bool{}
	for _, c := range book.charges {
		if gone[c.node] {
			continue
		}
		if book.count(c, true); book.fits() {
			continue
		}
		lost := loss{c, overLimit("the "+c.key, c.worst(), expressionLimit, book.over(c.costs, expressionLimit)), c.worst() <= expressionLimit}
		if lost.fitsAlone {
			lost.why = fmt.Sprintf("the schema's rules together are over the cost limit of %s on Kubernetes %s", grouped(schemaLimit), book.over(book.totals, schemaLimit))
		}
		book.count(c, false)
		losses, gone[c.node] = append(losses, lost), true
	}
	return book, losses
}

// giveUpForCost blames the feature that forced a rewrite, where there was one: the user never wrote what is too costly.
func (l *lowering) giveUpForCost(lost loss, mayKeepCEL bool) {
	rule, why := costRule, lost.why
	if at := slices.IndexFunc(l.changes[lost.node], func(c change) bool { return c.key == lost.key && c.finding.Rule != costRule }); at >= 0 {
		forced := l.changes[lost.node][at]
		rule, why = forced.finding.Rule, forced.why+", and the older spelling is too costly"
	}
	if lost.key == ruleKey {
		l.salvage(lost.entry, rule, why, mayKeepCEL)
	} else {
		l.remove(lost.entry, lost.key, rule, why)
	}
}

// affordable returns the expression, or a cheaper spelling of it, if the target takes that by itself; else nil.
func (l *lowering) affordable(at entry, x *expression) *expression {
	for _, candidate := range []*expression{x, rewrite(x, costRewrites())} {
		book := l.engine.newLedger(l.on)
		c := book.add(at, ruleKey, candidate)
		if c.worst() > expressionLimit {
			for _, b := range book.impliedBounds() {
				b.assume(book, true)
			}
		}
		if c.worst() <= expressionLimit {
			return candidate
		}
	}
	return nil
}
