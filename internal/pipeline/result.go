// Package pipeline runs the commands that need no server. Package crdpatch is its front door, and documents these types.
//
// Data flows one way: source, the user's patches, lowering, size, files. An output is one entry of the
// config, or the call's own flags, and its plan says what to read and where to write. An output has a
// variant for each range of releases that needs a manifest of its own: the target 1.11.. gives two,
// since no CRD apiVersion is served on all of it. Check, Cost and Diff run the first of these stages,
// and then ask their own question about the CRDs.
package pipeline

import (
	"io"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the flags of the command line.
type Options struct {
	Inputs              []string
	GoTypes             []string
	Targets             []string
	Output              string
	Split               bool
	Helm                bool
	FailOnLoss          bool
	AsIs                bool
	KeepOriginals       bool
	Config              string
	NoConfig            bool
	Only                []string
	Vars                map[string]string
	Dir                 string
	Stdin               io.Reader
	Kubeconfig, Context string
	FailOn              report.Severity
	Baseline            string
}

// Result is a build, in memory.
type Result struct {
	Outputs  []Output
	Findings []report.Finding
	// Refused is why Options.AsIs left some CRDs out. They must not be written, but the rest can be tried.
	Refused error

	// skipped are the paths of the outputs that Options.Only left out.
	skipped []output.Path
	project *project
}

// Output is one of the config's outputs.
type Output struct {
	Name     string
	Variants []Variant

	plan *plan
}

// Variant is an output's objects for one range of releases.
type Variant struct {
	Target    compat.Target
	Objects   []*manifest.Object
	Originals []*manifest.Object
	Findings  []report.Finding
}

// Gates returns those that are on, and nil where the output has no such key.
func (o Output) Gates() []string { return o.plan.Gates }

// Finish completes a report about the build: it points at Go source, and fails on warnings where that is asked.
func (r *Result) Finish(about *report.Report, failOn report.Severity) {
	r.project.finish(about, failOn)
}

// Origin returns what made a line of one of an output's CRDs, where they come from Go packages.
func (r *Result) Origin(output, file string, line int) (gosource.Origin, bool) {
	return r.project.origin(output, file, line)
}
