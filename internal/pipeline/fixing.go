package pipeline

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/report"
)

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
	// why says what took a way from it before any was tried.
	why string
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
		jobs[at].ways = places.Changes(fixes[at])
	}
	f.keepSharedMarkers(jobs)
	for at, j := range jobs {
		jobs[at].ways = j.ways[min(f.attempts[j.fixKey].failed, len(j.ways)):]
	}
	return jobs
}

// maxRounds bounds how often fixing starts over. One fix can uncover another, or must wait for one on the same line.
const maxRounds = 20

// run makes fixes until there is none left to try, so that a second run finds nothing to do.
func (f *fixing) run(ctx context.Context) error {
	for range maxRounds {
		jobs := f.together(slices.DeleteFunc(f.jobs(), func(j job) bool { return len(j.ways) == 0 }))
		if len(jobs) == 0 {
			break
		}
		if err := f.round(ctx, jobs); err != nil {
			return err
		}
	}
	return nil
}

// round makes as many of the jobs as pass a check together. Each other one gets its next way in the next round.
func (f *fixing) round(ctx context.Context, jobs []job) error {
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
		reasons[some[len(some)-1].fixKey] = result.why
		if result.why == "" {
			passed = result
		}
		return result.why == ""
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, j := range jobs {
		if at := slices.IndexFunc(kept, func(other job) bool { return other.fixKey == j.fixKey }); at >= 0 {
			f.fixed = append(f.fixed, j.record(j.ways[0].Fix, passed.files[at], ""))
		} else {
			f.attempts[j.fixKey] = attempt{f.attempts[j.fixKey].failed + 1, cmp.Or(reasons[j.fixKey], staysAfterEdit)}
		}
	}
	if len(kept) == 0 {
		return nil
	}
	f.draft, f.current = passed.draft, passed.check
	return f.current.tryFixes(ctx, f.current.subjects)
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
			why = cmp.Or(f.attempts[j.fixKey].why, j.why, "the CRD has no file or marker for it, and no patch of a crdpatch.yaml applies")
		}
		chosen, _ := f.choose(j.finding)
		left = append(left, j.record(chosen, nil, why))
	}
	return left
}

func (j job) record(made report.Fix, files []string, why string) report.Fixed {
	return report.Fixed{Rule: j.Rule, CRD: j.CRD, Version: j.Version, Path: j.Path, Title: made.Title, Safe: made.Safe, Changes: made.Changes, Files: files, Why: why}
}
