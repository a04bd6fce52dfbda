package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// FailOn says which changes are errors in the report of Diff.
type FailOn string

// FailOnBreaking, the default, also fails on a change that is unknown.
const (
	FailOnBreaking FailOn = "breaking"
	FailOnAny      FailOn = "any"
	FailOnNever    FailOn = "never"
)

// Diff compares the two inputs, or else the config's diff.against with its first output.
func Diff(ctx context.Context, options Options, failOn FailOn) (*report.Report, error) {
	failOn = cmp.Or(failOn, FailOnBreaking)
	if !slices.Contains([]FailOn{FailOnBreaking, FailOnAny, FailOnNever}, failOn) {
		return nil, fmt.Errorf("--fail-on %q is not one of breaking, any, never", failOn)
	}
	cfg, err := LoadConfig(options)
	if err != nil {
		return nil, err
	}
	p := newRun(cfg, options)
	sides, err := p.readSides(ctx)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Command: "diff", Findings: sides.failures}
	if len(sides.failures) > 0 {
		return r, nil
	}
	crds := slices.Concat(sides.old, sides.next)
	if !slices.ContainsFunc(crds, (*manifest.Object).IsCRD) {
		return nil, errors.New("neither OLD nor NEW holds a CustomResourceDefinition")
	}
	if r.Findings, err = diff.Compare(ctx, p.engine, sides.old, sides.next); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(sides.old, (*manifest.Object).IsCRD) {
		r.Findings = append(r.Findings, report.Finding{Rule: "crd-added", Severity: report.SeverityWarning, Message: "OLD holds no CRD, so nothing was compared"})
	}
	allowed := config.NewAllowances(cfg.Diff.Allow, crds)
	allowed.AllowChanges(r.Findings)
	for at := range r.Findings {
		switch f := &r.Findings[at]; {
		case failOn == FailOnAny && !f.Allowed:
			f.Severity = report.SeverityError
		case f.Severity == report.SeverityError && (f.Allowed || failOn == FailOnNever):
			f.Severity = report.SeverityWarning
		}
	}
	r.Findings = append(r.Findings, sides.warnings...)
	for entry, isUsed := range allowed.All() {
		if !isUsed {
			r.Findings = append(r.Findings, entry.Unused())
		}
	}
	return r, nil
}

// sides are the two sets to compare, or the errors that kept the new one from being built.
type sides struct {
	old, next          []*manifest.Object
	warnings, failures []report.Finding
}

func (p *run) readSides(ctx context.Context) (s sides, err error) {
	inputs := p.options.Inputs
	switch {
	case len(inputs) == 0 && p.config.Diff.Against != "":
		return p.configuredSides(ctx)
	case len(inputs) != 2:
		return s, &report.InputError{
			Message: fmt.Sprintf("diff needs two inputs, OLD and NEW, and got %d", len(inputs)),
			Hint:    "With none, it compares `diff.against` in crdpatch.yaml with the first output.",
		}
	case inputs[0] == "-" && inputs[1] == "-":
		return s, errors.New("only one of OLD and NEW can be standard input")
	case len(p.options.Only) > 0:
		return s, errors.New("--only picks an output of the config, which does not apply with OLD and NEW")
	}
	options := source.Options{Dir: p.options.Dir, Stdin: p.options.Stdin, ControllerGen: p.config.Top.ControllerGen}
	var oldErr, nextErr error
	var both sync.WaitGroup
	both.Go(func() { s.old, s.warnings, oldErr = source.ReadAsServer(ctx, inputs[0], options) })
	s.next, nextErr = source.Read(ctx, inputs[1:], options)
	both.Wait()
	return s, errors.Join(oldErr, nextErr)
}

func (p *run) configuredSides(ctx context.Context) (sides, error) {
	chosen, _, err := selectOutputs(p.config, p.options)
	if err != nil {
		return sides{}, err
	}
	old, warnings, readErr := source.ReadAsServer(ctx, p.config.Diff.Against, source.Options{Dir: p.config.Dir, Stdin: p.options.Stdin, ControllerGen: chosen[0].ControllerGen})
	built, buildErr := p.buildOutput(ctx, newPlan(chosen[0], p.config.Dir, p.options))
	if err := errors.Join(readErr, buildErr); err != nil {
		return sides{}, err
	}
	// The variant for the newest releases has given up the least.
	newest := built.Variants[len(built.Variants)-1]
	failures := slices.DeleteFunc(newest.Findings, func(f report.Finding) bool { return f.Severity != report.SeverityError })
	return sides{old: old, next: newest.Objects, warnings: warnings, failures: failures}, nil
}
