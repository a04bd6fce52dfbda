package edit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// ValueType is what a keyword of a schema, or a key of a version, takes.
type ValueType string

// The types, as an error names them.
const (
	AnyValue   ValueType = "any value"
	Text       ValueType = "text"
	Number     ValueType = "a number"
	Flag       ValueType = "true or false"
	List       ValueType = "a list"
	Map        ValueType = "a map"
	FlagOrList ValueType = "true, false or a list"
	FlagOrMap  ValueType = "true, false or a map"
)

// SchemaKeywords returns the keywords that a CRD's schema may have.
func SchemaKeywords() map[string]ValueType {
	return map[string]ValueType{
		"type": Text, "format": Text, "title": Text, "description": Text, "pattern": Text,
		"default": AnyValue, "example": AnyValue, "enum": List, "externalDocs": Map, "nullable": Flag,
		"minimum": Number, "maximum": Number, "exclusiveMinimum": Flag, "exclusiveMaximum": Flag, "multipleOf": Number,
		"minLength": Number, "maxLength": Number, "minItems": Number, "maxItems": Number, "uniqueItems": Flag,
		"minProperties": Number, "maxProperties": Number, "required": FlagOrList,
		"properties": Map, "items": Map, "additionalProperties": FlagOrMap,
		"allOf": List, "anyOf": List, "oneOf": List, "not": Map,
		"x-kubernetes-preserve-unknown-fields": Flag, "x-kubernetes-embedded-resource": Flag,
		"x-kubernetes-int-or-string": Flag, "x-kubernetes-list-type": Text, "x-kubernetes-list-map-keys": List,
		"x-kubernetes-map-type": Text, "x-kubernetes-validations": List,
	}
}

// VersionKeywords returns the keys that an entry of spec.versions may have.
func VersionKeywords() map[string]ValueType {
	return map[string]ValueType{
		"name": Text, "served": Flag, "storage": Flag, "deprecated": Flag, "deprecationWarning": Text,
		"schema": Map, "subresources": Map, "additionalPrinterColumns": List, "selectableFields": List,
	}
}

// fit reports whether a value has the type, after reading it as the type asks:
// a ${var} is always text, and a description of "no" is never a boolean.
func (s ValueType) fit(value *manifest.Node) bool {
	isFlag := value.Is(manifest.Bool)
	switch s {
	case Text:
		if isFlag || value.Is(manifest.Number) {
			value.Kind, value.Value = manifest.String, value.Literal()
		}
		return value.Is(manifest.String)
	case Number:
		if value.Is(manifest.String) && isNumber(value.Value) {
			value.Kind = manifest.Number
		}
		return value.Is(manifest.Number)
	case Flag:
		if value.Value == "true" || value.Value == "false" {
			value.Kind = manifest.Bool
		}
		return value.Is(manifest.Bool)
	case List:
		for _, item := range value.Items() {
			keepWords(item)
		}
		return value.Is(manifest.List)
	case Map:
		return value.Is(manifest.Map)
	case FlagOrList:
		return Flag.fit(value) || List.fit(value)
	case FlagOrMap:
		return Flag.fit(value) || Map.fit(value)
	default:
		keepWords(value)
		return true
	}
}

// keepWords makes text of a bare on, off, y or n, which only YAML 1.1 takes for a boolean.
func keepWords(value *manifest.Node) {
	if word := value.Literal(); value.Is(manifest.Bool) && !strings.EqualFold(word, value.Value) {
		value.Kind, value.Value = manifest.String, word
	}
}

// checkKeys checks the keys of a map and the types of their values. Any may be null,
// even an unknown one: that removes it from an input that should not have it.
func checkKeys(node *manifest.Node, what string, known map[string]ValueType) error {
	if !node.Is(manifest.Map) {
		return manifest.ErrorAt(node, "%s takes a map of %ss", node.Key, what)
	}
	var errs []error
	for _, entry := range node.Entries() {
		switch valueType, ok := known[entry.Key]; {
		case !ok && !entry.Is(manifest.Null):
			errs = append(errs, hinted(manifest.ErrorAt(entry, "unknown %s %q", what, entry.Key), Suggest(entry.Key, slices.Collect(maps.Keys(known)))))
		case !entry.Is(manifest.Null) && !valueType.fit(entry):
			errs = append(errs, manifest.ErrorAt(entry, "%s takes %s", entry.Key, valueType))
		}
	}
	return errors.Join(errs...)
}

func checkSchema(p *Patch) error {
	var errs []error
	for _, entry := range p.Schema {
		if entry.Value.Is(manifest.Null) {
			errs = append(errs, hinted(manifest.ErrorAt(entry.Source, "%s takes a map of keywords", entry.Key), "To remove the field, use remove."))
		} else {
			errs = append(errs, checkKeywords(entry.Value.Node))
		}
	}
	return errors.Join(errs...)
}

func checkKeywords(root *manifest.Node) error {
	known := SchemaKeywords()
	if !root.Is(manifest.Map) {
		return checkKeys(root, "keyword", known)
	}
	var errs []error
	manifest.Walk(root, func(field *manifest.Field) bool {
		errs = append(errs, checkKeys(field.Schema, "keyword", known))
		for _, property := range field.Schema.Get("properties").Entries() {
			if !property.Is(manifest.Map) && !property.Is(manifest.Null) {
				errs = append(errs, checkKeys(property, "keyword", known))
			}
		}
		return true
	})
	return errors.Join(errs...)
}
