package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/report"
)

// The values of Edits.Fix that name no rule.
const (
	FixSafe = "safe"
	FixAll  = "all"
)

// Edits say what a check is to change in the user's files.
type Edits struct {
	// Fix has FixSafe, FixAll, or the rules of which each finding gets its first fix.
	Fix []string
	// WriteBaseline puts the findings that are left into the baseline.
	WriteBaseline bool
	// DryRun reports on the files as they are, with the edits as a diff.
	DryRun bool
}

// CheckAndEdit is Check after the edits. It returns the files to write, and writes none.
func CheckAndEdit(ctx context.Context, options Options, edits Edits) (*report.Report, []output.File, error) {
	if err := edits.validate(options); err != nil {
		return nil, nil, err
	}
	first, err := runCheck(ctx, options, nil, nil)
	if err == nil {
		err = first.tryFixes(ctx, first.subjects)
	}
	if err != nil {
		return first.claimsAlone(), nil, err
	}
	if first.refused != nil {
		// The run fails, since some CRD could not be read. It reports on the others, and edits nothing.
		edits = Edits{}
	}
	f := &fixing{Edits: edits, options: options, current: first, draft: fix.Draft{Files: output.Overlay{}, Config: first.config.File}, attempts: map[fixKey]attempt{}}
	if err := f.run(ctx); err != nil {
		return nil, nil, err
	}
	if edits.WriteBaseline {
		if err := f.current.writeBaseline(f.draft); err != nil {
			return nil, nil, err
		}
	}
	shown := f.current
	if edits.DryRun {
		shown = first
	}
	r, err := shown.conclude()
	if err != nil {
		return nil, nil, errors.Join(first.refused, err)
	}
	r.Fixed, r.NotFixed = f.fixed, f.notFixed()
	if edits.DryRun {
		r.DryRun, r.Diff = true, f.draft.Files.Diff()
		return r, nil, first.refused
	}
	return r, f.draft.Files.Files(), first.refused
}

func (e Edits) validate(options Options) error {
	var errs []error
	for _, name := range e.Fix {
		if known := append(finding.Names(), FixSafe, FixAll); !slices.Contains(known, name) {
			errs = append(errs, &report.InputError{Message: fmt.Sprintf("--fix: there is no rule %q", name), Hint: edit.Suggest(name, known)})
		}
	}
	switch {
	case e.DryRun && e.Fix == nil:
		errs = append(errs, errors.New("--dry-run goes with --fix"))
	case e.DryRun && e.WriteBaseline:
		errs = append(errs, errors.New("--dry-run writes nothing, so it does not go with --write-baseline"))
	case e.Fix != nil && slices.Contains(options.Inputs, "-"):
		errs = append(errs, errors.New("--fix edits files, and standard input is none"))
	}
	return errors.Join(errs...)
}

// choose returns the fix that the flag asks for.
func (e Edits) choose(f report.Finding) (_ report.Fix, ok bool) {
	at := slices.IndexFunc(f.Fixes, func(offered report.Fix) bool {
		return slices.Contains(e.Fix, FixAll) || slices.Contains(e.Fix, f.Rule) || offered.Safe && slices.Contains(e.Fix, FixSafe)
	})
	if at < 0 || f.Allowed {
		return report.Fix{}, false
	}
	return f.Fixes[at], true
}
