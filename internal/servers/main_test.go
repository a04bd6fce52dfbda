//go:build integration

package servers

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/crdpatch/crdpatch/internal/embedded"
)

// The test binary also plays the embedded server, and a program that holds servers.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == "embedded":
		err = embedded.Serve(context.Background(), os.Args[2], os.Stdin, os.Stdout)
	case len(os.Args) > 2 && os.Args[1] == "hold":
		err = holdServers(os.Args[2:])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// holdServers starts servers, and handles no signal. It ends when its input closes, without a Stop.
func holdServers(versions []string) error {
	store, err := Open(machineOptions())
	if err != nil {
		return err
	}
	specs, err := ParseSpecs(versions)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		server, err := store.Start(context.Background(), spec)
		if err != nil {
			return err
		}
		defer server.Log() // keeps it reachable
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// machineOptions share the user's cache, and prefer conda-forge where it is at hand.
func machineOptions() Options {
	self, _ := os.Executable()
	options := Options{EmbeddedCommand: []string{self, "embedded"}}
	if _, err := exec.LookPath("micromamba"); err == nil && os.Getenv("CRDPATCH_SOURCES") == "" {
		options.Sources = []string{SourceCondaForge}
	}
	return options
}

// realServer installs a release into the user's cache.
func realServer(t testing.TB, version string) Installation {
	t.Helper()
	installed, err := open(t, machineOptions()).Install(t.Context(), spec(t, version))
	must(t, err)
	return installed
}

func start(t testing.TB, store *Store, version string) *Server {
	t.Helper()
	server, err := store.Start(t.Context(), spec(t, version))
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}
