package cel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Costs estimates each rule of a schema on the worst release of the target, or with none on the newest.
// A rule that does not fit comes with what would, and with an error among the findings.
func (e *Engine) Costs(schema *manifest.Node, hasStatus bool, target compat.Target) (costs []report.Cost, findings []report.Finding) {
	on := cmp.Or(releasesOf(target), release(compat.Newest))
	entries := e.survey(schema, hasStatus)
	book := e.ledgerOf(entries, on)
	for _, c := range book.charges {
		costs = append(costs, book.cost(c))
	}
	totals := make([]uint64, len(book.totals))
	for _, c := range book.charges {
		for column, cost := range c.costs {
			if cost <= expressionLimit {
				totals[column] += cost
			}
		}
	}
	remedies := book.remedies(on)
	for at, c := range book.charges {
		r, needsOne := remedies[c]
		if !needsOne {
			continue
		}
		costs[at].Bounds, costs[at].Cheaper, costs[at].Keywords = r.bounds, r.cheaper, r.keywords
		finding := c.finding(costRule, c.key, overLimit("all the schema's rules", slices.Max(totals), schemaLimit, book.over(totals, schemaLimit)))
		if costs[at].Cost > expressionLimit {
			finding.Message = overLimit("the "+c.key, costs[at].Cost, expressionLimit, release(r.worst))
		}
		finding.Severity, finding.Hint = report.SeverityError, r.hint()
		findings = append(findings, finding)
	}
	for _, at := range entries {
		findings = append(findings, slices.DeleteFunc(at.errors(at.objections(), on), func(f report.Finding) bool { return f.Rule == costRule })...)
	}
	// A message is of interest only where it is in the way.
	return slices.DeleteFunc(costs, func(c report.Cost) bool { return c.Key != "" && c.Cost <= c.Limit && c.Bounds == nil }), findings
}

// ledgerOf counts each expression as it is written or, if none of the releases compiles that, as build would spell it.
func (e *Engine) ledgerOf(entries []entry, on releases) *ledger {
	book := e.newLedger(on)
	for _, at := range entries {
		for _, key := range []string{ruleKey, messageExpressionKey} {
			x := at.expression(key, at.optionalOldSelf())
			if x == nil || x.failure != "" || on&having(keyFeature(key)) == 0 {
				continue
			}
			if (reading{x, key, on}).compiles() == 0 {
				x = x.spelledFor(on)
			}
			book.count(book.add(at, key, x), true)
		}
	}
	return book
}

// worstOn returns the newest of the releases on which a charge is highest.
func (l *ledger) worstOn(c *charge) (worst compat.Version) {
	for column, p := range l.pricings {
		if c.costs[column] == c.worst() {
			worst = p.version
		}
	}
	return worst
}

func (l *ledger) cost(c *charge) report.Cost {
	cost := report.Cost{Path: c.field.Path().String(), Rule: c.node.Get(c.key).Text(), Cost: c.worst(), Limit: expressionLimit, On: l.worstOn(c).String()}
	cost.File, cost.Line = c.node.Get(c.key).Position()
	if c.key != ruleKey {
		cost.Key = c.key
	}
	factor := func(field *manifest.Field) report.Bound {
		own := bounds(nil).of(field.Schema)
		return report.Bound{Path: field.Path().String(), Keyword: boundKeyword(field.Schema), Value: own}
	}
	for _, field := range slices.Backward(multipliers(c.field)) {
		if c.key == ruleKey {
			cost.MultipliedBy = append(cost.MultipliedBy, factor(field))
		}
	}
	for _, field := range c.sized {
		probe := *c
		l.assumed[field.Schema] = 0
		l.price(&probe)
		if delete(l.assumed, field.Schema); probe.worst() != c.worst() || c.worst() == math.MaxUint64 {
			cost.DependsOn = append(cost.DependsOn, factor(field))
		}
	}
	return cost
}

// remedy is what would make an expression fit.
type remedy struct {
	worst   compat.Version
	cheaper string
	// keywords say the same as the rule, by the path of the field that they stand on.
	keywords map[string]json.RawMessage
	bounds   []report.Bound
	// unbounded are those of the bounds' fields that have none now.
	unbounded []string
}

// remedies has one for each charge that is too high, or that adds most to a total that is.
func (l *ledger) remedies(on releases) map[*charge]remedy {
	dearestFirst := slices.SortedStableFunc(slices.Values(l.charges), func(a, b *charge) int { return cmp.Compare(b.worst(), a.worst()) })
	var culprits []*charge
	totalIsOver := false
	// Those that stay as they are must leave the others room.
	for _, c := range dearestFirst {
		totalIsOver = totalIsOver || c.worst() <= expressionLimit && !l.fits()
		if c.worst() > expressionLimit || totalIsOver && slices.Max(l.totals) > schemaLimit/2 {
			l.count(c, false)
			culprits = append(culprits, c)
		}
	}
	remedies := map[*charge]remedy{}
	for _, c := range culprits {
		r := remedy{worst: l.worstOn(c)}
		if cheaper := rewrite(c.x, costRewrites()); cheaper != c.x && c.scope.engine.newLedger(on).add(c.entry, c.key, cheaper).worst() <= min(c.worst()-1, expressionLimit) {
			r.cheaper = cheaper.text
		}
		if c.key == ruleKey {
			r.keywords = c.asKeywords(c.x).patch()
		}
		remedies[c] = r
	}
	l.findBounds(culprits)
	for _, c := range culprits {
		r := remedies[c]
		for _, field := range c.factors() {
			if limit, ok := l.assumed[field.Schema]; ok && c.counts {
				r.bounds = append(r.bounds, report.Bound{Path: field.Path().String(), Keyword: boundKeyword(field.Schema), Value: &limit})
				if bounds(nil).of(field.Schema) == nil {
					r.unbounded = append(r.unbounded, field.Path().String())
				}
			}
		}
		remedies[c] = r
	}
	return remedies
}

// patch returns the keywords of each field as a schema patch would give them, if they say all that the rule does.
func (p placement) patch() map[string]json.RawMessage {
	if len(p.unchecked) > 0 || len(p.demands) == 0 {
		return nil
	}
	after, patch := map[string]*manifest.Node{}, map[string]json.RawMessage{}
	for _, d := range p.demands {
		path := d.field.Path().String()
		if d.field.Schema == nil {
			return nil
		}
		after[path] = cmp.Or(after[path], d.field.Schema.Clone())
		(&placement{demands: []demand{{&manifest.Field{Schema: after[path]}, d.condition}}}).apply()
		changed := after[path].Clone()
		changed.DeleteFunc(func(keyword *manifest.Node) bool { return keyword.Equal(d.field.Schema.Get(keyword.Key)) })
		patch[path] = changed.JSON()
	}
	return patch
}

func (r remedy) hint() string {
	var ways, limits []string
	if r.cheaper != "" {
		ways = append(ways, "Write it as: "+r.cheaper+".")
	}
	for _, b := range r.bounds {
		limits = append(limits, fmt.Sprintf("%s: %d on %s", b.Keyword, *b.Value, b.Path))
	}
	switch {
	case len(r.unbounded) > 0:
		ways = append(ways, fmt.Sprintf("Nothing bounds %s. It fits with %s.", strings.Join(r.unbounded, " or "), strings.Join(limits, ", ")))
	case len(limits) > 0:
		ways = append(ways, "It fits with "+strings.Join(limits, ", ")+".")
	case r.cheaper == "" && r.keywords == nil:
		ways = append(ways, "No bound makes it fit: simplify it, or raise the target.")
	}
	if r.keywords != nil {
		ways = append(ways, "Keywords can say the same at no cost.")
	}
	return strings.Join(append(ways, "`crdpatch cost` spells it out."), " ")
}

// advise gives the objections to the cost of some entries a hint with names and numbers. It returns it by entry and key.
func (e *Engine) advise(entries []entry, on releases) func(at entry, key string) string {
	hints := sync.OnceValue(func() map[*manifest.Node]string {
		hints := map[*manifest.Node]string{}
		for c, r := range e.ledgerOf(entries, on).remedies(on) {
			hints[c.node.Get(c.key)] = r.hint()
		}
		return hints
	})
	return func(at entry, key string) string { return cmp.Or(hints()[at.node.Get(key)], costHint) }
}
