// Package suite reads, writes and generates test suites in the format of OpenShift's API tests,
// and matches an expected error through the rewordings between Kubernetes releases.
//
//	tests:
//	  onCreate:
//	  - name: needs a size
//	    initial: {apiVersion: example.com/v1, kind: Widget, spec: {}}
//	    expectedError: 'spec.size: Required value'
//
// A case of onUpdate also has updated. This package runs no case: internal/verify does.
package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// Suite is the cases of one file.
type Suite struct {
	Name string
	// CRDName and Version may be empty: each case's object then tells.
	CRDName, Version string
	// FeatureGates must each be on, or off where the name starts with a minus.
	FeatureGates []string
	Cases        []*Case
	// Source is nil for a generated suite.
	Source *manifest.Node
}

// Case creates an object, and may then update it.
type Case struct {
	Suite *Suite
	Name  string
	// Updated is nil for a case of onCreate, and Expected where any stored object will do.
	Initial, Updated, Expected *manifest.Node
	// ExpectedFields is like Expected, but the stored object may have other fields too.
	ExpectedFields                     *manifest.Node
	ExpectedError, ExpectedStatusError string
	// CRDPatches are JSON patches that the CRD has only while Initial is stored.
	CRDPatches *manifest.Node
	// Source is the case in its file. For a generated one it is the constraint, or the schema.
	Source *manifest.Node
	// Path is the field that a generated case is about.
	Path string
}

// IsGenerated reports whether the case was made from a schema in this run.
func (c *Case) IsGenerated() bool { return c.Suite.Source == nil }

// Object returns Initial, for its kind and version.
func (c *Case) Object() *manifest.Object { return &manifest.Object{Root: c.Initial} }

// Version returns the version in which the case's objects are written.
func (c *Case) Version() string {
	_, version, _ := strings.Cut(c.Object().APIVersion(), "/")
	return version
}

// Storage returns the version in which they are to be stored, or "" for the CRD's own.
func (c *Case) Storage() string { return c.Suite.Version }

// Expectation returns the text that a refusal must have, or "".
func (c *Case) Expectation() string { return cmp.Or(c.ExpectedError, c.ExpectedStatusError) }

// RunsWith reports whether the suite is for an output with these gates on. With nil, the output has no gates.
func (s *Suite) RunsWith(gates []string) bool {
	return gates == nil || !slices.ContainsFunc(s.FeatureGates, func(gate string) bool {
		name, isOff := strings.CutPrefix(gate, "-")
		return slices.Contains(gates, name) == isOff
	})
}
