// Package report holds what crdpatch has to say, as data, and the formats that print it.
//
// A [Finding] is one thing at one place: a change that build made, a bug that check proved, a refusal
// by a server. A [Report] holds the findings of one command, with its verdicts, costs or servers, and
// [Report.Write] prints it as text, JSON, Markdown, GitHub annotations or JUnit. The formats for people
// fold findings that would read the same into one entry; JSON keeps each of them.
package report

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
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

// Finding is one thing that crdpatch did, or found, at one place. Message and Hint are for people,
// and their wording may change. A program goes by the other fields.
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
	// Baselined is set, with Allowed, when the baseline lists it.
	Baselined bool `json:"baselined,omitempty"`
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
	// Stored says, in diff, what becomes of a stored object that the change hits, on the releases that StoredOn spells.
	// StoredOn without Stored means that such an object was tried, and came to no harm.
	Stored   Stored `json:"stored,omitempty"`
	StoredOn string `json:"storedOn,omitempty"`
	// Object is the custom resource that a finding of impact is about.
	Object *Object `json:"object,omitempty"`
	// Test is the name of the case that the finding is about.
	Test string `json:"test,omitempty"`
	// NewField describes a field that diff found to be new.
	NewField *NewField `json:"-"`
	// Fixes are the ways to mend it, the best first. In the report of a command, each was tried on a copy of the CRD.
	Fixes []Fix `json:"fixes,omitempty"`

	// Releases are those that Target spells. SetTarget and SetReleases set both.
	Releases []compat.Target `json:"-"`
	// Lacking are the releases that the message blames. In a built variant they may be fewer than Releases.
	Lacking []compat.Version `json:"-"`
	// Feature is the row of the compat table that explains the finding, if one does.
	Feature compat.Feature `json:"-"`
	// Keyword is the key of the schema or the CRD that the finding is about, such as x-kubernetes-validations.
	Keyword string `json:"-"`
	// Subject tells apart findings of one rule at one keyword: it is a CEL rule's text, a short name, a column's name.
	// It comes from the input, so neither a moved line nor a reworded message changes it.
	Subject string `json:"-"`
	// MoreFields counts the further fields that the finding stands for, where one finding lists several.
	MoreFields int `json:"-"`
	// Call is the function at fault in a CEL rule, and Column, from 1, the place of an error in one that has a single line.
	Call   string `json:"-"`
	Column int    `json:"-"`
	// GoHint takes the place of Hint where the CRD was generated from Go. It names markers in place of keywords.
	GoHint string `json:"-"`
}

// ID says which finding it is, whatever its line, wording, severity or releases.
type ID struct {
	Rule, CRD, Version, Path, Keyword, Subject string
	Feature                                    compat.Feature
}

// ID returns what stays the same of a finding from one run to the next.
func (f Finding) ID() ID {
	return ID{f.Rule, f.CRD, f.Version, f.Path, f.Keyword, f.Subject, f.Feature}
}

// SetTarget says that the finding holds for a target. The zero target names no release.
func (f *Finding) SetTarget(target compat.Target) {
	f.Target, f.Releases = target.String(), nil
	if !target.IsZero() {
		f.Releases = []compat.Target{target}
	}
}

// SetReleases says that the finding holds on some releases, given oldest first.
func (f *Finding) SetReleases(versions []compat.Version) {
	f.Target, f.Releases = compat.Spell(versions), nil
	for at, v := range versions {
		if at == 0 || versions[at-1] != v-1 {
			f.Releases = append(f.Releases, compat.Only(v))
		}
		f.Releases[len(f.Releases)-1].To = v
	}
}

// SetHint replaces the finding's hint, for Go authors too.
func (f *Finding) SetHint(hint string) { f.Hint, f.GoHint = hint, "" }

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
