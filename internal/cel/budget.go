package cel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// charge is what one expression costs on each release of the target.
type charge struct {
	entry
	key   string
	x     *expression
	costs []uint64
}

// loss is an expression that does not fit.
type loss struct {
	charge
	why string
}

// fitCost brings the schema within the target's cost limits, and returns the findings for the bounds that it adds.
func (l *lowering) fitCost() []report.Finding {
	losses := l.losses()
	if len(losses) == 0 {
		return nil
	}
	for _, lost := range losses {
		if cheaper := rewrite(lost.x, costRewrites()); slices.Max(l.charge(lost.entry, lost.key, cheaper).costs) < slices.Max(lost.costs) {
			l.respell(lost.entry, lost.key, cheaper.text, costRule, lost.why)
		}
	}
	bounds := l.impliedBounds()
	for _, b := range bounds {
		b.apply()
	}
	losses = l.losses()
	var findings []report.Finding
	for _, b := range bounds {
		b.undo()
		if without := l.losses(); slices.EqualFunc(losses, without, func(a, b loss) bool { return a.node == b.node && a.key == b.key }) {
			continue
		}
		b.apply()
		findings = append(findings, b.finding)
	}
	for _, lost := range losses {
		l.removeForCost(lost)
	}
	return findings
}

func (l *lowering) pricings() []pricing {
	return slices.DeleteFunc(slices.Clone(l.engine.pricings()), func(p pricing) bool { return p.early != nil || !l.on.has(p.version) })
}

func (l *lowering) charge(at entry, key string, x *expression) charge {
	c := charge{entry: at, key: key, x: x}
	for _, p := range l.pricings() {
		c.costs = append(c.costs, at.cost(x, p.model))
	}
	return c
}

// charges returns the rules and then the messages, the cheapest first.
func (l *lowering) charges() []charge {
	entries := l.engine.survey(l.schema)
	var all []charge
	for _, key := range []string{ruleKey, messageExpressionKey} {
		first := len(all)
		for _, at := range entries {
			if x := at.expression(key, at.optionalOldSelf()); x != nil && x.failure == "" {
				all = append(all, l.charge(at, key, x))
			}
		}
		slices.SortStableFunc(all[first:], func(a, b charge) int { return cmp.Compare(slices.Max(a.costs), slices.Max(b.costs)) })
	}
	return all
}

// losses admits each expression that still fits, so none that it leaves out could be put back alone.
func (l *lowering) losses() []loss {
	pricings := l.pricings()
	totals := make([]uint64, len(pricings))
	gone := map[*manifest.Node]bool{}
	var losses []loss
	for _, c := range l.charges() {
		if gone[c.node] {
			continue
		}
		var tooDear, tooMuch releases
		for column, p := range pricings {
			if c.costs[column] > expressionLimit {
				tooDear |= release(p.version)
			} else if totals[column]+c.costs[column] > schemaLimit {
				tooMuch |= release(p.version)
			}
		}
		switch {
		case tooDear != 0:
			losses = append(losses, loss{c, overLimit("the "+c.key, slices.Max(c.costs), expressionLimit, tooDear)})
		case tooMuch != 0:
			losses = append(losses, loss{c, fmt.Sprintf("the schema's rules together are over the cost limit of %s on Kubernetes %s", grouped(schemaLimit), tooMuch)})
		default:
			for column, cost := range c.costs {
				totals[column] += cost
			}
			continue
		}
		gone[c.node] = true
	}
	return losses
}
