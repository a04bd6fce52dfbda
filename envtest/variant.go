package envtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

// variant is what one output gives the servers of one range.
type variant struct {
	crdpatch.Variant
	output string
	crds   []*definition
	// previous is the output's variant for the releases before, or nil.
	previous *crdpatch.Variant
}

// suits is true of each release when there is no target.
func (v variant) suits(minor compat.Version) bool {
	return v.Target.IsZero() || v.Target.Contains(minor)
}

// buildVariants returns the variants that have CRDs, and none when a finding is an error.
func buildVariants(ctx context.Context, build crdpatch.Options) ([]variant, []report.Finding, error) {
	result, err := crdpatch.Build(ctx, build)
	if err != nil {
		return nil, nil, err
	}
	if report.Failed(result.Findings) {
		return nil, result.Findings, nil
	}
	var variants []variant
	for _, output := range result.Outputs {
		oldestFirst := slices.Clone(output.Variants)
		slices.SortStableFunc(oldestFirst, func(a, b crdpatch.Variant) int { return int(a.Target.From - b.Target.From) })
		for at, built := range oldestFirst {
			v := variant{Variant: built, output: output.Name, crds: definitions(built.Objects)}
			// Unlowered variants are all the same.
			if at > 0 && !build.AsIs {
				v.previous = &oldestFirst[at-1]
			}
			if len(v.crds) > 0 {
				variants = append(variants, v)
			}
		}
	}
	if len(variants) == 0 {
		return nil, nil, errors.New("the input holds no CRD")
	}
	return variants, result.Findings, nil
}

// replayable returns options that can be built more than once, though one input is a stream.
func replayable(build crdpatch.Options) func() crdpatch.Options {
	stream, seen := build.Stdin, &bytes.Buffer{}
	return func() crdpatch.Options {
		again := build
		if stream != nil {
			again.Stdin = io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(stream, seen))
		}
		return again
	}
}
