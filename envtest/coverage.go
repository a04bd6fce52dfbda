package envtest

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// tally notes, for each constraint of the original CRDs, whether the objects that servers were given met it and broke it.
type tally struct {
	mu      sync.Mutex
	entries []*report.Coverage
	byKey   map[report.Coverage]*report.Coverage
	of      map[*apiserver.Constraint]*report.Coverage
	counted map[any]bool
}

// list adds the constraints of a CRD's versions. Variants and outputs share those that they have in common.
func (t *tally) list(output string, d *definition, versions ...string) {
	for _, version := range versions {
		validator, err := d.validator(version)
		if err != nil || t.counted[validator] {
			continue
		}
		t.counted[validator] = true
		for path, schema := range validator.Schema.Paths() {
			for _, c := range schema.Constraints() {
				key := report.Coverage{CRD: d.Name(), Version: version, Path: path.String(), Keyword: c.Keyword}
				switch {
				case c.Implied:
					continue
				case c.Rule != nil:
					key.Rule = c.Rule.Rule
				case c.Keyword == "required":
					key.Path = append(slices.Clip(path), manifest.Step{Name: c.Node.Value}).String()
				}
				if key.File, key.Line = c.Node.Position(); c.Rule != nil {
					key.File, key.Line = cmp.Or(c.Node.Get("rule"), c.Node).Position()
				}
				// Channels have the same constraint on different lines.
				entry := key
				if entry.Output, key.File, key.Line = output, "", 0; c.Keyword == "allOf" {
					key.Rule = string(c.Node.JSON())
				}
				if t.byKey[key] == nil {
					t.byKey[key], t.entries = &entry, append(t.entries, &entry)
				}
				t.of[c] = t.byKey[key]
			}
		}
	}
}

// count notes the cases that held on a server. Each counts as the original CRD judges it.
func (t *tally) count(output string, originals []*definition, tests []test) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.of == nil {
		t.byKey, t.of, t.counted = map[report.Coverage]*report.Coverage{}, map[*apiserver.Constraint]*report.Coverage{}, map[any]bool{}
	}
	for _, d := range originals {
		t.list(output, d, d.Served()...)
	}
	for _, own := range tests {
		key := [2]any{own.Initial, own.original}
		if t.counted[key] {
			continue
		}
		t.counted[key] = true
		t.list(output, own.original, own.version)
		own.observe = t.note
		if _, err := own.onLinkedServer(own.patched, own.original); err != nil {
			return err
		}
	}
	return nil
}

// note looks at one write. A constraint is met only by an object that is accepted, and broken only where the refusal is its own.
func (t *tally) note(validator *apiserver.Validator, value, before map[string]any, refusals []apiserver.Refusal) {
	var earlier any
	if before != nil {
		earlier = validator.Schema.Stored(before)
	}
	for visit := range validator.Schema.Visits(value, earlier) {
		for _, c := range visit.Schema.Constraints() {
			switch entry := t.of[c]; {
			case entry == nil:
			case len(refusals) == 0:
				entry.Accepted = entry.Accepted || c.Judge(visit.Value, visit.Before) == syntax.True
			case !entry.Refused && slices.ContainsFunc(refusals, func(r apiserver.Refusal) bool { return r.IsFrom(c, visit.At) }):
				entry.Refused = visit.Breaks(c)
			}
		}
	}
}

// report adds the coverage, and an error for each minimum that it misses.
func (t *tally) report(r *report.Report, variants []variant) {
	all := make([]report.Coverage, len(t.entries))
	for at, entry := range t.entries {
		all[at] = *entry
	}
	slices.SortStableFunc(all, func(a, b report.Coverage) int {
		return cmp.Or(cmp.Compare(a.CRD, b.CRD), cmp.Compare(a.Version, b.Version), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	r.Coverage = all
	for len(variants) > 0 {
		var own []variant
		least := variants[0].evidence.minCoverage
		own, variants = partition(variants, func(v variant) bool {
			return (v.evidence.minCoverage == nil) == (least == nil) && (least == nil || *v.evidence.minCoverage == *least)
		})
		if least != nil {
			r.Findings = append(r.Findings, t.shortfall(own, *least)...)
		}
	}
}

// shortfall returns an error where fewer of the variants' CEL rules were both met and broken than the least.
func (t *tally) shortfall(variants []variant, least float64) []report.Finding {
	rules := map[*report.Coverage]bool{}
	covered := 0
	for c, entry := range t.of {
		isOwn := slices.ContainsFunc(variants, func(v variant) bool { return named(v.originals, entry.CRD) != nil })
		if c.Rule != nil && isOwn && !rules[entry] {
			if rules[entry] = true; entry.Accepted && entry.Refused {
				covered++
			}
		}
	}
	if float64(100*covered) >= least*float64(len(rules)) {
		return nil
	}
	return []report.Finding{{
		Rule: verifyrule.Coverage, Severity: report.SeverityError,
		Message: fmt.Sprintf("%d of %d CEL rules were both met and broken, which is %d%%; the minimum is %v%%", covered, len(rules), 100*covered/len(rules), least),
		Hint:    "Add cases for the rules that are listed as not covered, or let --generate make them.",
	}}
}
