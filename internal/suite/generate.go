package suite

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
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
func ownMessage(c *apiserver.Constraint, r apiserver.Refusal) string {
	switch {
	case r.Detail == "" && r.Type.String() == "Duplicate value":
		return r.Place() + ": " + r.Type.String()
	case c.Rule != nil, c.Branches != nil, strings.HasPrefix(r.ErrorBody(), "Invalid value"):
		return r.Detail
	}
	return r.Error.Error()
}

// YAML returns the suite as a file in OpenShift's own form.
func (s *Suite) YAML() ([]byte, error) {
	root := manifest.NewMap()
	text := func(node *manifest.Node, key, value string) {
		if value != "" {
			node.Set(key, manifest.NewString(value))
		}
	}
	text(root, "apiVersion", "apiextensions.k8s.io/v1")
	text(root, "name", s.Name)
	text(root, "crdName", s.CRDName)
	text(root, "version", s.Version)
	for _, gate := range s.FeatureGates {
		crd.AppendTo(root, "featureGates", manifest.NewString(gate))
	}
	for _, c := range s.Cases {
		node := manifest.NewMap()
		text(node, "name", c.Name)
		for at, object := range []*manifest.Node{c.Initial, c.Updated, c.Expected} {
			if object != nil {
				written, err := yaml.JSONToYAML(object.JSON())
				if err != nil {
					return nil, err
				}
				text(node, []string{"initial", "updated", "expected"}[at], string(written))
			}
		}
		text(node, "expectedError", c.ExpectedError)
		text(node, "expectedStatusError", c.ExpectedStatusError)
		crd.AppendTo(root.Ensure("tests"), map[bool]string{true: "onCreate", false: "onUpdate"}[c.Updated == nil], node)
	}
	return append([]byte(Header+"\n"), manifest.WriteYAML([]*manifest.Object{{Root: root}})...), nil
}

// Header is the first line of a suite that crdpatch wrote.
const Header = "# Made from the CRD's schema by `crdpatch verify --write-tests`."
