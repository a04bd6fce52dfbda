package crdpatch

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// withLaterFaults adds to a config's faults those that a build of its sound part meets,
// such as a patch that matches nothing, so that one run shows them all.
func withLaterFaults(ctx context.Context, err error, rest *config.Config, options Options) error {
	if rest == nil {
		return err
	}
	chosen, _, _ := selectOutputs(rest, options) // the fault may be why --only finds nothing
	chosen = slices.DeleteFunc(chosen, func(out config.Output) bool { return out.Doubtful || len(out.Inputs)+len(options.Inputs) == 0 })
	_, later := newPipeline(rest, options).buildOutputs(ctx, chosen, nil)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	const elsewhere = math.MaxInt
	lineOf := func(fault error) int {
		if input, ok := errors.AsType[*report.InputError](fault); ok && input.File == rest.File {
			return input.Line
		}
		return elsewhere
	}
	faults := report.Split(err)
	// A second error on a line is most likely an echo of the first.
	faults = append(faults, slices.DeleteFunc(report.Split(later), func(fault error) bool {
		return lineOf(fault) != elsewhere && slices.ContainsFunc(faults, func(known error) bool { return lineOf(known) == lineOf(fault) })
	})...)
	slices.SortStableFunc(faults, func(a, b error) int { return cmp.Compare(lineOf(a), lineOf(b)) })
	return errors.Join(faults...)
}

// atInputEntries puts an error about a whole input, such as a missing one, on the config's line that names it.
func atInputEntries(err error, cfg *config.Config) error {
	var entries []*manifest.Node
	for _, out := range append([]config.Output{cfg.Top}, cfg.Outputs...) {
		if inputs := out.Source.Get("inputs"); inputs != nil {
			entries = append(append(entries, inputs), inputs.Items()...)
		}
	}
	faults := report.Split(err)
	for at, fault := range faults {
		input, ok := errors.AsType[*report.InputError](fault)
		if !ok || input.Line > 0 || input.File == "" {
			continue
		}
		if found := slices.IndexFunc(entries, func(entry *manifest.Node) bool {
			return entry.Text() == input.File || within(cfg.Dir, entry.Text()) == filepath.Clean(input.File)
		}); found >= 0 {
			placed := edit.ErrorAt(entries[found], "%s: %s", input.File, input.Message)
			placed.Hint, faults[at] = input.Hint, placed
		}
	}
	return errors.Join(faults...)
}
