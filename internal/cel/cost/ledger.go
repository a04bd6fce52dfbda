package cost

import (
	"math"
	"slices"

	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Bounds are values of maxItems, maxProperties or maxLength that an estimate takes in place of the schemas' own.
type Bounds map[*manifest.Node]int64

// BoundKeyword returns the keyword that bounds the size of a schema's values, or "".
func BoundKeyword(schema *manifest.Node) string {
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

// Of returns a schema's bound, or nil.
func (b Bounds) Of(schema *manifest.Node) *int64 {
	if assumed, ok := b[schema]; ok {
		return &assumed
	}
	return compile.WholeNumber(schema.Get(BoundKeyword(schema)))
}

// Charge is what one expression costs, under each pricing of a ledger.
type Charge struct {
	compile.Entry
	Key        string
	Expression *compile.Expression
	Costs      []uint64
	// Sized are the fields whose size the estimate asks for.
	Sized []*manifest.Field
	// Counts is set while the charge is part of the ledger's totals.
	Counts bool
}

// Worst returns the highest of the costs.
func (c *Charge) Worst() uint64 { return slices.Max(c.Costs) }

// Ledger holds the costs of one schema's rules, and what they would be with other bounds.
// It prices again only what a bound touches, and compiles nothing again.
type Ledger struct {
	Pricings []Pricing
	Charges  []*Charge
	Totals   []uint64
	Assumed  Bounds
	// readers are the charges that depend on a schema's bound.
	readers map[*manifest.Node][]*Charge
}

// NewLedger returns an empty ledger for the last patch release of each minor.
func NewLedger(on compile.Releases) *Ledger {
	columns := slices.DeleteFunc(slices.Clone(Pricings()), func(p Pricing) bool { return p.Early != nil || !on.Has(p.Version) })
	return &Ledger{Pricings: columns, Totals: make([]uint64, len(columns)), Assumed: Bounds{}, readers: map[*manifest.Node][]*Charge{}}
}

// Add enters an expression, which costs nothing on the releases that do not compile it.
func (l *Ledger) Add(at compile.Entry, x *compile.Expression) *Charge {
	c := &Charge{Entry: at, Key: x.Key(), Expression: x}
	for _, p := range l.Pricings {
		for _, path := range EstimateOf(x, p.Model).Sized {
			field := FieldAt(at.Field, path)
			if field != nil && BoundKeyword(field.Schema) != "" && !slices.Contains(l.readers[field.Schema], c) {
				c.Sized, l.readers[field.Schema] = append(c.Sized, field), append(l.readers[field.Schema], c)
			}
		}
	}
	for _, above := range Multipliers(at.Field) {
		l.readers[above.Schema] = append(l.readers[above.Schema], c)
	}
	l.price(c)
	l.Charges = append(l.Charges, c)
	return c
}

func (l *Ledger) price(c *Charge) {
	isAssumed := slices.ContainsFunc(c.Sized, func(field *manifest.Field) bool { _, ok := l.Assumed[field.Schema]; return ok })
	times, compiles := Cardinality(c.Entry, l.Assumed), c.Expression.Compiles()
	if c.Expression.IsMessage { // charged once, however often its field occurs
		times = 1
	}
	byModel := map[Model]uint64{}
	c.Costs = make([]uint64, len(l.Pricings))
	for column, p := range l.Pricings {
		if !compiles.Has(p.Version) {
			continue
		}
		if _, known := byModel[p.Model]; !known && isAssumed {
			byModel[p.Model] = estimateWith(c.Expression, &schemaSizes{model: p.Model, field: c.Field, assumed: l.Assumed}).Cost
		} else if !known {
			byModel[p.Model] = EstimateOf(c.Expression, p.Model).Cost
		}
		c.Costs[column] = SaturatingMul(byModel[p.Model], times)
	}
}

// Count puts a charge into the totals, or takes it out. One that is over its own limit adds just enough to show it.
func (l *Ledger) Count(c *Charge, counts bool) {
	if c.Counts == counts {
		return
	}
	c.Counts = counts
	for column, cost := range c.Costs {
		if cost > ExpressionLimit {
			cost = SchemaLimit + 1
		}
		if counts {
			l.Totals[column] += cost
		} else {
			l.Totals[column] -= cost
		}
	}
}

// Fits reports whether a server takes all the charges that count.
func (l *Ledger) Fits() bool { return slices.Max(l.Totals) <= SchemaLimit }

// assume gives a schema another bound, or with nil its own again.
func (l *Ledger) assume(schema *manifest.Node, limit *int64) {
	delete(l.Assumed, schema)
	if limit != nil {
		l.Assumed[schema] = *limit
	}
	for _, c := range l.readers[schema] {
		counted := c.Counts
		l.Count(c, false)
		l.price(c)
		l.Count(c, counted)
	}
}

// Over returns the releases on which the amounts, one for each pricing, pass the limit.
func (l *Ledger) Over(amounts []uint64, limit uint64) (on compile.Releases) {
	for column, p := range l.Pricings {
		if amounts[column] > limit {
			on |= compile.Release(p.Version)
		}
	}
	return on
}

// Multipliers returns the lists and maps above a field, the nearest first.
func Multipliers(field *manifest.Field) (above []*manifest.Field) {
	for field = field.Parent; field != nil; field = field.Parent {
		if keyword := BoundKeyword(field.Schema); keyword == "maxItems" || keyword == "maxProperties" {
			above = append(above, field)
		}
	}
	return above
}

// Cardinality is how often the entry's field can occur in one object.
func Cardinality(at compile.Entry, assumed Bounds) uint64 {
	count := uint64(1)
	for _, above := range Multipliers(at.Field) {
		limit := assumed.Of(above.Schema)
		if limit == nil { // as many as fit in a request, with a comma after each
			return uint64(celconfig.MaxRequestSizeBytes / (at.Scope.Decl.MinSerializedSize + 1))
		}
		count = SaturatingMul(count, uint64(max(*limit, 0)))
	}
	return count
}

// Worst returns the highest cost of one expression on some releases.
func Worst(at compile.Entry, x *compile.Expression, on compile.Releases) uint64 {
	return NewLedger(on).Add(at, x).Worst()
}

// DependsOn reports whether another bound on the field would change the charge.
func (l *Ledger) DependsOn(c *Charge, field *manifest.Field) bool {
	probe := *c
	l.Assumed[field.Schema] = 0
	l.price(&probe)
	delete(l.Assumed, field.Schema)
	return probe.Worst() != c.Worst() || c.Worst() == math.MaxUint64
}
