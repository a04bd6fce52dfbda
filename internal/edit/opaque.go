package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

func (s *step) makeOpaque(current *subject) {
	holdsObject := func(field *manifest.Field) bool {
		isOwnMetadata := crd.IsRootMetadata(field)
		return declared(field) && !isOwnMetadata && isObject(innermost(field.Schema))
	}
	var emptied []*manifest.Node
	var sites []site
	for at, pattern := range s.Opaque {
		s.eachField(current, target{pattern, s.item("opaque", at), "object", holdsObject}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range outermost(fields) {
				s.warnOfDefaults(in, field)
				object := innermost(field.Schema)
				if s.emptyObject(in.at(field), field.Schema) || !object.Get(crd.XPreserve).IsTrue() {
					object.Set(crd.XPreserve, manifest.NewBool(true))
					emptied, sites = append(emptied, object), append(sites, in.at(field))
				}
			}
		})
	}
	for _, at := range sites {
		s.did(at, "made opaque: it keeps any content")
	}
	// The mark demands structural schemas, and a CRD that prunes nothing has no need of it.
	if emptied != nil && !current.definition().Prunes() && !apiserver.IsStructural(current.definition()) {
		for _, each := range current.Schemas() {
			unmark(each.Root, s.Opaque)
		}
	}
}

func unmark(root *manifest.Node, patterns []manifest.Pattern) {
	for _, pattern := range patterns {
		for _, field := range pattern.Fields(root) {
			innermost(field.Schema).Delete(crd.XPreserve)
		}
	}
}

// innermost returns the schema of a list's items, however deep the lists nest, or else the schema itself.
func innermost(schema *manifest.Node) *manifest.Node {
	for schema.Get("items").Is(manifest.Map) {
		schema = schema.Get("items")
	}
	return schema
}

// emptyObject removes all that an object's schema, or a list of them, says of the object's fields.
func (s *step) emptyObject(at site, schema *manifest.Node) (changed bool) {
	rules := schema.Get(crd.XValidations)
	if count := len(rules.Items()); rules.DeleteFunc(looksInside) {
		changed = true
		s.warn(at, "", "opaque removes %s on the content", counted(count-len(rules.Children), "CEL rule"))
		if len(rules.Children) == 0 {
			schema.Delete(crd.XValidations)
		}
	}
	if items := schema.Get("items"); items.Is(manifest.Map) {
		if schema.Delete("x-kubernetes-list-map-keys") != nil {
			schema.Delete("x-kubernetes-list-type")
			s.warn(at, "", "opaque removes the list's keys, so server-side apply replaces the list as a whole")
		}
		return s.emptyObject(at, items) || changed
	}
	below := []string{"properties", "additionalProperties", "required", "allOf", "anyOf", "oneOf", "not"}
	return schema.DeleteFunc(func(keyword *manifest.Node) bool { return slices.Contains(below, keyword.Key) }) || changed
}

// looksInside reports whether a rule does more than to compare its value, whole, with the old one.
func looksInside(rule *manifest.Node) bool {
	expression := strings.Join(strings.Fields(rule.Get("rule").Text()), "")
	return expression != "self==oldSelf" && expression != "oldSelf==self" || rule.Get("messageExpression") != nil || rule.Get("fieldPath") != nil
}

func (s *step) warnOfDefaults(in versionSchema, top *manifest.Field) {
	const listed = 3
	var paths []string
	object := innermost(top.Schema)
	top.Walk(func(field *manifest.Field) bool {
		if field.Schema.Get("default") != nil && innermost(field.Schema) != object {
			paths = append(paths, field.Path().String())
		}
		return true
	})
	if paths == nil {
		return
	}
	names := strings.Join(paths[:min(len(paths), listed)], ", ")
	if len(paths) > listed {
		names += ", ..."
	}
	s.warn(in.at(top), "The server no longer fills these in: the controller must.", "opaque loses %s: %s", counted(len(paths), "default"), names)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
