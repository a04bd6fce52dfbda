// Package report holds what crdpatch has to say, as data, and the formats that print it.
package report

import (
	"cmp"
	"encoding/json"
	"slices"
)

// Severity says whether a finding fails the run.
type Severity string

// A run with a SeverityError finding exits 1.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Effect says what a change does to the meaning of a CRD.
type Effect string

// The effects of build.
const (
	Lossless  Effect = "lossless"
	Weakened  Effect = "weakened"
	Requested Effect = "requested"
)

// The effects of diff.
const (
	Breaking   Effect = "breaking"
	Compatible Effect = "compatible"
	Docs       Effect = "docs"
	Unknown    Effect = "unknown"
)

// Impact says what a weakened CRD no longer does.
type Impact string

// The impacts of a Weakened finding.
const (
	Validation Impact = "validation"
	Defaulting Impact = "defaulting"
	Merge      Impact = "merge"
	Pruning    Impact = "pruning"
	Serving    Impact = "serving"
	Display    Impact = "display"
)

// Finding is one thing that crdpatch did, or found, at one place.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Effect   Effect   `json:"effect,omitempty"`
	Impact   Impact   `json:"impact,omitempty"`
	CRD      string   `json:"crd,omitempty"`
	// Version is an API version of the CRD, such as v1alpha1.
	Version string `json:"version,omitempty"`
	// Path names a field of the custom resource; "." is its root.
	Path string `json:"path,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Source is the Go marker or field behind File and Line, where the CRD was generated.
	Source  *Source `json:"source,omitempty"`
	Message string  `json:"message"`
	// Hint says what to do about it.
	Hint string `json:"hint,omitempty"`
	// Detail is text of several lines that is shown as it is: a diff, or the end of a log.
	Detail string `json:"detail,omitempty"`
	// Output is the name of the config's output that was being built.
	Output string `json:"output,omitempty"`
	// Target is the Kubernetes range that the finding holds for, such as 1.11..1.15.
	Target string `json:"target,omitempty"`
	// Server is the server that showed it.
	Server string `json:"server,omitempty"`
	// Allowed is set when an entry of allowLoss or diff.allow covers the finding.
	Allowed bool `json:"allowed,omitempty"`
	// Reason is the user's own reason for a patch or an allowance.
	Reason string `json:"reason,omitempty"`
	// Witness is an object that the old CRD accepts and the new one refuses.
	Witness json.RawMessage `json:"witness,omitempty"`
	// Update stands in for Witness where it takes an update to show the change.
	Update *Update `json:"update,omitempty"`
	// Refusal is what the server says of the witness or the update.
	Refusal string `json:"refusal,omitempty"`
	// Steps are objects, to be created and then sent as updates in turn.
	Steps []json.RawMessage `json:"steps,omitempty"`
	// Test is the name of the case that the finding is about.
	Test string `json:"test,omitempty"`
}

// Failed reports whether any finding is an error.
func Failed(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == SeverityError })
}

// Sort puts findings in a fixed order, so that parallel work gives equal reports.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Output, b.Output),
			cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.Target, b.Target),
			cmp.Compare(a.CRD, b.CRD),
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Version, b.Version),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message),
		)
	})
}
