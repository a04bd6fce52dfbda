package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/impact"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/report"
)

// ImpactOptions are those of Impact alone. The library's type of this name documents them.
type ImpactOptions struct {
	Objects    []string
	FailOn     FailOn
	ShowValues bool
	Progress   func(crd string, objects int, isDone bool)
}

// The thresholds of Impact, beside FailOnNever.
const (
	FailOnError   FailOn = "error"
	FailOnWarning FailOn = "warning"
)

// Impact says what the upgrade from the first input to the second does to some objects.
// Where only some of them cannot be read, the report on the others comes with that error.
func Impact(ctx context.Context, options Options, own ImpactOptions) (*report.Report, error) {
	if !slices.Contains([]FailOn{"", FailOnError, FailOnWarning, FailOnNever}, own.FailOn) {
		return nil, fmt.Errorf("--fail-on %q is not one of error, warning, never", own.FailOn)
	}
	cfg, err := LoadConfig(options)
	if err != nil {
		return nil, err
	}
	// The target says where NEW is installed. It is built as the config ships it.
	asked := options.Targets
	options.Targets = nil
	p := newProject(cfg, options)
	outputs, err := p.comparedOutputs("impact")
	if err != nil {
		return nil, err
	}
	out := outputs[0]
	if err := checkObjectInputs(own.Objects, p.oldInput(out), options.Inputs); err != nil {
		return nil, err
	}
	releases, err := p.impactReleases(ctx, out, asked)
	if err != nil {
		return nil, err
	}
	sides, err := p.readSides(ctx, out, releases[len(releases)-1])
	switch {
	case err != nil:
		return nil, err
	case len(sides.failures) > 0:
		return &report.Report{Command: "impact", Findings: sides.failures}, nil
	case len(crd.Among(sides.next)) == 0:
		return nil, errors.New("NEW holds no CustomResourceDefinition")
	case len(crd.Among(sides.old)) == 0 && p.oldInput(out) != source.Cluster:
		return nil, errors.New("OLD holds no CustomResourceDefinition")
	}

	// Which entries of diff.allow are needed depends on the objects, so none is called unused.
	allow := new(finding.Policy).List(finding.DiffAllow, out.Diff.Allow, slices.Concat(sides.old, sides.next))
	survey := impact.New(sides.old, sides.next, impact.Options{Releases: releases, Allow: allow, ShowValues: own.ShowValues, Progress: own.Progress})
	readErr := p.readObjects(ctx, survey, own.Objects)
	refused, err := p.refusedOn(ctx, crd.Among(sides.next), releases)
	if err != nil {
		return nil, err
	}
	r := survey.Report()
	r.IsPartial = readErr != nil
	r.Findings = append(r.Findings, slices.Concat(refused, sides.warnings, p.resolver.findings)...)
	p.finishImpact(r, own.FailOn)
	return r, readErr
}

func checkObjectInputs(objects []string, old string, inputs []string) error {
	isStdin := func(input string) bool { return input == "-" }
	switch at := slices.IndexFunc(objects, isStdin); {
	case len(objects) == 0 && old != source.Cluster:
		return &report.InputError{
			Message: "impact needs objects to judge",
			Hint:    "Give --objects a dump or a folder of manifests, or give cluster: as OLD to read them from the kubeconfig's cluster.",
		}
	case slices.Contains(objects, ""):
		return errors.New("--objects is the empty string")
	case slices.Contains(objects, source.Cluster):
		return errors.New("--objects takes files; to judge the cluster's objects, give cluster: as OLD")
	case at >= 0 && (slices.ContainsFunc(inputs, isStdin) || slices.ContainsFunc(objects[at+1:], isStdin)):
		return errors.New("only one of OLD, NEW and --objects can be standard input")
	}
	return nil
}

// impactReleases returns the flag's releases, or else the cluster's, the config's, or the newest.
func (p *project) impactReleases(ctx context.Context, out config.Output, asked []string) (releases []compat.Version, err error) {
	dir := p.options.Dir
	if len(asked) == 0 && p.oldInput(out) == source.Cluster {
		// A fault of the kubeconfig is not one of a target, which nobody asked for.
		if _, err := p.resolver.cluster(); err != nil {
			return nil, err
		}
		asked = []string{autoTarget}
	} else if len(asked) == 0 {
		asked, dir = out.Target, p.config.Dir
	}
	targets, err := p.resolver.resolve(ctx, asked, dir)
	for _, target := range targets {
		releases = append(releases, cmp.Or(target, compat.Only(compat.Newest)).Versions()...)
	}
	slices.Sort(releases)
	return slices.Compact(releases), err
}

func (p *project) readObjects(ctx context.Context, survey *impact.Survey, inputs []string) error {
	if len(inputs) > 0 {
		return survey.Files(ctx, source.Dumps(inputs, source.Options{Dir: p.options.Dir, Stdin: p.options.Stdin}))
	}
	c, err := p.resolver.cluster()
	if err != nil {
		return err
	}
	return survey.Cluster(ctx, c)
}

// refusedOn warns of each CRD that some of the releases do not install. What it would do to objects there is beside the point.
func (p *project) refusedOn(ctx context.Context, crds []crd.Definition, releases []compat.Version) ([]report.Finding, error) {
	findings := make([][]report.Finding, len(crds))
	err := parallel.For(ctx, len(crds), func(at int) {
		checked, _ := p.engine.Check(crds[at].Object, compat.Target{From: releases[0], To: releases[len(releases)-1]})
		refusing := slices.DeleteFunc(slices.Clone(releases), func(v compat.Version) bool {
			verdict := checked.Versions[v.String()]
			return verdict != report.Rejected && verdict != report.NotServed
		})
		if len(refusing) > 0 {
			f := report.Finding{Rule: finding.Target, Severity: report.SeverityWarning, CRD: crds[at].Name()}
			f.SetReleases(refusing)
			f.File, f.Line = crds[at].Root.Position()
			f.Message, f.Hint = fmt.Sprintf("Kubernetes %s does not install this CRD of NEW", f.Target), "`crdpatch check` says why."
			findings[at] = []report.Finding{f}
		}
	})
	return slices.Concat(findings...), err
}

func (p *project) finishImpact(r *report.Report, failOn FailOn) {
	if failOn != FailOnNever {
		p.finish(r, cmp.Or(report.Severity(failOn), p.options.FailOn))
		return
	}
	p.finish(r, report.SeverityError)
	for at := range r.Findings {
		if f := &r.Findings[at]; f.Severity == report.SeverityError {
			f.Severity = report.SeverityWarning
		}
	}
}
