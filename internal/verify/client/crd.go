package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

func collectionOf(crd *manifest.Object) string {
	return "/apis/" + crd.APIVersion() + "/customresourcedefinitions"
}

// PathOf returns the URL path of a CRD, in its own apiVersion.
func PathOf(crd *manifest.Object) string { return collectionOf(crd) + "/" + crd.Name() }

// CreateCRD sends a CRD as kubectl create would.
func (c *Client) CreateCRD(ctx context.Context, crd *manifest.Object) (Reply, error) {
	c.aged.Delete(crd.Name())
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

// Age backdates a CRD's Established condition, and reports whether it had to. For the sake of clusters
// with several API servers, a server holds each create for two seconds while that condition is young.
func (c *Client) Age(ctx context.Context, crd *manifest.Object) (wasYoung bool, err error) {
	if _, isAged := c.aged.Load(crd.Name()); isAged {
		return false, nil
	}
	defer c.aged.Store(crd.Name(), true)
	past := time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)
	return true, c.Edit(ctx, PathOf(crd), "/status", func(stored *manifest.Node) {
		if established := condition(stored, "Established"); established != nil {
			established.Set("lastTransitionTime", manifest.NewString(past))
		}
	})
}

// Rearrange edits a CRD, and returns once the server handles its objects by the new spec. The server gives
// no signal of that, so the CRD gets a printer column with a new name, which shows in a listing.
func (c *Client) Rearrange(ctx context.Context, d crd.Definition, change func(stored *manifest.Node)) error {
	column, served := fmt.Sprintf("%s%d", columnPrefix, c.columns.Add(1)), ""
	err := c.Edit(ctx, PathOf(d.Object), "", func(stored *manifest.Node) {
		change(stored)
		now := crd.Of(&manifest.Object{Root: stored})
		served = cmp.Or(now.Served()...)
		if served != "" && d.API() == compat.V1 {
			// It comes first, since a server prints no column after one whose path it cannot parse.
			columns := manifest.NewList(manifest.NewMap().
				Set("name", manifest.NewString(column)).Set("type", manifest.NewString("string")).Set("jsonPath", manifest.NewString(".metadata.uid")))
			for _, old := range now.Columns(served) {
				if !strings.HasPrefix(old.Get("name").Text(), columnPrefix) {
					columns.Append(old)
				}
			}
			now.Version(served).Set("additionalPrinterColumns", columns)
		}
	})
	if err != nil || served == "" {
		return err
	}
	if d.API() != compat.V1 {
		return c.Settle(ctx)
	}
	return poll(ctx, "the server to act on the new spec of "+d.Name(), func() (bool, error) {
		// The selector spares the server from reading, and converting, any object.
		reply, err := send(ctx, c.rest.Get().AbsPath("/apis", d.Group(), served, d.Plural()).Param("fieldSelector", "metadata.name=-").
			SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io, application/json;as=Table;v=v1beta1;g=meta.k8s.io"))
		return bytes.Contains(reply.body, []byte(`"`+column+`"`)), err
	})
}

const columnPrefix = "crdpatch-"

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
