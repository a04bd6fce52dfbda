package cel

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// bounds are values of maxItems, maxProperties or maxLength that an estimate takes in place of the schemas' own.
type bounds map[*manifest.Node]int64

// boundKeyword returns the keyword that bounds the size of a schema's values, or "".
func boundKeyword(schema *manifest.Node) string {
	switch kind := schema.Get("type").Text(); {
	case kind == "array":
		return "maxItems"
	case kind == "object" && schema.Get("additionalProperties") != nil:
		return "maxProperties"
	case kind == "string" || schema.Get(crd.XIntOrString).IsTrue():
		return "maxLength"
	}
	return ""
}

// of returns a schema's bound, or nil.
func (b bounds) of(schema *manifest.Node) *int64 {
	if assumed, ok := b[schema]; ok {
		return &assumed
	}
	return bound(schema.Get(boundKeyword(schema)))
}

// charge is what one expression costs, under each pricing of a ledger.
type charge struct {
	entry
	key   string
	x     *expression
	costs []uint64
	// sized are the fields whose size the estimate asks for.
	sized []*manifest.Field
	// counts is set while the charge is part of the ledger's totals.
	counts bool
}

func (c *charge) worst() uint64 { return slices.Max(c.costs) }

// ledger holds the costs of one schema's rules, and what they would be with other bounds.
// It prices again only what a bound touches, and compiles nothing again.
type ledger struct {
	pricings []pricing
	charges  []*charge
	totals   []uint64
	assumed  bounds
	// readers are the charges that depend on a schema's bound.
	readers map[*manifest.Node][]*charge
}

func (e *Engine) newLedger(on releases) *ledger {
	pricings := slices.DeleteFunc(slices.Clone(e.pricings()), func(p pricing) bool { return p.early != nil || !on.has(p.version) })
	return &ledger{pricings: pricings, totals: make([]uint64, len(pricings)), assumed: bounds{}, readers: map[*manifest.Node][]*charge{}}
}

// add enters an expression, which costs nothing on the releases that do not compile it.
func (l *ledger) add(at entry, key string, x *expression) *charge {
	c := &charge{entry: at, key: key, x: x}
	for _, p := range l.pricings {
		for _, path := range x.estimate(p.model).sized {
			field := fieldAt(at.field, path)
			if field != nil && boundKeyword(field.Schema) != "" && !slices.Contains(l.readers[field.Schema], c) {
				c.sized, l.readers[field.Schema] = append(c.sized, field), append(l.readers[field.Schema], c)
			}
		}
	}
	for _, above := range multipliers(at.field) {
		l.readers[above.Schema] = append(l.readers[above.Schema], c)
	}
	l.price(c)
	l.charges = append(l.charges, c)
	return c
}

func (l *ledger) price(c *charge) {
	isAssumed := slices.ContainsFunc(c.sized, func(field *manifest.Field) bool { _, ok := l.assumed[field.Schema]; return ok })
	times, compiles := cardinality(c.field, c.scope.decl, l.assumed), reading{c.x, c.key, everyRelease()}.compiles()
	if c.x.isMessage { // charged once, however often its field occurs
		times = 1
	}
	byModel := map[costModel]uint64{}
	c.costs = make([]uint64, len(l.pricings))
	for column, p := range l.pricings {
		if !compiles.has(p.version) {
			continue
		}
		if _, known := byModel[p.model]; !known && isAssumed {
			byModel[p.model] = c.x.estimateWith(&schemaSizes{model: p.model, field: c.field, assumed: l.assumed}).cost
		} else if !known {
			byModel[p.model] = c.x.estimate(p.model).cost
		}
		c.costs[column] = saturatingMul(byModel[p.model], times)
	}
}

// count puts a charge into the totals, or takes it out. One that is over its own limit adds just enough to show it.
func (l *ledger) count(c *charge, counts bool) {
	if c.counts == counts {
		return
	}
	c.counts = counts
	for column, cost := range c.costs {
		if cost > expressionLimit {
			cost = schemaLimit + 1
		}
		if counts {
			l.totals[column] += cost
		} else {
			l.totals[column] -= cost
		}
	}
}

// fits reports whether a server takes all the charges that count.
func (l *ledger) fits() bool { return slices.Max(l.totals) <= schemaLimit }

// assume gives a schema another bound, or with nil its own again.
func (l *ledger) assume(schema *manifest.Node, limit *int64) {
	if delete(l.assumed, schema); limit != nil {
		l.assumed[schema] = *limit
	}
	for _, c := range l.readers[schema] {
		counted := c.counts
		l.count(c, false)
		l.price(c)
		l.count(c, counted)
	}
}

// over returns the releases on which the amounts, one for each pricing, pass the limit.
func (l *ledger) over(amounts []uint64, limit uint64) (on releases) {
	for column, p := range l.pricings {
		if amounts[column] > limit {
			on |= release(p.version)
		}
	}
	return on
}
