// Package crdpatch makes Kubernetes CRDs install on the releases that you name.
// It runs the pipeline: source, the user's patches, lowering, size, output.
package crdpatch

import (
	"io"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the flags of the command line. Each one that is set wins over crdpatch.yaml.
type Options struct {
	// Inputs are files, folders, Go packages, kustomizations, git:REF:PATH, or "-" for Stdin.
	// With Inputs or Output, only the config's top level applies.
	Inputs []string
	// Targets are releases or ranges of them, chart:DIR, or auto.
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
	// Kubeconfig and Context name the cluster for the target auto.
	Kubeconfig, Context string
}

// Result is a build, in memory.
type Result struct {
	Outputs []Output
	// Findings holds those of every variant, and those about the run as a whole.
	// With an error among them, the objects must not be used.
	Findings []report.Finding

	// skipped are the paths of the outputs that Options.Only left out.
	skipped []output.Path
}

// Output is one of the config's outputs. That of the top level has no name.
type Output struct {
	Name     string
	Variants []Variant

	plan *plan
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

	// templated are the Objects of a Helm output, with a stand-in word for each {{ }}.
	templated []*manifest.Object
}
