// Package servertest gives a test a real API server.
package servertest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
)

// Start runs a server until the test ends. A test that cannot get it fails.
func Start(t testing.TB, version string) *servers.Server {
	t.Helper()
	spec, err := servers.ParseSpec(version)
	if err != nil {
		t.Fatal(err)
	}
	store, err := servers.Open(servers.Options{})
	if err != nil {
		t.Fatal(err)
	}
	server, err := store.Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

// Send makes a request with a YAML body, if there is one. It returns the reply, and whether that is a success.
func Send(t testing.TB, server *servers.Server, method, path, body string) (reply *manifest.Node, ok bool) {
	t.Helper()
	client, err := rest.HTTPClientFor(server.Config)
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, strings.TrimSuffix(server.Config.Host, "/")+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/yaml")
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil {
		reply, err = manifest.ParseNode("the reply", text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return reply, response.StatusCode < http.StatusMultipleChoices
}

// Install creates a CRD, and returns once the collection at a URL path is served.
func Install(t testing.TB, server *servers.Server, crd *manifest.Object, collection string) {
	t.Helper()
	if reply, ok := Send(t, server, http.MethodPost, "/apis/"+crd.APIVersion()+"/customresourcedefinitions", string(crd.Root.JSON())); !ok {
		t.Fatalf("%s refused %s: %s", server.Version, crd.Name(), reply.Get("message").Text())
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, ok := Send(t, server, http.MethodGet, collection, ""); ok {
			return
		}
	}
	t.Fatalf("%s never served %s", server.Version, collection)
}
