// Package admission works out, with the linked API server's own code and no server, what the
// newest Kubernetes would make of a CRD and of its objects.
package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdpatch/crdpatch/manifest"
)

// Validator judges the objects of one version of a CRD. It is safe for concurrent use.
type Validator struct {
	schema validation.SchemaValidator
	// structural is nil where the schema is not structural: then only plain keywords count.
	structural *schema.Structural
	prunes     bool
	rules      func() *cel.Validator
}

// New returns the validator of one version of a CRD.
func New(crd *manifest.Object, version string) (*Validator, error) {
	internal, err := decode(crd)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", crd.Name(), err)
	}
	declared, err := apiextensions.GetSchemaForVersion(internal, version)
	if err != nil {
		return nil, err
	}
	var props *apiextensions.JSONSchemaProps
	if declared != nil {
		props = declared.OpenAPIV3Schema
	}
	v := &Validator{prunes: internal.Spec.PreserveUnknownFields == nil || !*internal.Spec.PreserveUnknownFields}
	if v.schema, _, err = validation.NewSchemaValidator(props); err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", crd.Name(), err)
	}
	if structural, err := schema.NewStructural(props); err == nil && structural != nil && len(schema.ValidateStructural(nil, structural)) == 0 {
		v.structural = structural
	}
	v.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(v.structural, true, celconfig.PerCallLimit) })
	return v, nil
}

func decode(crd *manifest.Object) (*apiextensions.CustomResourceDefinition, error) {
	internal := &apiextensions.CustomResourceDefinition{}
	typed, err := typedCRD(crd)
	if err != nil {
		return nil, err
	}
	switch typed := typed.(type) {
	case *v1.CustomResourceDefinition:
		v1.SetObjectDefaults_CustomResourceDefinition(typed)
		err = v1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(typed, internal, nil)
	case *v1beta1.CustomResourceDefinition:
		v1beta1.SetObjectDefaults_CustomResourceDefinition(typed)
		err = v1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(typed, internal, nil)
	}
	return internal, err
}

func typedCRD(crd *manifest.Object) (any, error) {
	var typed any = &v1.CustomResourceDefinition{}
	if crd.APIVersion() == manifest.CRDV1beta1 {
		typed = &v1beta1.CustomResourceDefinition{}
	}
	return typed, utiljson.Unmarshal(crd.Root.JSON(), typed)
}

// RoundTrip returns a CRD as the API's types write it, without the zero values that they omit.
func RoundTrip(crd *manifest.Object) (*manifest.Node, error) {
	typed, err := typedCRD(crd)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", crd.Name(), err)
	}
	return manifest.FromValue(typed)
}

// Violation is one reason to refuse an object.
type Violation struct {
	// Field is the place, as a server spells it: spec.rules[0].name.
	Field   string
	Message string
	// CEL is set when a rule of x-kubernetes-validations is broken.
	CEL bool
}

// Admit returns the object after pruning and defaulting, and the reasons to refuse it.
func (v *Validator) Admit(ctx context.Context, sample *manifest.Node) (*manifest.Node, []Violation, error) {
	var object map[string]any
	if err := utiljson.Unmarshal(sample.JSON(), &object); err != nil {
		return nil, nil, err
	}
	if object == nil {
		return nil, nil, errors.New("a sample must be an object")
	}
	faults := v.coerce(object)
	faults = append(faults, validation.ValidateCustomResource(nil, object, v.schema)...)
	if v.structural != nil {
		faults = append(faults, objectmeta.Validate(ctx, nil, object, v.structural, false)...)
		faults = append(faults, listtype.ValidateListSetsAndMaps(nil, v.structural, object)...)
	}
	violations := violationsOf(faults, false)
	if v.structural != nil && !slices.ContainsFunc(faults, blocksRules) && v.rules() != nil {
		broken, _ := v.rules().Validate(ctx, nil, v.structural, object, nil, celconfig.RuntimeCELCostBudget)
		violations = append(violations, violationsOf(broken, true)...)
	}
	admitted, err := manifest.FromValue(object)
	return admitted, violations, err
}

func (v *Validator) coerce(object map[string]any) field.ErrorList {
	if v.structural != nil && v.prunes {
		pruning.Prune(object, v.structural, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structural)
	}
	fault := objectmeta.Coerce(nil, object, v.structural, true, false)
	defaulting.Default(object, v.structural)
	if fault != nil {
		return field.ErrorList{fault}
	}
	return nil
}

// blocksRules is true of the faults after which a server does not run CEL rules.
func blocksRules(fault *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, fault.Type)
}

func violationsOf(faults field.ErrorList, isCEL bool) []Violation {
	var violations []Violation
	for _, fault := range faults {
		violation := Violation{Field: fault.Field, Message: fault.Detail, CEL: isCEL}
		if fault.Field == (*field.Path)(nil).String() {
			// A failed oneOf, anyOf, allOf or not names its place only in its text.
			violation.Field = ""
			_, _ = fmt.Sscanf(fault.Detail, "%q", &violation.Field)
		}
		if fault.Detail == "" || fault.Type == field.ErrorTypeNotSupported {
			violation.Message = fault.ErrorBody()
		}
		violations = append(violations, violation)
	}
	return violations
}
