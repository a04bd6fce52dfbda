package apiserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Hidden holds the nodes of a CRD that the linked server is not to see, such as those that an older one drops.
type Hidden map[*manifest.Node]bool

// DefinitionError is one reason to refuse a CRD.
type DefinitionError struct {
	*field.Error
	// Structural is set where only a demand for a structural schema makes it an error.
	Structural bool
}

// Definitions validates CRDs, and remembers the parts of their schemas that passed. A project's CRDs
// repeat many types, and so do the copies that fixes are tried on. It is safe for concurrent use.
type Definitions struct{ passed sync.Map }

// ValidateDefinition is Definitions.Validate for one CRD.
func ValidateDefinition(d crd.Definition, hidden Hidden) []DefinitionError {
	return new(Definitions).Validate(d, hidden)
}

// Validate returns why the linked server, which knows only v1's rules, would not create the CRD.
func (all *Definitions) Validate(d crd.Definition, hidden Hidden) []DefinitionError {
	// Most CRDs are valid. Only for the others is each place of each error needed.
	if d.API() == compat.V1 {
		view := visible(d, hidden)
		kept := all.slim(view)
		if errs, _ := validateWhole(view); len(errs) == 0 {
			for text := range kept {
				all.passed.Store(text, true)
			}
			return nil
		}
	}
	errs, structural := validateWhole(visible(d, hidden))
	refusals := make([]DefinitionError, len(errs))
	for at, err := range errs {
		refusals[at] = DefinitionError{Error: err, Structural: slices.ContainsFunc(structural, func(other *field.Error) bool {
			return other.Field == err.Field && other.Detail == err.Detail
		})}
	}
	slices.SortStableFunc(refusals, func(a, b DefinitionError) int { return strings.Compare(a.Field, b.Field) })
	return refusals
}

// validateWhole returns the errors, and those that the structural check gives by itself.
func validateWhole(d crd.Definition) (errs, structural field.ErrorList) {
	definition, err := decode(d)
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}, nil
	}
	// The server fills the status in from the spec, so an error there only echoes another.
	errs = slices.DeleteFunc(validation.ValidateCustomResourceDefinition(context.Background(), definition), func(err *field.Error) bool {
		return strings.HasPrefix(err.Field, "status.")
	})
	if len(errs) == 0 {
		return nil, nil
	}
	return errs, structuralErrors(definition)
}

// IsStructural reports whether each schema is structural to the releases that leave that to the
// CRD's choice. Those know no CEL, and take an example on metadata.
func IsStructural(d crd.Definition) bool {
	hidden := Hidden{}
	d.Walk(func(_ string, f *manifest.Field) bool {
		hidden[f.Schema.Get(crd.XValidations)] = true
		if crd.IsRootMetadata(f) {
			hidden[f.Schema.Get("example")], hidden[f.Schema.Get("externalDocs")] = true, true
		}
		return true
	})
	definition, err := decode(visible(d, hidden))
	return err == nil && len(structuralErrors(definition)) == 0
}

// RoundTrip returns a CRD as the API's types write it, without the zero values that they omit.
func RoundTrip(d crd.Definition) (*manifest.Node, error) {
	typed, err := versioned(d)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", d.Name(), err)
	}
	return manifest.FromValue(typed)
}

func versioned(d crd.Definition) (any, error) {
	var typed any = &apiextensionsv1.CustomResourceDefinition{}
	if d.API() == compat.V1beta1 {
		typed = &apiextensionsv1beta1.CustomResourceDefinition{}
	}
	return typed, json.Unmarshal(d.Root.JSON(), typed)
}

// decode returns the CRD as the server holds it.
func decode(d crd.Definition) (*apiextensions.CustomResourceDefinition, error) {
	typed, err := versioned(d)
	if err != nil {
		return nil, err
	}
	internal := &apiextensions.CustomResourceDefinition{}
	switch typed := typed.(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(typed)
		err = apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(typed, internal, nil)
	case *apiextensionsv1beta1.CustomResourceDefinition:
		apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(typed)
		err = apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(typed, internal, nil)
	}
	return internal, err
}

// visible returns a copy of the CRD as the server has it when it validates a create, less the hidden nodes.
func visible(d crd.Definition, hidden Hidden) crd.Definition {
	view := crd.Of(&manifest.Object{Root: copyWithout(d.Root, hidden, editedLevels)})
	view.Root.Delete("status")
	view.Root.Get("metadata").DeleteFunc(func(entry *manifest.Node) bool {
		return !slices.Contains([]string{"name", "labels", "annotations", "finalizers"}, entry.Key)
	})
	return view
}

// editedLevels reach from a CRD's root to the properties of each schema, which slim edits.
const editedLevels = 7

// copyWithout copies the maps and lists of a tree, and shares its scalars. With nothing to hide, it copies only that many levels.
func copyWithout(node *manifest.Node, hidden Hidden, levels int) *manifest.Node {
	if len(node.Children) == 0 || levels <= 0 && len(hidden) == 0 {
		return node
	}
	copied := &manifest.Node{Kind: node.Kind, Key: node.Key, Children: make([]*manifest.Node, 0, len(node.Children))}
	for _, child := range node.Children {
		if !hidden[child] {
			copied.Children = append(copied.Children, copyWithout(child, hidden, levels-1))
		}
	}
	return copied
}

func structuralErrors(definition *apiextensions.CustomResourceDefinition) field.ErrorList {
	var errs field.ErrorList
	check := func(holder *apiextensions.CustomResourceValidation, path *field.Path) {
		if holder == nil || holder.OpenAPIV3Schema == nil {
			return
		}
		path = path.Child("openAPIV3Schema")
		if schema, err := structuralschema.NewStructural(holder.OpenAPIV3Schema); err != nil {
			errs = append(errs, field.Invalid(path, "", err.Error()))
		} else {
			errs = append(errs, structuralschema.ValidateStructural(path, schema)...)
		}
	}
	check(definition.Spec.Validation, field.NewPath("spec", "validation"))
	for at, version := range definition.Spec.Versions {
		check(version.Schema, field.NewPath("spec", "versions").Index(at).Child("schema"))
	}
	return errs
}
