package edit

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// versionSchema is one selected schema of a CRD, open for editing.
type versionSchema struct {
	site
	root *manifest.Node
}

func (s versionSchema) at(field *manifest.Field) site {
	return site{s.object, s.version, field.Path().String()}
}

// eachSchema calls edit on the schema of each selected version. A v1beta1 schema that the
// versions share is parted when only some are selected, and shared again once they are equal.
func (s *step) eachSchema(crd *subject, edit func(versionSchema)) {
	names := crd.VersionNames()
	if shared := crd.Root.Get("spec", "validation", "openAPIV3Schema"); shared != nil {
		selected := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.selectsVersion(name) })
		if len(selected) == len(names) {
			at := site{object: crd.Object}
			if len(names) == 1 {
				at.version = names[0]
			}
			edit(versionSchema{at, shared})
			return
		}
	}
	perVersion(crd.definition(), []string{"schema"}, func() {
		for _, each := range crd.Schemas() {
			if name := each.Versions[0]; s.selectsVersion(name) {
				edit(versionSchema{site{object: crd.Object, version: name}, each.Root})
			}
		}
	})
}

// target is a path of a patch, and the fields that its operation can work on.
type target struct {
	pattern manifest.Pattern
	source  *manifest.Node
	// what names those fields in an error, and fits tests for them. The default is any declared field.
	what string
	fits func(*manifest.Field) bool
}

func declared(field *manifest.Field) bool { return !field.InBranch }

// eachField calls edit, for each selected schema, with the fields that the target matches.
func (s *step) eachField(crd *subject, t target, edit func(versionSchema, []*manifest.Field)) {
	if t.fits == nil {
		t.what, t.fits = "field", declared
	}
	need := s.need(t.source, t.pattern.String(), "%s: %q matches no %s", s.operation.name, t.pattern, t.what)
	s.eachSchema(crd, func(in versionSchema) {
		fields := slices.DeleteFunc(t.pattern.Fields(in.root), func(field *manifest.Field) bool { return !t.fits(field) })
		if need.tryLazily(len(fields) > 0, func() []string { return t.candidates(in.root) }) {
			edit(in, fields)
		}
	})
}

// candidates spells the schema's fields as the pattern might have meant them.
func (t target) candidates(root *manifest.Node) []string {
	text := t.pattern.String()
	// After a **, only as many steps as the pattern has there are worth comparing.
	deep := strings.LastIndex(text, "**.")
	var paths []string
	manifest.Walk(root, func(field *manifest.Field) bool {
		if !t.fits(field) {
			return true
		}
		path := field.Path()
		paths = append(paths, path.String())
		for from := 1; deep >= 0 && from < len(path); from++ {
			if tail := path[from:].String(); !path[from].Each && strings.Count(tail, ".") == strings.Count(text[deep+3:], ".") {
				paths = append(paths, "**."+tail)
			}
		}
		return true
	})
	return paths
}

// put sets a key unless it has that value already, and reports whether it did.
func put(parent *manifest.Node, key string, value *manifest.Node) bool {
	current := parent.Get(key)
	switch {
	case current.Equal(value):
		return false
	case current == nil:
		parent.Set(key, value)
	default:
		current.Adopt(value)
	}
	return true
}

func ofType(name string) *manifest.Node {
	return manifest.NewMap().Set("type", manifest.NewString(name))
}
