package source

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	crdKind  = "CustomResourceDefinition"
	crdGroup = "apiextensions.k8s.io"
	// maxFaults keeps the errors of a CRD that is wrong throughout to a few screens.
	maxFaults = 50
	// usualDepth is room for the way to a node, so that no step allocates.
	usualDepth = 64
)

// Check finds values of the wrong type and unknown keys in the CRDs among the objects.
// Whether a server would accept what they say is not its concern.
func Check(objects []*manifest.Object) (unknown []UnknownKey, err error) {
	var errs []error
	for _, object := range objects {
		if !object.IsCRD() {
			errs = append(errs, checkMisnamed(object))
			continue
		}
		c := checker{crd: crd.Of(object), apiVersion: object.APIVersion()}
		if name := object.Root.Get("metadata", "name"); strings.Contains(name.Text(), "{{") {
			c.fail(name, "Render it first: helm template CHART | crdpatch build -", "this is an unrendered Helm template, not a CRD")
		}
		c.value(append(make(crd.Place, 0, usualDepth), object.Root), crdTypes()[c.apiVersion])
		unknown, errs = append(unknown, c.unknown...), append(errs, c.errs...)
	}
	return unknown, errors.Join(errs...)
}

// checkMisnamed stops a CRD with a slip in its apiVersion or kind from passing through as some other object.
func checkMisnamed(object *manifest.Object) error {
	group, _, _ := strings.Cut(object.APIVersion(), "/")
	switch isOwnGroup := group == crdGroup; {
	case object.Kind() == crdKind && (isOwnGroup || !strings.Contains(group, ".") || typo.Nearest(group, []string{crdGroup}) != ""):
		fault := manifest.ErrorAt(object.Root.Get("apiVersion"), "a CRD has no apiVersion %q", object.APIVersion())
		fault.Hint = fmt.Sprintf("Use %s or %s.", manifest.CRDV1, manifest.CRDV1beta1)
		return fault
	case isOwnGroup && typo.Nearest(object.Kind(), []string{crdKind}) != "":
		fault := manifest.ErrorAt(object.Root.Get("kind"), "%s has no kind %q", crdGroup, object.Kind())
		fault.Hint = fmt.Sprintf("Did you mean %q?", crdKind)
		return fault
	}
	return nil
}

type checker struct {
	crd        crd.Definition
	apiVersion string
	unknown    []UnknownKey
	errs       []error
}

func (c *checker) fail(n *manifest.Node, hint, format string, args ...any) {
	fault := manifest.ErrorAt(n, format, args...)
	fault.Hint = hint
	c.errs = append(c.errs, fault)
}

// value checks a node. Null stands for a missing entry, as it does for a server, but not for a missing item.
func (c *checker) value(place crd.Place, want *jsonType) {
	n, parent := place.End(), place[max(len(place)-2, 0)]
	if want == nil || n.Kind == manifest.Null && !parent.Is(manifest.List) || len(c.errs) >= maxFaults {
		return
	}
	if want.or != nil && n.Kind == want.or.kind {
		want = want.or
	}
	if n.Kind != want.kind || want.bits > 0 && !fits(n, want.bits) {
		c.wrongType(n, want, parent)
		return
	}
	for _, child := range n.Children {
		if want.fields == nil {
			c.value(append(place, child), want.each)
		} else if field, isKnown := want.fields[child.Key]; isKnown {
			c.value(append(place, child), field)
		} else {
			c.unknown = append(c.unknown, UnknownKey{c.crd, append(slices.Clone(place), child), c.unknownKey(child, want, n)})
		}
	}
}

func fits(n *manifest.Node, bits int) bool {
	_, err := strconv.ParseInt(string(n.JSON()), 10, bits)
	return err == nil
}

func (c *checker) wrongType(n *manifest.Node, want *jsonType, parent *manifest.Node) {
	subject, found, hint := n.Key, n.Kind.String(), ""
	if parent.Is(manifest.List) {
		subject = "each item of " + parent.Key
	}
	switch n.Kind {
	case manifest.String:
		found = fmt.Sprintf("the string %.40q", n.Value)
	case manifest.Bool, manifest.Number:
		found = "the " + strings.TrimPrefix(found, "a ") + " " + n.Literal()
		if want.kind == manifest.String {
			hint = fmt.Sprintf("Quote it: %q.", n.Literal())
		}
	case manifest.Null, manifest.Map, manifest.List:
	}
	wanted := want.String()
	switch {
	case n.Kind == manifest.Number && want.bits > 0 && n.Rat() != nil && n.Rat().IsInt():
		wanted = fmt.Sprintf("an integer of %d bits", want.bits)
	case n.Key == "required" && n.Kind == manifest.Bool:
		hint = "Name the field in the `required` list of the object that holds it."
	}
	c.fail(n, hint, "%s must be %s, not %s", subject, wanted, found)
}

func (c *checker) unknownKey(n *manifest.Node, in *jsonType, parent *manifest.Node) *report.InputError {
	nearest := typo.Nearest(n.Key, slices.Sorted(maps.Keys(in.fields)))
	hint := ""
	switch other := c.versionWith(in.name, n.Key); {
	case nearest != "" && (other == "" || strings.EqualFold(nearest, n.Key)):
		hint = fmt.Sprintf("Did you mean %q?", nearest)
	case other != "":
		hint = fmt.Sprintf("It belongs to %s, and this CRD is %s.", other, c.apiVersion)
	case in.name == schemaType && n.Get("type") != nil:
		hint = "If it is a field, put it under `properties`."
	case in.name == schemaType:
		hint = "Kubernetes has no such keyword, and kubectl refuses it."
	}
	reason := manifest.ErrorAt(n, "unknown key %q", n.Key)
	reason.Hint = hint
	if in.name == schemaType {
		reason.Message = fmt.Sprintf("unknown schema keyword %q", n.Key)
	} else if parent.Key != "" {
		reason.Message += " in " + parent.Key
	}
	return reason
}

// versionWith returns the other apiVersion, if the type of that name has the key there.
func (c *checker) versionWith(typeName, key string) string {
	for apiVersion, root := range crdTypes() {
		if apiVersion != c.apiVersion && root.declares(typeName, key) {
			return apiVersion
		}
	}
	return ""
}

// declares leaves out schemas, which are alike in each apiVersion.
func (s *jsonType) declares(typeName, key string) bool {
	if s == nil || s.name == schemaType {
		return false
	}
	_, found := s.fields[key]
	if s.name == typeName {
		return found
	}
	for _, field := range s.fields {
		if field.declares(typeName, key) {
			return true
		}
	}
	return s.each.declares(typeName, key)
}
