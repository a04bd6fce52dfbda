package cel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Costs estimates each rule of a schema on the worst release of the target, or with none on the newest.
// A rule that does not fit comes with what would, and with an error among the findings.
func (e *Engine) Costs(schema *manifest.Node, hasStatus bool, target compat.Target) (costs []report.Cost, findings []report.Finding) {
	on := cmp.Or(compile.ReleasesOf(target), compile.Release(compat.Newest))
	entries := e.rules.Entries(schema, hasStatus)
	ledger := ledgerOf(entries, on)
	totals := make([]uint64, len(ledger.Totals))
	for _, c := range ledger.Charges {
		costs = append(costs, costRow(ledger, c))
		for column, amount := range c.Costs {
			if amount <= cost.ExpressionLimit {
				totals[column] += amount
			}
		}
	}
	remedies := remediesFor(ledger, on)
	for at, c := range ledger.Charges {
		r := remedies[c.Node.Get(c.Key)]
		if r == nil {
			continue
		}
		costs[at].Bounds, costs[at].Cheaper, costs[at].Keywords = r.bounds, r.cheaper, r.keywords
		over := overLimit(allRules, slices.Max(totals), cost.SchemaLimit, ledger.Over(totals, cost.SchemaLimit))
		if costs[at].Cost > cost.ExpressionLimit {
			over = overLimit("the "+c.Key, costs[at].Cost, cost.ExpressionLimit, compile.Release(r.worst))
		}
		f := over.at(c.Entry, c.Key, over.why)
		f.Severity = report.SeverityError
		r.addTo(&f)
		findings = append(findings, f)
	}
	for _, at := range entries {
		findings = append(findings, slices.DeleteFunc(errorsOf(at, objectionsTo(at), on, nil), func(f report.Finding) bool { return f.Rule == finding.CELCost })...)
	}
	// A message is of interest only where it is in the way.
	return slices.DeleteFunc(costs, func(c report.Cost) bool { return c.Key != "" && c.Cost <= c.Limit && c.Bounds == nil }), findings
}

// ledgerOf counts each expression as it is written or, if none of the releases compiles that, as build would spell it.
func ledgerOf(entries []compile.Entry, on compile.Releases) *cost.Ledger {
	ledger := cost.NewLedger(on)
	for _, at := range entries {
		for _, key := range []string{compile.RuleKey, compile.MessageExpressionKey} {
			x := at.Expression(key)
			if x == nil || x.Failure != "" || on&compile.ReleasesWith(keyFeatures[key]) == 0 {
				continue
			}
			if x.Compiles()&on == 0 {
				x = rewrite.For(x, on)
			}
			ledger.Count(ledger.Add(at, x), true)
		}
	}
	return ledger
}

// worstOn returns the newest of the releases on which a charge is highest.
func worstOn(l *cost.Ledger, c *cost.Charge) (worst compat.Version) {
	for column, p := range l.Pricings {
		if c.Costs[column] == c.Worst() {
			worst = p.Version
		}
	}
	return worst
}

// costRow is what the cost command shows of a charge.
func costRow(l *cost.Ledger, c *cost.Charge) report.Cost {
	row := report.Cost{Path: c.Field.Path().String(), Rule: c.Node.Get(c.Key).Text(), Cost: c.Worst(), Limit: cost.ExpressionLimit, On: worstOn(l, c).String()}
	row.File, row.Line = c.Node.Get(c.Key).Position()
	if c.Key == compile.RuleKey {
		for _, field := range slices.Backward(cost.Multipliers(c.Field)) {
			row.MultipliedBy = append(row.MultipliedBy, boundOf(field, nil))
		}
	} else {
		row.Key = c.Key
	}
	for _, field := range c.Sized {
		if l.DependsOn(c, field) {
			row.DependsOn = append(row.DependsOn, boundOf(field, nil))
		}
	}
	return row
}

func boundOf(field *manifest.Field, assumed cost.Bounds) report.Bound {
	return report.Bound{Path: field.Path().String(), Keyword: cost.BoundKeyword(field.Schema), Value: assumed.Of(field.Schema)}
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

// remediesFor has one for each charge that is too high, or that adds most to a total that is, by the node of its text.
func remediesFor(l *cost.Ledger, on compile.Releases) map[*manifest.Node]*remedy {
	dearestFirst := slices.SortedStableFunc(slices.Values(l.Charges), func(a, b *cost.Charge) int { return cmp.Compare(b.Worst(), a.Worst()) })
	var culprits []*cost.Charge
	totalIsOver := false
	// Those that stay as they are must leave the others room.
	for _, c := range dearestFirst {
		totalIsOver = totalIsOver || c.Worst() <= cost.ExpressionLimit && !l.Fits()
		if c.Worst() > cost.ExpressionLimit || totalIsOver && slices.Max(l.Totals) > cost.SchemaLimit/2 {
			l.Count(c, false)
			culprits = append(culprits, c)
		}
	}
	remedies := map[*manifest.Node]*remedy{}
	for _, c := range culprits {
		r := &remedy{worst: worstOn(l, c)}
		if other := rewrite.Cheaper(c.Expression); other != c.Expression && cost.Worst(c.Entry, other, on) <= min(c.Worst()-1, cost.ExpressionLimit) {
			r.cheaper = other.Text
		}
		if c.Key == compile.RuleKey {
			r.keywords = asKeywords(c.Entry, c.Expression).Patch()
		}
		remedies[c.Node.Get(c.Key)] = r
	}
	l.FindBounds(culprits)
	for _, c := range culprits {
		r := remedies[c.Node.Get(c.Key)]
		for _, field := range c.Factors() {
			if _, ok := l.Assumed[field.Schema]; ok && c.Counts {
				r.bounds = append(r.bounds, boundOf(field, l.Assumed))
				if boundOf(field, nil).Value == nil {
					r.unbounded = append(r.unbounded, field.Path().String())
				}
			}
		}
	}
	return remedies
}

// addTo ends a finding's hint with the remedy, which may be nil.
func (r *remedy) addTo(f *report.Finding) {
	if r == nil {
		adviseBounds(f)
		return
	}
	f.GoHint = f.Hint + r.hint(func(keyword string) string { return "+kubebuilder:validation:M" + keyword[1:] + "=" })
	f.Hint += r.hint(func(keyword string) string { return keyword + ": " })
}

// adviseBounds ends a finding's hint with what holds for any rule that costs too much.
func adviseBounds(f *report.Finding) {
	const rest = " to what it reads and to the lists around it, or simplify it. `crdpatch cost` gives bounds that fit."
	f.GoHint = f.Hint + "Add +kubebuilder:validation:MaxItems, MaxProperties or MaxLength" + rest
	f.Hint += "Add maxItems, maxProperties or maxLength" + rest
}

func (r *remedy) hint(assignment func(keyword string) string) string {
	var sentences, limits []string
	if r.cheaper != "" {
		sentences = append(sentences, "Write it as: "+r.cheaper+".")
	}
	for _, b := range r.bounds {
		limits = append(limits, fmt.Sprintf("%s%d on %s", assignment(b.Keyword), *b.Value, b.Path))
	}
	switch {
	case len(r.unbounded) > 0:
		sentences = append(sentences, fmt.Sprintf("Nothing bounds %s. It fits with %s.", strings.Join(r.unbounded, " or "), strings.Join(limits, ", ")))
	case len(limits) > 0:
		sentences = append(sentences, "It fits with "+strings.Join(limits, ", ")+".")
	case r.cheaper == "" && r.keywords == nil:
		sentences = append(sentences, "No bound makes it fit: simplify it, or raise the target.")
	}
	if r.keywords != nil {
		sentences = append(sentences, "Keywords can say the same at no cost.")
	}
	return strings.Join(append(sentences, "`crdpatch cost` spells it out."), " ")
}

// adviser searches for the remedies of a schema, when one is first asked for.
type adviser func() map[*manifest.Node]*remedy

func newAdviser(entries []compile.Entry, on compile.Releases) adviser {
	return sync.OnceValue(func() map[*manifest.Node]*remedy { return remediesFor(ledgerOf(entries, on), on) })
}

func (advise adviser) remedy(at compile.Entry, key string) *remedy {
	if advise == nil {
		return nil
	}
	return advise()[at.Node.Get(key)]
}
