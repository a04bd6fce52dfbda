// Package servertest gives tests real API servers. A file that uses it has the build tag integration or corpus.
//
// A server takes seconds to start, so the tests of a package share one for each release:
//
//	server := servertest.Shared(t, "1.34")
//	servertest.Install(t, server, crd, "/apis/example.com/v1/namespaces/default/widgets")
//
// Install takes its CRD away again when the test ends. Tests that run side by side need CRDs of different names.
package servertest

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

// shared holds, for each release, the function that starts its server once.
var shared sync.Map

// Shared returns the release's one server, which ends with the test process. A test that cannot get it fails.
func Shared(t testing.TB, version string) *servers.Server {
	t.Helper()
	once, _ := shared.LoadOrStore(version, sync.OnceValues(func() (*servers.Server, error) { return start(context.Background(), version) }))
	server, err := once.(func() (*servers.Server, error))()
	must(t, err)
	return server
}

// Start runs a server until the test ends, for a test that spoils it, or would leave hundreds of CRDs to remove.
func Start(t testing.TB, version string) *servers.Server {
	t.Helper()
	server, err := start(t.Context(), version)
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func start(ctx context.Context, version string) (*servers.Server, error) {
	spec, err := servers.ParseSpec(version)
	if err != nil {
		return nil, err
	}
	store, err := servers.Open(servers.Options{})
	if err != nil {
		return nil, err
	}
	return store.Start(ctx, spec)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Send makes a request with a YAML body, if there is one. It returns the reply, and whether that is a success.
func Send(t testing.TB, server *servers.Server, method, path, body string) (reply *manifest.Node, ok bool) {
	t.Helper()
	status, text, err := server.Request(t.Context(), method, path, body)
	must(t, err)
	reply, err = manifest.ParseNode("the reply", text)
	must(t, err)
	return reply, status < http.StatusMultipleChoices
}

// Install creates a CRD, and returns once the collection at a URL path is served. The CRD is removed when the test ends.
func Install(t testing.TB, server *servers.Server, crd *manifest.Object, collection string) {
	t.Helper()
	api, err := client.New(server.Config, server.Minor)
	must(t, err)
	reply, err := api.CreateCRD(t.Context(), crd)
	must(t, err)
	if reply.Refusal != nil {
		t.Fatalf("%s refused %s: %s", server.Version, crd.Name(), reply.Refusal.Message)
	}
	t.Cleanup(func() { must(t, api.RemoveCRD(context.Background(), crd)) })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, ok := Send(t, server, http.MethodGet, collection, ""); ok {
			_, err := api.Age(t.Context(), crd)
			must(t, err)
			return
		}
	}
	t.Fatalf("%s never served %s", server.Version, collection)
}
