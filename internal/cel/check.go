package cel

import (
	"cmp"
	"math"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Problem is something that some releases hold against a schema's rules.
type Problem struct {
	// Finding has its Rule, Path, File, Line, Message and Hint.
	Finding report.Finding
	// Outcome is Works where only the early patch releases of a minor differ.
	Outcome  compat.Outcome
	Releases []compat.Version
}

// Check judges the rules of one openAPIV3Schema on every release that has CEL. The bounds that
// it advises are for the target, or with none for the newest release.
func (e *Engine) Check(schema *manifest.Node, target compat.Target) []Problem {
	entries := e.survey(schema, true)
	if len(entries) == 0 {
		return nil
	}
	var problems []Problem
	on := cmp.Or(releasesOf(target), release(compat.Newest))
	advice := e.advise(entries, on)
	add := func(at entry, f objection) {
		finding := at.finding(f.rule, f.key, f.message)
		if finding.Hint = f.hint; f.rule == costRule && f.outcome == compat.Rejected && f.on&on != 0 {
			finding.Hint = strings.Replace(f.hint, costHint, advice(at, f.key), 1)
		}
		if libraries := target.CELLibraries(); libraries != 0 {
			if f.on &^= release(target.To) &^ on; f.on.has(libraries) && (libraries > target.To || f.isOfLibrary) {
				f.on |= release(target.To)
			}
		}
		if f.on == 0 {
			return
		}
		problems = append(problems, Problem{Finding: finding, Outcome: f.outcome, Releases: f.on.versions()})
	}
	for _, at := range entries {
		for _, f := range at.objections() {
			add(at, f)
		}
	}
	dearest, objections := e.totalObjections(entries)
	for _, f := range objections {
		add(dearest, f)
	}
	return problems
}

// totalObjections judges the sum of what is not refused by itself, and points at the entry that adds most to it.
func (e *Engine) totalObjections(entries []entry) (dearest entry, objections []objection) {
	pricings := e.pricings()
	totals, highest := make([]uint64, len(pricings)), uint64(0)
	for _, at := range entries {
		for _, r := range at.readings() {
			compiles := r.compiles()
			for column, p := range pricings {
				if !compiles.has(p.version) {
					continue
				}
				if cost := at.cost(r.expression, p.model); cost <= expressionLimit {
					totals[column] += cost
					if cost > highest {
						dearest, highest = at, cost
					}
				}
			}
		}
	}
	over, least := releases(0), uint64(math.MaxUint64)
	for column, p := range pricings {
		switch {
		case totals[column] <= schemaLimit:
		case p.early == nil:
			over, least = over|release(p.version), min(least, totals[column])
		case !over.has(p.version):
			objections = append(objections, earlyObjection(ruleKey, costRule, *p.early, everyRelease(), ", so the schema's rules are too costly together"))
		}
	}
	if over != 0 {
		objections = append(objections, objection{
			key: ruleKey, rule: costRule, outcome: compat.Rejected, on: over,
			message: overLimit("all the schema's rules", least, schemaLimit, over),
			hint:    "This rule adds the most. " + costHint,
		})
	}
	return dearest, objections
}
