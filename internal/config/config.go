// Package config reads crdpatch.yaml.
//
// The file has a top level and named outputs. An output inherits the top level's settings, or those of
// the output that it extends: inputs, patches and allow lists grow, and any other key replaces.
//
//	inputs: [./api/...]
//	outputs:
//	  chart: {path: charts/app/templates, target: 1.28.., helm: {}}
//
// The structs' json and doc tags are the format: the decoder and docs/crdpatch.schema.json both follow
// them. [Load] reports every error of a file at once, each with its line.
package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// FileName is the name that Find looks for.
const FileName = "crdpatch.yaml"

// formatVersion is the one value of the version key that this program reads.
const formatVersion = 1

// Config is a checked crdpatch.yaml. Its paths are as they were written: relative to Dir.
type Config struct {
	File, Dir string
	// Top is the top level, as an output with no name and no path.
	Top Output
	// Outputs are in the file's order, each with all that it inherits.
	Outputs []Output
	Check   Check
	// FailOn is error, warning or empty.
	FailOn Threshold
}

// document is the file as it is written.
type document struct {
	Version uint                      `json:"version" doc:"The version of this file's format: 1."`
	Vars    edit.Entries[string, Var] `json:"vars" doc:"Values for ${name}. --var NAME=VALUE wins."`
	Settings
	Outputs edit.Entries[string, Output] `json:"outputs" doc:"What build writes, by name."`
	Check   Check                        `json:"check" doc:"The defaults of crdpatch check."`
	FailOn  Threshold                    `json:"failOn" doc:"The least severity that fails build, check and verify: error, the default, or warning."`
}

// Settings are the keys that an output inherits.
type Settings struct {
	Inputs        []string       `json:"inputs" doc:"Files, folders, Go packages, kustomizations or git:REF:PATH. They follow the inherited ones."`
	ControllerGen *manifest.Node `json:"controllerGen" doc:"Options of controller-gen's crd generator, for Go inputs."`
	GoTypes       []string       `json:"goTypes" doc:"The Go packages behind CRDs that are read as YAML, for check, verify and the decodable patch."`
	Target        []string       `json:"target" doc:"The Kubernetes versions to build for, such as 1.25.., chart:DIR or bundle:DIR."`
	Split         bool           `json:"split" doc:"Writes the fewest variants that give each version the strongest CRD it can take."`
	// AllowLoss is nil only when no level has the key.
	AllowLoss []finding.Allowance `json:"allowLoss" doc:"The weakened findings to accept. Once this key is there, any other fails the build."`
	Leave     []finding.Allowance `json:"leave" doc:"What to leave in place where the target's servers only drop it, and its kubectl takes it."`
	Patches   []edit.Patch        `json:"patches" doc:"Edits that run from top to bottom, after the inherited ones and before lowering."`
	Header    string              `json:"header" doc:"A file whose text becomes a comment at the top of each YAML file."`
	Size      *Size               `json:"size" doc:"A size budget for each CRD."`
	Helm      *Helm               `json:"helm" doc:"Makes the output a Helm chart template."`
	// Gates is nil only when no level has the key.
	Gates  []string `json:"gates" doc:"The gates of +crdpatch:gate and +crdpatch:if markers that are on. An output's list replaces the inherited one."`
	Verify Verify   `json:"verify" doc:"The defaults of crdpatch verify. In an output, each key replaces the inherited one."`
	Diff   Diff     `json:"diff" doc:"The defaults of crdpatch diff. In an output, each key replaces the inherited one."`

	// HeaderText is the content of the Header file.
	HeaderText string `json:"-"`
}

// Output is one thing to build.
type Output struct {
	Name    string `json:"-"`
	Path    string `json:"path" doc:"A folder or a file. It may hold {range}, {plural}, {group}, {kind} and {name}."`
	Extends string `json:"extends" doc:"The output to start from, in place of the top level."`
	Settings

	// Source holds the keys that apply to the output, each with the line where it was written.
	Source *manifest.Node `json:"-"`
	// Doubtful is set when a fault leaves it open what the output reads or is.
	Doubtful bool `json:"-"`
}

// Errorf returns an error at the line of one of the output's keys, or else of the output.
func (o *Output) Errorf(key, format string, args ...any) *report.InputError {
	if at := o.Source.Get(key); at != nil {
		return manifest.ErrorAt(at, format, args...)
	}
	return manifest.ErrorAt(o.Source, format, args...)
}

// Var is text, or the name of a file that holds it.
type Var struct {
	File string `json:"file" doc:"A file whose trimmed text is the value."`
}

// Size is a budget for each CRD, as compact JSON, or for the chart that holds them.
type Size struct {
	Max    Bytes `json:"max" doc:"Bytes, such as 200Ki, or apply: what a client-side kubectl apply can take, or helm: what Helm can load and store of the whole chart. The default is apply."`
	Shrink bool  `json:"shrink" doc:"Removes descriptions, the deepest first, until the CRD fits."`
}

// Bytes is a size: a count, whatever fits a client-side kubectl apply, or whatever fits Helm.
type Bytes struct {
	Count int
	Apply bool
	Helm  bool
}

var bytesPattern = regexp.MustCompile(`^(\d{1,10}(?:\.\d+)?) ?(|k|K|M|Ki|Mi)B?$`)

// UnmarshalText reads 262144, 200Ki, 1.5Mi, 250k, apply or helm.
func (b *Bytes) UnmarshalText(text []byte) error {
	*b = Bytes{Apply: string(text) == "apply", Helm: string(text) == "helm"}
	if match := bytesPattern.FindStringSubmatch(string(text)); match != nil {
		number, _ := strconv.ParseFloat(match[1], 64)
		b.Count = int(number * map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "Ki": 1 << 10, "Mi": 1 << 20}[match[2]])
	}
	if !b.Apply && !b.Helm && b.Count <= 0 {
		return fmt.Errorf("%q is not a size; write a number of bytes, 200Ki, 1Mi, apply or helm", text)
	}
	return nil
}

// Helm says how an output becomes a chart template.
type Helm struct {
	If     string `json:"if" doc:"A condition that guards each file, such as .Values.crds.enabled."`
	Keep   string `json:"keep" doc:"Whether helm uninstall keeps the CRDs: true (the default), false, or a condition."`
	Labels string `json:"labels" doc:"The name of a template to include among the labels."`
}

// Verify holds the defaults of the verify command.
type Verify struct {
	Servers     []string            `json:"servers" doc:"Kubernetes versions, or embedded. The default is both ends of each variant."`
	Valid       []string            `json:"valid" doc:"Files or folders of objects that a server must accept."`
	Invalid     []string            `json:"invalid" doc:"Files or folders of objects that a server must refuse."`
	UpgradeFrom []string            `json:"upgradeFrom" doc:"Earlier releases of the CRDs to upgrade through, the oldest first, such as git:v1.4.0:config/crd/bases."`
	Tests       []string            `json:"tests" doc:"Files or folders of test suites."`
	Generate    bool                `json:"generate" doc:"Also runs cases made from the schemas."`
	Skip        []manifest.Pattern  `json:"skip" doc:"Fields at and below which no case for a constraint is generated."`
	MinCoverage *Percent            `json:"minCoverage" doc:"The least share of CEL rules that the cases must both meet and break, in percent."`
	Allow       []finding.Allowance `json:"allow" doc:"The findings of conversions, upgrades, server-side apply and the search to accept."`

	// Source is the section as it was written, for its lines.
	Source *manifest.Node `json:"-"`
}

// Percent is a share from 0 to 100.
type Percent struct{ Value float64 }

// UnmarshalText reads 80, 80.5 or 80%.
func (p *Percent) UnmarshalText(text []byte) (err error) {
	p.Value, err = strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil || !(p.Value >= 0 && p.Value <= 100) {
		return fmt.Errorf("%q is not a percentage from 0 to 100", text)
	}
	return nil
}

// Threshold is the least severity that fails a run.
type Threshold string

// UnmarshalText reads error or warning.
func (t *Threshold) UnmarshalText(text []byte) error {
	*t = Threshold(text)
	if *t != Threshold(report.SeverityError) && *t != Threshold(report.SeverityWarning) {
		return fmt.Errorf("%q is not one of error, warning", text)
	}
	return nil
}

// Check holds the defaults of the check command.
type Check struct {
	Allow    []finding.Allowance `json:"allow" doc:"The warnings to accept."`
	Baseline string              `json:"baseline" doc:"A file of findings that fail nothing. crdpatch check --write-baseline writes it."`
}

// Diff holds the defaults of the diff command.
type Diff struct {
	Against string              `json:"against" doc:"The old CRDs, which diff compares with the first output, or with the output that has this key."`
	Allow   []finding.Allowance `json:"allow" doc:"The changes to accept."`

	// Source is the section as it was written, for its lines.
	Source *manifest.Node `json:"-"`
}
