// Package schema holds a CRD's schema as typed values, and answers what it says of one field.
//
// A [Schema] is read from YAML once. It has the schemas of the fields below it, its CEL rules, and
// a [Constraint] for each thing that it demands of a value. Given
//
//	type: object
//	required: [size]
//	properties:
//	  size: {type: integer, maximum: 9}
//	  mode: {type: string, default: Fast}
//
// the object has two constraints, type and required, and size has two of its own. Both fields are
// always there (see [Presence]): one is required, and the other has a default. [Schema.Stored] turns
// {size: 1, extra: 2} into {size: 1, mode: Fast}, by the server's own pruning and defaulting.
//
// A value is what a server decodes from JSON: nil, bool, int64, float64, string, []any or
// map[string]any. A [manifest.Path] leads to a field of a schema, or to one part of a value.
//
// Real schemas have thousands of fields. Each part is compiled when a value first reaches it, and
// a [Slicer] cuts a schema down to the fields that matter to a question. All is safe for concurrent use.
package schema

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/manifest"
)

// Schema is the schema of one field, or one branch of allOf, anyOf, oneOf or not.
type Schema struct {
	// JSONSchemaProps holds all but descriptions and rules.
	apiextensions.JSONSchemaProps
	Source *manifest.Node
	Rules  []*Rule

	// Fields are the properties, with those that a resource has without declaring them.
	Fields map[string]*Schema
	// Names are the keys of Fields, sorted.
	Names []string
	// Item is the schema of a list's items, and Value that of a map's values.
	Item, Value *Schema

	All, Any, One []*Schema
	Negated       *Schema

	// KeepsUnknown is set where the server does not prune undeclared fields, for whatever reason.
	KeepsUnknown bool
	// Resource is set at the root and on an embedded resource.
	Resource bool
	// Implied is set on a field of a resource that the CRD does not declare.
	Implied bool

	root, neverPrunes, hasRules bool
	// defaulted are the Names that have a default.
	defaulted []string
	// parent is set where the library's forms of this schema can be taken from the parent's.
	parent *Schema
	name   string
	// completed is the keyword whose last entry is what the server demands of any resource.
	completed string
	evaluator *syntax.Evaluator
	compiled  compiled
}

// Anything returns the schema of a value that the server keeps without looking at it.
func Anything() *Schema {
	return &Schema{Source: manifest.NewMap(), KeepsUnknown: true, neverPrunes: true, evaluator: &syntax.Evaluator{}}
}

// HasRules reports whether the schema, or one below it, has a CEL rule.
func (s *Schema) HasRules() bool { return s.hasRules }

// NeverPrunes reports whether the server keeps each field and each null, as under spec.preserveUnknownFields.
func (s *Schema) NeverPrunes() bool { return s.neverPrunes }

// IsRoot reports whether the schema describes the whole custom resource.
func (s *Schema) IsRoot() bool { return s.root }

// Field returns the schema that governs a key of an object, or nil where the key is pruned.
func (s *Schema) Field(name string) *Schema {
	if field := s.Fields[name]; field != nil {
		return field
	}
	return s.Rest()
}

// Rest returns the schema of the keys that are not declared, or nil where they are pruned.
func (s *Schema) Rest() *Schema {
	if s.Value == nil && s.KeepsUnknown {
		return Anything()
	}
	return s.Value
}

// Each returns the schema of a list's items, declared or not.
func (s *Schema) Each() *Schema {
	if s.Item == nil {
		return Anything()
	}
	return s.Item
}

// Branches returns the schemas under allOf, anyOf, oneOf and not.
func (s *Schema) Branches() []*Schema {
	branches := slices.Concat(s.All, s.Any, s.One)
	if s.Negated != nil {
		branches = append(branches, s.Negated)
	}
	return branches
}

// Contains reports whether the schema, or one of a field below it, passes the test.
func (s *Schema) Contains(test func(*Schema) bool) bool {
	if s == nil {
		return false
	}
	return test(s) || s.Item.Contains(test) || s.Value.Contains(test) ||
		slices.ContainsFunc(s.Names, func(name string) bool { return s.Fields[name].Contains(test) })
}

// ListType returns atomic, set or map.
func (s *Schema) ListType() string {
	if s.XListType == nil {
		return "atomic"
	}
	return *s.XListType
}

// Kinds returns the JSON types that the schema's own type admits.
func (s *Schema) Kinds() Kinds {
	switch {
	case s.XIntOrString:
		return Integer | String
	case s.root, s.Type == "object":
		return Object
	case s.Type == "array":
		return List
	case s.Type == "string":
		return String
	case s.Type == "integer":
		return Integer
	case s.Type == "number":
		return Number
	case s.Type == "boolean":
		return Boolean
	case len(s.Any) == 2 && s.Any[0].Kinds()|s.Any[1].Kinds() == Integer|String:
		// So int-or-string was spelt before it had a keyword.
		return Integer | String
	}
	return AnyKind
}

// Sizes returns the least and the most that SizeOf may give for a value of the schema's type.
func (s *Schema) Sizes() (least, most int64) {
	low, high := s.MinLength, s.MaxLength
	switch s.Kinds() {
	case List:
		low, high = s.MinItems, s.MaxItems
	case Object:
		low, high = s.MinProperties, s.MaxProperties
	default:
	}
	return *cmp.Or(low, new(int64)), *cmp.Or(high, new(int64(math.MaxInt64)))
}
