package edit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

func (s *step) mergeSchemas(current *subject) {
	for _, entry := range s.Schema {
		s.eachField(current, target{pattern: entry.Key, source: entry.Source}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range fields {
				if changed := s.mergeKeywords(field, entry.Value.Node); changed != nil {
					s.did(in.at(field), "changed %s", strings.Join(changed, ", "))
				}
			}
		})
	}
}

// mergeKeywords returns the keywords that it changed.
func (s *step) mergeKeywords(field *manifest.Field, keywords *manifest.Node) (changed []string) {
	for _, keyword := range keywords.Entries() {
		if s.mergeKeyword(field, layers{keywords, field.Schema}.readValues(keyword)) {
			changed = append(changed, keyword.Key)
		}
	}
	return changed
}

func (s *step) mergeKeyword(field *manifest.Field, keyword *manifest.Node) bool {
	switch key := keyword.Key; {
	case key == "required" && keyword.Is(manifest.Bool):
		named := s.need(keyword, "", "schema: required: %s needs a named field, and the path matches none", keyword.Value)
		return named.try(field.Via == manifest.ViaProperty) && crd.SetRequired(field.Parent.Schema, field.Name, keyword.IsTrue())
	case key == "properties" && keyword.Is(manifest.Null):
		for _, name := range field.Schema.Get(key).Keys() {
			crd.SetRequired(field.Schema, name, false)
		}
	case !keyword.Is(manifest.Map):
	case key == "properties":
		changed := false
		for _, property := range keyword.Entries() {
			changed = s.mergeProperty(field, property) || changed
		}
		return changed
	case key == "items" || key == "additionalProperties":
		added := !field.Schema.Get(key).Is(manifest.Map)
		return s.mergeKeywords(field.Child(field.Schema.Ensure(key), manifest.ViaItems, ""), keyword) != nil || added
	}
	return s.merge(field.Schema, keyword)
}

func (s *step) mergeProperty(parent *manifest.Field, property *manifest.Node) bool {
	current := parent.Schema.Get("properties", property.Key)
	if property.Is(manifest.Null) {
		if s.removal(property, parent.Schema.Get("properties")) {
			RemoveProperty(parent.Schema, property.Key)
		}
		return current != nil
	}
	if current == nil {
		parent.Schema.Ensure("properties").Set(property.Key, manifest.NewMap().Detached(property))
	}
	field := parent.Child(parent.Schema.Ensure("properties", property.Key), manifest.ViaProperty, property.Key)
	return s.mergeKeywords(field, property) != nil || current == nil
}

// merge puts one entry of a patch into a map: maps merge, null removes, and all else replaces.
func (s *step) merge(into, entry *manifest.Node) (changed bool) {
	switch {
	case entry.Is(manifest.Null):
		return s.removal(entry, into) && into.Delete(entry.Key) != nil
	case !entry.Is(manifest.Map):
		return put(into, entry.Key, s.value(entry))
	}
	changed = !into.Get(entry.Key).Is(manifest.Map)
	inner := into.Ensure(entry.Key)
	for _, child := range entry.Entries() {
		changed = s.merge(inner, child) || changed
	}
	return changed
}

// removal notes an attempt to remove a key from a map, and reports whether it is there.
func (s *step) removal(key, from *manifest.Node) bool {
	need := s.need(key, key.Key, "%s: %q matches no key to remove", s.operation.name, key.Key)
	return need.try(from.Get(key.Key) != nil, from.Keys()...)
}

func checkRules(p *Patch) error {
	var errs []error
	for _, entry := range p.AddRule {
		if len(entry.Value) == 0 || slices.ContainsFunc(entry.Value, func(r Rule) bool { return strings.TrimSpace(r.Rule) == "" }) {
			errs = append(errs, manifest.ErrorAt(entry.Source, "addRule: %s needs a rule, as in {rule: self > 0, message: must be positive}", entry.Key))
		}
	}
	return errors.Join(errs...)
}

func (s *step) addRules(current *subject) {
	for _, entry := range s.AddRule {
		s.eachField(current, target{pattern: entry.Key, source: entry.Source}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range fields {
				for _, rule := range entry.Value {
					if appendRule(field.Schema, s.value(rule.node())) {
						s.did(in.at(field), "added the rule %s", strings.TrimSpace(rule.Rule))
					}
				}
			}
		})
	}
}

// appendRule adds a rule unless one with the same expression is there, whatever its message.
func appendRule(schema, rule *manifest.Node) bool {
	expression := func(rule *manifest.Node) string { return strings.TrimSpace(rule.Get("rule").Text()) }
	rules := schema.Get(crd.XValidations)
	switch {
	case slices.ContainsFunc(rules.Items(), func(other *manifest.Node) bool { return expression(other) == expression(rule) }):
		return false
	case rules.Is(manifest.List):
		rules.Append(rule)
	default:
		schema.Set(crd.XValidations, manifest.NewList(rule).Detached(rule))
	}
	return true
}

func (r Rule) node() *manifest.Node {
	node := manifest.NewMap()
	texts := map[string]string{
		"rule": r.Rule, "message": r.Message, "messageExpression": r.MessageExpression, "reason": r.Reason, "fieldPath": r.FieldPath,
	}
	for key, text := range texts {
		if text != "" {
			node.Set(key, manifest.NewString(text))
		}
	}
	if r.OptionalOldSelf {
		node.Set("optionalOldSelf", manifest.NewBool(true))
	}
	return node.Detached(r.Source)
}

// outermost leaves out each field that lies within an earlier one.
func outermost(fields []*manifest.Field) []*manifest.Field {
	seen := map[*manifest.Field]bool{}
	return slices.DeleteFunc(fields, func(field *manifest.Field) bool {
		for above := field; above != nil; above = above.Parent {
			if seen[above] {
				return true
			}
		}
		seen[field] = true
		return false
	})
}

func (s *step) embedMeta(current *subject) {
	// The server itself declares the resource's own metadata, and lets no schema add to it.
	nested := func(field *manifest.Field) bool {
		field = metadataOf(field)
		isMetadata := strings.Contains(strings.ToLower(field.Name), "meta")
		return declared(field) && isMetadata && isObject(field.Schema) && field.Schema.Get("additionalProperties") == nil &&
			(field.Name != "metadata" || field.Parent.Parent != nil)
	}
	for at, pattern := range s.EmbeddedMeta {
		s.eachField(current, target{pattern, s.item("embeddedMeta", at), "nested metadata", nested}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range fields {
				meta := metadataOf(field)
				if added := DeclareMeta(meta.Schema); added != nil {
					s.did(in.at(meta), "declared %s", strings.Join(added, ", "))
				}
			}
		})
	}
}

// metadataOf lets a path name an embedded object in place of its metadata.
func metadataOf(field *manifest.Field) *manifest.Field {
	if meta := field.Schema.Get("properties", "metadata"); meta != nil {
		return field.Child(meta, manifest.ViaProperty, "metadata")
	}
	return field
}

// DeclareMeta declares the usual fields in the schema of a nested metadata, and names those that it lacked.
func DeclareMeta(schema *manifest.Node) (added []string) {
	texts := func(kind, key string) *manifest.Node {
		return manifest.NewMap().Set(key, ofType("string")).Set("type", manifest.NewString(kind))
	}
	properties := map[string]*manifest.Node{
		"annotations": texts("object", "additionalProperties"), "labels": texts("object", "additionalProperties"),
		"finalizers": texts("array", "items"), "name": ofType("string"), "namespace": ofType("string"),
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if schema.Get("properties", name) == nil {
			schema.Ensure("properties").Set(name, properties[name])
			added = append(added, name)
		}
	}
	return added
}

// isObject counts a schema with no type too, as v1beta1 allows, unless it shows another one.
func isObject(schema *manifest.Node) bool {
	if kind := schema.Get("type"); kind != nil {
		return kind.Text() == "object"
	}
	return schema.Get("items") == nil && schema.Get("anyOf") == nil && !schema.Get("x-kubernetes-int-or-string").IsTrue()
}
