// Package client talks to a test server about CRDs and their objects. It sends documents
// as they are: a typed client would drop the very fields that a trial looks for.
//
//	reply, err := api.Create(ctx, "/apis/example.com/v1/widgets", object)
//
// A refusal is an answer, and is in the reply. A request that fails for the server's own sake, as when etcd
// is slow, is sent again. A server acts on a changed CRD in its own time, and Settle and Rearrange wait for that.
package client

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// patience bounds each request and each wait. It is long because servers may share few cores.
const patience = 2 * time.Minute

// Client is safe for concurrent use.
type Client struct {
	rest  *rest.RESTClient
	minor compat.Version
	// settling gives one caller at a time the marker CRD.
	settling sync.Mutex
	// aged has the names of the CRDs that Age has backdated.
	aged    sync.Map
	columns atomic.Int64
}

// New returns a client, without a rate limit, for a server of the release.
func New(config *rest.Config, minor compat.Version) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.QPS, config.RateLimiter = -1, nil
	config.DisableCompression = true
	config.WarningHandlerWithContext = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connect to the server: %w", err)
	}
	return &Client{rest: client, minor: minor}, nil
}

// Reply is a server's answer. A refusal is an answer; a Go error means that there was none.
type Reply struct {
	// Refusal is nil when the request succeeded.
	Refusal  *metav1.Status
	Warnings []string
	body     []byte
	// repeated is set when an earlier attempt, whose answer was lost, may have been carried out. A conflict is then with that.
	repeated bool
}

// Object parses the body of a request that succeeded.
func (r Reply) Object() (*manifest.Node, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	return manifest.ParseNode("the server's reply", r.body)
}

// Err turns a refusal into an error, for requests that must succeed.
func (r Reply) Err() error {
	if r.Refusal == nil {
		return nil
	}
	return &apierrors.StatusError{ErrStatus: *r.Refusal}
}

// Refused reports whether the request was refused with the HTTP status code.
func (r Reply) Refused(code int32) bool { return r.Refusal != nil && r.Refusal.Code == code }

// Get reads the object at a URL path.
func (c *Client) Get(ctx context.Context, path string) (Reply, error) {
	return send(ctx, c.rest.Get().AbsPath(path))
}

// Create adds an object, which nobody else writes, to the collection at a URL path.
func (c *Client) Create(ctx context.Context, collection string, object *manifest.Node) (Reply, error) {
	reply, err := c.post(ctx, collection, object)
	if err != nil || !reply.repeated || !reply.Refused(http.StatusConflict) {
		return reply, err
	}
	return c.Get(ctx, collection+"/"+object.Get("metadata", "name").Text())
}

// Overwrite replaces an object, or its subresource, though a project's own controller may write it too.
func (c *Client) Overwrite(ctx context.Context, path, subresource string, object *manifest.Node) (reply Reply, err error) {
	for range attempts {
		reply, err = c.put(ctx, path+subresource, object)
		if err != nil || !reply.Refused(http.StatusConflict) {
			break
		}
		if reply.repeated {
			return c.Get(ctx, path)
		}
		stored, err := c.Fetch(ctx, path)
		if err != nil {
			return reply, err
		}
		object.Get("metadata").Set("resourceVersion", stored.Get("metadata", "resourceVersion").Clone())
	}
	return reply, err
}

// TryCreate is Create, but stores nothing.
func (c *Client) TryCreate(ctx context.Context, collection string, object *manifest.Node) (Reply, error) {
	return send(ctx, withBody(c.rest.Post().AbsPath(collection).Param("dryRun", metav1.DryRunAll), object))
}

// TryApply sends an object by server-side apply, as a manager of its own, and stores nothing.
// With force it takes over the fields of other managers.
func (c *Client) TryApply(ctx context.Context, path string, object *manifest.Node, force bool) (Reply, error) {
	return send(ctx, c.rest.Patch(types.ApplyPatchType).AbsPath(path).
		Param("fieldManager", "crdpatch-apply").Param("force", strconv.FormatBool(force)).Param("dryRun", metav1.DryRunAll).Body(object.JSON()))
}

func (c *Client) post(ctx context.Context, collection string, object *manifest.Node) (Reply, error) {
	return send(ctx, withBody(c.rest.Post().AbsPath(collection), object))
}

func (c *Client) put(ctx context.Context, path string, object *manifest.Node) (Reply, error) {
	return send(ctx, withBody(c.rest.Put().AbsPath(path), object))
}

func (c *Client) merge(ctx context.Context, path string, patch *manifest.Node) (Reply, error) {
	return send(ctx, c.rest.Patch(types.MergePatchType).AbsPath(path).Body(patch.JSON()))
}

func withBody(request *rest.Request, object *manifest.Node) *rest.Request {
	return request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(object.JSON())
}

// Fetch reads an object that must be there.
func (c *Client) Fetch(ctx context.Context, path string) (*manifest.Node, error) {
	reply, err := c.Get(ctx, path)
	if err != nil {
		return nil, err
	}
	return reply.Object()
}

// Edit reads an object, changes it and writes it to its subresource, or to itself when that
// is "". It starts again when one of the server's controllers wrote in between.
func (c *Client) Edit(ctx context.Context, path, subresource string, change func(*manifest.Node)) error {
	return poll(ctx, "a write to "+path, func() (bool, error) {
		object, err := c.Fetch(ctx, path)
		if err != nil {
			return false, err
		}
		change(object)
		reply, err := c.put(ctx, path+subresource, object)
		if err != nil || reply.Refused(http.StatusConflict) {
			return false, err
		}
		return true, reply.Err()
	})
}

// EnsureNamespace creates a namespace unless it is there. A name that the server refuses
// is left for the object's own request to report.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	namespace := manifest.NewMap().Set("apiVersion", manifest.NewString("v1")).Set("kind", manifest.NewString("Namespace"))
	namespace.Ensure("metadata").Set("name", manifest.NewString(name))
	_, err := c.Create(ctx, "/api/v1/namespaces", namespace)
	return err
}

var errTimeout = errors.New("timed out")

// poll asks quickly at first: most waits end within a few milliseconds.
func poll(ctx context.Context, awaited string, done func() (bool, error)) error {
	deadline := time.Now().Add(patience)
	pauses := wait.Backoff{Duration: 2 * time.Millisecond, Factor: 1.5, Steps: math.MaxInt, Cap: 100 * time.Millisecond}
	return pauses.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		if time.Now().After(deadline) {
			return false, fmt.Errorf("%w after %s, waiting for %s", errTimeout, patience, awaited)
		}
		return done()
	})
}
