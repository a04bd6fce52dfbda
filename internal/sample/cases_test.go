package sample_test

import (
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/sample/variant"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func validatorOf(t *testing.T, spec string) *apiserver.Validator {
	t.Helper()
	objects, err := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
spec: {group: example.com, names: {kind: Widget, plural: widgets}, scope: Cluster,
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: `+spec+`}}}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	validator, err := apiserver.New(crd.Of(objects[0]), "v1")
	if err != nil {
		t.Fatal(err)
	}
	return validator
}

func TestEachConstraintIsBrokenAloneAndAlwaysByTheSameObject(t *testing.T) {
	for _, spec := range []string{
		`{type: integer, minimum: 3, maximum: 30, multipleOf: 3}`,
		`{type: string, format: uuid, x-kubernetes-validations: [{rule: self == oldSelf}]}`,
		`{type: string, minLength: 3, maxLength: 8, pattern: '^[a-f]+$'}`,
		`{type: string, x-kubernetes-validations: [{rule: self == oldSelf}, {rule: "self.startsWith('a')"}]}`,
		`{type: array, minItems: 1, maxItems: 3, x-kubernetes-list-type: set, items: {type: string, format: ipv4}}`,
		`{type: object, required: [mode], properties: {mode: {type: string, enum: [a, b]}, b: {type: integer}},
  x-kubernetes-validations: [{rule: "self.mode == 'b' ? has(self.b) : !has(self.b)"}]}`,
		`{type: array, maxItems: 9, items: {type: object, required: [port], properties: {port: {type: integer}}},
  x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.port == b.port))"}]}`,
	} {
		validator := validatorOf(t, spec)
		cases := slices.Collect(sample.NewSearch(t.Context(), validator, sample.Options{}).Cases())
		for path, s := range validator.Schema.Paths() {
			for _, c := range s.Constraints() {
				if !c.Implied && !slices.ContainsFunc(cases, func(n sample.Named) bool { return n.Constraint == c && len(n.Refusals) == 1 }) {
					t.Errorf("no case breaks only %s at %s of %s", c.Keyword, path, spec)
				}
			}
		}
		if !slices.EqualFunc(cases, slices.Collect(sample.NewSearch(t.Context(), validatorOf(t, spec), sample.Options{}).Cases()), func(a, b sample.Named) bool {
			return a.Name == b.Name && schema.Spell(a.Object) == schema.Spell(b.Object)
		}) {
			t.Errorf("a second search of %s found other cases", spec)
		}
	}
}

func TestFullObjectsSetFieldsThatExcludeEachOther(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {a: {type: string}, b: {type: integer}}, x-kubernetes-validations: [{rule: has(self.a) != has(self.b)}]}`)
	full := sample.NewSearch(t.Context(), validator, sample.Options{}).Full()
	for _, name := range []string{"a", "b"} {
		if !slices.ContainsFunc(full, func(n sample.Named) bool {
			value, _ := schema.ValueAt(n.Result, manifest.PathOf("spec", name))
			return !sample.IsZero(value)
		}) {
			t.Errorf("no object sets %s", name)
		}
	}
}

func TestTheSearchGivesUpOnWhatNothingMeets(t *testing.T) {
	search := sample.NewSearch(t.Context(), validatorOf(t, `{type: integer, x-kubernetes-validations: [{rule: self * self == 2}]}`), sample.Options{})
	if found := search.Find(sample.Goal{Path: manifest.Path{{Name: "spec"}}}); found != nil {
		t.Errorf("found %v", found.Object)
	}
}

func TestEachOperandDecidesSomeCase(t *testing.T) {
	for rule, want := range map[string]int{
		"(has(self.a) && !has(self.b)) || (!has(self.a) && has(self.b))":   4,
		"has(self.a) != has(self.b)":                                       2,
		"[has(self.a), has(self.b), has(self.l)].filter(x, x).size() == 1": 3,
		"!has(self.a) || self.a > 3":                                       2,
		"has(self.a) ? self.a > 3 : has(self.b)":                           3,
		"!has(self.l) || self.l.all(x, x < 0 || x > 9)":                    4,
		"has(self.a) || !has(self.always)":                                 2,
	} {
		validator := validatorOf(t, `{type: object, x-kubernetes-validations: [{rule: "`+rule+`"}],
  properties: {a: {type: integer}, b: {type: integer}, always: {type: integer, default: 1}, l: {type: array, items: {type: integer}}}}`)
		spec := validator.Schema.Fields["spec"]
		branches := variant.NewBranches(validator.Schema, manifest.PathOf("spec"), spec.Constraint(crd.XValidations))
		if decided, _ := branches.Count(); decided != 0 {
			t.Errorf("%s: %d operands decided before any case", rule, decided)
		}
		for c := range sample.NewSearch(t.Context(), validator, sample.Options{}).Cases() {
			branches.Note(schema.Visit{Schema: spec, Value: spec.Stored(c.Object["spec"])})
		}
		if decided, total := branches.Count(); decided != want || total != want {
			t.Errorf("%s: %d of %d operands decided, want %d", rule, decided, total, want)
		}
	}
}

func TestAnExactlyOneRuleIsNotCoveredWithoutBothSet(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {a: {type: integer}, b: {type: integer}},
  x-kubernetes-validations: [{rule: "(has(self.a) && !has(self.b)) || (!has(self.a) && has(self.b))"}]}`)
	spec := validator.Schema.Fields["spec"]
	branches := variant.NewBranches(validator.Schema, manifest.PathOf("spec"), spec.Constraint(crd.XValidations))
	for _, value := range []object{{}, {"a": int64(1)}, {"b": int64(1)}} {
		branches.Note(schema.Visit{Schema: spec, Value: value})
	}
	if decided, total := branches.Count(); decided != 2 || total != 4 {
		t.Errorf("%d of %d operands decided", decided, total)
	}
}

func TestWhatNoObjectCanBreakIsKnown(t *testing.T) {
	for spec, want := range map[string]bool{
		`{type: object, required: [a], properties: {a: {type: string, default: x}}}`:                                   false,
		`{type: object, required: [a], properties: {a: {type: string}}}`:                                               true,
		`{type: object, maxProperties: 1, properties: {a: {type: string}}}`:                                            false,
		`{type: object, maxProperties: 1, additionalProperties: {type: string}}`:                                       true,
		`{type: object, minProperties: 1, properties: {a: {type: string, default: x}}}`:                                false,
		`{type: string, pattern: '.*'}`:                                                                                false,
		`{type: object, properties: {a: {type: string, default: x}}, x-kubernetes-validations: [{rule: has(self.a)}]}`: false,
	} {
		root := validatorOf(t, spec).Schema
		constraints := root.Fields["spec"].Constraints()
		if got := sample.CanBreak(root, manifest.PathOf("spec"), constraints[len(constraints)-1]); got != want {
			t.Errorf("%s can be broken: %t", spec, got)
		}
	}
}

func TestASkippedFieldIsInTheFullestObjectAndHasNoCases(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {own: {type: integer, maximum: 3}, pod: {type: object, properties: {a: {type: integer, maximum: 3}}}}}`)
	var names []string
	hasPod := false
	for c := range sample.NewSearch(t.Context(), validator, sample.Options{Skip: manifest.PathOf("spec", "pod").Covers}).Cases() {
		_, has := schema.ValueAt(c.Object, manifest.PathOf("spec", "pod", "a"))
		names, hasPod = append(names, c.Name), hasPod || has
	}
	want := []string{"accepts the smallest object", "accepts the fullest object", "accepts spec.own at its maximum 3", "refuses spec.own that breaks maximum 3"}
	if !hasPod || !slices.Equal(names, want) {
		t.Errorf("the cases are %q, and one has the pod: %t", names, hasPod)
	}
}
