package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/finding"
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
	outputs, err := p.comparedOutputs("diff")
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
func (p *project) comparedOutputs(command string) ([]config.Output, error) {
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
		Message: fmt.Sprintf("%s needs two inputs, OLD and NEW, and got %d", command, len(inputs)),
		Hint:    "With none, it compares `diff.against` in crdpatch.yaml with the first output.",
	}
}

func (p *project) diffOutput(ctx context.Context, out config.Output, failOn FailOn, policy *finding.Policy) ([]report.Finding, error) {
	// The variant for the newest releases has given up the least.
	sides, err := p.readSides(ctx, out, compat.Newest)
	targets := []compat.Target{sides.builtFor}
	if len(p.options.Inputs) > 0 {
		plan := newPlan(out, p.config.Dir, p.options)
		var targetErr error
		targets, targetErr = p.resolver.resolve(ctx, plan.Target, plan.targetDir)
		err = errors.Join(err, targetErr)
	}
	if err != nil || len(sides.failures) > 0 {
		return sides.failures, err
	}
	crds := slices.Concat(sides.old, sides.next)
	if !slices.ContainsFunc(crds, (*manifest.Object).IsCRD) {
		return nil, errors.New("neither OLD nor NEW holds a CustomResourceDefinition")
	}
	findings, err := diff.Compare(ctx, p.engine, sides.old, sides.next, targets...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(sides.old, (*manifest.Object).IsCRD) {
		findings = append(findings, report.Finding{Rule: "crd-added", Severity: report.SeverityWarning, Message: "OLD holds no CRD, so nothing was compared"})
	}
	policy.List(finding.DiffAllow, out.Diff.Allow, crds).AllowEach(findings)
	// The list is impact's too, so an entry that names one of its rules is not unused.
	naming := slices.DeleteFunc(slices.Clone(out.Diff.Allow), func(entry finding.Allowance) bool { return entry.Rule == nil })
	policy.List(finding.DiffAllow, naming, crds).Skipped(finding.ImpactNames()...)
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
