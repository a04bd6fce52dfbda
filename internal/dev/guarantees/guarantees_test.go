package guarantees

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var seeds = flag.Uint64("seeds", 150, "how many random schemas to lower")

// loweredCRD is one random CRD, lowered for one target.
type loweredCRD struct {
	engine            *patches.Engine
	target            compat.Target
	original, lowered *manifest.Object
	findings          []report.Finding
	// objects are accepted by the original, and others by an edit of it.
	objects, others []map[string]any
}

func lowerRandomCRD(t *testing.T, engine *patches.Engine, seed uint64, target compat.Target) loweredCRD {
	t.Helper()
	generator, group := schematest.New(seed), fmt.Sprintf("seed%d.example.com", seed)
	spec := generator.Spec()
	l := loweredCRD{engine: engine, target: target, original: schematest.CRD(group, spec)}
	generator.Scale(l.original)
	l.objects = generator.Objects(validator(t, l.original), 8)
	l.others = generator.Objects(validator(t, schematest.CRD(group, generator.Edit(spec))), 8)
	l.lowered = l.original.Clone()
	l.findings = engine.Lower(l.lowered, target, nil)
	if report.Failed(l.findings) {
		t.Fatalf("%s\nstopped: %+v", l, l.findings)
	}
	return l
}

func (l loweredCRD) String() string {
	return fmt.Sprintf("for %s\noriginal %s\nlowered  %s", l.target, l.original.Root.Get("spec").JSON(), l.lowered.Root.Get("spec").JSON())
}

func validator(t *testing.T, object *manifest.Object) *apiserver.Validator {
	t.Helper()
	v, err := apiserver.New(crd.Of(object), schematest.Version)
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
	undrawn := map[string]*regexp.Regexp{
		"a format in anyOf":     regexp.MustCompile(`"anyOf":\[[^\]]*"format"`),
		"a format in oneOf":     regexp.MustCompile(`"oneOf":\[[^\]]*"format"`),
		"a format under not":    regexp.MustCompile(`"not":\{"format"`),
		"a scale subresource":   regexp.MustCompile(`"specReplicasPath"`),
		"a rule with isIP":      regexp.MustCompile(`"rule":"[^"]*isIP\(`),
		"a rule with optionals": regexp.MustCompile(`orValue\(`),
		"a union":               regexp.MustCompile(`\?1:0\)|x==true`),
	}
	for seed := range schematest.Rounds(*seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		// Most of the lowering is for old releases, so they are drawn more often.
		span := int(compat.Newest - compat.Oldest + 1)
		release := compat.Oldest + compat.Version(min(random.IntN(span), random.IntN(span)))
		l := lowerRandomCRD(t, engine, seed, randomTarget(random, release))
		tried += len(l.objects)
		text := l.original.Root.JSON()
		maps.DeleteFunc(undrawn, func(_ string, pattern *regexp.Regexp) bool { return len(l.objects) > 0 && pattern.Match(text) })
		for _, broken := range []func(*testing.T) string{l.losesDataOrIsStricter, l.doesNotInstall, l.givesUpTooMuch, l.keepsSilent, l.makesNoise} {
			if how := broken(t); how != "" {
				t.Fatalf("seed %d %s\n%s", seed, l, how)
			}
		}
	}
	if len(undrawn) > 0 && !testing.Short() {
		t.Errorf("no schema had %q", slices.Sorted(maps.Keys(undrawn)))
	}
	if tried < int(schematest.Rounds(*seeds)) {
		t.Errorf("only %d objects were tried", tried)
	}
}

func (l loweredCRD) losesDataOrIsStricter(t *testing.T) string {
	lowered := validator(t, l.lowered)
	for _, object := range l.objects {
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
func (l loweredCRD) objections(crd *manifest.Object) []report.Finding {
	_, findings := l.engine.Check(crd, l.target)
	return slices.DeleteFunc(findings, func(f report.Finding) bool {
		return f.Severity == report.SeverityInfo || strings.HasPrefix(f.Message, "on Kubernetes") || f.Rule == "whole-numbers"
	})
}

func (l loweredCRD) doesNotInstall(*testing.T) string {
	if findings := l.objections(l.lowered); len(findings) > 0 {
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
func (l loweredCRD) givesUpTooMuch(*testing.T) string {
	before := declarations(l.original)
	for path, after := range declarations(l.lowered) {
		for _, keyword := range before[path].Entries() {
			if after.Get(keyword.Key) != nil || l.hadToGo(path, keyword, after) {
				continue
			}
			restored := l.lowered.Clone()
			declarations(restored)[path].Set(keyword.Key, keyword.Clone())
			if len(l.objections(restored)) == 0 {
				return fmt.Sprintf("%s of %s could have stayed", keyword.Key, path)
			}
		}
	}
	return ""
}

// hadToGo covers the keywords that moved, and those that a server would take but that relied on something lost.
func (l loweredCRD) hadToGo(path string, keyword, after *manifest.Node) bool {
	moved := slices.ContainsFunc(after.Get("allOf").Items(), func(branch *manifest.Node) bool { return branch.Get(keyword.Key).Equal(keyword) })
	lostBelow := slices.ContainsFunc(l.findings, func(f report.Finding) bool {
		return (f.Impact == report.Defaulting || f.Rule == "items-key" || f.Rule == "format") && strings.HasPrefix(f.Path, path)
	})
	relies := []string{"required", "minProperties", "enum", "allOf", "anyOf", "oneOf", "not"}
	return moved || lostBelow && slices.Contains(relies, keyword.Key) ||
		keyword.Key == "format" && bytes.Contains(after.JSON(), keyword.JSON())
}

func (l loweredCRD) keepsSilent(t *testing.T) string {
	after := declarations(l.lowered)
	for path, schema := range declarations(l.original) {
		near := func(f report.Finding) bool {
			return f.Effect != "" && (strings.HasPrefix(f.Path, path) || strings.HasPrefix(path, f.Path) || path == ".")
		}
		if !schema.Equal(after[path]) && !slices.ContainsFunc(l.findings, near) {
			return "no finding covers the change of " + path
		}
	}
	if slices.ContainsFunc(l.findings, func(f report.Finding) bool { return f.Effect == report.Weakened && f.Rule != "pruning" }) {
		return ""
	}
	original, lowered := validator(t, l.original), validator(t, l.lowered)
	for _, object := range l.others {
		stored, refusals := original.Create(object)
		hasOnlyKnownFields := holds(stored["spec"], object["spec"]) && !strings.Contains(fmt.Sprint(object), "<nil>")
		if _, now := lowered.Create(object); len(refusals) > 0 && len(now) == 0 && hasOnlyKnownFields {
			return fmt.Sprintf("all was called lossless, but %v now gets in: %v", object, refusals)
		}
	}
	return ""
}

func (l loweredCRD) makesNoise(t *testing.T) string {
	write := func(crd *manifest.Object) []byte { return manifest.WriteYAML([]*manifest.Object{crd}) }
	twin := l.original.Clone()
	l.engine.Lower(twin, l.target, nil)
	reread, err := manifest.Parse("lowered.yaml", write(l.lowered))
	if err != nil {
		t.Fatal(err)
	}
	l.engine.Lower(reread[0], l.target, nil)
	for _, again := range []*manifest.Object{twin, reread[0]} {
		if !bytes.Equal(write(again), write(l.lowered)) {
			return fmt.Sprintf("a second run gave %s", again.Root.Get("spec").JSON())
		}
	}
	return ""
}
