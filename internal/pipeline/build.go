package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Build makes each output in memory.
func Build(ctx context.Context, options Options) (*Result, error) {
	cfg, err := LoadConfig(options)
	if err != nil {
		return nil, withLaterErrors(ctx, err, cfg, options)
	}
	p := newProject(cfg, options)
	result, err := p.build(ctx)
	if err != nil {
		return nil, err
	}
	result.Findings = append(result.Findings, p.goFindings()...)
	for _, out := range result.Outputs {
		for _, variant := range out.Variants {
			p.finish(&report.Report{Findings: variant.Findings}, options.FailOn)
		}
	}
	p.finish(&report.Report{Findings: result.Findings}, options.FailOn)
	return result, nil
}

// project is a config with the flags over it, and what its outputs share during one command.
type project struct {
	config   *config.Config
	options  Options
	engine   *patches.Engine
	resolver *resolver
	inputs   source.Cache
	allow    finding.Policy
	// goSources has what each output read of Go packages, by its name.
	goSources map[string]*source.GoSources
	// goTypes has the types that goType has built of them.
	goTypes sync.Map
	// sawUnknownKey is set once an input has one, which a patch may yet remove.
	sawUnknownKey atomic.Bool
	// judgesRest leaves a CRD with an unknown key out, with its error in refused, in place of ending the run.
	judgesRest bool
	refused    error
	// overlay has the files that --fix has edited in memory.
	overlay output.Overlay
	// triedFixes is set once the findings' fixes have been tried. No report shows one before that.
	triedFixes bool
	// given stands in for the inputs of every output.
	given []*manifest.Object
	// ignoreLoss leaves weakened findings as warnings, whatever allowLoss says.
	ignoreLoss bool
	// skipsLowering ends a build after the patches.
	skipsLowering bool
}

func newProject(cfg *config.Config, options Options) *project {
	return &project{config: cfg, options: options, judgesRest: options.AsIs, engine: patches.NewEngine(), resolver: newResolver(options), goSources: map[string]*source.GoSources{}}
}

func (p *project) build(ctx context.Context) (*Result, error) {
	chosen, skipped, err := SelectOutputs(p.config, p.options)
	if err != nil {
		return nil, err
	}
	return p.buildOutputs(ctx, chosen, skipped)
}

func (p *project) buildOutputs(ctx context.Context, chosen, skipped []config.Output) (*Result, error) {
	result := &Result{project: p}
	var errs []error
	for _, out := range chosen {
		built, err := p.buildOutput(ctx, newPlan(out, p.config.Dir, p.options))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if !p.ignoreLoss && !p.skipsLowering {
			p.judgeLosses(built)
		}
		for _, variant := range built.Variants {
			result.Findings = append(result.Findings, variant.Findings...)
		}
		result.Outputs = append(result.Outputs, built)
	}
	if len(errs) > 0 {
		// The paths of the other outputs may be at fault too.
		result.Outputs = slices.DeleteFunc(result.Outputs, func(built Output) bool { return built.plan.Path == "" })
		_, misplaced := result.drafts()
		errs = append(errs, misplaced)
		return nil, errors.Join(report.Split(errors.Join(errs...))...)
	}
	for _, out := range skipped {
		p.allow.List(finding.AllowLoss, slices.Concat(out.AllowLoss, out.Leave), nil).Skipped()
		if path, err := output.ParsePath(p.config.Dir, out.Path); err == nil {
			result.skipped = append(result.skipped, path)
		}
	}
	result.Refused = p.refused
	p.fitCharts(result)
	result.Findings = slices.Concat(p.resolver.findings, result.Findings, p.allow.Unused())
	return result, nil
}

func (p *project) buildOutput(ctx context.Context, plan *plan) (Output, error) {
	var targetErr, pathErr error
	plan.targets, targetErr = p.resolver.resolve(ctx, plan.Target, plan.targetDir)
	plan.path, pathErr = output.ParsePath(plan.pathDir, plan.Path)
	if plan.Split && len(plan.Target) == 0 {
		targetErr = &report.InputError{Message: "--split needs a target to split", Hint: "For every release, give --target " + compat.All().String()}
	}
	objects, readErr := p.read(ctx, plan)
	if err := errors.Join(plan.at("target", targetErr), plan.at("path", pathErr), readErr); err != nil {
		return Output{}, err
	}
	plan.read = objects
	variants, err := p.buildVariants(ctx, plan, objects)
	return Output{Name: plan.Name, Variants: variants, plan: plan}, err
}

// read returns objects that other outputs may share, so they must not be edited.
func (p *project) read(ctx context.Context, plan *plan) ([]*manifest.Object, error) {
	if p.given != nil {
		return p.given, nil
	}
	if len(plan.Inputs) == 0 {
		return nil, plan.at("inputs", &report.InputError{
			Message: "there is no input",
			Hint:    "Name a file, a folder or Go packages as INPUT, or list them under `inputs` in crdpatch.yaml.",
		})
	}
	options := SourceOptions(plan.Output, plan.inputDir, p.options.Stdin)
	options.Cache, options.SawUnknownKey, options.Go = &p.inputs, &p.sawUnknownKey, p.goSourcesOf(plan.Name)
	options.Overlay = p.overlay
	objects, err := source.Read(ctx, plan.Inputs, options)
	if len(p.options.Inputs) == 0 {
		err = atInputEntries(err, p.config)
	}
	if err == nil {
		err = p.readGoTypes(ctx, plan, objects, options)
	}
	return objects, err
}

// withoutUnknownKeys refuses the CRDs that still have one.
func (p *project) withoutUnknownKeys(objects []*manifest.Object) ([]*manifest.Object, error) {
	if !p.sawUnknownKey.Load() {
		return objects, nil
	}
	rest, err := source.WithoutUnknownKeys(objects)
	if !p.judgesRest || !slices.ContainsFunc(rest, (*manifest.Object).IsCRD) {
		return rest, err
	}
	p.refused = errors.Join(p.refused, err)
	return rest, nil
}

// SourceOptions say how an input is read for an output.
func SourceOptions(out config.Output, dir string, stdin io.Reader) source.Options {
	return source.Options{Dir: dir, Stdin: stdin, ControllerGen: out.ControllerGen, Gates: out.Gates}
}

// judgeLosses makes an error of each loss that allowLoss does not cover, once that key or --fail-on-loss is there.
func (p *project) judgeLosses(built Output) {
	if built.plan.AllowLoss == nil && !p.options.FailOnLoss {
		return
	}
	for _, variant := range built.Variants {
		allowed := p.allow.List(finding.AllowLoss, built.plan.AllowLoss, variant.Objects)
		if report.Failed(variant.Findings) {
			allowed.Skipped() // a variant that stopped early never met all of its losses
		}
		for at := range variant.Findings {
			if f := &variant.Findings[at]; !allowed.Allow(f) && f.Effect == report.Weakened && f.Severity != report.SeverityError {
				f.Severity = report.SeverityError
				f.SetHint("Raise the target, or accept the loss under allowLoss in crdpatch.yaml: " + finding.EntryFor(*f))
			}
		}
	}
}
