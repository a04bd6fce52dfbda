package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// input is a path, and the folder that it is relative to.
type input struct {
	path, dir string
}

// sampleSet is the objects under one path.
type sampleSet struct {
	path    string
	valid   bool
	objects []*manifest.Object
	// optional is set for a path of the config when the run leaves outputs out.
	optional bool
}

// evidence is what the CRDs are tried with: samples, and an earlier release.
type evidence struct {
	sets    []sampleSet
	earlier Upgrade
	asIs    bool
	// unpatched returns the CRDs as they were read.
	unpatched func() []*definition

	mu      sync.Mutex
	engine  *patches.Engine
	lowered map[loweredKey]*manifest.Object
}

type loweredKey struct {
	definition *manifest.Object
	target     compat.Target
}

func readEvidence(ctx context.Context, s settings) (*evidence, error) {
	e := &evidence{asIs: s.Build.AsIs, engine: patches.NewEngine(), lowered: map[loweredKey]*manifest.Object{}}
	var errs []error
	for at, in := range slices.Concat(s.valid, s.invalid) {
		objects, err := source.Read(ctx, []string{in.path}, source.Options{Dir: in.dir, Stdin: s.Build.Stdin, Samples: true})
		errs = append(errs, err)
		set := sampleSet{path: in.path, valid: at < len(s.valid), objects: objects}
		set.optional = len(s.Build.Only) > 0 && !slices.Contains(slices.Concat(s.Valid, s.Invalid), in.path)
		e.sets = append(e.sets, set)
	}
	if s.upgradeFrom.path != "" {
		objects, err := source.Read(ctx, []string{s.upgradeFrom.path}, source.Options{Dir: s.upgradeFrom.dir, Stdin: s.Build.Stdin})
		errs = append(errs, err)
		e.earlier = Upgrade{From: s.upgradeFrom.path, CRDs: slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !o.IsCRD() })}
	}
	return e, errors.Join(errs...)
}

// check refuses a path that would prove nothing, and warns of earlier CRDs that have no successor.
func (e *evidence) check(variants []variant) (warnings []report.Finding, err error) {
	var crds []*definition
	for _, v := range variants {
		crds = append(crds, v.crds...)
	}
	var errs []error
	for _, set := range e.sets {
		counts := func(object *manifest.Object) bool {
			// A valid sample of a version that is not served fails, unless it is there for an upgrade.
			return anyServes(crds, object) ||
				set.valid && anyDefines(crds, object) && (anyServes(definitions(e.earlier.CRDs), object) || !e.isElsewhere(object))
		}
		if !set.optional && !slices.ContainsFunc(set.objects, counts) {
			errs = append(errs, &report.InputError{
				File: set.path, Message: fmt.Sprintf("no sample to try: of the objects here (%d), none has a kind and version that the CRDs serve", len(set.objects)),
			})
		}
	}
	for _, old := range definitions(e.earlier.CRDs) {
		if named(crds, old.Name()) == nil {
			warnings = append(warnings, asWarning(old.failure(verifyrule.UpgradeNotTried, "the CRD is in "+e.earlier.From+", but no longer among the CRDs")))
		}
	}
	if e.earlier.From != "" && len(warnings) == len(e.earlier.CRDs) {
		errs = append(errs, &report.InputError{File: e.earlier.From, Message: "no upgrade to try: no CRD here has the name of one that is verified"})
	}
	return warnings, errors.Join(errs...)
}

func anyDefines(crds []*definition, object *manifest.Object) bool {
	return slices.ContainsFunc(crds, func(d *definition) bool { return d.Defines(object) })
}

func anyServes(crds []*definition, object *manifest.Object) bool {
	return slices.ContainsFunc(crds, func(d *definition) bool { return d.Defines(object) && d.Serves(versionOf(object)) })
}

// isElsewhere reports whether a sample's version is one that a patch or a later release took away.
func (e *evidence) isElsewhere(object *manifest.Object) bool {
	return anyServes(definitions(e.earlier.CRDs), object) || anyServes(e.unpatched(), object)
}

// trial returns what a server of the release is given for a variant.
func (e *evidence) trial(v variant, minor compat.Version) Trial {
	trial := Trial{CRDs: v.Objects, Originals: v.Originals, Losses: v.Findings, isElsewhere: e.isElsewhere}
	for _, set := range e.sets {
		if set.valid {
			trial.Valid = append(trial.Valid, set.objects...)
		} else {
			trial.Invalid = append(trial.Invalid, set.objects...)
		}
	}
	// A cluster that is upgraded keeps its CRDs until the next variant is applied.
	if v.previous != nil {
		served := slices.DeleteFunc(slices.Clone(v.previous.Objects), func(o *manifest.Object) bool {
			return !o.IsCRD() || !minor.Serves(compat.API(o.APIVersion()))
		})
		if len(served) > 0 {
			trial.Upgrades = append(trial.Upgrades, Upgrade{From: "the variant for " + v.previous.Target.String(), CRDs: served})
		}
	}
	if e.earlier.From != "" {
		upgrade := Upgrade{From: e.earlier.From}
		for _, d := range e.earlier.CRDs {
			upgrade.CRDs = append(upgrade.CRDs, e.lower(d, v.Target, minor))
		}
		trial.Upgrades = append(trial.Upgrades, upgrade)
	}
	return trial
}

// lower returns an earlier CRD as a cluster of the release would have had it.
func (e *evidence) lower(d *manifest.Object, target compat.Target, minor compat.Version) *manifest.Object {
	if e.asIs {
		return d
	}
	target = cmp.Or(target, compat.Only(min(minor, compat.Newest)))
	// Raising it to v1 would hide what is hard about replacing a v1beta1 CRD.
	if api := compat.API(d.APIVersion()); api == compat.V1beta1 && minor.Serves(api) && !target.Serves(api) {
		target = compat.Only(minor)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	key := loweredKey{d, target}
	if e.lowered[key] == nil {
		e.lowered[key] = d.Clone()
		if report.Failed(e.engine.Lower(e.lowered[key], target, nil)) {
			e.lowered[key] = d // the server will say whether it installs
		}
	}
	return e.lowered[key]
}
