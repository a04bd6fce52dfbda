package schema

import (
	"cmp"
	"context"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// compiled holds the library's forms of a schema, each made on first use.
type compiled struct {
	structural  once[*structuralschema.Structural]
	openAPI     once[*spec.Schema]
	rules       once[*cel.Validator]
	forCEL      once[common.Schema]
	constraints once[[]*Constraint]
}

// once is sync.OnceValue without a closure for each of a large CRD's thousands of schemas.
type once[T any] struct {
	done  sync.Once
	value T
}

func (o *once[T]) get(compute func() T) T {
	o.done.Do(func() { o.value = compute() })
	return o.value
}

// Structural returns the schema in the form that the library prunes, defaults and types values by. It is only to be read.
func (s *Schema) Structural() *structuralschema.Structural {
	return s.compiled.structural.get(func() (made *structuralschema.Structural) {
		switch {
		case s.parent == nil:
			// The server too goes on without one, for a v1beta1 schema that is not structural.
			made, _ = structuralschema.NewStructural(&s.JSONSchemaProps)
		case s == s.parent.Item:
			made = s.parent.Structural().Items
		case s != s.parent.Value:
			made = new(s.parent.Structural().Properties[s.name])
		case s.parent.Structural().AdditionalProperties != nil:
			made = s.parent.Structural().AdditionalProperties.Structural
		}
		return cmp.Or(made, &structuralschema.Structural{})
	})
}

func (s *Schema) openAPI() *spec.Schema {
	return s.compiled.openAPI.get(func() *spec.Schema {
		switch {
		case s.parent == nil:
			// It fails only on a $ref, which is never read.
			_, made, _ := validation.NewSchemaValidator(&s.JSONSchemaProps)
			return made
		case s == s.parent.Item:
			return s.parent.openAPI().Items.Schema
		case s == s.parent.Value:
			return s.parent.openAPI().AdditionalProperties.Schema
		}
		return new(s.parent.openAPI().Properties[s.name])
	})
}

// KeywordValidator returns the library's validator of the OpenAPI keywords.
func (s *Schema) KeywordValidator() validation.SchemaValidator {
	return validation.NewSchemaValidatorFromOpenAPI(s.openAPI())
}

// CheckedFormat returns the schema's format, or "" where the server ignores it.
func (s *Schema) CheckedFormat() string {
	probe := &spec.Schema{SchemaProps: spec.SchemaProps{Format: s.Format}}
	if s.Type != "" && !s.XIntOrString {
		probe.Type = []string{s.Type}
	}
	if len(validation.GetUnrecognizedFormats(probe, environment.DefaultCompatibilityVersion())) > 0 || s.Type == "boolean" {
		return ""
	}
	return s.Format
}

// RuleValidator returns the library's CEL validator for the fields that the values have, or nil.
// Compiling all of a large CRD's rules would take far longer than trying one small object.
func (s *Schema) RuleValidator(values ...any) *cel.Validator {
	if s == nil || !s.hasRules || len(values) == 0 {
		return nil
	}
	var items, entries []any
	fields, present := map[string][]any{}, *s.Structural()
	if present.Properties != nil {
		present.Properties = map[string]structuralschema.Structural{}
	}
	for _, value := range values {
		list, _ := value.([]any)
		items = append(items, list...)
		object, _ := value.(map[string]any)
		for key, entry := range object {
			if property, ok := s.Structural().Properties[key]; ok {
				present.Properties[key] = property
			}
			if declared := s.Fields[key]; declared == nil {
				entries = append(entries, entry)
			} else if declared.hasRules {
				fields[key] = append(fields[key], entry)
			}
		}
	}
	rules := *s.compiled.rules.get(s.compile)
	// The library lists an object's properties anew for each field that a rule reads.
	const many = 64
	if len(s.Properties) > many && !slices.ContainsFunc(s.Rules, func(rule *Rule) bool { return rule.FieldPath != "" }) {
		rules.Schema = &present
	}
	rules.Items, rules.AdditionalProperties = s.Item.RuleValidator(items...), s.Value.RuleValidator(entries...)
	rules.Properties = make(map[string]cel.Validator, len(fields))
	for key, values := range fields {
		rules.Properties[key] = *s.Fields[key].RuleValidator(values...)
	}
	return &rules
}

func (s *Schema) compile() *cel.Validator {
	validator := &cel.Validator{}
	if len(s.Rules) > 0 {
		var texts []string
		var rules []apiextensionsv1.ValidationRule
		for _, rule := range s.Rules {
			texts, rules = append(texts, rule.Rule, rule.MessageExpression, rule.FieldPath), append(rules, rule.ValidationRule)
		}
		sliced, _ := Read(SliceForRules(s.Source, texts...)) // these nodes have been read before
		declared := sliced.Structural()
		declared.XValidations = rules
		validator = cel.NewValidator(declared, s.Resource, celconfig.PerCallLimit)
	}
	validator.Schema, validator.Properties = s.Structural(), map[string]cel.Validator{}
	return validator
}

// Stored returns a copy of the value, pruned and defaulted.
func (s *Schema) Stored(value any) any {
	value = s.Pruned(value)
	defaulting.Default(value, s.Structural())
	return value
}

// Pruned returns a copy of the value without what the server would drop.
func (s *Schema) Pruned(value any) any {
	value = runtime.DeepCopyJSONValue(value)
	if !s.neverPrunes {
		structural := *s.Structural()
		structural.XPreserveUnknownFields = s.KeepsUnknown
		pruning.Prune(value, &structural, s.root)
		defaulting.PruneNonNullableNullsWithoutDefaults(value, &structural)
	}
	return value
}

// Matches reports whether the value, as it is, passes the OpenAPI keywords.
func (s *Schema) Matches(value any) bool { return s.KeywordValidator().Validate(value).IsValid() }

// Accepts reports whether a server would take the value for this field, whatever lies around it.
func (s *Schema) Accepts(value any) bool {
	value = s.Stored(value)
	if !s.Matches(value) {
		return false
	}
	ctx := context.Background()
	if KindOf(value)&(Object|List) != 0 {
		// These two take only an object.
		holder := &structuralschema.Structural{Properties: map[string]structuralschema.Structural{"": *s.Structural()}}
		held := map[string]any{"": value}
		if len(objectmeta.Validate(ctx, nil, held, holder, false))+len(listtype.ValidateListSetsAndMaps(nil, holder, held)) > 0 {
			return false
		}
	}
	broken, _ := s.RuleValidator(value).Validate(ctx, nil, nil, value, nil, celconfig.RuntimeCELCostBudget)
	return len(broken) == 0
}
