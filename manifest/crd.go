package manifest

// The apiVersions of a CustomResourceDefinition.
const (
	CRDV1      = "apiextensions.k8s.io/v1"
	CRDV1beta1 = "apiextensions.k8s.io/v1beta1"
)

// IsCRD reports whether the object is a CustomResourceDefinition.
func (o *Object) IsCRD() bool {
	apiVersion := o.APIVersion()
	return o.Kind() == "CustomResourceDefinition" && (apiVersion == CRDV1 || apiVersion == CRDV1beta1)
}

// VersionNames returns the API versions that a CRD defines, served or not.
func (o *Object) VersionNames() []string {
	var names []string
	for _, version := range o.Root.Get("spec", "versions").Items() {
		names = append(names, version.Get("name").Text())
	}
	if only := o.Root.Get("spec", "version").Text(); len(names) == 0 && only != "" {
		names = append(names, only)
	}
	return names
}

// Schema is one openAPIV3Schema of a CRD.
type Schema struct {
	// Versions are those that it describes: one, or all for v1beta1's spec.validation.
	Versions []string
	Root     *Node
}

// Schemas returns each schema of a CRD once, in v1 and v1beta1 alike.
func (o *Object) Schemas() []Schema {
	var schemas []Schema
	if root := o.Root.Get("spec", "validation", "openAPIV3Schema"); root.Is(Map) {
		schemas = append(schemas, Schema{Versions: o.VersionNames(), Root: root})
	}
	for _, version := range o.Root.Get("spec", "versions").Items() {
		if root := version.Get("schema", "openAPIV3Schema"); root.Is(Map) {
			schemas = append(schemas, Schema{Versions: []string{version.Get("name").Text()}, Root: root})
		}
	}
	return schemas
}
