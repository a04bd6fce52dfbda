// Package crd answers what a CustomResourceDefinition says: its names, its versions, which of them
// are served and stored, whether it prunes, and what its schemas declare. Each answer holds for
// apiextensions.k8s.io/v1 and v1beta1 alike, with the server's defaults filled in:
//
//	d := crd.Of(object)
//	root := d.Schema(d.Storage()) // in spec.versions, or in v1beta1's spec.validation
//
// It reads YAML nodes in place, so patches and lowering use it while they edit, and a [Place] keeps
// the source line of each answer. Package schema reads a schema that no longer changes into typed values.
package crd

import (
	"cmp"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// Definition is a CRD, read in place: it follows each edit of the object.
type Definition struct{ *manifest.Object }

// Of reads an object that is a CRD.
func Of(object *manifest.Object) Definition { return Definition{object} }

// Among returns the CRDs among the objects.
func Among(objects []*manifest.Object) []Definition {
	var definitions []Definition
	for _, object := range objects {
		if object.IsCRD() {
			definitions = append(definitions, Of(object))
		}
	}
	return definitions
}

// API returns the CRD's own apiVersion.
func (d Definition) API() compat.API { return compat.API(d.APIVersion()) }

// Spec returns spec, or what lies below it at the keys.
func (d Definition) Spec(keys ...string) *manifest.Node { return d.Root.Get("spec").Get(keys...) }

// Group returns the API group of the custom resource.
func (d Definition) Group() string { return d.Spec("group").Text() }

// ResourceKind returns the kind of the custom resource.
func (d Definition) ResourceKind() string { return d.NameOf("kind") }

// Plural returns the name that the custom resource has in URLs.
func (d Definition) Plural() string { return d.NameOf("plural") }

// NameOf returns one of spec.names.
func (d Definition) NameOf(key string) string {
	switch name := d.Spec("names", key).Text(); {
	case name == "" && key == "singular":
		return strings.ToLower(d.ResourceKind())
	case name == "" && key == "listKind":
		return d.ResourceKind() + "List"
	default:
		return name
	}
}

// Scope returns Namespaced or Cluster.
func (d Definition) Scope() string { return cmp.Or(d.Spec("scope").Text(), "Namespaced") }

// IsNamespaced reports whether the custom resources live in namespaces.
func (d Definition) IsNamespaced() bool { return d.Scope() != "Cluster" }

// Defines reports whether the object is of the CRD's kind, in whatever version.
func (d Definition) Defines(object *manifest.Object) bool {
	return object.Kind() == d.ResourceKind() && strings.HasPrefix(object.APIVersion(), d.Group()+"/")
}

// Prunes reports whether a server drops the fields that the schema does not declare. No server
// creates a v1 CRD with preserveUnknownFields: true, but one that was created as v1beta1 reads so, and keeps them.
func (d Definition) Prunes() bool {
	preserve := d.Spec("preserveUnknownFields")
	return preserve.IsFalse() || d.API() == compat.V1 && !preserve.IsTrue()
}

// HasWebhook reports whether a webhook converts between the versions.
func (d Definition) HasWebhook() bool { return d.Spec("conversion", "strategy").Text() == "Webhook" }

// Webhook returns the map that holds the conversion webhook's settings, or nil.
func (d Definition) Webhook() *manifest.Node {
	switch {
	case !d.HasWebhook():
		return nil
	case d.API() == compat.V1:
		return d.Spec("conversion", "webhook")
	}
	return d.Spec("conversion")
}

// WebhookClientKey returns the key of Webhook that says where the webhook is.
func (d Definition) WebhookClientKey() string {
	if d.API() == compat.V1 {
		return "clientConfig"
	}
	return "webhookClientConfig"
}
