package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// definition is a CRD, with the questions that only lowering asks of it.
type definition struct{ crd.Definition }

func definitionOf(object *manifest.Object) definition { return definition{crd.Of(object)} }

// inUse returns the served versions, the storage version first. With none served, it is that one alone.
func (c definition) inUse() []*manifest.Node {
	var served, stored []*manifest.Node
	for _, version := range c.Versions() {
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
func (c definition) holders() []holder {
	holders := []holder{{node: c.Spec()}}
	for _, version := range c.Versions() {
		holders = append(holders, holder{node: version, version: version.Get("name").Text()})
	}
	return holders
}

type holder struct {
	node    *manifest.Node
	version string
}

// perVersionUses returns a use for each version that has the key.
func (c definition) perVersionUses(key string, feature compat.Feature) []use {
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
func (c definition) hasStatus(root *manifest.Node) bool {
	return slices.ContainsFunc(c.VersionNames(), func(version string) bool { return c.Schema(version) == root && c.HasStatus(version) })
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
