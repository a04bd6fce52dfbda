package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Check judges the inputs as they are, or else the built outputs, on each release.
func Check(ctx context.Context, options Options) (*report.Report, error) {
	cfg, err := LoadConfig(options)
	if err != nil {
		if len(options.Inputs) == 0 {
			err = withLaterErrors(ctx, err, cfg, options)
		}
		return nil, err
	}
	p := newProject(cfg, options)
	p.judgesRest = true
	isPackaged, err := p.readPackaged()
	if err != nil {
		return nil, err
	}
	r := &report.Report{Command: "check"}
	var subjects []subject
	if len(options.Inputs) > 0 || isPackaged {
		subjects, err = p.inputSubjects(ctx)
		r.Findings = p.goErrors("")
	} else {
		subjects, r.Findings, err = p.outputSubjects(ctx)
	}
	if err != nil {
		return p.claimsAlone(r), err
	}
	queue := largestFirst(subjects)
	err = parallel.For(ctx, len(queue), func(at int) {
		queue[at].check()
		queue[at].lint(p)
	})
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		if s.object.IsCRD() {
			r.CRDs = append(r.CRDs, s.verdicts)
		}
		r.Findings = append(r.Findings, s.findings...)
	}
	report.Sort(r.Findings)
	r.Findings = slices.Concat(p.resolver.findings, p.goFindings(), r.Findings, p.claimFindings(options, r))
	r.Findings = append(r.Findings, p.allowWarnings(r.Findings, subjects)...)
	p.finish(r, options.FailOn)
	return r, p.refused
}

// largestFirst keeps the cores from ending up idle beside one large CRD.
func largestFirst(subjects []subject) []*subject {
	sizes := map[*subject]int{}
	queue := make([]*subject, len(subjects))
	for at := range subjects {
		queue[at] = &subjects[at]
		for range subjects[at].object.Root.All() {
			sizes[queue[at]]++
		}
	}
	slices.SortStableFunc(queue, func(a, b *subject) int { return sizes[b] - sizes[a] })
	return queue
}

// subject is an object to check, and what was found.
type subject struct {
	engine  *patches.Engine
	object  *manifest.Object
	targets []compat.Target
	// original is a CRD before lowering, and neighbours are those that come with it.
	original   crd.Definition
	neighbours []crd.Definition
	// output and variant are set for an object that was built.
	output  string
	variant compat.Target

	verdicts report.CRD
	findings []report.Finding
}

func (p *project) inputSubjects(ctx context.Context) ([]subject, error) {
	chosen, _, err := SelectOutputs(p.config, p.options)
	if err != nil {
		return nil, err
	}
	plan := newPlan(chosen[0], p.config.Dir, p.options)
	targets, targetErr := p.resolver.resolve(ctx, plan.Target, plan.targetDir)
	objects, readErr := p.read(ctx, plan)
	objects, unknown := p.withoutUnknownKeys(objects)
	engine := p.leaving(plan, objects)
	subjects, crds := make([]subject, len(objects)), crd.Among(objects)
	for at, object := range objects {
		subjects[at] = subject{engine: engine, object: object, targets: targets, original: crd.Of(object), neighbours: crds}
	}
	return subjects, errors.Join(plan.at("target", targetErr), readErr, unknown)
}

// outputSubjects also returns the errors of the variants that could not be built.
func (p *project) outputSubjects(ctx context.Context) (subjects []subject, failures []report.Finding, err error) {
	// Lowering for the very releases that are asked about would make every answer yes.
	asked, targetErr := p.resolver.resolve(ctx, p.options.Targets, p.options.Dir)
	p.options.Targets, p.options.KeepOriginals, p.ignoreLoss = nil, true, true
	result, err := p.build(ctx)
	if err := errors.Join(targetErr, err); err != nil {
		return nil, nil, err
	}
	for _, out := range result.Outputs {
		for at, variant := range out.Variants {
			for _, f := range variant.Findings {
				if f.Severity == report.SeverityError {
					failures = append(failures, f)
				}
			}
			targets := []compat.Target{variant.Target}
			if !asked[0].IsZero() {
				targets = out.share(at, asked)
			}
			if report.Failed(variant.Findings) || len(targets) == 0 {
				continue
			}
			engine := p.leaving(out.plan, variant.Objects)
			originals := crd.Among(variant.Originals)
			for _, object := range variant.Objects {
				s := subject{engine: engine, object: object, targets: targets, output: out.Name, variant: variant.Target, neighbours: originals}
				if at := slices.IndexFunc(originals, func(d crd.Definition) bool { return d.Name() == object.Name() }); at >= 0 {
					s.original = originals[at]
				}
				subjects = append(subjects, s)
			}
		}
	}
	return subjects, failures, nil
}

// share returns the parts of the targets on which a variant is the one to install.
func (o Output) share(variant int, targets []compat.Target) []compat.Target {
	var parts []compat.Target
	for _, target := range targets {
		if target.CELLibraries() != 0 && o.variantFor(target.From) == variant {
			parts = append(parts, target)
			continue
		}
		for _, v := range target.Versions() {
			if o.variantFor(v) != variant {
				continue
			}
			if len(parts) == 0 || parts[len(parts)-1].To != v-1 {
				parts = append(parts, compat.Only(v))
			}
			last := &parts[len(parts)-1]
			last.To, last.Open = v, target.Open && v == target.To
		}
	}
	return parts
}

// check judges the object on each target. What an earlier target has shown is not said again.
func (s *subject) check() {
	isKnown := func(f report.Finding) bool {
		return slices.ContainsFunc(s.findings, func(known report.Finding) bool {
			return known.Line == f.Line && known.ID() == f.ID() && known.Call == f.Call && slices.Equal(known.Lacking, f.Lacking)
		})
	}
	for _, target := range s.targets {
		var findings []report.Finding
		s.verdicts, findings = s.engine.Check(s.object, target)
		for _, f := range slices.DeleteFunc(findings, isKnown) {
			f.Output = s.output
			if !s.variant.IsZero() {
				f.SetTarget(s.variant)
			}
			s.findings = append(s.findings, f)
		}
	}
	s.verdicts.Output, s.verdicts.Target, s.verdicts.Releases = s.output, s.variant.String(), s.variant
	s.verdicts.Asked, s.verdicts.AskedReleases = spell(s.targets), s.targets
}
