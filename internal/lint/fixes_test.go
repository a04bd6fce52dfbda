package lint

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var seeds = flag.Uint64("seeds", 2, "rounds of planted bugs and random schemas for the test of fixes")

// slips are the faulty keywords that the planted bugs lack.
var slips = []string{
	words + ", maxLength: 2}", "{type: integer, maxLength: 2}", "{type: string, maximum: 2}", "{type: string, format: '^[a-z]+$'}",
	`{type: string, pattern: "'^a+$'"}`, "{type: string, pattern: '[a-z]*'}", "{type: string, pattern: '^a|b$'}",
	"{type: string, enum: [a, abc], maxLength: 2}", "{type: string, nullable: false}",
}

func validatorOf(t *testing.T, d crd.Definition) *apiserver.Validator {
	t.Helper()
	v, err := apiserver.New(d, "v1")
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// write is what one side of a fix makes of a create or an update.
type write struct {
	stored   string
	refusals []apiserver.Refusal
}

// untruth says how a write belies what a fix says of itself, or returns "". A fix's own words are the claim under test.
func untruth(f report.Finding, proposed report.Fix, before, after write, isUpdate bool) string {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(proposed.Changes, phrase) })
	}
	switch wasRefused, isRefused := len(before.refusals) > 0, len(after.refusals) > 0; {
	case !wasRefused && isRefused && (!says("now refused") || says("An update") && !isUpdate):
		return "refuses it"
	case wasRefused && !isRefused && !says("let in", "now passes", "no longer checked"):
		return "lets it in"
	case wasRefused && !isRefused && f.Rule == finding.CELError && slices.ContainsFunc(before.refusals, func(r apiserver.Refusal) bool { return r.EvaluationError() == "" }):
		return "lets it in, though it ended in no error"
	case !wasRefused && !isRefused && before.stored != after.stored && !says("now stored", "now kept"):
		return "stores another object"
	}
	return ""
}

// The objects are drawn from the CRD and from its fixed copy, by a generator that knows nothing of either change.
func holdToItsWord(t *testing.T, g *schematest.Generator, d crd.Definition, f report.Finding, proposed report.Fix) (wasTried bool) {
	t.Helper()
	edits := slices.Clone(proposed.Edits)
	for at := range edits {
		edits[at].Version = "v1"
	}
	fixed, err := fix.Applied(d, edits)
	if err != nil {
		t.Fatalf("%s: %v", proposed.Title, err)
	}
	if len(apiserver.ValidateDefinition(fixed, nil)) > 0 {
		return false // it is never shown
	}
	if proposed.Safe == (proposed.Changes != "") {
		t.Errorf("%s is safe: %v, and changes %q", proposed.Title, proposed.Safe, proposed.Changes)
	}
	old, next := validatorOf(t, d), validatorOf(t, fixed)
	objects := slices.Concat(g.Objects(old, 8), g.Objects(next, 8))
	for _, text := range append(slices.Clone(f.Steps), f.Witness) {
		if node, err := manifest.ParseNode("a proof", text); err == nil && text != nil {
			objects = append(objects, schema.ValueOf(node).(map[string]any))
		}
	}
	for at, object := range objects {
		object["metadata"] = map[string]any{"name": "a"}
		earlier := objects[max(at-1, 0)]
		var creates, updates [2]write
		for side, v := range []*apiserver.Validator{old, next} {
			stored, refusals := v.Create(object)
			creates[side] = write{schema.Spell(stored), refusals}
			if first, refusals := old.Create(earlier); len(refusals) == 0 {
				stored, refusals = v.Update(first, object, false)
				updates[side] = write{schema.Spell(stored), refusals}
			}
		}
		if wrong := untruth(f, proposed, creates[0], creates[1], false) + untruth(f, proposed, updates[0], updates[1], true); wrong != "" {
			t.Errorf("%s: %q (%s) %s: %s after %s\n%s", f.Path, proposed.Title, proposed.Changes, wrong, schema.Spell(object), schema.Spell(earlier), d.Schema("v1").JSON())
		}
	}
	return true
}

func TestEachFixChangesOnlyWhatItSays(t *testing.T) {
	tried := map[string]int{}
	for seed := range *seeds {
		random, g := rand.New(rand.NewPCG(seed, 3)), schematest.New(seed)
		var definitions []crd.Definition
		for _, bug := range bugs {
			definitions = append(definitions, definitionOf(t, plant(random, bug.faulty)))
		}
		for _, slip := range slips {
			definitions = append(definitions, definitionOf(t, plant(random, sketch{schema: "properties: {f: " + slip + "}"})))
		}
		for range 10 {
			definitions = append(definitions, crd.Of(schematest.CRD("example.com", g.Spec())))
		}
		for _, d := range definitions {
			for _, f := range Check(t.Context(), subjectOf(d)) {
				for _, proposed := range f.Fixes {
					if holdToItsWord(t, g, d, f, proposed) {
						tried[f.Rule]++
					}
				}
			}
		}
	}
	t.Logf("fixes tried: %v", tried)
	if len(tried) < 8 {
		t.Error("the fixes of too few rules were tried")
	}
}

func TestClosingABypassLeavesItemsRemovable(t *testing.T) {
	d := definitionOf(t, "{type: object, properties: {pools: {type: object, additionalProperties: {type: object, properties: {namespace: "+lasting+"}}}}}}")
	found := Check(t.Context(), subjectOf(d))
	edit := found[0].Fixes[0].Edits[0]
	edit.Version = "v1"
	fixed, err := fix.Applied(d, []report.Edit{edit})
	if err != nil || len(Check(t.Context(), subjectOf(fixed))) > 0 || !strings.Contains(string(edit.Value), "self.__namespace__") {
		t.Fatalf("%v: %s does not end the warning on each release", err, edit.Value)
	}
	with := func(pools map[string]any) map[string]any {
		return map[string]any{"apiVersion": "example.com/v1", "kind": "Kiln", "metadata": map[string]any{"name": "a"}, "spec": map[string]any{"pools": pools}}
	}
	v, stored := validatorOf(t, fixed), with(map[string]any{"a": map[string]any{"namespace": "x"}})
	_, withoutItem := v.Update(stored, with(map[string]any{}), false)
	_, withoutField := v.Update(stored, with(map[string]any{"a": map[string]any{}}), false)
	if len(withoutItem) > 0 || len(withoutField) == 0 {
		t.Errorf("removing the item gives %v, and removing its field %v", withoutItem, withoutField)
	}
}
