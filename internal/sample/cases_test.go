package sample_test

import (
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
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
		`{type: string, minLength: 3, maxLength: 8, pattern: '^[a-f]+$'}`,
		`{type: string, x-kubernetes-validations: [{rule: self == oldSelf}, {rule: "self.startsWith('a')"}]}`,
		`{type: array, minItems: 1, maxItems: 3, x-kubernetes-list-type: set, items: {type: string, format: ipv4}}`,
		`{type: object, required: [mode], properties: {mode: {type: string, enum: [a, b]}, b: {type: integer}},
  x-kubernetes-validations: [{rule: "self.mode == 'b' ? has(self.b) : !has(self.b)"}]}`,
		`{type: array, maxItems: 9, items: {type: object, required: [port], properties: {port: {type: integer}}},
  x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.port == b.port))"}]}`,
	} {
		validator := validatorOf(t, spec)
		cases := slices.Collect(sample.New(validator).Cases())
		for path, s := range validator.Schema.Paths() {
			for _, c := range s.Constraints() {
				if !c.Implied && !slices.ContainsFunc(cases, func(n sample.Named) bool { return n.Constraint == c && len(n.Refusals) == 1 }) {
					t.Errorf("no case breaks only %s at %s of %s", c.Keyword, path, spec)
				}
			}
		}
		if !slices.EqualFunc(cases, slices.Collect(sample.New(validatorOf(t, spec)).Cases()), func(a, b sample.Named) bool {
			return a.Name == b.Name && schema.Spell(a.Object) == schema.Spell(b.Object)
		}) {
			t.Errorf("a second search of %s found other cases", spec)
		}
	}
}

func TestFullObjectsSetFieldsThatExcludeEachOther(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {a: {type: string}, b: {type: integer}}, x-kubernetes-validations: [{rule: has(self.a) != has(self.b)}]}`)
	full := sample.New(validator).Full()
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
	search := sample.New(validatorOf(t, `{type: integer, x-kubernetes-validations: [{rule: self * self == 2}]}`))
	if found := search.Find(sample.Goal{Path: manifest.Path{{Name: "spec"}}}); found != nil {
		t.Errorf("found %v", found.Object)
	}
}
