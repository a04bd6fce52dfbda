package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// tryFixes leaves each finding of the subjects with the fixes that work on a copy, spelled for pasting.
func (p *project) tryFixes(ctx context.Context, subjects []subject) error {
	p.triedFixes = true
	return parallel.For(ctx, len(subjects), func(at int) {
		s := &subjects[at]
		if s.hasFailed && len(s.findings) > 0 {
			s.borrowFixes()
		}
		if !slices.ContainsFunc(s.findings, func(f report.Finding) bool { return f.Fixes != nil }) {
			return
		}
		s.trial = &fix.Trial{CRD: s.original, Judge: s.judge, Before: fix.Verdict{Errors: errorsAmong(s.findings)}}
		if s.costs != nil {
			s.trial.Before = s.judge(s.original)
		} else if s.targets[0].IsZero() {
			s.trial.Before.Oldest, s.trial.Before.Newest = accepting(s.verdicts)
		}
		s.trial.Find = func(fixed crd.Definition, f report.Finding) []report.Finding {
			switch {
			case ctx.Err() != nil:
				return []report.Finding{f}
			case s.costs != nil:
				return s.costs(fixed)
			case finding.FeaturesOf(f.Rule) != nil:
				return s.judge(fixed).Errors
			}
			return s.warnings(ctx, p, fixed, fixed, &f)
		}
		s.trial.Sift(s.findings)
		for _, f := range s.findings {
			for n := range f.Fixes {
				f.Fixes[n].Paste = p.places(s).Paste(f.Fixes[n])
			}
		}
	})
}

// borrowFixes gives the errors of a failed build the fixes that a check of the original proposes for them. Lowering proposes none.
func (s *subject) borrowFixes() {
	_, checked := s.engine.Check(s.original.Object, s.variant)
	for at, f := range s.findings {
		if same := slices.IndexFunc(checked, func(other report.Finding) bool { return other.ID() == f.ID() && other.Fixes != nil }); same >= 0 {
			s.findings[at].Fixes, s.findings[at].Hint, s.findings[at].GoHint = checked[same].Fixes, checked[same].Hint, checked[same].GoHint
		}
	}
}

// judge says whether a changed copy of the original installs, once it is lowered as the subject was.
func (s *subject) judge(fixed crd.Definition) (verdict fix.Verdict) {
	object := fixed.Object
	if !s.variant.IsZero() {
		object = object.Clone()
		verdict.Errors = errorsAmong(s.engine.Lower(object, s.variant, nil))
		if len(verdict.Errors) > 0 || slices.Equal(s.targets, []compat.Target{s.variant}) {
			return verdict
		}
	}
	for _, target := range s.targets {
		result, findings := s.engine.Check(object, target)
		verdict.Errors = append(verdict.Errors, errorsAmong(findings)...)
		if target.IsZero() {
			verdict.Oldest, verdict.Newest = accepting(result)
		}
	}
	return verdict
}

// accepting returns the ends of the releases that accept a CRD.
func accepting(result report.CRD) (oldest, newest compat.Version) {
	for _, v := range compat.All().Versions() {
		if result.Versions[v.String()] == report.Accepted {
			oldest, newest = cmp.Or(oldest, v), v
		}
	}
	return oldest, newest
}

func errorsAmong(findings []report.Finding) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.Severity != report.SeverityError })
}

// places says where the subject's fixes can be written.
func (p *project) places(s *subject) fix.Places {
	places := fix.Places{CRD: s.original, Origins: p.origins(s.output), Files: p.overlay}
	if s.isPatched && p.config.File != "" {
		places.Outputs, places.InEachOutput = []string{s.output}, s.output == ""
	}
	return places
}

// origins returns the Go source behind the nodes of an output's CRDs.
func (p *project) origins(output string) fix.Origins {
	return func(node *manifest.Node) (gosource.Origin, bool) {
		file, line := node.Position()
		return p.origin(output, file, line)
	}
}
