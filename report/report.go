package report

import (
	"time"

	"github.com/crdpatch/crdpatch/compat"
)

// Report is the whole result of one command.
type Report struct {
	// Command is build, check, cost, verify, diff or impact. It picks the layout of the formats for people.
	Command  string     `json:"-"`
	Findings []Finding  `json:"findings"`
	CRDs     []CRD      `json:"crds,omitempty"`
	Costs    []Cost     `json:"costs,omitempty"`
	Coverage []Coverage `json:"coverage,omitempty"`
	Servers  []Server   `json:"servers,omitempty"`

	// Target spells the releases for which impact judged, and Objects and PassedOver count what it read.
	Target     string        `json:"target,omitempty"`
	Objects    *ObjectCounts `json:"objects,omitempty"`
	PassedOver *PassedOver   `json:"passedOver,omitempty"`
	// IsPartial says that impact could not read all that it was given.
	IsPartial bool `json:"partial,omitempty"`
	// Fixed and NotFixed say what came of `check --fix`. With DryRun nothing was written, and Diff has the edits.
	Fixed    []Fixed `json:"fixed,omitempty"`
	NotFixed []Fixed `json:"notFixed,omitempty"`
	DryRun   bool    `json:"dryRun,omitempty"`
	Diff     string  `json:"diff,omitempty"`
}

// Verdict is what one Kubernetes release does with a CRD as it is.
type Verdict string

// Dropped means created, with fields missing when it is read back.
const (
	Accepted  Verdict = "accepted"
	Dropped   Verdict = "dropped"
	Rejected  Verdict = "rejected"
	NotServed Verdict = "not-served"
)

// CRD is the result of check for one CRD.
type CRD struct {
	Name string `json:"name"`
	// Output and Target are set when the CRD is a built variant of a config's output.
	Output string `json:"output,omitempty"`
	Target string `json:"target,omitempty"`
	// MinVersion is the oldest release that accepts the CRD, and empty when none does.
	MinVersion string `json:"minVersion"`
	// Versions holds a verdict for each known minor, such as "1.25".
	Versions map[string]Verdict `json:"versions"`
	// Asked spells the releases that were asked about, as in "1.16..1.17, 1.25..". It is empty for all.
	Asked string `json:"-"`
	// Releases and AskedReleases are what Target and Asked spell.
	Releases      compat.Target   `json:"-"`
	AskedReleases []compat.Target `json:"-"`
}

// Result is the outcome of a trial on a server.
type Result string

// NotTried means that the server could not be had, or did not start.
const (
	Passed       Result = "passed"
	FailedResult Result = "failed"
	NotTried     Result = "not-tried"
)

// Server is the result of verify on one server.
type Server struct {
	// Version is what the server reported, or the minor asked for when it was not tried.
	Version string `json:"version"`
	Source  string `json:"source,omitempty"`
	Result  Result `json:"result"`
	// Output and Target name the variant that the server was given.
	Output string `json:"output,omitempty"`
	Target string `json:"target,omitempty"`
	// Message says why the server was not tried.
	Message string `json:"message,omitempty"`
	// CRDs holds each CRD's result, by name.
	CRDs    map[string]Result `json:"crds,omitempty"`
	Samples Samples           `json:"samples"`
	// Upgrades are those that were tried after the fresh install.
	Upgrades []Upgrade `json:"upgrades,omitempty"`
	// Tests counts the cases of suites, and Generated those made from the schemas.
	Tests     *Tests `json:"tests,omitempty"`
	Generated *Tests `json:"generated,omitempty"`
	// Conversions counts the objects that went through the conversion webhook and back.
	Conversions int `json:"conversions,omitempty"`
	// Refusals say why each invalid sample was refused.
	Refusals []Refusal `json:"refusals,omitempty"`
	// Cases and Took are for JUnit.
	Cases []Case        `json:"-"`
	Took  time.Duration `json:"-"`
}

// Tests counts cases. An excused one fails only because of a reported loss, or of what the release lacks.
type Tests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Excused int `json:"excused"`
}

// Case is one test that a server ran.
type Case struct {
	CRD, Suite, Name string
	Took             time.Duration
	// Finding says why it failed or was excused. It is nil for a pass.
	Finding *Finding
}

// Refusal is what a server said of an invalid sample.
type Refusal struct {
	Sample  string `json:"sample"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Upgrade counts the earlier CRDs that a trial replaced, and the objects that it had stored under them.
type Upgrade struct {
	From    string `json:"from"`
	CRDs    int    `json:"crds"`
	Objects int    `json:"objects"`
}

// Samples counts the sample objects of one trial.
type Samples struct {
	Valid   int `json:"valid"`
	Invalid int `json:"invalid"`
	Skipped int `json:"skipped"`
}
