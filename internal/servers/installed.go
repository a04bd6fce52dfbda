package servers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// The programs of an installation.
const (
	kubeAPIServer = "kube-apiserver"
	crdServer     = "apiextensions-apiserver"
	etcd          = "etcd"
	kubectl       = "kubectl"
)

// Installation is a server's binaries: on this machine, or as a source offers them.
type Installation struct {
	Release Spec
	Source  string
	// Dir is empty for the embedded server, and for one that is not installed.
	Dir string
}

// whole reports whether the server is a kube-apiserver, and not its CRD part alone.
func (i Installation) whole() bool { return i.Source != SourceGoModule && i.Source != SourceEmbedded }

func (i Installation) apiServer() string {
	if i.whole() {
		return program(i.Dir, kubeAPIServer)
	}
	return program(i.Dir, crdServer)
}

func (i Installation) complete() bool { return isFile(i.apiServer()) && isFile(program(i.Dir, etcd)) }

func program(dir, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(dir, name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Installed returns the servers that are already on this machine, the preferred ones first:
// the user's own, then whole servers before CRD servers, then newer before older.
func (s *Store) Installed(ctx context.Context) []Installation {
	var named []Installation
	for _, folder := range s.folders {
		named = append(named, inFolder(ctx, folder, SourceFolder)...)
	}
	found := s.cached()
	if dir, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory(); err == nil {
		found = append(found, inFolder(ctx, dir, SourceSetupEnvtest)...)
	}
	slices.SortStableFunc(found, func(a, b Installation) int {
		switch {
		case a.whole() == b.whole():
			return newestFirst(a.Release, b.Release)
		case a.whole():
			return -1
		}
		return 1
	})
	return append(named, found...)
}

func (s *Store) find(ctx context.Context, spec Spec) (Installation, bool) {
	for _, installed := range s.Installed(ctx) {
		if spec.admits(installed.Release) {
			return installed, true
		}
	}
	return Installation{}, false
}

// cached reads the cache, whose folders have names such as 1.25.3-conda-forge.
func (s *Store) cached() []Installation {
	entries, _ := os.ReadDir(s.cache) // a missing cache is an empty one
	var found []Installation
	for _, entry := range entries {
		number, source, _ := strings.Cut(entry.Name(), "-")
		release, ok := parseRelease(number)
		installed := Installation{Release: release, Source: source, Dir: filepath.Join(s.cache, entry.Name())}
		if ok && installed.complete() {
			found = append(found, installed)
		}
	}
	return found
}

// inFolder finds servers in a folder and in those below it, as far as setup-envtest nests them.
func inFolder(ctx context.Context, folder, source string) []Installation {
	dirs := []string{folder}
	for _, parent := range []string{folder, filepath.Join(folder, "k8s")} {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	var found []Installation
	for _, dir := range dirs {
		installed := Installation{Source: source, Dir: dir}
		if !installed.complete() {
			continue
		}
		if release, ok := releaseIn(ctx, dir); ok {
			installed.Release = release
			found = append(found, installed)
		}
	}
	slices.SortStableFunc(found, func(a, b Installation) int { return newestFirst(a.Release, b.Release) })
	return found
}

// releaseIn trusts a name such as 1.29.4-linux-amd64, which a start checks, and else asks the binary.
func releaseIn(ctx context.Context, dir string) (Spec, bool) {
	number, builtFor, _ := strings.Cut(filepath.Base(dir), "-")
	if release, ok := parseRelease(number); ok && cmp.Or(builtFor, platform) == platform {
		return release, true
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	output, err := outputOf(command(ctx, program(dir, kubeAPIServer), "--version"))
	if err != nil {
		return Spec{}, false
	}
	return parseReported(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
}
