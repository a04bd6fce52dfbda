package suite

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Generate returns the cases of a search, as a suite for one version of a CRD.
func Generate(d crd.Definition, version string, cases []sample.Named) (*Suite, error) {
	s := &Suite{Name: d.ResourceKind() + " " + version, CRDName: d.Name(), Version: version}
	var err error
	node := func(object map[string]any) (made *manifest.Node) {
		if object != nil && err == nil {
			// The cases may be those of another version with the same schema.
			if made, err = manifest.FromValue(object); err == nil {
				made.Set("apiVersion", manifest.NewString(d.Group()+"/"+version))
			}
		}
		return made
	}
	for _, found := range cases {
		c := &Case{Suite: s, Name: found.Name, Initial: node(found.Object), Source: d.Root, Path: found.Path.String()}
		if found.Stored != nil {
			c.Initial, c.Updated = node(found.Stored), c.Initial
		}
		if found.Constraint != nil {
			c.Source = found.Constraint.Node
		}
		switch {
		case len(found.Refusals) == 0:
			c.Expected = node(found.Result)
		case found.Status:
			c.ExpectedStatusError = ownMessage(found.Constraint, found.Refusal)
		default:
			c.ExpectedError = ownMessage(found.Constraint, found.Refusal)
		}
		s.Cases = append(s.Cases, c)
	}
	return s, err
}

// ownMessage is the part of a refusal that the constraint gives, without the value, which releases print in different ways.
func ownMessage(c *schema.Constraint, r apiserver.Refusal) string {
	switch {
	case r.Detail == "" && r.Type.String() == "Duplicate value":
		return r.Place() + ": " + r.Type.String()
	case c.Rule != nil, c.Branches != nil, strings.HasPrefix(r.ErrorBody(), "Invalid value"):
		return r.Detail
	}
	return r.Error.Error()
}

// file and fileCase have OpenShift's keys, in the order in which one reads them.
type file struct {
	APIVersion   string                `yaml:"apiVersion"`
	Name         string                `yaml:"name"`
	CRDName      string                `yaml:"crdName"`
	Version      string                `yaml:"version"`
	FeatureGates []string              `yaml:"featureGates,omitempty"`
	Tests        map[string][]fileCase `yaml:"tests"`
}

type fileCase struct {
	Name                string `yaml:"name"`
	Initial             string `yaml:"initial"`
	Updated             string `yaml:"updated,omitempty"`
	Expected            string `yaml:"expected,omitempty"`
	ExpectedError       string `yaml:"expectedError,omitempty"`
	ExpectedStatusError string `yaml:"expectedStatusError,omitempty"`
}

// YAML returns the suite as a file in OpenShift's own form.
func (s *Suite) YAML() ([]byte, error) {
	text := func(object *manifest.Node) string {
		if object == nil {
			return ""
		}
		return strings.TrimPrefix(string(manifest.WriteYAML([]*manifest.Object{{Root: object}})), "---\n")
	}
	f := file{APIVersion: "apiextensions.k8s.io/v1", Name: s.Name, CRDName: s.CRDName, Version: s.Version, FeatureGates: s.FeatureGates, Tests: map[string][]fileCase{}}
	for _, c := range s.Cases {
		list := "onCreate"
		if c.Updated != nil {
			list = "onUpdate"
		}
		f.Tests[list] = append(f.Tests[list], fileCase{c.Name, text(c.Initial), text(c.Updated), text(c.Expected), c.ExpectedError, c.ExpectedStatusError})
	}
	written := bytes.NewBufferString(Header + "\n")
	encoder := yaml.NewEncoder(written)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(f), encoder.Close())
	return written.Bytes(), err
}

// Header is the first line of a suite that crdpatch wrote.
const Header = "# Made from the CRD's schema by `crdpatch verify --write-tests`."
