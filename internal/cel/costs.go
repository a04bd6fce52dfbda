package cel

import (
	"cmp"
	"encoding/json"
	"slices"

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
		costs[at].Bounds, costs[at].Cheaper = r.bounds, r.cheaper
		if r.keywords != nil {
			costs[at].Keywords = map[string]json.RawMessage{}
		}
		for path, keywords := range r.keywords {
			costs[at].Keywords[path] = keywords.JSON()
		}
		over := overLimit(allRules, slices.Max(totals), cost.SchemaLimit, ledger.Over(totals, cost.SchemaLimit))
		if costs[at].Cost > cost.ExpressionLimit {
			over = overLimit("the "+c.Key, costs[at].Cost, cost.ExpressionLimit, compile.Release(r.worst))
		}
		f := over.at(c.Entry, c.Key, over.why)
		f.Severity = report.SeverityError
		r.propose(&f)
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
