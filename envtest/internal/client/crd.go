package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crdpatch/crdpatch/manifest"
)

func collectionOf(crd *manifest.Object) string {
	return "/apis/" + crd.APIVersion() + "/customresourcedefinitions"
}

// PathOf returns the URL path of a CRD, in its own apiVersion.
func PathOf(crd *manifest.Object) string { return collectionOf(crd) + "/" + crd.Name() }

// CreateCRD sends a CRD as kubectl create would.
func (c *Client) CreateCRD(ctx context.Context, crd *manifest.Object) (Reply, error) {
	return c.Create(ctx, collectionOf(crd), Fresh(crd.Root))
}

// AwaitEstablished returns a CRD as the server holds it, and why it will not become
// Established, or "" when it is.
func (c *Client) AwaitEstablished(ctx context.Context, crd *manifest.Object) (stored *manifest.Node, obstacle string, err error) {
	err = poll(ctx, crd.Name()+" to become Established", func() (bool, error) {
		if stored, err = c.Fetch(ctx, PathOf(crd)); err != nil {
			return false, err
		}
		if names := condition(stored, "NamesAccepted"); names.Get("status").Text() == "False" {
			obstacle = names.Get("reason").Text() + ": " + names.Get("message").Text()
			return true, nil
		}
		return condition(stored, "Established").Get("status").Text() == "True", nil
	})
	if errors.Is(err, errTimeout) {
		return stored, fmt.Sprintf("it was still waiting after %s", patience), nil
	}
	return stored, obstacle, err
}

func condition(crd *manifest.Node, kind string) *manifest.Node {
	conditions := crd.Get("status", "conditions").Items()
	at := slices.IndexFunc(conditions, func(c *manifest.Node) bool { return c.Get("type").Text() == kind })
	if at < 0 {
		return nil
	}
	return conditions[at]
}

// Age backdates a CRD's Established condition. For the sake of clusters with several API
// servers, a server holds each create for two seconds while that condition is young.
func (c *Client) Age(ctx context.Context, crd *manifest.Object) error {
	past := time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)
	return c.Edit(ctx, PathOf(crd), "/status", func(stored *manifest.Node) {
		if established := condition(stored, "Established"); established != nil {
			established.Set("lastTransitionTime", manifest.NewString(past))
		}
	})
}

// DisableConversion takes a CRD's webhook away, and stores its objects in the named version,
// or where they were when that is "". With no webhook, another storage version's schema
// would prune them.
func (c *Client) DisableConversion(ctx context.Context, crd *manifest.Object, storage string) error {
	return c.Edit(ctx, PathOf(crd), "", func(stored *manifest.Node) {
		stored.Get("spec").Set("conversion", manifest.NewMap().Set("strategy", manifest.NewString("None")))
		if !slices.Contains(crd.VersionNames(), storage) {
			return
		}
		for _, version := range stored.Get("spec", "versions").Items() {
			version.Set("storage", manifest.NewBool(version.Get("name").Text() == storage))
		}
	})
}

// AwaitDiscovery waits until discovery lists a resource, which clients that map kinds need.
func (c *Client) AwaitDiscovery(ctx context.Context, apiVersion, plural string) error {
	return poll(ctx, "discovery to list "+plural, func() (bool, error) {
		reply, err := c.Get(ctx, "/apis/"+apiVersion)
		if err != nil || reply.Refusal != nil {
			return false, err
		}
		list, err := reply.Object()
		return slices.ContainsFunc(list.Get("resources").Items(), func(resource *manifest.Node) bool {
			return resource.Get("name").Text() == plural
		}), err
	})
}
