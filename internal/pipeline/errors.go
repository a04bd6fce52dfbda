package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// withLaterErrors adds to a config's errors those that a build of its sound part meets,
// such as a patch that matches nothing, so that one run shows them all.
func withLaterErrors(ctx context.Context, err error, rest *config.Config, options Options) error {
	if rest == nil {
		return err
	}
	chosen, _, _ := SelectOutputs(rest, options) // the problem may be why --only finds nothing
	chosen = slices.DeleteFunc(chosen, func(out config.Output) bool { return out.Doubtful || len(out.Inputs)+len(options.Inputs) == 0 })
	_, later := newProject(rest, options).buildOutputs(ctx, chosen, nil)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	const elsewhere = math.MaxInt
	lineOf := func(problem error) int {
		if input, ok := errors.AsType[*report.InputError](problem); ok && input.File == rest.File {
			return input.Line
		}
		return elsewhere
	}
	errs := report.Split(err)
	// A second error on a line is most likely an echo of the first.
	errs = append(errs, slices.DeleteFunc(report.Split(later), func(problem error) bool {
		return lineOf(problem) != elsewhere && slices.ContainsFunc(errs, func(known error) bool { return lineOf(known) == lineOf(problem) })
	})...)
	slices.SortStableFunc(errs, func(a, b error) int { return cmp.Compare(lineOf(a), lineOf(b)) })
	return errors.Join(errs...)
}

// atInputEntries puts an error about a whole input, such as a missing one, on the config's line that names it.
func atInputEntries(err error, cfg *config.Config) error {
	var entries []*manifest.Node
	for _, out := range append([]config.Output{cfg.Top}, cfg.Outputs...) {
		if inputs := out.Source.Get("inputs"); inputs != nil {
			entries = append(append(entries, inputs), inputs.Items()...)
		}
	}
	errs := report.Split(err)
	for at, problem := range errs {
		input, ok := errors.AsType[*report.InputError](problem)
		if !ok || input.Line > 0 || input.File == "" {
			continue
		}
		if found := slices.IndexFunc(entries, func(entry *manifest.Node) bool {
			return entry.Text() == input.File || Within(cfg.Dir, entry.Text()) == filepath.Clean(input.File)
		}); found >= 0 {
			placed := manifest.ErrorAt(entries[found], "%s: %s", input.File, input.Message)
			placed.Hint, errs[at] = input.Hint, placed
		}
	}
	return errors.Join(errs...)
}
