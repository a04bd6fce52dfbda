package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// check refuses a path that would prove nothing, and warns of what in the others will not be tried.
func (c *inputCache) check(variants []variant) error {
	var errs []error
	for _, set := range c.samples {
		errs = append(errs, c.checkSamples(set, crdsOf(where(variants, func(v variant) bool { return slices.Contains(v.inputs.samples, set) }))))
	}
	for _, set := range c.suites {
		errs = append(errs, c.checkSuites(set, where(variants, func(v variant) bool { return slices.Contains(v.inputs.suites, set) })))
	}
	for _, r := range c.releases {
		crds := crdsOf(where(variants, func(v variant) bool { return slices.Contains(v.inputs.releases, r) }))
		gone := where(r.crds, func(old *cases.CRD) bool { return cases.Named(crds, old.Name()) == nil })
		for _, old := range gone {
			c.warnings = append(c.warnings, cases.Warning(old.Failure("", finding.UpgradeNotTried, "the CRD is in "+r.path+", but no longer among the CRDs"), ""))
		}
		if len(gone) == len(r.crds) {
			errs = append(errs, &report.InputError{File: r.path, Message: "no upgrade to try: no CRD here has the name of one that is verified"})
		}
	}
	errs = append(errs, c.checkSkip(variants))
	if c.hasWebhook() && !slices.ContainsFunc(crdsOf(variants), (*cases.CRD).HasWebhook) {
		errs = append(errs, &report.InputError{
			Message: "no CRD here has a conversion webhook, so there is nothing to convert",
			Hint:    "Verify the CRDs as you ship them, with spec.conversion: from their kustomization, or with a `conversion` patch.",
		})
	}
	return errors.Join(errs...)
}

// checkSkip refuses a path that names no field. One of the config may be for CRDs that the flags leave out.
func (c *inputCache) checkSkip(variants []variant) error {
	if len(c.skip) == 0 && len(c.Build.Only)+len(c.Build.Inputs) > 0 {
		return nil
	}
	for _, v := range variants {
		for _, pattern := range v.inputs.skip {
			if !slices.ContainsFunc(crdsOf(variants), func(d *cases.CRD) bool {
				return slices.ContainsFunc(d.Original.VersionNames(), func(version string) bool { return len(pattern.Fields(d.Original.Schema(version))) > 0 })
			}) {
				return &report.InputError{Message: "no CRD has the field " + pattern.String() + ", which is to be skipped", Hint: "Write it as in a patch, such as spec.template or spec.containers[*].env."}
			}
		}
	}
	return nil
}

func (c *inputCache) warn(at *manifest.Node, f report.Finding) {
	f.File, f.Line = at.Position()
	c.warnings = append(c.warnings, cases.Warning(f, ""))
}

func (o Options) hasWebhook() bool { return o.WebhookCommand != "" || o.Webhook != nil }

// where returns the items that pass a test.
func where[T any](items []T, passes func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !passes(item) })
}

func (c *inputCache) checkSamples(set *sampleSet, crds []*cases.CRD) error {
	counts, mayBePatched := set.isOptional, len(c.config.Outputs)+len(c.config.Top.Patches) > 0
	for _, object := range set.objects {
		hint, near := lookalike(crds, object)
		switch {
		case cases.Defining(crds, object) != nil:
			// A valid sample of a version that is not served fails, unless it is there for an upgrade.
			counts = counts || anyServes(crds, object) || set.kind == cases.Valid && (c.wasServed(object) || !c.isElsewhere(object))
		case near != nil && (!mayBePatched || cases.Defining(c.unpatched(), object) == nil):
			c.warn(object.Root.Get("kind"), report.Finding{
				Rule: finding.SampleSkipped, CRD: near.Name(), Hint: hint,
				Message: fmt.Sprintf("the sample %s %s was skipped: no CRD defines that kind in %s", object.Kind(), object.Name(), object.APIVersion()),
			})
		}
		if expected := object.Root.Get(cases.ErrKey); expected != nil && (set.kind == cases.Valid || expected.Is(manifest.Map) || expected.Is(manifest.List)) {
			return manifest.ErrorAt(expected, "%s takes text, and belongs to an invalid sample", cases.ErrKey)
		}
	}
	if counts {
		return nil
	}
	problem := &report.InputError{File: set.path, Message: fmt.Sprintf("no sample to try: of the objects here (%d), none has a kind and version that the CRDs serve", len(set.objects))}
	if len(set.objects) > 0 {
		problem.Hint, _ = lookalike(crds, set.objects[0])
	}
	return problem
}

// lookalike returns the CRD that an object seems meant for, where none defines it.
func lookalike(crds []*cases.CRD, object *manifest.Object) (hint string, near *cases.CRD) {
	group, _, _ := strings.Cut(object.APIVersion(), "/")
	isNear := func(a, b string) bool {
		return typo.Nearest(strings.ToLower(a), []string{strings.ToLower(b)}) != ""
	}
	for _, d := range crds {
		switch {
		case cases.Defining(crds, object) != nil:
			return "", nil
		case group == d.Group() && (isNear(object.Kind(), d.ResourceKind()) || strings.EqualFold(object.Kind(), d.Plural())):
			return "Did you mean kind: " + d.ResourceKind() + "?", d
		case object.Kind() == d.ResourceKind() && (isNear(group, d.Group()) || group == d.Group()[strings.Index(d.Group(), ".")+1:] || d.Serves(group)):
			return "Did you mean apiVersion: " + d.Group() + "/" + d.Storage() + "?", d
		}
	}
	return "", nil
}

// checkSuites refuses a case that cannot run as it is written, and warns of one that tests less than it seems to.
func (c *inputCache) checkSuites(set *suiteSet, variants []variant) error {
	var errs []error
	for _, s := range set.suites {
		suited := where(variants, func(v variant) bool { return s.RunsWith(v.gates) })
		crds := crdsOf(suited)
		switch {
		case set.isOptional && !slices.ContainsFunc(s.Cases, func(own *suite.Case) bool { return cases.Defining(crds, own.Object()) != nil }):
		case len(suited) == 0 && len(c.Build.Only) > 0:
		case len(suited) == 0:
			c.warn(s.Source.Get("featureGates"), report.Finding{Rule: finding.SuiteSkipped, Message: "the suite was passed over: no output has the gates " + strings.Join(s.FeatureGates, ", ")})
		case s.CRDName != "" && cases.Named(crds, s.CRDName) == nil:
			var names []string
			for _, d := range crds {
				names = append(names, d.Name())
			}
			problem := manifest.ErrorAt(s.Source.Get("crdName"), "no CRD among the inputs is named %s", s.CRDName)
			problem.Hint = edit.Suggest(s.CRDName, names)
			errs = append(errs, problem)
		default:
			for _, own := range s.Cases {
				errs = append(errs, checkCase(own, suited))
				c.warnOfPruned(own, suited)
			}
		}
	}
	if len(errs) == 0 && !set.isOptional {
		return &report.InputError{File: set.path, Message: "no test to run: the featureGates of each suite here rule out each output"}
	}
	return errors.Join(errs...)
}

// warnOfPruned warns of each field of a case that all of its variants prune. A case with the whole expected object means to test that.
func (c *inputCache) warnOfPruned(spec *suite.Case, variants []variant) {
	var own cases.Case
	var everywhere map[string]crd.Place
	for _, v := range where(variants, func(v variant) bool { return spec.Expected == nil && v.ownerOf(spec) != nil }) {
		own, _ = cases.New(v.ownerOf(spec), spec) // checkCase has the error
		pruned := own.Pruned()
		if everywhere == nil {
			everywhere = pruned
		}
		maps.DeleteFunc(everywhere, func(path string, _ crd.Place) bool { return pruned[path] == nil })
	}
	for _, path := range slices.Sorted(maps.Keys(everywhere)) {
		place := everywhere[path]
		f := own.Failure(place, finding.TestIneffective, fmt.Sprintf("%q tests nothing of %s: the CRD does not declare it, so the server prunes it", spec.Name, path))
		_, parent := own.In(own.CRD.Original, own.Version).FieldOf(place[:len(place)-1])
		f.Test = spec.Name
		c.warnings = append(c.warnings, cases.Warning(f, edit.Suggest(place.End().Key, parent.Get("properties").Keys())))
	}
}

func checkCase(c *suite.Case, variants []variant) error {
	object, owners := c.Object(), where(variants, func(v variant) bool { return v.ownerOf(c) != nil })
	if len(owners) == 0 {
		problem := manifest.ErrorAt(c.Initial, "no CRD among the inputs has the kind %s in %s", object.Kind(), object.APIVersion())
		problem.Hint, _ = lookalike(crdsOf(variants), object)
		return problem
	}
	for _, v := range owners {
		switch d := v.ownerOf(c).Original; {
		case c.Suite.CRDName != "" && c.Suite.CRDName != d.Name():
			return manifest.ErrorAt(c.Initial, "%s is not the kind of %s, which the suite names", object.Kind(), c.Suite.CRDName)
		case c.Storage() != "" && !slices.Contains(d.VersionNames(), c.Storage()):
			return manifest.ErrorAt(c.Suite.Source.Get("version"), "%s has no version %s", d.Name(), c.Storage())
		case c.Updated != nil && (c.Updated.Get("kind").Text() != object.Kind() || c.Updated.Get("apiVersion").Text() != object.APIVersion()):
			return manifest.ErrorAt(c.Updated, "updated must have the apiVersion and the kind of initial")
		}
		if _, err := cases.New(v.ownerOf(c), c); err != nil {
			return manifest.ErrorAt(c.CRDPatches, "initialCRDPatches do not apply to %s: %v", v.ownerOf(c).Name(), err)
		}
	}
	return nil
}
