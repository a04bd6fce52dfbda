package compat

// API is the apiVersion of a CustomResourceDefinition.
type API string

// The two apiVersions.
const (
	V1      API = "apiextensions.k8s.io/v1"
	V1beta1 API = "apiextensions.k8s.io/v1beta1"
)

const (
	firstV1     Version = 16
	lastV1beta1 Version = 21
)

// Serves reports whether the release takes CRDs of the apiVersion.
func (v Version) Serves(api API) bool {
	if api == V1 {
		return v >= firstV1
	}
	return v <= lastV1beta1
}

// Serves reports whether each release of the target takes CRDs of the apiVersion.
func (t Target) Serves(api API) bool { return t.From.Serves(api) && t.To.Serves(api) }

// APIFor returns the apiVersion that a CRD read as current must have for the target.
func (t Target) APIFor(current API) API {
	switch {
	case t.IsZero() || t.Serves(current):
		return current
	case current == V1:
		return V1beta1
	}
	return V1
}
