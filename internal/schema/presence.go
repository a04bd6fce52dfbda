package schema

import (
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Presence holds what decides whether a stored object has one of its fields.
type Presence struct{ Required, Defaulted, Nullable bool }

// HasKey reports whether each object has the field, though it may be null. That is what `required` tests.
func (p Presence) HasKey() bool { return p.Required || p.Defaulted }

// HasValue reports whether each object has the field, and it is not null. That is what CEL's has() tests.
func (p Presence) HasValue() bool { return p.HasKey() && !p.Nullable }

// WithoutDefault returns the presence on a server that applies no defaults.
func (p Presence) WithoutDefault() Presence {
	p.Defaulted = false
	return p
}

// Requires reports whether a server refuses an object that lacks the field once defaults are applied.
func (s *Schema) Requires(name string) bool {
	implied := s.Resource && (name == "apiVersion" || name == "kind") || s.root && name == "metadata"
	return implied || slices.Contains(s.Required, name)
}

// Presence returns that of one of an object's fields.
func (s *Schema) Presence(name string) Presence {
	field := s.Fields[name]
	return Presence{Required: s.Requires(name), Defaulted: field != nil && field.Default != nil, Nullable: field != nil && field.Nullable}
}

// PresenceInNode is [Schema.Presence] for a schema that is being edited, and so has not been read.
func PresenceInNode(owner *manifest.Node, name string) Presence {
	field := owner.Get("properties", name)
	return Presence{Required: crd.Requires(owner, name), Defaulted: crd.DefaultOf(field) != nil, Nullable: field.Get("nullable").IsTrue()}
}

// PresenceInStructural is [Schema.Presence] for the library's form of a schema.
func PresenceInStructural(owner *structuralschema.Structural, name string) Presence {
	field := owner.Properties[name]
	isRequired := owner.ValueValidation != nil && slices.Contains(owner.ValueValidation.Required, name)
	return Presence{Required: isRequired, Defaulted: field.Default.Object != nil, Nullable: field.Nullable}
}

// AlwaysThere returns the longest start of a path that leads to a value in each object.
func (s *Schema) AlwaysThere(path manifest.Path) manifest.Path {
	for at, step := range path {
		if !step.IsName() || !s.Presence(step.Name).HasValue() || s.Field(step.Name) == nil {
			return path[:at]
		}
		s = s.Field(step.Name)
	}
	return path
}
