package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cluster"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Cluster is the INPUT that stands for the kubeconfig's cluster.
const Cluster = "cluster:"

// Installed returns the cluster's CRDs in the groups of those that are to replace them.
func Installed(ctx context.Context, c *cluster.Cluster, next []*manifest.Object) ([]*manifest.Object, error) {
	successors := crd.Among(next)
	var installed []*manifest.Object
	read := func(pages cluster.Pages) error {
		installed = nil
		for part, err := range PartsOf(pages) {
			if err != nil {
				return err
			}
			objects, err := part.Objects(func(string, string) bool { return true })
			if err != nil {
				return err
			}
			for _, d := range crd.Among(objects) {
				if !slices.ContainsFunc(successors, func(successor crd.Definition) bool { return successor.Group() == d.Group() }) {
					continue
				}
				// A line of a server's answer would tell nobody anything.
				root, err := manifest.FromValue(json.RawMessage(d.Root.JSON()))
				if err != nil {
					return err
				}
				installed = append(installed, asApplied(&manifest.Object{Root: root}, successors))
			}
		}
		return nil
	}
	err := c.List(ctx, "/apis/"+manifest.CRDV1+"/customresourcedefinitions", read)
	if status, ok := errors.AsType[*cluster.StatusError](err); ok && status.Code == http.StatusNotFound {
		err = c.List(ctx, "/apis/"+manifest.CRDV1beta1+"/customresourcedefinitions", read)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the CRDs of context %q: %w", c.Context, err)
	}
	return installed, nil
}

// asApplied leaves of an installed CRD what an apply of its successor would replace.
// The labels and annotations that Helm, Argo CD or a person added are not among that.
func asApplied(object *manifest.Object, successors []crd.Definition) *manifest.Object {
	undoServer(object, true)
	if at := slices.IndexFunc(successors, func(d crd.Definition) bool { return d.Name() == object.Name() }); at >= 0 {
		for _, key := range []string{"labels", "annotations"} {
			applied := successors[at].Root.Get("metadata", key)
			object.Root.Get("metadata", key).DeleteFunc(func(entry *manifest.Node) bool { return applied.Get(entry.Key) == nil })
		}
	}
	return object
}

// PartsOf cuts the pages of a cluster's list as a dump is cut. An error is the last that it yields.
func PartsOf(pages cluster.Pages) iter.Seq2[manifest.Part, error] {
	return func(yield func(manifest.Part, error) bool) {
		for page, err := range pages {
			if err != nil {
				yield(manifest.Part{}, err)
				return
			} else if !cut(Cluster, bytes.NewReader(page), yield) {
				return
			}
		}
	}
}
