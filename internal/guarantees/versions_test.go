package guarantees

import (
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

func TestOneSchemaTakesTheObjectsOfEachVersion(t *testing.T) {
	engine := patches.NewEngine()
	for seed := range *seeds / 3 {
		generator := schematest.New(seed)
		spec := generator.Spec()
		other := generator.Edit(generator.Edit(spec))
		if seed%4 == 0 {
			other = generator.Spec()
		}
		first, second := schematest.CRD("example.com", spec), schematest.CRD("example.com", other)
		tr := trial{engine: engine, target: compat.Only(compat.Oldest + compat.Version(seed%4)), original: first}
		tr.objects = slices.Concat(generator.Objects(validator(t, first), 6), generator.Objects(validator(t, second), 6))
		added := second.Root.Get("spec", "versions").Children[0]
		first.Root.Get("spec", "versions").Append(added.Set("name", manifest.NewString("v2")).Set("storage", manifest.NewBool(false)))
		tr.lowered = first.Clone()
		tr.assertWorks(t, seed)
	}
}

func TestAV1beta1CRDTakesItsObjectsOnceRaised(t *testing.T) {
	engine := patches.NewEngine()
	for seed := range *seeds / 3 {
		tr := newTrial(t, engine, seed, compat.Only(compat.Oldest+compat.Version(seed%5)))
		// Without pruning, the objects that it takes have unknown fields too.
		tr.objects = append(tr.objects, schematest.New(seed).Objects(validator(t, tr.lowered), 6)...)
		tr.original, tr.lowered, tr.target = tr.lowered, tr.lowered.Clone(), compat.Only(compat.Newest)
		tr.assertWorks(t, seed)
	}
}

func (tr trial) assertWorks(t *testing.T, seed uint64) {
	t.Helper()
	if findings := tr.engine.Lower(tr.lowered, tr.target, nil); report.Failed(findings) {
		t.Fatalf("seed %d %s\nstopped: %+v", seed, tr, findings)
	}
	if how := tr.losesDataOrIsStricter(t) + tr.doesNotInstall(t) + tr.makesNoise(t); how != "" {
		t.Fatalf("seed %d %s\n%s", seed, tr, how)
	}
}
