package guarantees

import (
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

func TestOneSchemaTakesTheObjectsOfEachVersion(t *testing.T) {
	engine := patches.NewEngine()
	for seed := range schematest.Rounds(*seeds) / 3 {
		generator := schematest.New(seed)
		spec := generator.Spec()
		other := generator.Edit(generator.Edit(spec))
		if seed%4 == 0 {
			other = generator.Spec()
		}
		first, second := schematest.CRD("example.com", spec), schematest.CRD("example.com", other)
		l := loweredCRD{engine: engine, target: compat.Only(compat.Oldest + compat.Version(seed%4)), original: first}
		l.objects = slices.Concat(generator.Objects(validator(t, first), 6), generator.Objects(validator(t, second), 6))
		added := second.Root.Get("spec", "versions").Children[0]
		first.Root.Get("spec", "versions").Append(added.Set("name", manifest.NewString("v2")).Set("storage", manifest.NewBool(false)))
		l.lowered = first.Clone()
		l.assertWorks(t, seed)
	}
}

func TestAV1beta1CRDTakesItsObjectsOnceRaised(t *testing.T) {
	engine := patches.NewEngine()
	for seed := range schematest.Rounds(*seeds) / 3 {
		l := lowerRandomCRD(t, engine, seed, compat.Only(compat.Oldest+compat.Version(seed%5)))
		// Without pruning, the objects that it takes have unknown fields too.
		l.objects = append(l.objects, schematest.New(seed).Objects(validator(t, l.lowered), 6)...)
		l.original, l.lowered, l.target = l.lowered, l.lowered.Clone(), compat.Only(compat.Newest)
		l.assertWorks(t, seed)
	}
}

func (l loweredCRD) assertWorks(t *testing.T, seed uint64) {
	t.Helper()
	if findings := l.engine.Lower(l.lowered, l.target, nil); report.Failed(findings) {
		t.Fatalf("seed %d %s\nstopped: %+v", seed, l, findings)
	}
	if how := l.losesDataOrIsStricter(t) + l.doesNotInstall(t) + l.makesNoise(t); how != "" {
		t.Fatalf("seed %d %s\n%s", seed, l, how)
	}
}
