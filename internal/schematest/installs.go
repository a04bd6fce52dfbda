package schematest

import (
	"context"
	"encoding/json"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
)

// Installs reports whether the newest server takes the CRD whose spec has the schema.
func Installs(spec Schema) bool {
	var external apiextensionsv1.CustomResourceDefinition
	var internal apiextensions.CustomResourceDefinition
	if json.Unmarshal(CRD("example.com", spec).Root.JSON(), &external) != nil {
		return false
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
	err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &internal, nil)
	return err == nil && len(validation.ValidateCustomResourceDefinition(context.Background(), &internal)) == 0
}
