package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// The schema keywords that Kubernetes adds to OpenAPI.
const (
	xIntOrString = "x-kubernetes-int-or-string"
	xPreserve    = "x-kubernetes-preserve-unknown-fields"
	xEmbedded    = "x-kubernetes-embedded-resource"
	xListType    = "x-kubernetes-list-type"
	xListMapKeys = "x-kubernetes-list-map-keys"
	xMapType     = "x-kubernetes-map-type"
	xValidations = "x-kubernetes-validations"
)

// crd reads a CustomResourceDefinition of either apiVersion.
type crd struct{ *manifest.Object }

func (c crd) api() compat.API { return compat.API(c.APIVersion()) }

func (c crd) spec() *manifest.Node { return c.Root.Get("spec") }

func (c crd) versions() []*manifest.Node { return c.spec().Get("versions").Items() }

// prunes reports whether the CRD asks for unknown fields to be dropped.
func (c crd) prunes() bool {
	return c.api() == compat.V1 || c.spec().Get("preserveUnknownFields").IsFalse()
}

// inUse returns the served versions, the storage version first. With none served, it is that one alone.
func (c crd) inUse() []*manifest.Node {
	var served, stored []*manifest.Node
	for _, version := range c.versions() {
		isStored, isServed := version.Get("storage").IsTrue(), version.Get("served").IsTrue()
		switch {
		case isServed && isStored:
			served = slices.Insert(served, 0, version)
		case isServed:
			served = append(served, version)
		case isStored:
			stored = append(stored, version)
		}
	}
	if len(served) == 0 {
		return stored
	}
	return served
}

// holders returns the maps that can hold subresources, columns and the like, by version name.
func (c crd) holders() []holder {
	holders := []holder{{node: c.spec()}}
	for _, version := range c.versions() {
		holders = append(holders, holder{node: version, version: version.Get("name").Text()})
	}
	return holders
}

type holder struct {
	node    *manifest.Node
	version string
}

// perVersionUses returns a use for each version that has the key.
func (c crd) perVersionUses(key string, feature compat.Feature) []use {
	var uses []use
	for _, h := range c.holders()[1:] {
		for _, u := range keyUse(h.node, key, feature) {
			u.version = h.version
			uses = append(uses, u)
		}
	}
	return uses
}

// hasStatus reports whether a version that the schema describes has the status subresource.
func (c crd) hasStatus(root *manifest.Node) bool {
	if c.spec().Get("subresources", "status").Is(manifest.Map) {
		return true
	}
	return slices.ContainsFunc(c.versions(), func(version *manifest.Node) bool {
		own := version.Get("schema", "openAPIV3Schema")
		return (own == nil || own == root) && version.Get("subresources", "status").Is(manifest.Map)
	})
}

// walk visits each field of each schema.
func (c crd) walk(visit func(version string, f *manifest.Field) bool) {
	for _, schema := range c.Schemas() {
		version := versionOf(schema)
		manifest.Walk(schema.Root, func(f *manifest.Field) bool { return visit(version, f) })
	}
}

func versionOf(schema manifest.Schema) string {
	if len(schema.Versions) == 1 {
		return schema.Versions[0]
	}
	return ""
}

// move puts a map's entry under another key or in another map, if it is there.
func move(from *manifest.Node, fromKey string, to *manifest.Node, toKey string) {
	if node := from.Delete(fromKey); node != nil {
		to.Set(toKey, node)
	}
}

// rename changes a key where it stands.
func rename(holder *manifest.Node, from, to string) {
	if node := holder.Get(from); node != nil {
		node.Key = to
	}
}
