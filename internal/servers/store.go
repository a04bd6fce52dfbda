// Package servers gets Kubernetes API servers, and starts and stops them on loopback.
//
// A Spec names a server: 1.25, 1.25.3 or embedded. The Store looks for its binaries on this machine, and else
// installs them from the first source that has them: the official downloads, conda-forge, or a build of the Go module.
//
//	store, err := servers.Open(servers.Options{})
//	server, err := store.Start(ctx, servers.Minor(25)) // server.Config reaches it
//
// Each server has an etcd of its own, and ends with this process however that ends.
package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Where a server came from.
const (
	SourceEmbedded     = "embedded"
	SourceFolder       = "folder"
	SourceSetupEnvtest = "setup-envtest"
	SourceDownload     = "download"
	SourceCondaForge   = "conda-forge"
	SourceGoModule     = "go-module"
)

// cacheFormat changes whenever an older crdpatch could misread the cache.
const cacheFormat = "v1"

// Options configure a Store. An empty field is read from the variable that it names.
type Options struct {
	// Progress receives a line for each step of an install, from any goroutine.
	Progress func(string)
	// EmbeddedCommand is the program and arguments that call embedded.Serve.
	// Without it, the embedded server is unavailable.
	EmbeddedCommand []string
	// RBAC makes a kube-apiserver authorize as a cluster does. Making its default roles takes a second or so.
	RBAC bool
	// Flags are further flags of a kube-apiserver, by name.
	Flags map[string]string
	// CacheDir (CRDPATCH_CACHE_DIR) holds installed servers.
	CacheDir string
	// Sources (CRDPATCH_SOURCES) lists where a missing server may come from, in order.
	Sources []string
	// Folders (CRDPATCH_SERVER_PATH) hold the user's own binaries.
	Folders []string
	// Mirror (CRDPATCH_MIRROR) is a URL that stands in for the hosts of the official downloads.
	Mirror string
}

// Store finds, installs and starts servers. It is safe for concurrent use.
type Store struct {
	progress        func(string)
	embeddedCommand []string
	rbac            bool
	flags           map[string]string
	// cache is empty when the user has no cache directory.
	cache    string
	folders  []string
	catalogs []*catalog
}

// Open checks the settings. It writes nothing and asks no source.
func Open(options Options) (*Store, error) {
	store := &Store{progress: options.Progress, embeddedCommand: options.EmbeddedCommand, rbac: options.RBAC, flags: options.Flags}
	if store.progress == nil {
		store.progress = func(string) {}
	}
	var err error
	if store.cache, err = cacheDir(options.CacheDir); err != nil {
		return nil, err
	}
	if store.folders, err = namedFolders(options.Folders); err != nil {
		return nil, err
	}
	for _, name := range sourceNames(options.Sources) {
		var from source
		switch name {
		case SourceDownload:
			if from, err = newDownloads(cmp.Or(options.Mirror, os.Getenv("CRDPATCH_MIRROR")), store.progress); err != nil {
				return nil, err
			}
		case SourceCondaForge:
			from = condaForge{}
		case SourceGoModule:
			from = goModule{progress: store.progress}
		case "cache", "none": // binaries that are already there always count
			continue
		default:
			return nil, fmt.Errorf("CRDPATCH_SOURCES: %q is not a source; choose from download, conda-forge and go-module, or write none", name)
		}
		store.catalogs = append(store.catalogs, newCatalog(name, from))
	}
	return store, nil
}

func cacheDir(chosen string) (string, error) {
	root := cmp.Or(chosen, os.Getenv("CRDPATCH_CACHE_DIR"))
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", nil // only an install needs one, and says so
		}
		root = filepath.Join(user, "crdpatch")
	}
	return filepath.Abs(filepath.Join(root, "servers", cacheFormat, platform))
}

const platform = runtime.GOOS + "-" + runtime.GOARCH

func namedFolders(chosen []string) ([]string, error) {
	if len(chosen) == 0 {
		chosen = filepath.SplitList(os.Getenv("CRDPATCH_SERVER_PATH"))
	}
	var folders []string
	for _, folder := range chosen {
		if folder == "" {
			continue
		}
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("CRDPATCH_SERVER_PATH: %s is not a folder", folder)
		}
		absolute, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		folders = append(folders, absolute)
	}
	return folders, nil
}

func sourceNames(chosen []string) []string {
	if len(chosen) == 0 {
		chosen = strings.FieldsFunc(os.Getenv("CRDPATCH_SOURCES"), func(r rune) bool { return r == ',' || r == ' ' })
	}
	if len(chosen) == 0 {
		return []string{SourceDownload, SourceCondaForge, SourceGoModule}
	}
	var names []string
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Start runs a server with empty storage, and installs it first if need be. The context bounds
// the start alone: the server runs until Stop, or until this process ends.
// The error is an *UnavailableError, a *StartError, or the context's.
func (s *Store) Start(ctx context.Context, spec Spec) (*Server, error) {
	installed, err := s.Install(ctx, spec)
	if err != nil {
		return nil, err
	}
	launch := func(log *logTail) (*Server, error) { return startControlPlane(ctx, installed, s.rbac, s.flags, log) }
	if spec.Embedded {
		launch = func(log *logTail) (*Server, error) { return startEmbedded(ctx, s.embeddedCommand, log) }
	}
	for attempt := 1; ; attempt++ {
		log := &logTail{}
		server, err := launch(log)
		if err == nil {
			if err = server.prepare(ctx, spec, installed); err == nil {
				return server, nil
			}
			_ = server.Stop()
			log = &logTail{} // the server ran well, so its log explains nothing
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if full := cmp.Or(fullDisk(log), noRoom()); full != nil || errors.Is(err, syscall.ENOSPC) {
			return nil, &StartError{Spec: spec, Source: installed.Source, Err: errNoSpace()}
		}
		// Another program can take a port between its choice and its use.
		if attempt == portAttempts || !strings.Contains(log.String(), "address already in use") {
			return nil, &StartError{Spec: spec, Source: installed.Source, Err: err, Log: log.String()}
		}
	}
}

const portAttempts = 3
