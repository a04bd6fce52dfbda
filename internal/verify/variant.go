package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// variant is what one output gives the servers of one range.
type variant struct {
	pipeline.Variant
	output string
	gates  []string
	crds   []*cases.CRD
	inputs *inputs
	origin func(file string, line int) (gosource.Origin, bool)
	// isAsIs is set where nothing was lowered, though there may be a target.
	isAsIs bool
	// previous is the output's variant for the releases before, or nil.
	previous *variant
}

// buildVariants returns the variants that have CRDs, and none when a finding is an error.
func buildVariants(ctx context.Context, build pipeline.Options, byOutput map[string]*inputs) (variants []variant, _ *pipeline.Result, _ error) {
	build.FailOn = report.SeverityError // a loss is no fault of a trial
	result, err := pipeline.Build(ctx, build)
	if err != nil || report.Failed(result.Findings) {
		return nil, result, err
	}
	for _, output := range result.Outputs {
		var previous *variant
		for _, built := range slices.SortedStableFunc(slices.Values(output.Variants), func(a, b pipeline.Variant) int { return int(a.Target.From - b.Target.From) }) {
			v := variant{Variant: built, output: output.Name, gates: output.Gates(), crds: cases.CRDs(built.Objects, built.Originals), inputs: byOutput[output.Name], isAsIs: build.AsIs}
			v.origin = func(file string, line int) (gosource.Origin, bool) { return result.Origin(output.Name, file, line) }
			for _, d := range v.crds {
				d.Original.GoTypes = map[string]*gotypes.Type{}
				for _, version := range d.Original.VersionNames() {
					d.Original.GoTypes[version] = result.GoType(output.Name, d.Original.Definition, version)
				}
				if v.inputs != nil {
					d.Original.Skip = v.inputs.skip
				}
			}
			// Unlowered variants are all the same.
			if !build.AsIs {
				v.previous, previous = previous, &v
			}
			if len(v.crds) > 0 {
				variants = append(variants, v)
			}
		}
	}
	if len(variants) == 0 {
		return nil, nil, errors.New("the input holds no CRD")
	}
	return variants, result, nil
}

// replayable returns options that can be built more than once, though one input is a stream.
func replayable(build pipeline.Options) func() pipeline.Options {
	stream, seen := build.Stdin, &bytes.Buffer{}
	return func() pipeline.Options {
		again := build
		if stream != nil {
			again.Stdin = io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(stream, seen))
		}
		return again
	}
}

func crdsOf(variants []variant) (crds []*cases.CRD) {
	for _, v := range variants {
		crds = append(crds, v.crds...)
	}
	return crds
}

// suits is true of each release when there is no target.
func (v variant) suits(minor compat.Version) bool {
	return v.Target.IsZero() || v.Target.Contains(minor)
}

// ownerOf returns the CRD that a case tests, or nil where the case is not for this variant.
func (v variant) ownerOf(c *suite.Case) *cases.CRD {
	d := cases.Defining(v.crds, c.Object())
	if d == nil || !c.Suite.RunsWith(v.gates) || !slices.Contains(d.Original.VersionNames(), c.Version()) {
		return nil
	}
	return d
}

// judge returns one that lowers as the build did, with what `leave` kept in place.
func (v variant) judge(engine *patches.Engine) cases.Judge {
	if left := where(v.Findings, func(f report.Finding) bool { return f.Allowed && f.Effect == "" }); len(left) > 0 {
		engine = engine.Leaving(func(f *report.Finding) bool {
			return slices.ContainsFunc(left, func(note report.Finding) bool {
				return note.Rule == f.Rule && note.CRD == f.CRD && note.Version == f.Version && note.Path == f.Path
			})
		})
	}
	return cases.Judge{Losses: v.Findings, Origin: v.origin, Lower: func(d *manifest.Object) *manifest.Object { return v.lower(engine, d, v.Target) }}
}

// asInstalled returns an earlier CRD as a cluster of the release would have had it.
func (v variant) asInstalled(engine *patches.Engine, d *cases.CRD, minor compat.Version) *cases.CRD {
	target := cmp.Or(v.Target, compat.Only(min(minor, compat.Newest)))
	// Raising it to v1 would hide what is hard about replacing a v1beta1 CRD.
	if d.API() == compat.V1beta1 && minor.Serves(d.API()) && !target.Serves(d.API()) {
		target = compat.Only(minor)
	}
	return d.LoweredTo(v.lower(engine, d.Object, target))
}

// lower lowers a CRD that is not part of the build. Where it cannot, the server will say whether the CRD installs as it is.
func (v variant) lower(engine *patches.Engine, d *manifest.Object, target compat.Target) *manifest.Object {
	lowered := d.Clone()
	if v.isAsIs || target.IsZero() || report.Failed(engine.Lower(lowered, target, nil)) {
		return d
	}
	return lowered
}
