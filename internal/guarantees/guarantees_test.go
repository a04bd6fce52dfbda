package guarantees

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/admit"
	"github.com/crdpatch/crdpatch/internal/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var seeds = flag.Uint64("seeds", 300, "how many random schemas to lower")

// trial is one random CRD, lowered for one target.
type trial struct {
	engine            *patches.Engine
	target            compat.Target
	original, lowered *manifest.Object
	findings          []report.Finding
	// objects are accepted by the original, and others by an edit of it.
	objects, others []map[string]any
}

func newTrial(t *testing.T, engine *patches.Engine, seed uint64, target compat.Target) trial {
	t.Helper()
	generator, group := schematest.New(seed), fmt.Sprintf("seed%d.example.com", seed)
	spec := generator.Spec()
	tr := trial{engine: engine, target: target, original: schematest.CRD(group, spec)}
	tr.objects = generator.Objects(validator(t, tr.original), 8)
	tr.others = generator.Objects(validator(t, schematest.CRD(group, generator.Edit(spec))), 8)
	tr.lowered = tr.original.Clone()
	if tr.findings = engine.Lower(tr.lowered, target, nil); report.Failed(tr.findings) {
		t.Fatalf("%s\nstopped: %+v", tr, tr.findings)
	}
	return tr
}

func (tr trial) String() string {
	return fmt.Sprintf("for %s\noriginal %s\nlowered  %s", tr.target, tr.original.Root.Get("spec").JSON(), tr.lowered.Root.Get("spec").JSON())
}

func validator(t *testing.T, crd *manifest.Object) *admit.Validator {
	t.Helper()
	v, err := admit.New(crd, schematest.Version)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// randomTarget returns a range of one manifest that holds the release.
func randomTarget(random *rand.Rand, holding compat.Version) compat.Target {
	target := compat.Only(holding)
	if random.IntN(2) == 0 {
		target.From = max(compat.Oldest, holding-compat.Version(random.IntN(6)))
		target.To = min(compat.Newest, holding+compat.Version(random.IntN(12)))
	}
	parts := target.Manifests()
	return parts[slices.IndexFunc(parts, func(part compat.Target) bool { return part.Contains(holding) })]
}

func TestRandomSchemasKeepEachGuaranteeOnRandomTargets(t *testing.T) {
	engine, tried := patches.NewEngine(), 0
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 1))
		// Most of the lowering is for old releases, so they are drawn more often.
		span := int(compat.Newest - compat.Oldest + 1)
		release := compat.Oldest + compat.Version(min(random.IntN(span), random.IntN(span)))
		tr := newTrial(t, engine, seed, randomTarget(random, release))
		tried += len(tr.objects)
		for _, broken := range []func(*testing.T) string{tr.losesDataOrIsStricter, tr.doesNotInstall, tr.givesUpTooMuch, tr.keepsSilent, tr.makesNoise} {
			if how := broken(t); how != "" {
				t.Fatalf("seed %d %s\n%s", seed, tr, how)
			}
		}
	}
	if tried < int(*seeds) {
		t.Errorf("only %d objects were tried", tried)
	}
}

func (tr trial) losesDataOrIsStricter(t *testing.T) string {
	lowered := validator(t, tr.lowered)
	for _, object := range tr.objects {
		stored, refusals := lowered.Create(object)
		if len(refusals) > 0 || !holds(stored["spec"], object["spec"]) {
			return fmt.Sprintf("object %v\nstored %v\nrefused: %v", object, stored, refusals)
		}
	}
	return ""
}

// holds reports whether a stored value has all of a sent one. Defaults may add to it.
func holds(stored, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		fields, isMap := stored.(map[string]any)
		for key, value := range sent {
			if kept, found := fields[key]; !found || !holds(kept, value) {
				return false
			}
		}
		return isMap
	case []any:
		items, isList := stored.([]any)
		return isList && slices.EqualFunc(items, sent, holds)
	}
	return reflect.DeepEqual(stored, sent)
}

// objections returns what the target holds against a CRD, apart from what it merely does not enforce.
func (tr trial) objections(crd *manifest.Object) []report.Finding {
	_, findings := tr.engine.Check(crd, tr.target)
	return slices.DeleteFunc(findings, func(f report.Finding) bool {
		return f.Severity == report.SeverityInfo || strings.HasPrefix(f.Message, "on Kubernetes") || f.Rule == "whole-numbers"
	})
}

func (tr trial) doesNotInstall(*testing.T) string {
	if findings := tr.objections(tr.lowered); len(findings) > 0 {
		return fmt.Sprintf("check: %+v", findings)
	}
	return ""
}

// declarations returns the schema that declares each field, by path.
func declarations(crd *manifest.Object) map[string]*manifest.Node {
	schemas := map[string]*manifest.Node{}
	manifest.Walk(crd.Schemas()[0].Root, func(f *manifest.Field) bool {
		if !f.InBranch {
			schemas[f.Path().String()] = f.Schema
		}
		return !f.InBranch
	})
	return schemas
}

// givesUpTooMuch puts back each removed keyword alone, and expects the target to object.
func (tr trial) givesUpTooMuch(*testing.T) string {
	before := declarations(tr.original)
	for path, after := range declarations(tr.lowered) {
		for _, keyword := range before[path].Entries() {
			if after.Get(keyword.Key) != nil || tr.hadToGo(path, keyword, after) {
				continue
			}
			restored := tr.lowered.Clone()
			declarations(restored)[path].Set(keyword.Key, keyword.Clone())
			if len(tr.objections(restored)) == 0 {
				return fmt.Sprintf("%s of %s could have stayed", keyword.Key, path)
			}
		}
	}
	return ""
}

// hadToGo covers the keywords that moved, and those that a server would take but that leaned on something lost.
func (tr trial) hadToGo(path string, keyword, after *manifest.Node) bool {
	moved := slices.ContainsFunc(after.Get("allOf").Items(), func(branch *manifest.Node) bool { return branch.Get(keyword.Key).Equal(keyword) })
	lostBelow := slices.ContainsFunc(tr.findings, func(f report.Finding) bool {
		return (f.Impact == report.Defaulting || f.Rule == "items-key" || f.Rule == "format") && strings.HasPrefix(f.Path, path)
	})
	leans := []string{"required", "minProperties", "enum", "allOf", "anyOf", "oneOf", "not"}
	return moved || lostBelow && slices.Contains(leans, keyword.Key) ||
		keyword.Key == "format" && bytes.Contains(after.JSON(), keyword.JSON())
}

func (tr trial) keepsSilent(t *testing.T) string {
	after := declarations(tr.lowered)
	for path, schema := range declarations(tr.original) {
		near := func(f report.Finding) bool {
			return f.Effect != "" && (strings.HasPrefix(f.Path, path) || strings.HasPrefix(path, f.Path) || path == ".")
		}
		if !schema.Equal(after[path]) && !slices.ContainsFunc(tr.findings, near) {
			return "no finding covers the change of " + path
		}
	}
	if slices.ContainsFunc(tr.findings, func(f report.Finding) bool { return f.Effect == report.Weakened && f.Rule != "pruning" }) {
		return ""
	}
	original, lowered := validator(t, tr.original), validator(t, tr.lowered)
	for _, object := range tr.others {
		stored, refusals := original.Create(object)
		hasOnlyKnownFields := holds(stored["spec"], object["spec"]) && !strings.Contains(fmt.Sprint(object), "<nil>")
		if _, now := lowered.Create(object); len(refusals) > 0 && len(now) == 0 && hasOnlyKnownFields {
			return fmt.Sprintf("all was called lossless, but %v now gets in: %v", object, refusals)
		}
	}
	return ""
}

func (tr trial) makesNoise(t *testing.T) string {
	write := func(crd *manifest.Object) []byte { return manifest.WriteYAML([]*manifest.Object{crd}) }
	twin := tr.original.Clone()
	tr.engine.Lower(twin, tr.target, nil)
	reread, err := manifest.Parse("lowered.yaml", write(tr.lowered))
	if err != nil {
		t.Fatal(err)
	}
	tr.engine.Lower(reread[0], tr.target, nil)
	for _, again := range []*manifest.Object{twin, reread[0]} {
		if !bytes.Equal(write(again), write(tr.lowered)) {
			return fmt.Sprintf("a second run gave %s", again.Root.Get("spec").JSON())
		}
	}
	return ""
}
