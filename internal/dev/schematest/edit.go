package schematest

import (
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Edit returns a copy of the schema with one random change, which may tighten it, loosen it or
// do neither. The newest server installs the result.
func (g *Generator) Edit(spec Schema) Schema {
	for {
		edited := spec.DeepCopy()
		g.editBelow(edited)
		if !reflect.DeepEqual(*edited, spec) && Installs(*edited) {
			return *edited
		}
	}
}

func (g *Generator) editBelow(s *Schema) {
	switch {
	case g.oneIn(4):
		g.edit(s)
	case len(s.Properties) > 0:
		name := pick(g, names(s))
		field := s.Properties[name]
		g.editBelow(&field)
		s.Properties[name] = field
	case s.Items != nil:
		g.editBelow(s.Items.Schema)
	case s.AdditionalProperties != nil:
		g.editBelow(s.AdditionalProperties.Schema)
	default:
		g.edit(s)
	}
}

func (g *Generator) edit(s *Schema) {
	switch roll := g.random.IntN(20); {
	case roll < 8:
		g.constrain(s)
	case roll < 10:
		g.unconstrain(s)
		g.constrain(s)
	case roll < 13:
		g.unconstrain(s)
	case roll < 14:
		s.Nullable = !s.Nullable
	case roll < 15 && s.Default == nil:
		g.setDefault(s)
	case roll < 15:
		s.Default = nil
	default:
		g.reshape(s)
	}
}

// unconstrain removes one constraint, or one entry of a list of them.
func (g *Generator) unconstrain(s *Schema) {
	removals := []func(){
		func() { s.Enum = withoutOne(g, s.Enum) },
		func() { s.Required = withoutOne(g, s.Required) },
		func() { s.AllOf = withoutOne(g, s.AllOf) },
		func() { s.AnyOf = withoutOne(g, s.AnyOf) },
		func() { s.OneOf = withoutOne(g, s.OneOf) },
		func() { s.XValidations = withoutOne(g, s.XValidations) },
		func() { s.Not = nil },
		func() { s.Pattern = "" },
		func() { s.Format = "" },
		func() { s.MultipleOf = nil },
		func() { s.Minimum, s.ExclusiveMinimum = nil, false },
		func() { s.Maximum, s.ExclusiveMaximum = nil, false },
		func() { s.MinLength, s.MinItems, s.MinProperties = nil, nil, nil },
		func() { s.MaxLength, s.MaxItems, s.MaxProperties = nil, nil, nil },
	}
	before := s.DeepCopy()
	for _, at := range g.random.Perm(len(removals)) {
		removals[at]()
		if !reflect.DeepEqual(s, before) {
			return
		}
	}
}

func withoutOne[S ~[]T, T any](g *Generator, items S) S {
	if len(items) <= 1 {
		return nil
	}
	at := g.random.IntN(len(items))
	// DeepCopy shares an enum, so the list must not be edited in place.
	return slices.Concat(items[:at], items[at+1:])
}

func (g *Generator) reshape(s *Schema) {
	switch roll := g.random.IntN(6); {
	case s.Type == "array" && roll < 3:
		s.XListType, s.XListMapKeys = new(pick(g, []string{"atomic", "set"})), nil
	case s.Type == "array" && len(s.Items.Schema.Required) > 0:
		s.XListType, s.XListMapKeys = new("map"), []string{pick(g, s.Items.Schema.Required)}
	case s.Type == "array":
	case s.Type != "object":
		s.Type = pick(g, []string{"string", "integer", "number", ""})
		s.XIntOrString, s.XPreserveUnknownFields = s.Type == "", nil
	case roll == 0 && s.XPreserveUnknownFields == nil:
		s.XPreserveUnknownFields = new(true)
	case roll == 0:
		s.XPreserveUnknownFields = nil
	case len(s.Properties) == 0:
		s.AdditionalProperties, s.Properties = nil, map[string]Schema{"a": g.field(0)}
	case roll == 1:
		delete(s.Properties, pick(g, names(s)))
	case roll == 2 && g.oneIn(3):
		s.Properties, s.AdditionalProperties = nil, &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(g.field(0))}
	default:
		s.Properties[pick(g, fieldNames)] = g.field(1)
		if g.oneIn(2) {
			g.constrain(s)
		}
	}
}
