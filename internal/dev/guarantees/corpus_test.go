//go:build corpus

package guarantees

import (
	"bytes"
	"testing"

	"github.com/crdpatch/crdpatch"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestCorpusOneManifestForOldReleasesStillRefusesABooleanForAnIntOrString(t *testing.T) {
	built, err := crdpatch.Build(t.Context(), crdpatch.Options{
		Inputs: []string{"../../../../shared/corpus/eck-2020/crds"}, Targets: []string{"1.11..1.21"}, NoConfig: true, KeepOriginals: true,
	})
	if err != nil || len(built.Outputs[0].Variants) != 1 {
		t.Fatalf("want one manifest: %v", err)
	}
	variant, tried := built.Outputs[0].Variants[0], 0
	for at, crd := range variant.Objects {
		if crd.Schemas()[0].Root.Get("type") != nil || bytes.Contains(crd.Root.JSON(), []byte(`"x-kubernetes-`)) {
			t.Errorf("%s has a root type or an x-kubernetes key", crd.Name())
		}
		lowered := declarations(crd)
		manifest.Walk(variant.Originals[at].Schemas()[0].Root, func(f *manifest.Field) bool {
			s := lowered[f.Path().String()]
			if s == nil || !f.Schema.Get("x-kubernetes-int-or-string").IsTrue() {
				return true
			}
			tried++
			if branch, err := schema.Read(s); err != nil || branch.Matches(true) || !branch.Matches(int64(1)) || !branch.Matches("1") {
				t.Errorf("%s %s: %s, %v", crd.Name(), f.Path(), s.JSON(), err)
			}
			return true
		})
	}
	if tried == 0 {
		t.Error("no int-or-string field was found")
	}
}
