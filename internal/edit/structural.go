package edit

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdpatch/crdpatch/manifest"
)

func isStructural(crd *manifest.Object) bool {
	for _, each := range crd.Schemas() {
		var external apiextensionsv1.JSONSchemaProps
		var internal apiextensions.JSONSchemaProps
		if each.Root.Decode(&external) != nil ||
			apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil) != nil {
			return false
		}
		if schema, err := structural.NewStructural(&internal); err != nil || len(structural.ValidateStructural(nil, schema)) > 0 {
			return false
		}
	}
	return true
}
