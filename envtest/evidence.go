package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// shelf holds what has been read for any output, so that each path is read once.
type shelf struct {
	settings
	samples  []*sampleSet
	suites   []*suiteSet
	releases []*release
	warnings []report.Finding
	errs     []error
	// unpatched returns the CRDs as they were read.
	unpatched func() []*definition
	lowering  lowering
	generator generator
}

// sampleSet is the objects under one path.
type sampleSet struct {
	input
	valid   bool
	objects []*manifest.Object
}

type suiteSet struct {
	input
	suites []*suite.Suite
}

// release is an earlier set of the CRDs.
type release struct {
	input
	// options is what its Go packages, if it has any, were read with.
	options string
	crds    []*definition
}

// evidence is what one output's CRDs are tried with.
type evidence struct {
	*shelf
	output   config.Output
	samples  []*sampleSet
	suites   []*suiteSet
	earlier  []*release
	generate bool
	// minCoverage is nil where there is none.
	minCoverage *float64
}

func (s *shelf) evidenceFor(ctx context.Context, output config.Output) *evidence {
	section := output.Verify
	e := &evidence{shelf: s, output: output, generate: s.Generate || s.WriteTests != "" || section.Generate, minCoverage: s.MinCoverage}
	if e.minCoverage == nil && section.MinCoverage != nil {
		e.minCoverage = &section.MinCoverage.Value
	}
	valid := s.choose(s.Valid, section.Valid)
	for at, in := range append(valid, s.choose(s.Invalid, section.Invalid)...) {
		isSame := func(set *sampleSet) bool { return set.input == in && set.valid == (at < len(valid)) }
		e.samples = append(e.samples, shelve(&s.samples, isSame, func() *sampleSet {
			objects, err := source.Read(ctx, []string{in.path}, source.Options{Dir: in.dir, Stdin: s.Build.Stdin, Samples: true})
			s.errs = append(s.errs, err)
			return &sampleSet{in, at < len(valid), objects}
		}))
	}
	e.addBundleExamples(ctx)
	for _, in := range s.choose(s.Tests, section.Tests) {
		e.suites = append(e.suites, shelve(&s.suites, func(set *suiteSet) bool { return set.input == in }, func() *suiteSet {
			suites, warnings, err := suite.Read(in.path, in.dir)
			s.warnings, s.errs = append(s.warnings, warnings...), append(s.errs, err)
			return &suiteSet{in, suites}
		}))
	}
	for _, in := range s.choose(s.earlier(), section.UpgradeFrom) {
		options := pipeline.SourceOptions(output, in.dir, s.Build.Stdin)
		isSame := func(r *release) bool { return r.input == in && (in.path == "-" || r.options == options.Key()) }
		e.earlier = append(e.earlier, shelve(&s.releases, isSame, func() *release {
			objects, warnings, err := source.ReadAsServer(ctx, in.path, options)
			s.warnings, s.errs = append(s.warnings, warnings...), append(s.errs, err)
			return &release{in, options.Key(), definitions(objects)}
		}))
	}
	return e
}

// shelve returns the item that is the same, and reads it if there is none yet.
func shelve[T any](items *[]T, isSame func(T) bool, read func() T) T {
	if at := slices.IndexFunc(*items, isSame); at >= 0 {
		return (*items)[at]
	}
	*items = append(*items, read())
	return (*items)[len(*items)-1]
}

// check refuses a path that would prove nothing, and warns of what in the others will not be tried.
func (s *shelf) check(variants []variant) error {
	using := func(has func(*evidence) bool) []variant {
		return slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return !has(v.evidence) })
	}
	var errs []error
	for _, set := range s.samples {
		errs = append(errs, s.checkSamples(set, using(func(e *evidence) bool { return slices.Contains(e.samples, set) })))
	}
	for _, set := range s.suites {
		errs = append(errs, checkSuites(set, using(func(e *evidence) bool { return slices.Contains(e.suites, set) })))
	}
	for _, r := range s.releases {
		crds := crdsOf(using(func(e *evidence) bool { return slices.Contains(e.earlier, r) }))
		gone := slices.DeleteFunc(slices.Clone(r.crds), func(old *definition) bool { return named(crds, old.Name()) != nil })
		for _, old := range gone {
			s.warnings = append(s.warnings, asWarning(old.failure(verifyrule.UpgradeNotTried, "the CRD is in "+r.path+", but no longer among the CRDs")))
		}
		if len(gone) == len(r.crds) {
			errs = append(errs, &report.InputError{File: r.path, Message: "no upgrade to try: no CRD here has the name of one that is verified"})
		}
	}
	if (s.WebhookCommand != "" || s.Webhook != nil) && !slices.ContainsFunc(crdsOf(variants), (*definition).HasWebhook) {
		errs = append(errs, &report.InputError{
			Message: "no CRD here has a conversion webhook, so there is nothing to convert",
			Hint:    "Verify the CRDs as you ship them, with spec.conversion: from their kustomization, or with a `conversion` patch.",
		})
	}
	return errors.Join(errs...)
}

func crdsOf(variants []variant) (crds []*definition) {
	for _, v := range variants {
		crds = append(crds, v.crds...)
	}
	return crds
}

func (s *shelf) checkSamples(set *sampleSet, variants []variant) error {
	crds, counts := crdsOf(variants), false
	for _, object := range set.objects {
		switch {
		case anyDefines(crds, object):
			// A valid sample of a version that is not served fails, unless it is there for an upgrade.
			counts = counts || anyServes(crds, object) || set.valid && (s.wasServed(object) || !s.isElsewhere(object))
		case !anyDefines(s.unpatchedIf(len(s.config.Outputs)+len(s.config.Top.Patches) > 0), object):
			if near := lookalike(crds, object); near != nil {
				s.warnings = append(s.warnings, *near)
			}
		}
		if expected := object.Root.Get(errKey); expected != nil && (set.valid || expected.Is(manifest.Map) || expected.Is(manifest.List)) {
			return manifest.ErrorAt(expected, "%s takes text, and belongs to an invalid sample", errKey)
		}
	}
	if !counts && !set.isOptional {
		problem := &report.InputError{File: set.path, Message: fmt.Sprintf("no sample to try: of the objects here (%d), none has a kind and version that the CRDs serve", len(set.objects))}
		if len(set.objects) > 0 && lookalike(crds, set.objects[0]) != nil {
			problem.Hint = lookalike(crds, set.objects[0]).Hint
		}
		return problem
	}
	return nil
}

func (s *shelf) unpatchedIf(mayDiffer bool) []*definition {
	if !mayDiffer {
		return nil
	}
	return s.unpatched()
}

// lookalike returns a warning for an object that no CRD defines, where it seems meant for one.
func lookalike(crds []*definition, object *manifest.Object) *report.Finding {
	group, _, _ := strings.Cut(object.APIVersion(), "/")
	isNear := func(a, b string) bool {
		return manifest.Nearest(strings.ToLower(a), []string{strings.ToLower(b)}) != ""
	}
	for _, d := range crds {
		var hint string
		switch {
		case group == d.Group() && (isNear(object.Kind(), d.ResourceKind()) || strings.EqualFold(object.Kind(), d.Plural())):
			hint = "Did you mean kind: " + d.ResourceKind() + "?"
		case object.Kind() == d.ResourceKind() && (isNear(group, d.Group()) || group == d.Group()[strings.Index(d.Group(), ".")+1:] || d.Serves(group)):
			hint = "Did you mean apiVersion: " + d.Group() + "/" + d.Storage() + "?"
		default:
			continue
		}
		warning := report.Finding{
			Rule: verifyrule.SampleSkipped, Severity: report.SeverityWarning, CRD: d.Name(), Hint: hint,
			Message: fmt.Sprintf("the sample %s %s was skipped: no CRD defines that kind in %s", object.Kind(), object.Name(), object.APIVersion()),
		}
		warning.File, warning.Line = object.Root.Get("kind").Position()
		return &warning
	}
	return nil
}

func anyDefines(crds []*definition, object *manifest.Object) bool {
	return slices.ContainsFunc(crds, func(d *definition) bool { return d.Defines(object) })
}

func anyServes(crds []*definition, object *manifest.Object) bool {
	return slices.ContainsFunc(crds, func(d *definition) bool { return d.Defines(object) && d.Serves(versionOf(object)) })
}

func (s *shelf) wasServed(object *manifest.Object) bool {
	return slices.ContainsFunc(s.releases, func(r *release) bool { return anyServes(r.crds, object) })
}

// isElsewhere reports whether a sample's version is one that a patch or a later release took away.
func (s *shelf) isElsewhere(object *manifest.Object) bool {
	return s.wasServed(object) || anyServes(s.unpatched(), object)
}

func (e *evidence) objects(valid bool) (objects []*manifest.Object) {
	for _, set := range e.samples {
		if set.valid == valid {
			objects = append(objects, set.objects...)
		}
	}
	return objects
}

// trial returns what a server of the release is given for a variant.
func (v variant) trial(minor compat.Version) Trial {
	e := v.evidence
	trial := Trial{
		CRDs: v.Objects, Losses: v.Findings, Valid: e.objects(true), Invalid: e.objects(false),
		originals: v.originals, unpatched: e.unpatched, isElsewhere: e.isElsewhere, cases: v.cases(),
		lower:  e.lowering.like(v.Target, v.Findings),
		output: v.output, origin: v.origin,
		allow: config.NewAllowances(e.output.Verify.Allow, v.Objects),
	}
	if e.generate {
		trial.generate = func(d *definition, version string) (*suite.Suite, error) {
			return e.generator.suite(d, version, e.examples())
		}
	}
	// A cluster that is upgraded keeps its CRDs until the next variant is applied.
	if v.previous != nil {
		served := slices.DeleteFunc(slices.Clone(v.previous.Objects), func(o *manifest.Object) bool {
			return !o.IsCRD() || !minor.Serves(compat.API(o.APIVersion()))
		})
		if len(served) > 0 {
			trial.Upgrades = append(trial.Upgrades, Upgrade{From: "the variant for " + v.previous.Target.String(), CRDs: served, originals: v.previous.originals, isVariant: true})
		}
	}
	var history []Upgrade
	for _, r := range e.earlier {
		upgrade := Upgrade{From: r.path, originals: r.crds, History: history, allow: e.output.Diff.Allow}
		for _, d := range r.crds {
			upgrade.CRDs = append(upgrade.CRDs, e.lowering.forCluster(d.Object, v.Target, minor))
		}
		history = append(slices.Clip(history), upgrade)
	}
	trial.Upgrades = append(trial.Upgrades, history[max(len(history)-1, 0):]...)
	return trial
}

// examples are the objects that the project itself calls valid.
func (e *evidence) examples() []*manifest.Object {
	objects := e.objects(true)
	for _, set := range e.suites {
		for _, s := range set.suites {
			for _, c := range s.Cases {
				if c.Updated != nil || c.ExpectedError == "" {
					objects = append(objects, c.Object())
				}
			}
		}
	}
	return objects
}

// lowering lowers CRDs that are not part of the build, each once.
type lowering struct {
	asIs    bool
	engine  *patches.Engine
	lowered sync.Map
}

// like returns a function that lowers as the build with those findings did, with what `leave` kept in place.
func (l *lowering) like(target compat.Target, findings []report.Finding) func(*manifest.Object) *manifest.Object {
	if left, _ := partition(findings, func(f report.Finding) bool { return f.Allowed && f.Effect == "" }); len(left) > 0 {
		l = &lowering{asIs: l.asIs, engine: l.engine.Leaving(func(f *report.Finding) bool {
			return slices.ContainsFunc(left, func(note report.Finding) bool {
				return note.Rule == f.Rule && note.CRD == f.CRD && note.Version == f.Version && note.Path == f.Path
			})
		})}
	}
	return func(d *manifest.Object) *manifest.Object { return l.forTarget(d, target) }
}

// forCluster returns an earlier CRD as a cluster of the release would have had it.
func (l *lowering) forCluster(d *manifest.Object, target compat.Target, minor compat.Version) *manifest.Object {
	target = cmp.Or(target, compat.Only(min(minor, compat.Newest)))
	// Raising it to v1 would hide what is hard about replacing a v1beta1 CRD.
	if api := compat.API(d.APIVersion()); api == compat.V1beta1 && minor.Serves(api) && !target.Serves(api) {
		target = compat.Only(minor)
	}
	return l.forTarget(d, target)
}

func (l *lowering) forTarget(d *manifest.Object, target compat.Target) *manifest.Object {
	if l.asIs || target.IsZero() {
		return d
	}
	lower, _ := l.lowered.LoadOrStore([2]any{d, target}, sync.OnceValue(func() *manifest.Object {
		if lowered := d.Clone(); !report.Failed(l.engine.Lower(lowered, target, nil)) {
			return lowered
		}
		return d // the server will say whether it installs
	}))
	return lower.(func() *manifest.Object)()
}
