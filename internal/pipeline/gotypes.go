package pipeline

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/gotypes/agree"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// readGoTypes loads the packages of --go-types or goTypes. A build has no use for them unless a patch does.
func (p *project) readGoTypes(ctx context.Context, plan *plan, objects []*manifest.Object, options source.Options) error {
	if flagged := p.options.GoTypes; len(flagged) > 0 {
		options.Dir = p.options.Dir
		if err := source.ReadTypes(ctx, flagged, objects, options); err != nil {
			return err
		}
		if !slices.ContainsFunc(options.Go.Types(), func(types *gosource.Generated) bool { return len(types.Objects) > 0 }) {
			return &report.InputError{
				File: strings.Join(flagged, ", "), Message: "none of the CRDs has its type in these Go packages",
				Hint: "A type is matched by its name, by its package's +groupName marker, and by the package's name as the version.",
			}
		}
		return nil
	}
	// check and verify keep the originals, or else take their inputs as they are.
	if !p.options.KeepOriginals && !p.judgesRest && !slices.ContainsFunc(plan.Patches, func(patch edit.Patch) bool { return patch.Decodable != nil }) {
		return nil
	}
	options.Dir = p.config.Dir
	return plan.at("goTypes", source.ReadTypes(ctx, plan.GoTypes, objects, options))
}

// GoType returns the Go type of one version of an output's CRD, or nil where it is unknown.
func (r *Result) GoType(output string, d crd.Definition, version string) *gotypes.Type {
	return r.project.goType(output, d, version)
}

// goType builds each type once: every trial of a fix asks for it again.
func (p *project) goType(output string, d crd.Definition, version string) *gotypes.Type {
	build, _ := p.goTypes.LoadOrStore([3]string{output, d.Name(), version}, sync.OnceValue(func() *gotypes.Type {
		return gotypes.Of(p.goSources[output].Types(), d, version)
	}))
	return build.(func() *gotypes.Type)()
}

// disagreements compares the subject, or a changed copy of it, with its Go types.
func (s *subject) disagreements(ctx context.Context, p *project, original crd.Definition, neighbours []crd.Definition, only *report.Finding) []report.Finding {
	oldest, _ := compat.ParseVersion(s.verdicts.MinVersion) // only a CRD that some release accepts is looked at
	releases := slices.DeleteFunc(compat.All().Versions(), func(release compat.Version) bool {
		// With no target, a CRD is for the releases that take all of it.
		isAsked := slices.ContainsFunc(s.targets, func(t compat.Target) bool { return t.IsZero() && release >= oldest || t.Contains(release) })
		return !isAsked || !release.Serves(crd.Of(s.object).API())
	})
	if len(releases) == 0 {
		return nil
	}
	sources := p.goSources[s.output].Types()
	return agree.Check(ctx, agree.Subject{
		CRD: original, Neighbours: neighbours, Releases: releases, Only: only,
		TypeOf:       func(d crd.Definition, version string) *gotypes.Type { return p.goType(s.output, d, version) },
		ExpectsTypes: slices.ContainsFunc(sources, func(types *gosource.Generated) bool { return types.IsYAML }),
	})
}
