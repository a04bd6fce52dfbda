// Package diff says what changed in meaning between two sets of CRDs, and whom it breaks.
// A change is compatible only where that is proved.
package diff

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Compare returns the changes from the old CRDs to the next, by CRD and then by place. Other
// objects are ignored. Breaking and unknown changes have the severity of an error.
func Compare(ctx context.Context, engine *patches.Engine, old, next []*manifest.Object) ([]report.Finding, error) {
	oldCRDs, oldErr := crdsOf(old)
	nextCRDs, nextErr := crdsOf(next)
	if err := errors.Join(oldErr, nextErr); err != nil {
		return nil, err
	}
	pairs := match(oldCRDs, nextCRDs)
	faults := make([]error, len(pairs))
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	for at, p := range pairs {
		work.Go(func() error {
			faults[at] = p.compare(ctx, engine)
			return nil
		})
	}
	if err := errors.Join(work.Wait(), ctx.Err(), errors.Join(faults...)); err != nil {
		return nil, err
	}
	var findings []report.Finding
	for _, p := range pairs {
		findings = append(findings, p.findings...)
	}
	return findings, nil
}

func crdsOf(objects []*manifest.Object) ([]*manifest.Object, error) {
	var crds []*manifest.Object
	var faults []error
	for _, object := range objects {
		at := slices.IndexFunc(crds, func(crd *manifest.Object) bool { return crd.Name() == object.Name() })
		switch {
		case !object.IsCRD():
		case at < 0:
			crds = append(crds, object)
		case !crds[at].Root.Equal(object.Root):
			file, line := object.Root.Position()
			first, firstLine := crds[at].Root.Position()
			faults = append(faults, &report.InputError{File: file, Line: line, Message: fmt.Sprintf("%s is also defined at %s:%d", object.Name(), first, firstLine)})
		}
	}
	return crds, errors.Join(faults...)
}

// match pairs the CRDs by name, and the rest by kind: those have moved, or have a new plural.
func match(old, next []*manifest.Object) []*pair {
	old, next = slices.Clone(old), slices.Clone(next)
	var pairs []*pair
	for _, identity := range []func(*manifest.Object) string{
		(*manifest.Object).Name,
		func(crd *manifest.Object) string { return groupOf(crd) + "/" + nameOf(crd, "kind") },
		// Where kinds repeat, a move keeps the start of the group: a.old.io becomes a.new.io.
		func(crd *manifest.Object) string {
			start, _, _ := strings.Cut(groupOf(crd), ".")
			return start + "/" + nameOf(crd, "kind")
		},
		func(crd *manifest.Object) string { return nameOf(crd, "kind") },
	} {
		olds, nexts := groupBy(old, identity), groupBy(next, identity)
		alone := func(crd *manifest.Object) bool {
			return len(olds[identity(crd)]) == 1 && len(nexts[identity(crd)]) == 1
		}
		for _, crd := range old {
			if alone(crd) {
				pairs = append(pairs, newPair(crd, nexts[identity(crd)][0]))
			}
		}
		old, next = slices.DeleteFunc(old, alone), slices.DeleteFunc(next, alone)
	}
	for _, crd := range old {
		pairs = append(pairs, newPair(crd, nil))
	}
	for _, crd := range next {
		pairs = append(pairs, newPair(nil, crd))
	}
	slices.SortFunc(pairs, func(a, b *pair) int { return strings.Compare(a.name, b.name) })
	return pairs
}

func groupBy(crds []*manifest.Object, identity func(*manifest.Object) string) map[string][]*manifest.Object {
	groups := map[string][]*manifest.Object{}
	for _, crd := range crds {
		groups[identity(crd)] = append(groups[identity(crd)], crd)
	}
	return groups
}

func groupOf(crd *manifest.Object) string { return crd.Root.Get("spec", "group").Text() }

// nameOf returns one of spec.names, with the server's default.
func nameOf(crd *manifest.Object, key string) string {
	switch name := crd.Root.Get("spec", "names", key).Text(); {
	case name == "" && key == "singular":
		return strings.ToLower(nameOf(crd, "kind"))
	case name == "" && key == "listKind":
		return nameOf(crd, "kind") + "List"
	default:
		return name
	}
}
