package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Generate returns the cases of a search, as a suite for one version of a CRD. skip, if set, is that of the search.
func Generate(d crd.Definition, version string, cases []sample.Named, skip func(field manifest.Path) bool) (*Suite, error) {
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
	isSkipped := func(place crd.Place) bool {
		field, _ := place.Field(d.Schema(version))
		return skip != nil && skip(field)
	}
	for _, found := range cases {
		c := &Case{Suite: s, Name: found.Name, Initial: node(found.Object), Source: d.Root, Path: found.Path.String()}
		if found.Stored != nil {
			c.Initial, c.Updated = node(found.Stored), c.Initial
		}
		c.CRDPatches = removals(d, version, found.Waived)
		if found.Constraint != nil {
			c.Source = found.Constraint.Node
		}
		switch {
		case len(found.Refusals) == 0:
			c.Expected = node(found.Result)
			if err == nil {
				c.ExpectedFields = expectedFields(c, found, isSkipped)
			}
		case found.Status:
			c.ExpectedStatusError = ownMessage(found.Constraint, found.Refusal)
		default:
			c.ExpectedError = ownMessage(found.Constraint, found.Refusal)
		}
		s.Cases = append(s.Cases, c)
	}
	return s, err
}

// removals returns the JSON patches that take the rules out of a version's schema, or nil. Later rules go first, so that indexes hold.
func removals(d crd.Definition, version string, rules []sample.Waiver) *manifest.Node {
	if len(rules) == 0 {
		return nil
	}
	patches := manifest.NewList()
	for _, rule := range slices.Backward(rules) {
		field := d.Schema(version)
		for _, step := range rule.Field {
			field = crd.Below(field, step)
		}
		pointer := crd.PlaceOf(d.Root, field.Get(crd.XValidations).Children[rule.Index]).Pointer()
		patches.Append(manifest.NewMap().Set("op", manifest.NewString("remove")).Set("path", manifest.NewString(pointer)))
	}
	return patches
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

// longestShown bounds the JSON of a tested value that expectedFields repeats.
const longestShown = 200

// expectedFields returns the part of a stored object that a written case holds on to: the defaults, and the field
// that the case is about. A case about no constraint holds on to all, but for what lies in skipped fields.
func expectedFields(c *Case, found sample.Named, isSkipped func(crd.Place) bool) *manifest.Node {
	sent := cmp.Or(c.Updated, c.Initial)
	var pick func(place crd.Place) *manifest.Node
	pick = func(place crd.Place) *manifest.Node {
		stored, picked := place.End(), &manifest.Node{Kind: place.End().Kind}
		switch {
		case len(place) == 2 && slices.Contains([]string{"apiVersion", "kind", "metadata"}, stored.Key), isSkipped(place):
			return nil
		case len(stored.Children) == 0:
			isTested := found.Constraint == nil || slices.Equal(found.At, place.Path())
			if !stored.Equal(place.In(sent)) || isTested && len(stored.Value) <= longestShown {
				return stored.Clone()
			}
			return nil
		}
		hasAny := false
		for _, child := range stored.Children {
			part := pick(append(slices.Clip(place), child))
			hasAny = hasAny || part != nil
			// A list is compared item by item, and {} stands for any object.
			switch {
			case stored.Is(manifest.List) && part == nil && child.Is(manifest.Map):
				picked.Append(manifest.NewMap())
			case stored.Is(manifest.List):
				picked.Append(cmp.Or(part, child.Clone()))
			case part != nil:
				picked.Set(child.Key, part)
			}
		}
		if !hasAny {
			return nil
		}
		return picked
	}
	return pick(crd.Place{c.Expected})
}
