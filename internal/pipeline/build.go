package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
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
	p := newRun(cfg, options)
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

// run holds what the outputs of one run share.
type run struct {
	config   *config.Config
	options  Options
	engine   *patches.Engine
	resolver *resolver
	inputs   source.Cache
	// goSources has what each output read of Go packages, by its name.
	goSources map[string]*source.GoSources
	// sawUnknownKey is set once an input has one, which a patch may yet remove.
	sawUnknownKey atomic.Bool
	// judgesRest leaves a CRD with an unknown key out, with its error in refused, in place of ending the run.
	judgesRest bool
	refused    error
	// given stands in for the inputs of every output.
	given []*manifest.Object
	// ignoreLoss leaves weakened findings as warnings, whatever allowLoss says.
	ignoreLoss bool
	// skipsLowering ends a build after the patches.
	skipsLowering bool
}

func newRun(cfg *config.Config, options Options) *run {
	return &run{config: cfg, options: options, judgesRest: options.AsIs, engine: patches.NewEngine(), resolver: newResolver(options), goSources: map[string]*source.GoSources{}}
}

func (p *run) build(ctx context.Context) (*Result, error) {
	chosen, skipped, err := SelectOutputs(p.config, p.options)
	if err != nil {
		return nil, err
	}
	return p.buildOutputs(ctx, chosen, skipped)
}

func (p *run) buildOutputs(ctx context.Context, chosen, skipped []config.Output) (*Result, error) {
	result := &Result{run: p}
	losses := &lossPolicy{strict: p.options.FailOnLoss}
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
			losses.judge(built)
		}
		for _, left := range built.plan.left {
			losses.record(left, false)
		}
		for _, variant := range built.Variants {
			result.Findings = append(result.Findings, variant.Findings...)
		}
		result.Outputs = append(result.Outputs, built)
	}
	if len(errs) > 0 {
		// The paths of the other outputs may be at problem too.
		result.Outputs = slices.DeleteFunc(result.Outputs, func(built Output) bool { return built.plan.Path == "" })
		_, misplaced := result.drafts()
		errs = append(errs, misplaced)
		return nil, errors.Join(report.Split(errors.Join(errs...))...)
	}
	for _, out := range skipped {
		if path, err := output.ParsePath(p.config.Dir, out.Path); err == nil {
			result.skipped = append(result.skipped, path)
		}
	}
	result.Refused = p.refused
	p.fitCharts(result)
	result.Findings = slices.Concat(p.resolver.findings, result.Findings, losses.unused(skipped))
	return result, nil
}

func (p *run) buildOutput(ctx context.Context, plan *plan) (Output, error) {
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
func (p *run) read(ctx context.Context, plan *plan) ([]*manifest.Object, error) {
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
	objects, err := source.Read(ctx, plan.Inputs, options)
	if len(p.options.Inputs) == 0 {
		err = atInputEntries(err, p.config)
	}
	return objects, err
}

// withoutUnknownKeys refuses the CRDs that still have one.
func (p *run) withoutUnknownKeys(objects []*manifest.Object) ([]*manifest.Object, error) {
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
