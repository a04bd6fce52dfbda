package servers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdpatch/crdpatch/compat"
)

func TestRunsThatShareACacheInstallOnce(t *testing.T) {
	m := newMirror(t)
	archive := envtestArchive(t, "1.29.4")
	address := m.publishEnvtest("1.29.4", archive)
	const runs = 4
	// The download ends only once all other runs wait for it.
	var waiting, running sync.WaitGroup
	waiting.Add(runs - 1)
	m.handle(address, func(w http.ResponseWriter, _ *http.Request) {
		waiting.Wait()
		_, _ = w.Write(archive)
	})
	options := m.options(t)
	options.Progress = func(line string) {
		if strings.HasPrefix(line, "Waiting for another run") {
			waiting.Done()
		}
	}
	installed, errs := make([]Installation, runs), make([]error, runs)
	for at := range runs {
		store := open(t, options)
		running.Go(func() { installed[at], errs[at] = store.Install(t.Context(), Minor(29)) })
	}
	running.Wait()
	must(t, errors.Join(errs...))
	for _, each := range installed {
		wantServer(t, each, "1.29.4")
	}
	if got := m.requests(address); got != 1 {
		t.Errorf("downloaded %d times", got)
	}
}

func TestAnInterruptedInstallLeavesNothing(t *testing.T) {
	m := newMirror(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m.handle(m.publishEnvtest("1.29.4", nil), func(http.ResponseWriter, *http.Request) { cancel() })
	store := open(t, m.options(t))
	if _, err := store.Install(ctx, Minor(29)); !errors.Is(err, context.Canceled) || names(store.cache) != "" {
		t.Errorf("got %v, and the cache holds %q", err, names(store.cache))
	}
}

func TestAnInstallMendsWhatAKilledRunOrAUserLeft(t *testing.T) {
	m := newMirror(t)
	m.publishEnvtest("1.29.4", envtestArchive(t, "1.29.4"))
	store := open(t, m.options(t))
	writeFile(t, filepath.Join(store.cache, ".partial-1.29-123", "server", etcd), "half")
	writeFile(t, filepath.Join(store.cache, ".partial-1.30-456", "server", etcd), "another run's")
	writeFile(t, filepath.Join(store.cache, "1.29.4-download", kubeAPIServer), "without its etcd")
	installed, err := store.Install(t.Context(), Minor(29))
	must(t, err)
	wantServer(t, installed, "1.29.4")
	if got := names(store.cache); got != ".partial-1.30-456 1.29.4-download" {
		t.Errorf("the cache holds: %s", got)
	}
}

func TestAMissingToolIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := open(t, emptyMachine(t, SourceCondaForge, SourceGoModule)).Install(t.Context(), Minor(28))
	wantError[*UnavailableError](t, err, "conda-forge: micromamba is not on PATH", "go-module: go is not on PATH")
}

func TestBinariesThatAreThereComeFirst(t *testing.T) {
	m := newMirror(t)
	m.publishEnvtest("1.29.9", nil)
	m.publishEnvtest("1.33.1", nil)
	options := m.options(t)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LocalAppData", t.TempDir())
	setupEnvtest, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
	must(t, err)
	options.Folders = []string{t.TempDir()}
	store := open(t, options)
	for _, dir := range []string{
		filepath.Join(setupEnvtest, "1.29.4-"+platform),
		filepath.Join(setupEnvtest, "1.30.5-"+platform),
		filepath.Join(setupEnvtest, "1.31.0-plan9-mips"),
		filepath.Join(options.Folders[0], "k8s", "1.30.0-"+platform),
		filepath.Join(store.cache, "1.29.8-go-module"),
		filepath.Join(store.cache, "1.32.3-conda-forge"),
	} {
		for _, name := range []string{kubeAPIServer, crdServer, etcd} {
			writeFile(t, program(dir, name), "not a program")
		}
	}
	offers, failures := store.Available(t.Context())
	must(t, errors.Join(failures...))
	var got []string
	for _, offer := range offers {
		if slices.Contains([]compat.Version{29, 30, 32, 33}, offer.Release.Minor) {
			got = append(got, fmt.Sprint(offer.Release, " ", offer.Source, " ", offer.Listed().Status))
		}
	}
	want := "1.29.4 setup-envtest installed, 1.30.0 folder installed, 1.32.3 conda-forge installed, 1.33.1 download available"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		`"conda" is not a source`: {Sources: []string{"conda"}},
		"CRDPATCH_MIRROR must be": {Sources: []string{SourceDownload}, Mirror: "mirror.example"},
		"is not a folder":         {Folders: []string{filepath.Join(t.TempDir(), "absent")}},
	} {
		_, err := Open(options)
		wantError[error](t, err, want)
	}
}

func TestACacheThatCannotBeWrittenIsNamed(t *testing.T) {
	m := newMirror(t)
	m.publishEnvtest("1.29.4", nil)
	options := m.options(t)
	options.CacheDir = filepath.Join(options.CacheDir, "file")
	must(t, os.WriteFile(options.CacheDir, nil, 0o644))
	_, err := open(t, options).Install(t.Context(), Minor(29))
	wantError[*UnavailableError](t, err, "CRDPATCH_CACHE_DIR")
}
