package client

import (
	"context"
	"net/http"
	"time"

	"github.com/crdpatch/crdpatch/manifest"
)

// Remove deletes an object, if it is there, and waits until it is gone.
func (c *Client) Remove(ctx context.Context, path string) error {
	return c.remove(ctx, path, func(*manifest.Node) bool { return true })
}

// RemoveCRD is Remove for a CRD, after which one of the same name can be created.
func (c *Client) RemoveCRD(ctx context.Context, crd *manifest.Object) error {
	path := PathOf(crd)
	if !c.minor.Server().DeletesCRDsTwice {
		return c.Remove(ctx, path)
	}
	// The server's second delete would hit the next CRD of this name. A finalizer
	// keeps this one until that delete has come, which sets its grace period.
	hold := manifest.NewMap()
	hold.Ensure("metadata").Set("finalizers", manifest.NewList(manifest.NewString("crdpatch.invalid/hold")))
	reply, err := c.merge(ctx, path, hold)
	if err != nil {
		return err
	}
	return c.remove(ctx, path, func(stored *manifest.Node) bool {
		return reply.Refusal != nil || stored.Get("metadata", "deletionGracePeriodSeconds") != nil
	})
}

// remove takes the finalizers that nothing would clear off the deleted object, once it may go.
func (c *Client) remove(ctx context.Context, path string, mayGo func(stored *manifest.Node) bool) error {
	if err := c.deleteOnce(ctx, path); err != nil {
		return err
	}
	nudged, stall := time.Now(), 500*time.Millisecond
	return poll(ctx, "the removal of "+path, func() (bool, error) {
		reply, err := c.Get(ctx, path)
		if err != nil || reply.Refused(http.StatusNotFound) {
			return true, err
		}
		object, err := reply.Object()
		if err != nil {
			return false, err
		}
		// The server's cleanup of a CRD gives up after a conflict, until the CRD changes again.
		stalled := time.Since(nudged) > stall
		if stalled {
			object.Ensure("metadata", "annotations").Set("crdpatch.invalid/nudged", manifest.NewString(time.Now().String()))
			stall *= 2 // a nudge can cause that conflict too
		}
		if mayGo(object) && object.Get("metadata", "finalizers").DeleteFunc(isForeignFinalizer) || stalled {
			_, err = c.put(ctx, path, object) // after a conflict, a later round tries again
			nudged = time.Now()
		}
		return false, err
	})
}

// deleteOnce looks before it repeats a delete whose answer was lost: a second one would pass for the server's own.
func (c *Client) deleteOnce(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	sent := false
	return Persist(ctx, func() error {
		if sent {
			reply, err := c.Get(ctx, path)
			if err != nil || reply.Refused(http.StatusNotFound) {
				return err
			}
			if stored, err := reply.Object(); err != nil || stored.Get("metadata", "deletionTimestamp") != nil {
				return err
			}
		}
		sent = true
		reply, err := sendOnce(ctx, c.rest.Delete().AbsPath(path))
		if err != nil || reply.Refused(http.StatusNotFound) {
			return err
		}
		return reply.Err()
	})
}

// isForeignFinalizer is true of each finalizer that waits for a controller, as none runs here.
func isForeignFinalizer(finalizer *manifest.Node) bool {
	return finalizer.Text() != "customresourcecleanup.apiextensions.k8s.io"
}
