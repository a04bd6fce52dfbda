package cel

import (
	"cmp"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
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
func (e *Engine) Check(schema *manifest.Node, target compat.Target) (problems []Problem) {
	entries := e.rules.Entries(schema, true)
	if len(entries) == 0 {
		return nil
	}
	on := cmp.Or(compile.ReleasesOf(target), compile.Release(compat.Newest))
	advise := newAdviser(entries, on)
	add := func(at compile.Entry, objections []objection) {
		for _, o := range objections {
			f := o.finding(at)
			if o.isOverCost && o.on&on != 0 {
				advise.remedy(at, o.key).propose(&f)
			} else if o.isOverCost {
				adviseBounds(&f)
			}
			// A cluster that emulates an older release has the CEL libraries of another.
			if libraries := target.CELLibraries(); libraries != 0 {
				o.on &^= compile.Release(target.To) &^ on
				if o.on.Has(libraries) && (libraries > target.To || o.outcome == compat.Rejected && o.feature.IsCELLibrary()) {
					o.on |= compile.Release(target.To)
				}
			}
			if o.on != 0 {
				problems = append(problems, Problem{Finding: f, Outcome: o.outcome, Releases: o.on.Versions()})
			}
		}
	}
	for _, at := range entries {
		add(at, objectionsTo(at))
	}
	add(totalObjections(entries))
	return problems
}
