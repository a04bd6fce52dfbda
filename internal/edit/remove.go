package edit

import (
	"errors"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

func checkRemove(p *Patch) error {
	var errs []error
	for at, pattern := range p.Remove {
		if text := pattern.String(); text == "." || strings.HasSuffix(text, "[*]") {
			errs = append(errs, hinted(manifest.ErrorAt(p.item("remove", at), "remove: %q is not a named field", text),
				"Name the field itself, or use opaque to remove only its schema."))
		}
	}
	return errors.Join(errs...)
}

func (s *step) removeFields(current *subject) {
	named := func(field *manifest.Field) bool { return declared(field) && field.Via == manifest.ViaProperty }
	for at, pattern := range s.Remove {
		s.eachField(current, target{pattern, s.item("remove", at), "field", named}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range outermost(fields) {
				RemoveProperty(field.Parent.Schema, field.Name)
				if !current.definition().Prunes() || field.Parent.Schema.Get(crd.XPreserve).IsTrue() {
					s.did(in.at(field), "removed the field's schema; objects can still hold the field, as nothing is pruned there")
				} else {
					s.did(in.at(field), "removed the field")
				}
				s.warnOfBranches(in, field)
				s.warnOfReaders(in, field)
			}
		})
	}
}

// RemoveProperty takes a field out of an object's schema, and out of those that it requires.
func RemoveProperty(object *manifest.Node, name string) {
	if properties := object.Get("properties"); properties.Delete(name) != nil && len(properties.Children) == 0 {
		object.Delete("properties")
	}
	crd.SetRequired(object, name, false)
	// What allOf says of the field holds for every object, as if the object's own schema said it.
	for _, branch := range object.Get("allOf").Items() {
		RemoveProperty(branch, name)
	}
}

// warnOfBranches names each choice that still requires a removed field. Only the user can say what it should become.
func (s *step) warnOfBranches(in versionSchema, field *manifest.Field) {
	for _, key := range []string{"anyOf", "oneOf"} {
		if slices.ContainsFunc(field.Parent.Schema.Get(key).Items(), func(branch *manifest.Node) bool {
			return slices.Contains(branch.Get("required").Texts(), field.Name)
		}) {
			s.warn(in.at(field), "Restate it with a `schema` patch before this one.",
				"a branch of %s still requires the removed field, and no object can meet it once the field is pruned", key)
		}
	}
}

// warnOfReaders names what goes on reading a removed field. The server checks neither kind against the schema.
func (s *step) warnOfReaders(in versionSchema, field *manifest.Field) {
	d := crd.Of(in.object)
	var warned []string
	warn := func(reader, effect string) {
		if !slices.Contains(warned, reader) {
			warned = append(warned, reader)
			s.warn(in.at(field), "Change it with a `versions` patch.", "%s reads the removed field, and %s", reader, effect)
		}
	}
	for _, version := range d.VersionNames() {
		if in.version != "" && version != in.version {
			continue
		}
		for _, named := range d.FieldPaths(version) {
			switch {
			case !field.Path().Covers(named.Steps):
			case named.Column != nil:
				warn("the printer column "+named.Column.Get("name").Text(), "will be empty")
			case named.Key != "":
				warn("the scale subresource", "will not work")
			}
		}
	}
}
