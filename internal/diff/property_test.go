package diff_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var seeds = flag.Uint64("seeds", 30, "random schemas for the property test")

const (
	editsPerSchema   = 4
	objectsPerSchema = 80
)

// comparison is one random edit, and what diff makes of it.
type comparison struct {
	old, next []*manifest.Object
	// findings leave out the minimum version, which would make any first CEL rule breaking.
	findings []report.Finding
}

func newTrial(t *testing.T, engine *patches.Engine, release compat.Version, old, next schematest.Schema) comparison {
	tr := comparison{old: []*manifest.Object{schematest.CRD("example.com", old)}, next: []*manifest.Object{schematest.CRD("example.com", next)}}
	tr.findings = slices.DeleteFunc(compare(t, engine, tr.old, tr.next, compat.Only(release)), func(f report.Finding) bool { return f.Rule == "min-version" })
	return tr
}

func hasWitness(f report.Finding) bool { return f.Witness != nil }

func TestRandomEditsAreJudgedSoundlyAndTighteningsGetAWitness(t *testing.T) {
	engine := patches.NewEngine()
	var compatible, unknown, tightening, witnessed, tried int
	for seed := range schematest.Rounds(*seeds) {
		g := schematest.New(seed)
		spec := g.Spec()
		// The older two ignore the range of an int32, and the oldest runs no CEL.
		release := []compat.Version{compat.Newest, 34, 21}[seed%3]
		old := validatorOf(t, schematest.CRD("example.com", spec), release)
		objects := g.Objects(old, objectsPerSchema)
		for range editsPerSchema {
			edited := g.Edit(spec)
			tr := newTrial(t, engine, release, spec, edited)
			next := validatorOf(t, tr.next[0], release)
			describe := func(object any) string {
				before, _ := json.Marshal(spec)
				after, _ := json.Marshal(edited)
				text, _ := json.Marshal(object)
				return fmt.Sprintf("seed %d\nold %s\nnew %s\nobject %s\n%s", seed, before, after, text, details(tr.findings))
			}
			// The generator knows nothing of the edit, so its objects are an independent judge.
			refused := slices.IndexFunc(objects, func(object map[string]any) bool { _, refusals := next.Create(object); return len(refusals) > 0 })
			if !report.Failed(tr.findings) {
				compatible, tried = compatible+1, tried+len(objects)
				if refused >= 0 {
					t.Errorf("called compatible, but NEW refuses an object: %s", describe(objects[refused]))
				}
			}
			if slices.ContainsFunc(tr.findings, func(f report.Finding) bool { return f.Effect == report.Unknown }) {
				unknown++
			}
			if refused >= 0 {
				tightening++
				if slices.ContainsFunc(tr.findings, hasWitness) {
					witnessed++
				} else {
					t.Logf("no witness: %s", describe(objects[refused]))
				}
			}
			for _, f := range slices.DeleteFunc(slices.Clone(tr.findings), func(f report.Finding) bool { return !hasWitness(f) }) {
				_, byOld := old.Create(decode(t, f.Witness))
				if _, byNext := next.Create(decode(t, f.Witness)); len(byOld) > 0 || len(byNext) == 0 {
					t.Errorf("a false witness: %s", describe(f.Witness))
				}
			}
		}
	}
	edits := int(schematest.Rounds(*seeds)) * editsPerSchema
	t.Logf("%d edits: %d compatible (%d objects tried), %d unknown; %d of %d tightenings have a witness", edits, compatible, tried, unknown, witnessed, tightening)
	if witnessed*10 < tightening*9 || min(compatible, tightening) < edits/5 {
		t.Error("too few witnesses, or too few edits of one kind to tell")
	}
}

func TestEqualInputsGiveEqualWitnesses(t *testing.T) {
	engine := patches.NewEngine()
	for seed := range uint64(8) {
		g := schematest.New(seed)
		spec := g.Spec()
		edited := g.Edit(g.Edit(g.Edit(spec)))
		first, _ := json.Marshal(newTrial(t, engine, compat.Newest, spec, edited).findings)
		second, _ := json.Marshal(newTrial(t, engine, compat.Newest, spec, edited).findings)
		if string(first) != string(second) {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed, first, second)
		}
	}
}
