// Package servertest gives a test a real API server.
package servertest

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/servers"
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
