package envtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// variant is what one output gives the servers of one range.
type variant struct {
	pipeline.Variant
	output          string
	gates           []string
	crds, originals []*definition
	evidence        *evidence
	origin          func(file string, line int) (gosource.Origin, bool)
	// previous is the output's variant for the releases before, or nil.
	previous *variant
}

// suits is true of each release when there is no target.
func (v variant) suits(minor compat.Version) bool {
	return v.Target.IsZero() || v.Target.Contains(minor)
}

// buildVariants returns the variants that have CRDs, and none when a finding is an error.
func buildVariants(ctx context.Context, build crdpatch.Options) ([]variant, *pipeline.Result, error) {
	build.FailOn = report.SeverityError // a loss is no fault of a trial
	result, err := pipeline.Build(ctx, pipeline.Options(build))
	if err != nil || report.Failed(result.Findings) {
		return nil, result, err
	}
	var variants []variant
	for _, output := range result.Outputs {
		var previous *variant
		for _, built := range slices.SortedStableFunc(slices.Values(output.Variants), func(a, b pipeline.Variant) int { return int(a.Target.From - b.Target.From) }) {
			v := variant{Variant: built, output: output.Name, gates: output.Gates(), crds: definitions(built.Objects), originals: definitions(built.Originals)}
			v.origin = func(file string, line int) (gosource.Origin, bool) { return result.Origin(output.Name, file, line) }
			// Unlowered variants are all the same.
			if !build.AsIs {
				v.previous, previous = previous, &v
			}
			if len(v.crds) > 0 {
				variants = append(variants, v)
			}
		}
	}
	if len(variants) == 0 {
		return nil, nil, errors.New("the input holds no CRD")
	}
	return variants, result, nil
}

// cases returns those of the suites that are for the variant.
func (v variant) cases() (cases []*suite.Case) {
	for _, set := range v.evidence.suites {
		for _, s := range set.suites {
			for _, c := range s.Cases {
				if v.ownerOf(c) != nil {
					cases = append(cases, c)
				}
			}
		}
	}
	return cases
}

// ownerOf returns the CRD, before lowering, that a case tests; or nil where the case is not for this variant.
func (v variant) ownerOf(c *suite.Case) *definition {
	at := slices.IndexFunc(v.originals, func(d *definition) bool { return d.Defines(c.Object()) })
	if at < 0 || !c.Suite.RunsWith(v.gates) || !slices.Contains(v.originals[at].VersionNames(), c.Version()) {
		return nil
	}
	return v.originals[at]
}

// checkSuites refuses a case that cannot run as it is written.
func checkSuites(set *suiteSet, variants []variant) error {
	var errs []error
	runs := false
	for _, s := range set.suites {
		suited := slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return !s.RunsWith(v.gates) })
		var crds []*definition
		for _, v := range suited {
			crds = append(crds, v.originals...)
		}
		if len(suited) == 0 || set.isOptional && !slices.ContainsFunc(s.Cases, func(c *suite.Case) bool { return anyDefines(crds, c.Object()) }) {
			continue
		}
		if s.CRDName != "" && named(crds, s.CRDName) == nil {
			var names []string
			for _, d := range crds {
				names = append(names, d.Name())
			}
			problem := manifest.ErrorAt(s.Source.Get("crdName"), "no CRD among the inputs is named %s", s.CRDName)
			problem.Hint = edit.Suggest(s.CRDName, names)
			errs = append(errs, problem)
			continue
		}
		for _, c := range s.Cases {
			runs, errs = true, append(errs, checkCase(c, suited))
		}
	}
	if err := errors.Join(errs...); err != nil || runs || set.isOptional {
		return err
	}
	return &report.InputError{File: set.path, Message: "no test to run: the featureGates of each suite here rule out each output"}
}

func checkCase(c *suite.Case, variants []variant) error {
	object, isOwned := c.Object(), false
	for _, v := range variants {
		d := v.ownerOf(c)
		switch isOwned = isOwned || d != nil; {
		case d == nil:
		case c.Suite.CRDName != "" && c.Suite.CRDName != d.Name():
			return manifest.ErrorAt(c.Initial, "%s is not the kind of %s, which the suite names", object.Kind(), c.Suite.CRDName)
		case c.Storage() != "" && !slices.Contains(d.VersionNames(), c.Storage()):
			return manifest.ErrorAt(c.Suite.Source.Get("version"), "%s has no version %s", d.Name(), c.Storage())
		case c.Updated != nil && (c.Updated.Get("kind").Text() != object.Kind() || c.Updated.Get("apiVersion").Text() != object.APIVersion()):
			return manifest.ErrorAt(c.Updated, "updated must have the apiVersion and the kind of initial")
		case c.CRDPatches != nil:
			if _, err := edit.ApplyJSONPatch(d.Object, c.CRDPatches); err != nil {
				return manifest.ErrorAt(c.CRDPatches, "initialCRDPatches do not apply to %s: %v", d.Name(), err)
			}
		}
	}
	if isOwned {
		return nil
	}
	problem := manifest.ErrorAt(c.Initial, "no CRD among the inputs has the kind %s in %s", object.Kind(), object.APIVersion())
	if near := lookalike(crdsOf(variants), object); near != nil && !anyDefines(crdsOf(variants), object) {
		problem.Hint = near.Hint
	}
	return problem
}

// replayable returns options that can be built more than once, though one input is a stream.
func replayable(build crdpatch.Options) func() crdpatch.Options {
	stream, seen := build.Stdin, &bytes.Buffer{}
	return func() crdpatch.Options {
		again := build
		if stream != nil {
			again.Stdin = io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(stream, seen))
		}
		return again
	}
}
