package admit

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// compiled holds the library's forms of a schema, each made on first use.
type compiled struct {
	structural *structuralschema.Structural
	openAPI    *spec.Schema
	validator  validation.SchemaValidator
	rules      *cel.Validator
}

func (s *Schema) structural() *structuralschema.Structural {
	if s.compiled.structural != nil {
		return s.compiled.structural
	}
	var made *structuralschema.Structural
	if s.parent != nil {
		switch above := s.parent.structural(); {
		case s == s.parent.Item:
			made = above.Items
		case s == s.parent.Value && above.AdditionalProperties != nil:
			made = above.AdditionalProperties.Structural
		case s != s.parent.Value:
			made = new(above.Properties[s.name])
		}
	} else {
		// The server too goes on without one, for a v1beta1 schema that is not structural.
		made, _ = structuralschema.NewStructural(&s.JSONSchemaProps)
	}
	if made == nil {
		made = &structuralschema.Structural{}
	}
	s.compiled.structural = made
	return made
}

func (s *Schema) openAPI() *spec.Schema {
	switch {
	case s.compiled.openAPI != nil:
	case s.parent == nil:
		// It fails only on a $ref, which is never read.
		_, s.compiled.openAPI, _ = validation.NewSchemaValidator(&s.JSONSchemaProps)
	case s == s.parent.Item:
		s.compiled.openAPI = s.parent.openAPI().Items.Schema
	case s == s.parent.Value:
		s.compiled.openAPI = s.parent.openAPI().AdditionalProperties.Schema
	default:
		s.compiled.openAPI = new(s.parent.openAPI().Properties[s.name])
	}
	return s.compiled.openAPI
}

func (s *Schema) validator() validation.SchemaValidator {
	if s.compiled.validator == nil {
		s.compiled.validator = validation.NewSchemaValidatorFromOpenAPI(s.openAPI())
	}
	return s.compiled.validator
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

// rulesFor returns the library's CEL validator, grown to cover each field that the value has.
// Compiling all of a large CRD's rules would take far longer than trying one small object.
func (s *Schema) rulesFor(value any) *cel.Validator {
	if s.compiled.rules == nil {
		s.compiled.rules = s.compile(s.Rules)
	}
	rules := s.compiled.rules
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if s.Item != nil {
				rules.Items = s.Item.rulesFor(item)
			}
		}
	case map[string]any:
		for key, entry := range value {
			if declared := s.Fields[key]; declared != nil {
				rules.Properties[key] = *declared.rulesFor(entry)
			} else if s.Value != nil {
				rules.AdditionalProperties = s.Value.rulesFor(entry)
			}
		}
	}
	return rules
}

func (s *Schema) compile(rules []apiextensionsv1.ValidationRule) *cel.Validator {
	validator := &cel.Validator{}
	if len(rules) > 0 {
		var text strings.Builder
		for _, rule := range rules {
			text.WriteString(rule.Rule + " " + rule.MessageExpression + " " + rule.FieldPath + " ")
		}
		declared := namedIn(text.String(), s.structural())
		declared.XValidations = rules
		validator = cel.NewValidator(declared, s.Resource, celconfig.PerCallLimit)
	}
	validator.Schema, validator.Properties = s.structural(), map[string]cel.Validator{}
	return validator
}

// namedIn returns a copy of the schema without the fields that the text cannot be naming.
// Declaring a large schema's types to CEL costs far more than compiling a rule.
func namedIn(text string, s *structuralschema.Structural) *structuralschema.Structural {
	if s == nil {
		return nil
	}
	part := *s
	part.Items, part.Properties = namedIn(text, s.Items), map[string]structuralschema.Structural{}
	if s.AdditionalProperties != nil {
		part.AdditionalProperties = &structuralschema.StructuralOrBool{Bool: s.AdditionalProperties.Bool, Structural: namedIn(text, s.AdditionalProperties.Structural)}
	}
	for name := range s.Properties {
		if escaped, _ := apiservercel.Escape(name); strings.Contains(text, name) || strings.Contains(text, escaped) {
			part.Properties[name] = *namedIn(text, new(s.Properties[name]))
		}
	}
	return &part
}

// Stored returns a copy of the value, pruned and defaulted.
func (s *Schema) Stored(value any) any {
	value = runtime.DeepCopyJSONValue(value)
	if !s.neverPrunes {
		structural := *s.structural()
		structural.XPreserveUnknownFields = s.KeepsUnknown
		pruning.Prune(value, &structural, s.root)
		defaulting.PruneNonNullableNullsWithoutDefaults(value, &structural)
	}
	defaulting.Default(value, s.structural())
	return value
}

// Matches reports whether the value, as it is, passes the OpenAPI keywords.
func (s *Schema) Matches(value any) bool { return s.validator().Validate(value).IsValid() }

// Refusals returns why the server would refuse the value for this field, whatever lies around it.
func (s *Schema) Refusals(value any) field.ErrorList {
	value = s.Stored(value)
	refusals := validation.ValidateCustomResource(nil, value, s.validator())
	if KindOf(value)&(Object|List) != 0 {
		// These two take only an object.
		holder := &structuralschema.Structural{Properties: map[string]structuralschema.Structural{"": *s.structural()}}
		held := map[string]any{"": value}
		refusals = append(refusals, objectmeta.Validate(context.Background(), nil, held, holder, false)...)
		refusals = append(refusals, listtype.ValidateListSetsAndMaps(nil, holder, held)...)
	}
	return s.withRules(refusals, value, nil)
}

// withRules adds the refusals of CEL rules, which the server skips for a malformed value.
func (s *Schema) withRules(refusals field.ErrorList, value, before any, options ...cel.Option) field.ErrorList {
	blocking := []field.ErrorType{field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid}
	if slices.ContainsFunc(refusals, func(e *field.Error) bool { return slices.Contains(blocking, e.Type) }) {
		return refusals
	}
	broken, _ := s.rulesFor(value).Validate(context.Background(), nil, nil, value, before, celconfig.RuntimeCELCostBudget, options...)
	return append(refusals, broken...)
}

// Rule compiles one CEL rule for this field, and returns why it refuses a value, or "".
// before is the stored value of an update, and nil on create.
func (s *Schema) Rule(rule apiextensionsv1.ValidationRule) func(value, before any) string {
	validator := s.compile([]apiextensionsv1.ValidationRule{rule})
	return func(value, before any) string {
		broken, _ := validator.Validate(context.Background(), nil, nil, s.Stored(value), s.Stored(before), celconfig.RuntimeCELCostBudget)
		if len(broken) == 0 {
			return ""
		}
		return broken[0].Detail
	}
}
