package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/crdpatch/crdpatch/compat"
)

// Install returns a server's binaries, from the first source that has them if they are not
// here yet. The error is an *UnavailableError or the context's.
func (s *Store) Install(ctx context.Context, spec Spec) (Installation, error) {
	if spec.Embedded {
		if len(s.embeddedCommand) == 0 {
			reason := "only the crdpatch command has it; name a Kubernetes version instead"
			return Installation{}, &UnavailableError{Spec: spec, Reasons: []string{reason}}
		}
		return Installation{Release: spec, Source: SourceEmbedded}, nil
	}
	if installed, ok := s.find(ctx, spec); ok {
		return installed, nil
	}
	var reasons []string
	for _, catalog := range s.catalogs {
		installed, err := s.installFrom(ctx, catalog, spec)
		if err == nil {
			return installed, nil
		}
		if ctx.Err() != nil {
			return Installation{}, ctx.Err()
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", catalog.name, err))
	}
	if len(reasons) == 0 {
		reasons = []string{"it is not installed, and CRDPATCH_SOURCES names no source"}
	}
	offers, _ := s.offers(ctx)
	return Installation{}, &UnavailableError{Spec: spec, Reasons: reasons, Nearest: nearest(spec, offers)}
}

// InstallPrebuilt is Install without a compile, which takes minutes. It reports whether the server is now here.
func (s *Store) InstallPrebuilt(ctx context.Context, spec Spec) bool {
	_, isHere := s.find(ctx, spec)
	return isHere || slices.ContainsFunc(s.catalogs, func(from *catalog) bool {
		if from.name == SourceGoModule {
			return false
		}
		_, err := s.installFrom(ctx, from, spec)
		return err == nil
	})
}

func (s *Store) installFrom(ctx context.Context, from *catalog, spec Spec) (Installation, error) {
	releases, err := from.offered(ctx)
	if err != nil {
		return Installation{}, err
	}
	release, ok := from.choose(ctx, spec, releases)
	if !ok {
		return Installation{}, fmt.Errorf("has no %s for %s", spec, platform)
	}

	unlock, err := s.lock(ctx, spec.Minor)
	if err != nil {
		return Installation{}, err
	}
	defer unlock()
	if installed, ok := s.find(ctx, spec); ok { // by the run that held the lock
		return installed, nil
	}
	if err := from.fetching.Acquire(ctx, 1); err != nil {
		return Installation{}, err
	}
	defer from.fetching.Release(1)

	s.progress(fmt.Sprintf("Installing server %s from %s", release, from.name))
	began := time.Now()
	installed, err := s.fetchIntoCache(ctx, from, release)
	switch {
	case err == nil:
		s.progress(fmt.Sprintf("Installed server %s in %s", release, time.Since(began).Round(100*time.Millisecond)))
	case ctx.Err() == nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		s.progress(fmt.Sprintf("Could not install server %s from %s: %s", release, from.name, cause))
	}
	return installed, err
}

// lock keeps other runs from installing the minor. The system frees it if this one dies.
func (s *Store) lock(ctx context.Context, minor compat.Version) (unlock func(), err error) {
	if s.cache == "" {
		return nil, errors.New("this user has no cache directory; set CRDPATCH_CACHE_DIR")
	}
	if err := os.MkdirAll(s.cache, 0o755); err != nil {
		return nil, fmt.Errorf("cannot write the cache, which CRDPATCH_CACHE_DIR moves: %w", err)
	}
	lock := flock.New(filepath.Join(s.cache, ".lock-"+minor.String()))
	held, err := lock.TryLock()
	if err == nil && !held {
		s.progress(fmt.Sprintf("Waiting for another run to install server %s", minor))
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the cache: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// fetchIntoCache works in a hidden folder and renames the result, so no run sees half a server.
func (s *Store) fetchIntoCache(ctx context.Context, from *catalog, release Spec) (Installation, error) {
	prefix := ".partial-" + release.Minor.String() + "-"
	entries, _ := os.ReadDir(s.cache)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) { // left by a run that was killed
			_ = os.RemoveAll(filepath.Join(s.cache, entry.Name()))
		}
	}
	work, err := os.MkdirTemp(s.cache, prefix)
	if err != nil {
		return Installation{}, err
	}
	defer func() { _ = os.RemoveAll(work) }()

	installed := Installation{Release: release, Source: from.name, Dir: filepath.Join(work, "server")}
	scratch := filepath.Join(work, "scratch")
	if err := errors.Join(os.Mkdir(installed.Dir, 0o755), os.Mkdir(scratch, 0o755)); err != nil {
		return Installation{}, err
	}
	if err := from.fetch(ctx, release, installed.Dir, scratch); err != nil {
		return Installation{}, err
	}
	if !installed.complete() {
		return Installation{}, fmt.Errorf("its %s lacks %s or %s", release, filepath.Base(installed.apiServer()), etcd)
	}
	final := filepath.Join(s.cache, release.String()+"-"+from.name)
	if err := os.RemoveAll(final); err != nil { // a damaged install, or it would have been found
		return Installation{}, err
	}
	if err := os.Rename(installed.Dir, final); err != nil {
		return Installation{}, err
	}
	installed.Dir = final
	return installed, nil
}
