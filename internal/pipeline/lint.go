package pipeline

import (
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/lint"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// lint adds the warnings about a CRD that some release accepts.
func (s *subject) lint(ctx context.Context, p *project) {
	if s.verdicts.MinVersion == "" {
		return
	}
	for _, f := range s.warnings(ctx, p, s.original, crd.Of(s.object), nil) {
		f.Output = s.output
		s.findings = append(s.findings, f)
	}
}

// warnings looks at the subject or a changed copy of it: for all bugs, or only for one finding's.
func (s *subject) warnings(ctx context.Context, p *project, original, written crd.Definition, only *report.Finding) []report.Finding {
	neighbours := slices.Clone(s.neighbours)
	if at := slices.Index(neighbours, s.original); at >= 0 {
		neighbours[at] = original
	}
	found := lint.Check(ctx, lint.Subject{Original: original, Written: written, Neighbours: neighbours, Targets: s.targets, Only: only})
	return append(found, s.disagreements(ctx, p, original, neighbours, only)...)
}

// allowWarnings marks those that check.allow covers, and returns a warning for each entry that covers none.
func (c *checking) allowWarnings(findings []report.Finding) []report.Finding {
	var objects []*manifest.Object
	for _, s := range c.subjects {
		objects = append(objects, s.object)
	}
	// The build's own lists are for build to warn of.
	var policy finding.Policy
	allowed := policy.List(finding.CheckAllow, c.config.Check.Allow, objects)
	allowed.AllowEach(findings)
	if !c.isWhole() || report.Failed(findings) {
		allowed.Skipped()
	}
	return policy.Unused()
}
