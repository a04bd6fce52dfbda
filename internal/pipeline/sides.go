package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// sides are OLD and NEW of diff and impact, or the errors that kept NEW from being built.
type sides struct {
	old, next          []*manifest.Object
	warnings, failures []report.Finding
	// builtFor is the target of NEW, where that is an output of the config.
	builtFor compat.Target
}

// oldInput returns the first argument, or else the config's diff.against.
func (p *project) oldInput(out config.Output) string {
	if len(p.options.Inputs) > 0 {
		return p.options.Inputs[0]
	}
	return out.Diff.Against
}

// readSides reads the two arguments, or else diff.against and the output's variant for a release.
func (p *project) readSides(ctx context.Context, out config.Output, release compat.Version) (s sides, err error) {
	dir := p.options.Dir
	if len(p.options.Inputs) == 0 {
		dir = p.config.Dir
	}
	old := p.oldInput(out)
	var oldErr error
	var reading sync.WaitGroup
	if old != source.Cluster {
		reading.Go(func() {
			options := SourceOptions(out, dir, p.options.Stdin)
			options.KeepStatus = true
			s.old, s.warnings, oldErr = source.ReadAsServer(ctx, old, options)
		})
	}
	err = p.readNew(ctx, out, release, &s)
	reading.Wait()
	if err != nil || old != source.Cluster || len(s.failures) > 0 {
		return s, errors.Join(oldErr, err)
	}
	// NEW says which of the cluster's CRDs are meant.
	c, err := p.resolver.cluster()
	if err == nil {
		s.old, err = source.Installed(ctx, c, s.next)
	}
	return s, err
}

func (p *project) readNew(ctx context.Context, out config.Output, release compat.Version, s *sides) (err error) {
	if inputs := p.options.Inputs; len(inputs) > 0 {
		options := SourceOptions(out, p.options.Dir, p.options.Stdin)
		options.Go = p.goSourcesOf(out.Name)
		s.next, err = source.Read(ctx, inputs[1:], options)
		s.failures = p.goErrors(out.Name)
		return err
	}
	built, err := p.buildOutput(ctx, newPlan(out, p.config.Dir, p.options))
	if err != nil {
		return err
	}
	variant := built.Variants[built.variantFor(release)]
	s.next, s.builtFor = variant.Objects, variant.Target
	s.failures = slices.DeleteFunc(variant.Findings, func(f report.Finding) bool { return f.Severity != report.SeverityError })
	return nil
}
