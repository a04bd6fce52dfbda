package report

import "encoding/json"

// Fix is one way to mend a finding.
type Fix struct {
	// Title says what to do, as in "Test that spec.port is there".
	Title string `json:"title"`
	// Safe is set where the CRD then accepts, refuses and stores what it did before.
	Safe bool `json:"safe"`
	// Changes says, of any other fix, what is now refused or let in.
	Changes string `json:"changes,omitempty"`
	// Edits are made together. Each names its place in the CRD as it was before all of them.
	Edits []Edit `json:"-"`
}

// Edit is one change to a CRD, which can be written as YAML, as a patch or as a Go marker.
type Edit struct {
	Op Op
	// Path names a field in the schema of the finding's version; "." is its root. It is empty for any other place.
	Path string
	// Keys lead to the value, from the field's schema or, with no Path, from the CRD's root. A list's index is in digits.
	Keys []string
	// Value is what Set and Append write.
	Value json.RawMessage
}

// Op says what an Edit does at its place.
type Op string

// Set and Append make the map key or the list if it is missing. Respell keeps a scalar's value, and changes how it is written.
const (
	Set     Op = "set"
	Append  Op = "append"
	Remove  Op = "remove"
	Respell Op = "respell"
)
