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
	// Paste is the fix as lines for a person to copy: markers, a rule, or patches for crdpatch.yaml.
	Paste string `json:"paste,omitempty"`
	// Edits are made together. Each names its place in the CRD as it was before all of them.
	Edits []Edit `json:"-"`
	// Go changes Go source in a way that no marker can, such as a field's tag.
	Go []GoEdit `json:"-"`
}

// GoEdit replaces the bytes From to To of one line of a Go file, which must be Old, with New.
type GoEdit struct {
	File           string
	Line, From, To int
	Old, New       string
}

// Edit is one change to a CRD, which can be written as YAML, as a patch or as a Go marker.
type Edit struct {
	Op Op
	// Version is the API version whose schema has the field. The default is the finding's.
	Version string
	// Path names a field; "." is the root. It is empty for a place outside the schemas.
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
