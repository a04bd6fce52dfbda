// Package diff says what changed in meaning between two sets of CRDs, and whom it breaks.
//
// It pairs the CRDs, walks both schemas of each version together, and gives each change an effect. Take a maximum
// that falls from 10 to 5. Package logic is asked to prove that each value which OLD took meets it, as it would
// under an enum of 1 and 2; only then is the change compatible. Otherwise package sample looks for a witness,
// an object that OLD accepts and NEW refuses, such as one with a 6. A change with a witness is breaking.
// One with neither a proof nor a witness is unknown, unless it is plainly tighter.
package diff

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Compare returns the changes from the old CRDs to the next, by CRD and then by place. Other
// objects are ignored. Breaking and unknown changes have the severity of an error. A change is judged on
// each release of the targets or, with none, on each that takes both sides.
func Compare(ctx context.Context, engine *patches.Engine, old, next []*manifest.Object, targets ...compat.Target) ([]report.Finding, error) {
	oldCRDs, oldErr := crdsOf(old)
	nextCRDs, nextErr := crdsOf(next)
	if err := errors.Join(oldErr, nextErr); err != nil {
		return nil, err
	}
	pairs := match(oldCRDs, nextCRDs)
	errs := make([]error, len(pairs))
	rules := cel.New()
	targeted := slices.DeleteFunc(compat.All().Versions(), func(v compat.Version) bool {
		return !slices.ContainsFunc(targets, func(t compat.Target) bool { return !t.IsZero() && t.Contains(v) })
	})
	cancelled := parallel.For(ctx, len(pairs), func(at int) {
		p := pairs[at]
		p.ctx, p.rules, p.targeted = ctx, rules, targeted
		errs[at] = p.compare(engine)
	})
	if err := errors.Join(cancelled, errors.Join(errs...)); err != nil {
		return nil, err
	}
	var findings []report.Finding
	for _, p := range pairs {
		findings = append(findings, p.findings...)
	}
	return findings, nil
}

func crdsOf(objects []*manifest.Object) ([]crd.Definition, error) {
	var crds []crd.Definition
	var errs []error
	for _, object := range crd.Among(objects) {
		at := slices.IndexFunc(crds, func(d crd.Definition) bool { return d.Name() == object.Name() })
		switch {
		case at < 0:
			crds = append(crds, object)
		case !crds[at].Root.Equal(object.Root):
			first, firstLine := crds[at].Root.Position()
			errs = append(errs, manifest.ErrorAt(object.Root, "%s is also defined at %s:%d", object.Name(), first, firstLine))
		}
	}
	return crds, errors.Join(errs...)
}

// match pairs the CRDs by name, and the rest by kind: those have moved, or have a new plural.
func match(old, next []crd.Definition) []*pair {
	old, next = slices.Clone(old), slices.Clone(next)
	var pairs []*pair
	all := slices.Clone(next)
	for _, identity := range []func(crd.Definition) string{
		crd.Definition.Name,
		func(d crd.Definition) string { return d.Group() + "/" + d.ResourceKind() },
		// Where kinds repeat, a move keeps the start of the group: a.old.io becomes a.new.io.
		func(d crd.Definition) string {
			start, _, _ := strings.Cut(d.Group(), ".")
			return start + "/" + d.ResourceKind()
		},
		func(d crd.Definition) string { return d.ResourceKind() },
	} {
		olds, nexts := groupBy(old, identity), groupBy(next, identity)
		alone := func(d crd.Definition) bool {
			return len(olds[identity(d)]) == 1 && len(nexts[identity(d)]) == 1
		}
		for _, d := range old {
			if alone(d) {
				pairs = append(pairs, newPair(d, nexts[identity(d)][0]))
			}
		}
		old, next = slices.DeleteFunc(old, alone), slices.DeleteFunc(next, alone)
	}
	for _, d := range old {
		pairs = append(pairs, newPair(d, crd.Definition{}))
	}
	for _, d := range next {
		pairs = append(pairs, newPair(crd.Definition{}, d))
	}
	for _, p := range pairs {
		p.neighbours = all
	}
	slices.SortFunc(pairs, func(a, b *pair) int { return strings.Compare(a.name, b.name) })
	return pairs
}

func groupBy(crds []crd.Definition, identity func(crd.Definition) string) map[string][]crd.Definition {
	groups := map[string][]crd.Definition{}
	for _, d := range crds {
		groups[identity(d)] = append(groups[identity(d)], d)
	}
	return groups
}
