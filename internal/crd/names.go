package crd

import (
	"cmp"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// Name is one of the names that a CRD asks for.
type Name struct {
	Text string
	// Role is what a message calls it: plural, short name.
	Role string
	// Node is where it is written, or spec.names for a default.
	Node *manifest.Node
	// IsKind is set on kind and listKind, which a server keeps apart from the names of resources.
	IsKind, IsShort bool
}

// Names returns them all, the short ones last.
func (d Definition) Names() (names []Name) {
	for _, key := range []string{"plural", "singular", "kind", "listKind"} {
		names = append(names, Name{Text: d.NameOf(key), Role: key, Node: cmp.Or(d.Spec("names", key), d.Spec("names")), IsKind: key == "kind" || key == "listKind"})
	}
	for _, short := range d.Spec("names", "shortNames").Items() {
		names = append(names, Name{Text: short.Value, Role: "short name", Node: short, IsShort: true})
	}
	return names
}

// Holds returns the CRD's own name that keeps a server from accepting the other in the same group.
// A short name does not stand in its own way.
func (d Definition) Holds(other Name) (_ Name, ok bool) {
	for _, name := range d.Names() {
		if name.Text == other.Text && name.IsKind == other.IsKind && name.Node != other.Node && (!name.IsShort || !slices.Contains(d.Spec("names", "shortNames").Items(), other.Node)) {
			return name, true
		}
	}
	return Name{}, false
}
