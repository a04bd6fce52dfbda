package verify

import (
	"context"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// inputCache reads each sample, suite and earlier release once, for all outputs.
type inputCache struct {
	Options
	config   *config.Config
	byOutput map[string]*inputs
	samples  []*sampleSet
	suites   []*suiteSet
	releases []*release
	warnings []report.Finding
	errs     []error
	// unpatched returns the CRDs as they were read.
	unpatched func() []*cases.CRD
}

// inputs are what one output's CRDs are tried with.
type inputs struct {
	output   config.Output
	samples  []*sampleSet
	suites   []*suiteSet
	releases []*release
	generate bool
	skip     []manifest.Pattern
	// minCoverage is nil where there is none.
	minCoverage *float64
}

// inputPath is a path, and the folder that it is relative to.
type inputPath struct {
	path, dir string
	// isOptional is set for a path of the config when the run leaves outputs out.
	isOptional bool
}

type sampleSet struct {
	inputPath
	kind    cases.Kind
	objects []*manifest.Object
}

type suiteSet struct {
	inputPath
	suites []*suite.Suite
}

// release is an earlier set of the CRDs.
type release struct {
	inputPath
	// options is what its Go packages, if it has any, were read with.
	options string
	crds    []*cases.CRD
}

func readInputs(ctx context.Context, options Options, settings *config.Config, build func() pipeline.Options) *inputCache {
	c := &inputCache{Options: options, config: settings, byOutput: map[string]*inputs{}}
	c.unpatched = sync.OnceValue(func() []*cases.CRD {
		asIs := build()
		asIs.AsIs, asIs.KeepOriginals = true, false
		variants, _, _ := buildVariants(ctx, asIs, nil) // the same inputs have just been built
		return crdsOf(variants)
	})
	outputs, _, _ := pipeline.SelectOutputs(settings, options.Build) // the build has the same error
	for _, output := range outputs {
		c.byOutput[output.Name] = c.read(ctx, output)
	}
	return c
}

func (c *inputCache) read(ctx context.Context, output config.Output) *inputs {
	section := output.Verify
	own := &inputs{output: output, generate: c.Generate || c.WriteTests != "" || section.Generate, minCoverage: c.MinCoverage}
	if own.minCoverage == nil && section.MinCoverage != nil {
		own.minCoverage = &section.MinCoverage.Value
	}
	own.skip = c.skip
	if len(own.skip) == 0 {
		own.skip = section.Skip
	}
	readSamples := func(kind cases.Kind, paths []inputPath) {
		for _, in := range paths {
			own.samples = append(own.samples, cached(&c.samples, func(set *sampleSet) bool { return set.inputPath == in && set.kind == kind }, func() *sampleSet {
				objects, err := source.Read(ctx, []string{in.path}, source.Options{Dir: in.dir, Stdin: c.Build.Stdin, Samples: true, PassedOver: c.notePassedOver})
				c.errs = append(c.errs, err)
				return &sampleSet{in, kind, objects}
			}))
		}
	}
	readSamples(cases.Valid, c.choose(c.Valid, section.Valid))
	readSamples(cases.Invalid, c.choose(c.Invalid, section.Invalid))
	// The alm-examples of each bundle among the targets are valid samples, though they may all be of other operators' kinds.
	examples, err := pipeline.BundleExamples(ctx, c.config, output, c.Build)
	c.errs = append(c.errs, err)
	if len(examples) > 0 {
		set := &sampleSet{inputPath{path: examples[0].File(), isOptional: true}, cases.Valid, examples}
		own.samples, c.samples = append(own.samples, set), append(c.samples, set)
	}
	for _, in := range c.choose(c.Tests, section.Tests) {
		own.suites = append(own.suites, cached(&c.suites, func(set *suiteSet) bool { return set.inputPath == in }, func() *suiteSet {
			suites, warnings, err := suite.Read(in.path, in.dir)
			c.warnings, c.errs = append(c.warnings, warnings...), append(c.errs, err)
			return &suiteSet{in, suites}
		}))
	}
	for _, in := range c.choose(c.UpgradeFrom, section.UpgradeFrom) {
		options := pipeline.SourceOptions(output, in.dir, c.Build.Stdin)
		isSame := func(r *release) bool { return r.inputPath == in && (in.path == "-" || r.options == options.Key()) }
		own.releases = append(own.releases, cached(&c.releases, isSame, func() *release {
			objects, warnings, err := source.ReadAsServer(ctx, in.path, options)
			c.warnings, c.errs = append(c.warnings, warnings...), append(c.errs, err)
			return &release{in, options.Key(), cases.CRDs(objects, nil)}
		}))
	}
	return own
}

func (c *inputCache) notePassedOver(path string) {
	c.warnings = append(c.warnings, report.Finding{Rule: finding.SampleSkipped, Severity: report.SeverityInfo, File: path, Message: "the file was passed over: it is no Kubernetes object"})
}

// choose returns the paths of the flags, or else those of the config, each once.
func (c *inputCache) choose(flags, configured []string) (chosen []inputPath) {
	paths, in := flags, inputPath{dir: c.Build.Dir}
	if len(flags) == 0 {
		paths, in = configured, inputPath{dir: c.config.Dir, isOptional: len(c.Build.Only) > 0}
	}
	for _, in.path = range paths {
		if !slices.Contains(chosen, in) {
			chosen = append(chosen, in)
		}
	}
	return chosen
}

// cached returns the item that is the same, and reads it if there is none yet.
func cached[T any](items *[]T, isSame func(T) bool, read func() T) T {
	if at := slices.IndexFunc(*items, isSame); at >= 0 {
		return (*items)[at]
	}
	*items = append(*items, read())
	return (*items)[len(*items)-1]
}

func objectsOf(sets []*sampleSet, kind cases.Kind) (objects []*manifest.Object) {
	for _, set := range sets {
		if set.kind == kind {
			objects = append(objects, set.objects...)
		}
	}
	return objects
}

func casesOf(sets []*suiteSet) (all []*suite.Case) {
	for _, set := range sets {
		for _, s := range set.suites {
			all = append(all, s.Cases...)
		}
	}
	return all
}

// examples are the objects that the project itself calls valid.
func (c *inputCache) examples() []*manifest.Object {
	objects := objectsOf(c.samples, cases.Valid)
	for _, own := range casesOf(c.suites) {
		if own.Updated != nil || own.ExpectedError == "" {
			objects = append(objects, own.Object())
		}
	}
	return objects
}

// wasServed reports whether an earlier release serves an object's kind and version.
func (c *inputCache) wasServed(object *manifest.Object) bool {
	return slices.ContainsFunc(c.releases, func(r *release) bool { return anyServes(r.crds, object) })
}

// isElsewhere reports whether a sample's version is one that a patch or a later release took away.
func (c *inputCache) isElsewhere(object *manifest.Object) bool {
	return c.wasServed(object) || anyServes(c.unpatched(), object)
}

func anyServes(crds []*cases.CRD, object *manifest.Object) bool {
	return slices.ContainsFunc(crds, func(d *cases.CRD) bool { return d.Defines(object) && d.Serves(cases.VersionOf(object)) })
}
