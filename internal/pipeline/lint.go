package pipeline

import (
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/lint"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// lint adds the warnings about a CRD that some release accepts.
func (s *subject) lint(p *project) {
	if s.verdicts.MinVersion == "" {
		return
	}
	findings := lint.Check(lint.Subject{
		Original: s.original, Written: crd.Of(s.object), Neighbours: s.neighbours, Targets: s.targets,
		Origin: func(node *manifest.Node) (gosource.Origin, bool) {
			file, line := node.Position()
			return p.origin(s.output, file, line)
		},
	})
	for _, f := range findings {
		f.Output = s.output
		s.findings = append(s.findings, f)
	}
}

// allowWarnings marks those that check.allow covers, and returns a warning for each entry that covers none.
func (p *project) allowWarnings(findings []report.Finding, subjects []subject) []report.Finding {
	var objects []*manifest.Object
	for _, s := range subjects {
		objects = append(objects, s.object)
	}
	// The build's own lists are for build to warn of.
	var policy finding.Policy
	allowed := policy.List(finding.CheckAllow, p.config.Check.Allow, objects)
	allowed.AllowEach(findings)
	// A run on a part of the project cannot tell what the rest needs.
	if len(p.options.Only) > 0 || report.Failed(findings) || len(p.options.Inputs) > 0 && len(p.config.Top.Inputs)+len(p.config.Outputs) > 0 {
		allowed.Skipped()
	}
	return policy.Unused()
}
