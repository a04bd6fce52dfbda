package servers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// source is somewhere that a missing server can come from.
type source interface {
	// releases lists what the source has for this platform.
	releases(ctx context.Context) ([]Spec, error)
	// choose returns the release that best meets a spec, given that list, newest first.
	choose(ctx context.Context, spec Spec, listed []Spec) (release Spec, ok bool)
	// fetch puts a release's programs into dir. It may use scratch as it likes.
	fetch(ctx context.Context, release Spec, dir, scratch string) error
}

// wholeList is a source whose list names all that it has.
type wholeList struct{}

func (wholeList) choose(_ context.Context, spec Spec, listed []Spec) (Spec, bool) {
	if at := slices.IndexFunc(listed, spec.admits); at >= 0 {
		return listed[at], true
	}
	return Spec{}, false
}

// catalog remembers a source's list, or its failure, so that a dead source costs one wait.
type catalog struct {
	name string
	source

	// asking is held by whoever reads or fills the three fields below it.
	asking *semaphore.Weighted
	asked  bool
	list   []Spec
	err    error

	// fetching is held during a fetch: the tools behind a source use every core, or lock their own cache.
	fetching *semaphore.Weighted
}

func newCatalog(name string, from source) *catalog {
	return &catalog{name: name, source: from, asking: semaphore.NewWeighted(1), fetching: semaphore.NewWeighted(1)}
}

// offered returns the source's releases, newest first.
func (c *catalog) offered(ctx context.Context) ([]Spec, error) {
	if err := c.asking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.asking.Release(1)
	if !c.asked {
		c.list, c.err = c.releases(ctx)
		slices.SortFunc(c.list, newestFirst)
		c.list = slices.Compact(c.list)
		c.asked = ctx.Err() == nil
	}
	return c.list, c.err
}

// Available returns, for each minor that can be had, what Start would use, oldest first.
// It installs nothing. The failures name each source that could not be asked.
func (s *Store) Available(ctx context.Context) (offers []Installation, failures []error) {
	offers, failures = s.offers(ctx)
	slices.SortStableFunc(offers, func(a, b Installation) int { return cmp.Compare(a.Release.Minor, b.Release.Minor) })
	return slices.CompactFunc(offers, func(a, b Installation) bool { return a.Release.Minor == b.Release.Minor }), failures
}

// offers returns every release that can be had, the preferred ones first.
func (s *Store) offers(ctx context.Context) (offers []Installation, failures []error) {
	var asked sync.WaitGroup
	for _, catalog := range s.catalogs {
		asked.Go(func() { _, _ = catalog.offered(ctx) })
	}
	offers = s.Installed(ctx)
	asked.Wait()
	for _, catalog := range s.catalogs {
		releases, err := catalog.offered(ctx)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", catalog.name, err))
		}
		for _, release := range releases {
			offers = append(offers, Installation{Release: release, Source: catalog.name})
		}
	}
	return offers, failures
}

// nearest returns the closest patches of the same minor, or else the closest minors.
func nearest(spec Spec, offers []Installation) []Spec {
	var patches, minors []Spec
	for _, offer := range offers {
		switch {
		case offer.Release.Minor != spec.Minor:
			minors = append(minors, Minor(offer.Release.Minor))
		case !spec.admits(offer.Release):
			patches = append(patches, offer.Release)
		}
	}
	candidates := minors
	distance := func(other Spec) int { return max(int(other.Minor-spec.Minor), int(spec.Minor-other.Minor)) }
	if len(patches) > 0 {
		candidates = patches
		distance = func(other Spec) int { return max(other.Patch-spec.Patch, spec.Patch-other.Patch) }
	}
	if len(candidates) == 0 {
		return nil
	}
	least := distance(slices.MinFunc(candidates, func(a, b Spec) int { return distance(a) - distance(b) }))
	candidates = slices.DeleteFunc(candidates, func(other Spec) bool { return distance(other) > least })
	slices.SortFunc(candidates, func(a, b Spec) int { return newestFirst(b, a) })
	return slices.Compact(candidates)
}
