package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/finding"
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
	p := newProject(cfg, options)
	outputs, err := p.comparedOutputs()
	if err != nil {
		return nil, err
	}
	r := &report.Report{Command: "diff"}
	policy := &finding.Policy{}
	for _, out := range outputs {
		findings, err := p.diffOutput(ctx, out, failOn, policy)
		if err != nil {
			return nil, err
		}
		for at := range findings {
			if len(outputs) > 1 {
				findings[at].Output = out.Name
			}
		}
		r.Findings = append(r.Findings, findings...)
	}
	r.Findings = append(r.Findings, policy.Unused()...)
	p.finish(r, report.SeverityError)
	r.Findings = append(r.Findings, p.goFindings()...)
	return r, nil
}

// comparedOutputs returns the top level for two inputs; else the first output, and each other with a diff section of its own.
func (p *project) comparedOutputs() ([]config.Output, error) {
	inputs := p.options.Inputs
	switch {
	case len(inputs) == 2 && inputs[0] == "-" && inputs[1] == "-":
		return nil, errors.New("only one of OLD and NEW can be standard input")
	case len(inputs) == 2 && len(p.options.Only) > 0:
		return nil, errors.New("--only picks an output of the config, which does not apply with OLD and NEW")
	case len(inputs) == 2:
		return []config.Output{p.config.Top}, nil
	case len(inputs) == 0:
		chosen, _, err := SelectOutputs(p.config, p.options)
		var compared []config.Output
		for at, out := range chosen {
			isOwn := out.Diff.Source != p.config.Top.Diff.Source &&
				!slices.ContainsFunc(compared, func(other config.Output) bool { return other.Diff.Source == out.Diff.Source })
			if out.Diff.Against != "" && (at == 0 || isOwn) {
				compared = append(compared, out)
			}
		}
		if err != nil || len(compared) > 0 {
			return compared, err
		}
	}
	return nil, &report.InputError{
		Message: fmt.Sprintf("diff needs two inputs, OLD and NEW, and got %d", len(inputs)),
		Hint:    "With none, it compares `diff.against` in crdpatch.yaml with the first output.",
	}
}

func (p *project) diffOutput(ctx context.Context, out config.Output, failOn FailOn, policy *finding.Policy) ([]report.Finding, error) {
	sides, err := p.readSides(ctx, out)
	if err != nil || len(sides.failures) > 0 {
		return sides.failures, err
	}
	crds := slices.Concat(sides.old, sides.next)
	if !slices.ContainsFunc(crds, (*manifest.Object).IsCRD) {
		return nil, errors.New("neither OLD nor NEW holds a CustomResourceDefinition")
	}
	findings, err := diff.Compare(ctx, p.engine, sides.old, sides.next, sides.targets...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(sides.old, (*manifest.Object).IsCRD) {
		findings = append(findings, report.Finding{Rule: "crd-added", Severity: report.SeverityWarning, Message: "OLD holds no CRD, so nothing was compared"})
	}
	policy.List(finding.DiffAllow, out.Diff.Allow, crds).AllowEach(findings)
	for at := range findings {
		switch f := &findings[at]; {
		case failOn == FailOnAny && !f.Allowed && f.Rule != finding.NotTried:
			f.Severity = report.SeverityError
		case f.Severity == report.SeverityError && failOn == FailOnNever:
			f.Severity = report.SeverityWarning
		}
	}
	return append(findings, sides.warnings...), nil
}

// sides are the two sets to compare, or the errors that kept the new one from being built.
type sides struct {
	old, next          []*manifest.Object
	warnings, failures []report.Finding
	// targets are the releases on which the changes are judged.
	targets []compat.Target
}

func (p *project) readSides(ctx context.Context, out config.Output) (s sides, err error) {
	inputs := p.options.Inputs
	if len(inputs) == 0 {
		return p.configuredSides(ctx, out)
	}
	options := SourceOptions(out, p.options.Dir, p.options.Stdin)
	var oldErr, nextErr error
	var both sync.WaitGroup
	both.Go(func() { s.old, s.warnings, oldErr = source.ReadAsServer(ctx, inputs[0], options) })
	next := options
	next.Go = p.goSourcesOf(out.Name)
	s.next, nextErr = source.Read(ctx, inputs[1:], next)
	both.Wait()
	s.failures = p.goErrors(out.Name)
	plan := newPlan(out, p.config.Dir, p.options)
	s.targets, err = p.resolver.resolve(ctx, plan.Target, plan.targetDir)
	return s, errors.Join(oldErr, nextErr, err)
}

func (p *project) configuredSides(ctx context.Context, out config.Output) (sides, error) {
	old, warnings, readErr := source.ReadAsServer(ctx, out.Diff.Against, SourceOptions(out, p.config.Dir, p.options.Stdin))
	built, buildErr := p.buildOutput(ctx, newPlan(out, p.config.Dir, p.options))
	if err := errors.Join(readErr, buildErr); err != nil {
		return sides{}, err
	}
	// The variant for the newest releases has given up the least.
	newest := built.Variants[len(built.Variants)-1]
	failures := slices.DeleteFunc(newest.Findings, func(f report.Finding) bool { return f.Severity != report.SeverityError })
	return sides{old: old, next: newest.Objects, targets: []compat.Target{newest.Target}, warnings: warnings, failures: failures}, nil
}
