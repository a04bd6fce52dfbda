package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

func open(t testing.TB, options Options) *Store {
	t.Helper()
	store, err := Open(options)
	must(t, err)
	return store
}

// realServer installs a release into the user's cache.
func realServer(t testing.TB, version string) Installation {
	t.Helper()
	installed, err := open(t, machineOptions()).Install(t.Context(), spec(t, version))
	must(t, err)
	return installed
}

// emptyMachine hides each server that this machine has, and returns the options of an empty cache.
func emptyMachine(t *testing.T, sources ...string) Options {
	t.Helper()
	t.Setenv("CRDPATCH_SERVER_PATH", "")
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if len(sources) == 0 {
		sources = []string{"none"}
	}
	return Options{CacheDir: t.TempDir(), Sources: sources}
}

func spec(t testing.TB, text string) Spec {
	t.Helper()
	parsed, err := ParseSpec(text)
	must(t, err)
	return parsed
}

func start(t testing.TB, store *Store, version string) *Server {
	t.Helper()
	server, err := store.Start(t.Context(), spec(t, version))
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError[E error](t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[E](err); !ok {
		t.Fatalf("got the error %v, want a %T", err, *new(E))
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q:\n%v", part, err)
		}
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
}

// names lists a folder, but for lock files.
func names(dir string) string {
	entries, _ := os.ReadDir(dir)
	var found []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".lock-") {
			found = append(found, entry.Name())
		}
	}
	return strings.Join(found, " ")
}
