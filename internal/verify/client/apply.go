package client

import (
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// Fresh returns an object without the metadata that a server owns, which a file exported
// from a cluster still has. The result shares all but its root and metadata with the object.
func Fresh(object *manifest.Node) *manifest.Node {
	fresh := *object
	fresh.Children = slices.Clone(object.Children)
	if metadata := object.Get("metadata").Clone(); metadata.Is(manifest.Map) {
		for _, key := range []string{
			"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
			"generation", "managedFields", "resourceVersion", "selfLink", "uid",
		} {
			metadata.Delete(key)
		}
		fresh.Set("metadata", metadata)
	}
	return &fresh
}

// Apply changes a CRD that was last applied as previous, and is now stored, into next, with
// the patch that kubectl apply would send. Unlike a replace, that keeps the server's defaults.
func (c *Client) Apply(ctx context.Context, previous, next *manifest.Object, stored *manifest.Node) (Reply, error) {
	patch := threeWayPatch(Fresh(previous.Root), Fresh(next.Root), stored)
	patch.Delete("status")
	return c.merge(ctx, PathOf(next), patch)
}

// threeWayPatch is not apimachinery's, which takes numbers through floats.
func threeWayPatch(previous, next, stored *manifest.Node) *manifest.Node {
	patch := manifest.NewMap()
	for _, entry := range previous.Entries() {
		if next.Get(entry.Key) == nil {
			patch.Set(entry.Key, &manifest.Node{Kind: manifest.Null})
		}
	}
	for _, entry := range next.Entries() {
		current := stored.Get(entry.Key)
		if entry.Is(manifest.Map) && current.Is(manifest.Map) {
			if below := threeWayPatch(previous.Get(entry.Key), entry, current); len(below.Children) > 0 {
				patch.Set(entry.Key, below)
			}
		} else if !entry.Equal(current) {
			patch.Set(entry.Key, entry.Clone())
		}
	}
	return patch
}
