package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// Settle returns once the server acts on every earlier write to a CRD. The server learns of
// those from one ordered watch, so it is enough to see it establish a marker CRD after them.
// The marker stays on the server, and has its condition reset by each later call.
func (c *Client) Settle(ctx context.Context) error {
	c.settling.Lock()
	defer c.settling.Unlock()
	marker, err := c.marker()
	if err != nil {
		return err
	}
	reply, err := c.post(ctx, collectionOf(marker), marker.Root)
	switch {
	case err != nil:
	case reply.Refused(http.StatusConflict):
		err = c.Edit(ctx, PathOf(marker), "/status", func(stored *manifest.Node) {
			stored.Get("status", "conditions").DeleteFunc(func(c *manifest.Node) bool { return c.Get("type").Text() == "Established" })
		})
	default:
		err = reply.Err()
	}
	if err != nil {
		return fmt.Errorf("write a marker CRD: %w", err)
	}
	_, obstacle, err := c.AwaitEstablished(ctx, marker)
	if obstacle != "" {
		return fmt.Errorf("the server does not establish even an empty CRD: %s", obstacle)
	}
	return err
}

// marker returns a CRD that serves nothing, so that the server publishes nothing for it.
func (c *Client) marker() (*manifest.Object, error) {
	const unserved = `"versions": [{"name": "v1", "served": false, "storage": true`
	api, versions := compat.V1, unserved+`, "schema": {"openAPIV3Schema": {"type": "object"}}}]`
	if !c.minor.Serves(api) {
		api, versions = compat.V1beta1, unserved+`}], "version": "v1"`
	}
	root, err := manifest.ParseNode("marker", fmt.Appendf(nil, `{"apiVersion": %q, "kind": "CustomResourceDefinition",
  "metadata": {"name": "markers.crdpatch.invalid"},
  "spec": {"group": "crdpatch.invalid", "scope": "Cluster", "names": {"kind": "Marker", "plural": "markers"}, %s}}`, api, versions))
	return &manifest.Object{Root: root}, err
}
