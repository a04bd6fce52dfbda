package servers

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func open(t testing.TB, options Options) *Store {
	t.Helper()
	store, err := Open(options)
	must(t, err)
	return store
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
