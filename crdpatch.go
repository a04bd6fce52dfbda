// Package crdpatch makes Kubernetes CRDs install on the releases that you name.
// It runs the pipeline: source, the user's patches, lowering, size, output.
package crdpatch

import (
	"context"
	"io"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the flags of the command line. Each one that is set wins over crdpatch.yaml.
type Options struct {
	// Inputs are files, folders, Go packages, kustomizations, git:REF:PATH, or "-" for Stdin.
	// With Inputs or Output, only the config's top level applies.
	Inputs []string
	// GoTypes are the Go packages behind CRDs that are read as YAML. They replace the config's goTypes.
	GoTypes []string
	// Targets are releases or ranges of them, chart:DIR, bundle:DIR, or auto.
	Targets []string
	// Output is the file or folder that Result.Write fills.
	Output string
	// Split makes the fewest variants that give each release the strongest CRDs it can take.
	Split bool
	// Helm makes each output a chart template.
	Helm bool
	// FailOnLoss makes an error of each weakened finding that allowLoss does not cover.
	FailOnLoss bool
	// AsIs leaves the objects as they were read: no patches, no lowering, no size budget.
	AsIs bool
	// KeepOriginals fills Variant.Originals, at the price of a copy of each CRD.
	KeepOriginals bool

	// Config is the config file; by default, the nearest crdpatch.yaml at or above Dir.
	Config   string
	NoConfig bool
	// Only picks outputs of the config by name.
	Only []string
	// Vars override the config's vars.
	Vars map[string]string

	// Dir is where relative paths start; by default, the working directory.
	Dir   string
	Stdin io.Reader
	// Kubeconfig and Context name the cluster for the target auto, and for the input "cluster:".
	Kubeconfig, Context string
	// FailOn, if it is report.SeverityWarning, makes an error of each warning that no entry allows. Diff has its own.
	FailOn report.Severity
	// Baseline is a file of findings that fail nothing in Check, in place of the config's check.baseline.
	Baseline string
}

// Result is a build, in memory.
type Result struct {
	Outputs []Output
	// Findings holds those of every variant, and those about the run as a whole.
	// With an error among them, the objects must not be used.
	Findings []report.Finding

	built pipeline.Result
}

// Output is one of the config's outputs. That of the top level has no name.
type Output struct {
	Name     string
	Variants []Variant

	built pipeline.Output
}

// Variant is an output's objects for one range of releases.
type Variant struct {
	// Target is zero when nothing was lowered.
	Target compat.Target
	// Objects are plain, even in a Helm output: each condition is taken as true,
	// and each {{ }} as the word "placeholder".
	Objects []*manifest.Object
	// Originals are the CRDs after the user's patches and before lowering. See Options.KeepOriginals.
	Originals []*manifest.Object
	Findings  []report.Finding
}

// File is one rendered file of a build.
type File struct {
	// Path is "" for standard output.
	Path string
	Data []byte
	// Output is the name of the config's output that the file belongs to.
	Output string
}

// Written says what Result.Write did.
type Written struct {
	// Changed and Unchanged are the paths of the build's files. An unchanged one was not touched.
	Changed, Unchanged []string
	// Findings warn of CRD files that fit an output's path, but were not built. None is deleted.
	Findings []report.Finding
}

// FailOn says which findings are errors in the report of Diff or Impact.
type FailOn string

// FailOnBreaking, the default of Diff, also fails on a change that is unknown. FailOnError is the
// default of Impact, which also takes FailOnWarning. Both take FailOnNever.
const (
	FailOnBreaking FailOn = "breaking"
	FailOnAny      FailOn = "any"
	FailOnNever    FailOn = "never"
	FailOnError    FailOn = "error"
	FailOnWarning  FailOn = "warning"
)

// ImpactOptions are the flags that only `crdpatch impact` has.
type ImpactOptions struct {
	// Objects are dumps, folders of manifests, or "-" for Options.Stdin. With none, the old input must be "cluster:".
	Objects []string
	FailOn  FailOn
	// ShowValues lets findings and errors quote the objects, which may hold secrets.
	ShowValues bool
	// Progress, if set, is told how many objects of a CRD have been read from a cluster.
	Progress func(crd string, objects int, isDone bool)
}

// Build reads or generates CRDs, applies the config's patches, and lowers them to each target.
// It writes nothing. An error means that the call, the input or the environment is wrong;
// CRDs that fall short give findings of report.SeverityError.
func Build(ctx context.Context, options Options) (*Result, error) {
	built, err := pipeline.Build(ctx, pipeline.Options(options))
	if err != nil {
		return nil, err
	}
	if built.Refused != nil {
		return nil, built.Refused
	}
	result := &Result{Findings: built.Findings, built: *built}
	for _, out := range built.Outputs {
		result.Outputs = append(result.Outputs, Output{out.Name, convert(out.Variants, func(v pipeline.Variant) Variant { return Variant(v) }), out})
	}
	return result, nil
}

// Check says, with no server, on which releases each CRD installs and why not on the others.
// Options.Inputs are taken as they are. Without them, each output of the config is built and
// checked, against its own target unless Options.Targets names another.
// Where only some CRDs have an unknown key, the report on the others comes with that error.
func Check(ctx context.Context, options Options) (*report.Report, error) {
	return pipeline.Check(ctx, pipeline.Options(options))
}

// Cost gives each CEL rule's estimated cost on the target's worst release, and bounds for those that do not fit.
// It takes its CRDs as Check does, but never lowers them.
func Cost(ctx context.Context, options Options) (*report.Report, error) {
	return pipeline.Cost(ctx, pipeline.Options(options))
}

// Diff says what changed in meaning between two sets of CRDs. Options.Inputs are the old and the
// new, taken as they are. Without them, the old is the config's diff.against, and the new is its
// first output, built in memory. A change that diff.allow covers is never an error.
func Diff(ctx context.Context, options Options, failOn FailOn) (*report.Report, error) {
	return pipeline.Diff(ctx, pipeline.Options(options), pipeline.FailOn(failOn))
}

// Impact says what an upgrade does to real objects, with no server. It takes the old and the new CRDs as Diff does.
// Where only some objects cannot be read, the report on the others comes with that error.
func Impact(ctx context.Context, options Options, own ImpactOptions) (*report.Report, error) {
	return pipeline.Impact(ctx, pipeline.Options(options), pipeline.ImpactOptions{
		Objects: own.Objects, FailOn: pipeline.FailOn(own.FailOn), ShowValues: own.ShowValues, Progress: own.Progress,
	})
}

// RunFunction is Build as a KRM function: it reads a ResourceList from Options.Stdin, and returns
// the one to reply with. The list's items replace the config's inputs, unless there are none.
// When a finding is an error, the reply holds the items as they came.
func RunFunction(ctx context.Context, options Options) (reply []byte, findings []report.Finding, err error) {
	return pipeline.RunFunction(ctx, pipeline.Options(options))
}

// Files renders every output, and touches no file.
func (r *Result) Files() ([]File, error) {
	files, err := r.edited().Files()
	return convert(files, func(f pipeline.File) File { return File(f) }), err
}

// Write puts the outputs on disk, and one that has no path on stdout. It writes nothing when
// a finding is an error, and a failure on the way leaves each earlier file whole.
func (r *Result) Write(ctx context.Context, stdout io.Writer) (Written, error) {
	written, err := r.edited().Write(ctx, stdout)
	return Written(written), err
}

// Stale compares the outputs with the disk. It returns an error finding for each file that is missing
// or differs, with a diff, and for each CRD file that fits an output's path but was not built.
// A build that failed has nothing to compare.
func (r *Result) Stale() ([]report.Finding, error) { return r.edited().Stale() }

// edited returns the pipeline's result, with what the caller has changed since.
func (r *Result) edited() *pipeline.Result {
	result := r.built
	result.Findings = r.Findings
	result.Outputs = convert(r.Outputs, func(out Output) pipeline.Output {
		out.built.Name, out.built.Variants = out.Name, convert(out.Variants, func(v Variant) pipeline.Variant { return pipeline.Variant(v) })
		return out.built
	})
	return &result
}

func convert[From, To any](items []From, each func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, each(item))
	}
	return converted
}
