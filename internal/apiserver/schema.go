// Package apiserver says what the newest API server would do with a CRD or with a custom resource,
// by running apiextensions-apiserver's own pruning, defaulting and validation in process.
// It compiles each part of a schema when a value first reaches it, and is safe for concurrent use.
package apiserver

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

	root, neverPrunes bool
	// hasRules is set where the schema, or one below it, has a CEL rule.
	hasRules bool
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

// Requires reports whether an object of the schema must have the field.
func (s *Schema) Requires(name string) bool {
	implied := s.Resource && (name == "apiVersion" || name == "kind") || s.root && name == "metadata"
	return implied || slices.Contains(s.Required, name)
}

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

// Kinds is a set of JSON types. Null is not among them.
type Kinds uint8

// A number is an Integer or a Fraction.
const (
	Boolean Kinds = 1 << iota
	Integer
	Fraction
	String
	Object
	List

	Number  = Integer | Fraction
	AnyKind = Boolean | Number | String | Object | List
)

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

// KindOf returns the JSON type of a value, and no kind for null.
func KindOf(value any) Kinds {
	switch value.(type) {
	case bool:
		return Boolean
	case int64:
		return Integer
	case float64:
		return Fraction
	case string:
		return String
	case map[string]any:
		return Object
	case []any:
		return List
	}
	return 0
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
