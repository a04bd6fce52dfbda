//go:build corpus

package patches

import (
	"bytes"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const corpus = "../../shared/corpus/"

func TestCorpusUsesNothingThatTheOldestRecordingsRefuse(t *testing.T) {
	assertRecordingsAllow(t, readCRDs(t, corpus+"*/crds/*.yaml"))
}

func TestCorpusInstallsIntactOnNeitherOldReleaseUnpatched(t *testing.T) {
	engine := NewEngine()
	for _, object := range readCRDs(t, corpus+"*/crds/*.yaml") {
		result, _ := engine.Check(object, compat.Target{})
		if result.Versions["1.11"] == report.Accepted || result.Versions["1.15"] == report.Accepted || result.MinVersion == "" {
			t.Errorf("%s: %v", object.Name(), result)
		}
	}
}

func TestCorpusLowersToAnAcceptedFixedPoint(t *testing.T) {
	engine := NewEngine()
	for _, original := range readCRDs(t, corpus+"*/crds/*.yaml") {
		for _, text := range []string{"1.11..1.21", "1.15", "1.16..", "1.25.."} {
			lowered, target := original.Clone(), parseTarget(t, text)
			if findings := engine.Lower(lowered, target, nil); report.Failed(findings) {
				t.Fatalf("%s for %s: %v", original.Name(), target, findings)
			}
			assertSettled(t, engine, lowered, target)
		}
	}
}

func TestCorpusOfTodayLosesOnlyTheLinesThatAReleaseLacks(t *testing.T) {
	engine := NewEngine()
	write := func(object *manifest.Object) []byte { return manifest.WriteYAML([]*manifest.Object{object}) }
	for _, original := range slices.Concat(readCRDs(t, corpus+"gateway-api/crds/*.yaml"), readCRDs(t, corpus+"prometheus-operator/crds/*.yaml")) {
		newest := original.Clone()
		engine.Lower(newest, compat.Only(compat.Newest), nil)
		if !bytes.Equal(write(newest), write(original)) {
			t.Errorf("%s changed for the newest release", original.Name())
		}

		// Rules are left out beforehand, since they would come back as keywords.
		want := definitionOf(original.Clone())
		want.Walk(func(_ string, f *manifest.Field) bool {
			f.Schema.Delete(crd.XValidations)
			return true
		})
		lowered := want.Clone()
		engine.Lower(lowered, parseTarget(t, "1.24"), nil)
		for _, version := range want.Versions() {
			version.Delete("selectableFields")
		}
		if !lowered.Root.Equal(want.Root) {
			t.Errorf("%s lost more than its selectable fields for 1.24", original.Name())
		}
		source := slices.Collect(bytes.Lines(write(original)))
		for line := range bytes.Lines(write(lowered)) {
			at := slices.IndexFunc(source, func(candidate []byte) bool { return bytes.Equal(candidate, line) })
			if at < 0 {
				t.Fatalf("%s for 1.24 has a line that its input lacks: %s", original.Name(), line)
			}
			source = source[at+1:]
		}
	}
}
