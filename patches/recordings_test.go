package patches

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// traits names what a CRD uses, without the help of the rules: each key by its kind of place,
// and the few values that the recordings show to matter.
func traits(object *manifest.Object) map[string]bool {
	c, seen := definitionOf(object), map[string]bool{object.APIVersion(): true}
	note := func(place string, holder *manifest.Node) {
		for _, entry := range holder.Entries() {
			seen[place+"."+entry.Key] = true
		}
	}
	note("top", object.Root)
	note("spec", c.Spec())
	for _, version := range c.Versions() {
		note("version", version)
	}
	if strings.HasPrefix(c.Spec().Get("subresources", "scale", "labelSelectorPath").Text(), ".spec") {
		seen["scale selector in spec"] = true
	}
	if c.Webhook() != nil {
		seen["webhook"] = true
	}
	if names := object.VersionNames(); c.Spec().Get("version") != nil && c.Spec().Get("version").Text() != names[0] {
		seen["version not first"] = true
	}
	c.Walk(func(_ string, f *manifest.Field) bool {
		note("schema", f.Schema)
		if f.Via == manifest.ViaRoot && c.Spec().Get("subresources", "status") != nil {
			note("root with status", f.Schema)
		}
		if slices.ContainsFunc(f.Schema.Get("enum").Items(), isNull) {
			seen["null in enum"] = true
		}
		return true
	})
	return seen
}

// refusedTraits returns the traits that a release was recorded with only in CRDs that it refused or cut.
func refusedTraits(t *testing.T, minor string) map[string]bool {
	t.Helper()
	bad, good := map[string]bool{}, map[string]bool{}
	for _, p := range readProbes(t) {
		for _, recorded := range p.Verdicts {
			if !slices.Contains(strings.Fields(recorded.On), minor) {
				continue
			}
			for trait := range traits(p.object(t)) {
				switch recorded.Result {
				case report.Accepted:
					good[trait] = true
				case report.NotServed:
					bad[manifest.CRDV1] = true
				default:
					bad[trait] = true
				}
			}
		}
	}
	for trait := range good {
		delete(bad, trait)
	}
	// These appear only beside another fault, and are as old as CRD validation.
	for _, trait := range []string{"schema.required", "schema.enum", "schema.oneOf"} {
		delete(bad, trait)
	}
	return bad
}

func assertRecordingsAllow(t *testing.T, crds []*manifest.Object) {
	t.Helper()
	engine := NewEngine()
	for _, minor := range []string{"1.11", "1.12", "1.13", "1.14"} {
		refused := refusedTraits(t, minor)
		for _, trait := range []string{"schema.default", "schema." + crd.XIntOrString, "spec.preserveUnknownFields", "version.schema", "webhook"} {
			if !refused[trait] {
				t.Fatalf("the recordings of %s should rule out %s", minor, trait)
			}
		}
		for _, target := range []compat.Target{parseTarget(t, minor), parseTarget(t, "1.11..1.21")} {
			for _, original := range crds {
				lowered := original.Clone()
				if findings := engine.Lower(lowered, target, nil); report.Failed(findings) {
					t.Fatalf("%s for %s: %v", original.Name(), target, findings)
				}
				for trait := range traits(lowered) {
					if refused[trait] {
						t.Errorf("%s for %s uses %s, which %s refused or dropped", original.Name(), target, trait, minor)
					}
				}
			}
		}
	}
}

func readCRDs(t *testing.T, pattern string) []*manifest.Object {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	var crds []*manifest.Object
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		objects, err := manifest.Parse(file, data)
		if err != nil {
			t.Fatal(err)
		}
		crds = append(crds, slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !o.IsCRD() })...)
	}
	return crds
}

func TestLoweredCasesUseNothingThatTheOldestRecordingsRefuse(t *testing.T) {
	assertRecordingsAllow(t, readCRDs(t, "../testdata/cases/*.yaml"))
}

func TestEachCaseLowersToAnAcceptedFixedPointOnEachRelease(t *testing.T) {
	engine := NewEngine()
	for _, original := range readCRDs(t, "../testdata/cases/*.yaml") {
		for _, v := range compat.All().Versions() {
			lowered := original.Clone()
			if findings := engine.Lower(lowered, compat.Only(v), nil); report.Failed(findings) {
				t.Errorf("%s for %s: %v", original.Name(), v, findings)
			}
			assertSettled(t, engine, lowered, compat.Only(v))
		}
	}
}

func TestTheNewestReleaseHasARecordingOfEachProbe(t *testing.T) {
	for _, p := range readProbes(t) {
		recorded := false
		for _, verdict := range p.Verdicts {
			recorded = recorded || slices.Contains(strings.Fields(verdict.On), compat.Newest.String())
		}
		if !recorded {
			t.Fatalf("%s was not recorded on %s; run `make probes SERVERS=%[2]s`", p.Name, compat.Newest)
		}
	}
}
