package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/config"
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

// maxRounds bounds how often fixing starts over. One fix can uncover another, or must wait for one on the same line.
const maxRounds = 12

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
	f := &fixing{Edits: edits, options: options, current: first, draft: fix.Draft{Files: output.Overlay{}, Config: first.config.File}, attempts: map[fixKey]attempt{}}
	for round := 0; edits.Fix != nil && first.refused == nil && round < maxRounds; round++ {
		if isDone, err := f.round(ctx); err != nil {
			return nil, nil, err
		} else if isDone {
			break
		}
	}
	shown := f.current
	if edits.WriteBaseline && first.refused == nil {
		if err := f.current.writeBaseline(f.draft); err != nil {
			return nil, nil, err
		}
	}
	if edits.DryRun {
		shown = first
	}
	r, err := shown.conclude()
	if err != nil {
		return nil, nil, err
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

// fixing makes fixes in a draft of the user's files. It keeps a draft only if a whole check of it has no new error, and lacks the fixed findings.
type fixing struct {
	Edits
	options Options
	draft   fix.Draft
	// current is the check of the draft.
	current  *checking
	attempts map[fixKey]attempt
	fixed    []report.Fixed
}

// fixKey names a fix of a finding, in whichever outputs that shows.
type fixKey struct {
	report.ID
	title string
}

// attempt counts the ways to write a fix that have failed, and has the last one's reason.
type attempt struct {
	failed int
	why    string
}

// job is a fix to make.
type job struct {
	fixKey
	finding report.Finding
	subject *subject
	// ways are those that are left to write it, the best first.
	ways []fix.Change
}

// jobs returns the fixes that the flag asks for in the current draft.
func (f *fixing) jobs() (jobs []job) {
	if f.Fix == nil {
		return nil
	}
	outputs := map[fixKey][]string{}
	var fixes []report.Fix
	for _, found := range f.current.report().Findings {
		chosen, ok := f.choose(found)
		if !ok {
			continue
		}
		key := fixKey{found.ID(), chosen.Title}
		if outputs[key] == nil {
			jobs, fixes = append(jobs, job{fixKey: key, finding: found, subject: f.current.subjectOf(key.ID)}), append(fixes, chosen)
		}
		if !slices.Contains(outputs[key], found.Output) {
			outputs[key] = append(outputs[key], found.Output)
		}
	}
	for at, j := range jobs {
		places := f.current.places(j.subject)
		if places.Outputs != nil {
			places.Outputs, places.InEachOutput = outputs[j.fixKey], len(outputs[j.fixKey]) >= len(f.current.config.Outputs)
		}
		ways := places.Changes(fixes[at])
		jobs[at].ways = ways[min(f.attempts[j.fixKey].failed, len(ways)):]
	}
	return jobs
}

// round makes the fixes that fit together now. It is done when there is nothing left to try.
func (f *fixing) round(ctx context.Context) (isDone bool, err error) {
	jobs := f.together(slices.DeleteFunc(f.jobs(), func(j job) bool { return len(j.ways) == 0 }))
	if len(jobs) == 0 {
		return true, nil
	}
	var passed outcome
	reasons := map[fixKey]string{}
	// A marker that has no effect shows in the first try, with no need to search for it.
	all := f.try(ctx, jobs)
	promising := slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return all.check != nil && all.check.has(j.ID) })
	kept := fix.Fit(promising, func(some []job) bool {
		result := all
		if len(some) < len(jobs) {
			result = f.try(ctx, some)
		}
		if reasons[some[len(some)-1].fixKey] = result.why; result.why == "" {
			passed = result
		}
		return result.why == ""
	})
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	for _, j := range jobs {
		if at := slices.IndexFunc(kept, func(other job) bool { return other.fixKey == j.fixKey }); at >= 0 {
			f.fixed = append(f.fixed, j.record(j.ways[0].Fix, passed.files[at], ""))
		} else {
			f.attempts[j.fixKey] = attempt{f.attempts[j.fixKey].failed + 1, cmp.Or(reasons[j.fixKey], staysAfterEdit)}
		}
	}
	if len(kept) == 0 {
		return false, nil
	}
	f.draft, f.current = passed.draft, passed.check
	return false, f.current.tryFixes(ctx, f.current.subjects)
}

// together returns the jobs that can be made at once: none clashes with another, and each CRD still installs, as within its cost budget.
// The others are tried again in the next round, on the CRD as it is then.
func (f *fixing) together(jobs []job) (kept []job) {
	bySubject := map[*subject][]job{}
	for _, at := range fix.Compatible(changesOf(jobs)) {
		bySubject[jobs[at].subject] = append(bySubject[jobs[at].subject], jobs[at])
	}
	for at := range f.current.subjects {
		s := &f.current.subjects[at]
		kept = append(kept, fix.Fit(bySubject[s], func(some []job) bool {
			var edits []report.Edit
			for _, j := range some {
				edits, _ = fix.Joined(edits, j.ways[0].Edits)
			}
			return s.trial.Installs(edits)
		})...)
	}
	return kept
}

func changesOf(jobs []job) (changes []fix.Change) {
	for _, j := range jobs {
		changes = append(changes, j.ways[0])
	}
	return changes
}

// outcome is a draft with some jobs made, and its check.
type outcome struct {
	draft fix.Draft
	files [][]string
	check *checking
	// why is empty if the draft is good.
	why string
}

const staysAfterEdit = "the edit does not take the finding away"

func (f *fixing) try(ctx context.Context, jobs []job) outcome {
	draft, files, err := f.draft.With(changesOf(jobs))
	if err != nil {
		return outcome{why: firstLine(err)}
	}
	next, err := runCheck(ctx, f.options, draft.Files, f.current.engine)
	if err == nil {
		err = next.refused
	}
	if err != nil {
		return outcome{why: "after the edit: " + firstLine(err)}
	}
	if errs := fix.NewErrors(f.current.report().Findings, next.report().Findings); len(errs) > 0 {
		return outcome{why: "after the edit: " + errs[0].Message}
	}
	if slices.ContainsFunc(jobs, func(j job) bool { return j.ways[0].InGo != nil && j.ways[0].InYAML }) {
		if errs := fix.NewErrors(f.regenerated(ctx, f.draft), f.regenerated(ctx, draft)); len(errs) > 0 {
			return outcome{why: "after the next run of controller-gen: " + errs[0].Message}
		}
	}
	result := outcome{draft: draft, files: files, check: next}
	if slices.ContainsFunc(jobs, func(j job) bool { return next.has(j.ID) }) {
		result.why = staysAfterEdit
	}
	return result
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// regenerated returns the findings about what controller-gen would make of the goTypes. A check of the YAML does not
// show a marker that it refuses, or one that costs too much in another field of the same type.
func (f *fixing) regenerated(ctx context.Context, draft fix.Draft) []report.Finding {
	options, cfg := f.options, f.current.config
	options.Inputs, options.GoTypes, options.Only = slices.Clone(options.GoTypes), nil, nil
	if len(options.Inputs) == 0 {
		options.Dir, options.Config = cfg.Dir, filepath.Base(cfg.File)
		for _, out := range append([]config.Output{cfg.Top}, cfg.Outputs...) {
			options.Inputs = append(options.Inputs, out.GoTypes...)
		}
	}
	slices.Sort(options.Inputs)
	options.Inputs = slices.Compact(options.Inputs)
	generated, err := runCheck(ctx, options, draft.Files, f.current.engine)
	if err != nil {
		return report.FromErrors(report.Split(err))
	}
	return generated.report().Findings
}

// notFixed returns the fixes that the flag asks for, and that are still to be made.
func (f *fixing) notFixed() (left []report.Fixed) {
	for _, j := range f.jobs() {
		why := "it does not fit together with the other fixes"
		if len(j.ways) == 0 {
			why = cmp.Or(f.attempts[j.fixKey].why, "the CRD has no file or marker for it, and no patch of a crdpatch.yaml applies")
		}
		chosen, _ := f.choose(j.finding)
		left = append(left, j.record(chosen, nil, why))
	}
	return left
}

func (j job) record(made report.Fix, files []string, why string) report.Fixed {
	return report.Fixed{Rule: j.Rule, CRD: j.CRD, Version: j.Version, Path: j.Path, Title: made.Title, Safe: made.Safe, Changes: made.Changes, Files: files, Why: why}
}
