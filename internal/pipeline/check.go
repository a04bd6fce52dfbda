package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Check judges the inputs as they are, or else the built outputs, on each release.
func Check(ctx context.Context, options Options) (*report.Report, error) {
	r, _, err := CheckAndEdit(ctx, options, Edits{})
	return r, err
}

// checking is one check of a project.
type checking struct {
	*project
	// asked are the call's own options. The project's have been changed, to build what is checked.
	asked    Options
	subjects []subject
	// failures kept CRDs from being made at all.
	failures []report.Finding
}

// runCheck judges the project with some files edited in memory. It reuses an earlier check's engine, if given one.
// With an error, it still returns what it has read, or nil.
func runCheck(ctx context.Context, options Options, overlay output.Overlay, engine *patches.Engine) (*checking, error) {
	cfg, err := loadConfig(options, overlay)
	if err != nil {
		if len(options.Inputs) == 0 && overlay == nil {
			err = withLaterErrors(ctx, err, cfg, options)
		}
		return nil, err
	}
	p := newProject(cfg, options)
	p.judgesRest, p.overlay, p.engine = true, overlay, cmp.Or(engine, p.engine)
	isPackaged, err := p.readPackaged()
	if err != nil {
		return nil, err
	}
	c := &checking{project: p, asked: options}
	if len(options.Inputs) > 0 || isPackaged {
		c.subjects, err = p.inputSubjects(ctx)
		c.failures = p.goErrors("")
	} else {
		c.subjects, c.failures, err = p.outputSubjects(ctx)
	}
	if err != nil {
		return c, err
	}
	queue := largestFirst(c.subjects)
	return c, parallel.For(ctx, len(queue), func(at int) {
		if !queue[at].hasFailed {
			queue[at].check()
			queue[at].lint(ctx, p)
		}
	})
}

// report gathers the findings, and marks those that check.allow covers.
func (c *checking) report() *report.Report {
	r := &report.Report{Command: "check", Findings: slices.Clone(c.failures)}
	for _, s := range c.subjects {
		if !s.hasFailed && s.object.IsCRD() {
			r.CRDs = append(r.CRDs, s.verdicts)
		}
		r.Findings = append(r.Findings, s.findings...)
	}
	report.Sort(r.Findings)
	r.Findings = slices.Concat(c.resolver.findings, c.goFindings(), r.Findings, c.claimFindings(c.asked, r))
	r.Findings = append(r.Findings, c.allowWarnings(r.Findings)...)
	return r
}

// conclude returns the report for the user, after the baseline and --fail-on.
func (c *checking) conclude() (*report.Report, error) {
	r := c.report()
	if c.baselinePath() != "" {
		known, err := c.readBaseline(false)
		if err != nil {
			return nil, err
		}
		r.Findings = append(r.Findings, known.Apply(r.Findings, c.isWhole())...)
	}
	c.finish(r, c.asked.FailOn)
	return r, nil
}

// isWhole reports whether all of the project was looked at. A check of a part cannot tell what the rest needs.
func (c *checking) isWhole() bool {
	hasInputs := len(c.config.Top.Inputs)+len(c.config.Outputs) > 0
	return len(c.asked.Only) == 0 && (len(c.asked.Inputs) == 0 || !hasInputs) && c.refused == nil && len(c.failures) == 0 &&
		!slices.ContainsFunc(c.subjects, func(s subject) bool { return s.hasFailed })
}

// has reports whether some subject has the finding.
func (c *checking) has(id report.ID) bool {
	return c.subjectOf(id) != nil
}

func (c *checking) subjectOf(id report.ID) *subject {
	for at, s := range c.subjects {
		if s.object.Name() == id.CRD && slices.ContainsFunc(s.findings, func(f report.Finding) bool { return f.ID() == id }) {
			return &c.subjects[at]
		}
	}
	return nil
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
	// isPatched is set where the config's patches apply to it, and hasFailed where its variant could not be built.
	isPatched, hasFailed bool
	// costs is set for the cost command, and returns its findings about a copy.
	costs func(crd.Definition) []report.Finding

	verdicts report.CRD
	findings []report.Finding
	trial    *fix.Trial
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

// outputSubjects also returns the errors that are about none of them.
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
			errs := errorsAmong(variant.Findings)
			targets := []compat.Target{variant.Target}
			if !asked[0].IsZero() {
				targets = out.share(at, asked)
			}
			hasFailed := len(errs) > 0
			if hasFailed {
				targets = []compat.Target{variant.Target}
			} else if len(targets) == 0 {
				continue
			}
			engine := p.leaving(out.plan, variant.Objects)
			originals := crd.Among(variant.Originals)
			for _, object := range variant.Objects {
				s := subject{engine: engine, object: object, targets: targets, output: out.Name, variant: variant.Target, neighbours: originals, isPatched: true, hasFailed: hasFailed}
				if at := slices.IndexFunc(originals, func(d crd.Definition) bool { return d.Name() == object.Name() }); at >= 0 {
					s.original = originals[at]
					// An error goes with its CRD, so that its fixes can be tried.
					isOwn := func(f report.Finding) bool { return f.CRD == object.Name() }
					s.findings = slices.DeleteFunc(slices.Clone(errs), func(f report.Finding) bool { return !isOwn(f) })
					errs = slices.DeleteFunc(errs, isOwn)
				}
				subjects = append(subjects, s)
			}
			failures = append(failures, errs...)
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
