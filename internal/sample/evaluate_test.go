package sample_test

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// wantAsUpstream compares the search's own pruning, defaulting and running of rules with upstream's. It returns how many rules ran.
func wantAsUpstream(t *testing.T, search *sample.Search, root *schema.Schema, sent object) (rules int) {
	t.Helper()
	stored := root.Stored(sent)
	if view := root.StoredView(sent); schema.Spell(view) != schema.Spell(stored) {
		t.Errorf("%s is stored as %s, not as %s", schema.Spell(sent), schema.Spell(stored), schema.Spell(view))
	}
	for visit := range root.Visits(stored, stored) {
		for _, c := range visit.Schema.Constraints() {
			if c.Rule == nil {
				continue
			}
			rules++
			if got, want := search.Judge(c, visit), c.Judge(visit.Value, visit.Before); got != want {
				t.Errorf("%s on %s: got outcome %d, want %d", c.Rule.Rule, schema.Spell(visit.Value), got, want)
			}
		}
	}
	return rules
}

func TestTheSearchSeesObjectsAsUpstreamDoesOnRandomSchemas(t *testing.T) {
	rules := 0
	for seed := range uint64(25) {
		validator, err := apiserver.New(crd.Of(schematest.CRD("example.com", schematest.New(seed).Spec())), schematest.Version)
		if err != nil {
			t.Fatal(err)
		}
		search := sample.NewSearch(t.Context(), validator, sample.Options{MaxWork: 50_000})
		for _, c := range search.Varied() {
			rules += wantAsUpstream(t, search, validator.Schema, c.Object)
		}
		for c := range search.Cases() {
			rules += wantAsUpstream(t, search, validator.Schema, c.Object)
		}
	}
	if rules < 200 {
		t.Errorf("only %d rules ran", rules)
	}
}

func TestTheSearchSeesNullsErrorsAndTypedValuesAsUpstreamDoes(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {
  n: {type: integer, nullable: true}, i: {type: integer}, f: {type: number}, port: {x-kubernetes-int-or-string: true}, a-b: {type: string, default: x},
  wait: {type: string, format: duration}, other: {type: string, format: duration}, raw: {x-kubernetes-preserve-unknown-fields: true},
  m: {type: object, additionalProperties: {type: integer, default: 4}}, open: {type: object, additionalProperties: true},
  l: {type: array, items: {type: object, default: {}, properties: {k: {type: integer}, d: {type: integer, default: 1}}}}},
x-kubernetes-validations: [{rule: has(self.n)}, {rule: self.n < 2}, {rule: self.i + 1 > 0}, {rule: self.f < 1.5}, {rule: self.port == 1}, {rule: self.port < 3},
  {rule: "self.a__dash__b.startsWith('x') || self.i == 1"}, {rule: self.wait == self.other}, {rule: "self.m.all(k, self.m[k] > 1)"}, {rule: has(self.m.a)},
  {rule: "self.l.all(x, x.k > 1)"}, {rule: "self.l.exists(x, x.k == 1)"}, {rule: "self.l.exists_one(x, x.k == 1)"}, {rule: "self.l.filter(x, has(x.k)).size() == 1"},
  {rule: "self.l.filter(x, x.d == 1) == self.l"}, {rule: "self.l[1].d == 1"}, {rule: "self.?i.orValue(0) == 0"}, {rule: self == oldSelf}]}`)
	search := sample.NewSearch(t.Context(), validator, sample.Options{})
	for _, spec := range []string{
		`{}`, `{n: null, i: null, a-b: null, unknown: 1, l: [null], m: {a: null}}`, `{n: 1, i: 9223372036854775807, f: 1, port: 1, wait: 1m, other: 60s, l: []}`,
		`{i: 1, f: 2.5, port: http, a-b: z, l: [{}, {k: 1, unknown: 1}], m: {b: 1}, raw: {a: null}, open: {a: {b: 1}, c: null}}`,
	} {
		node, err := manifest.ParseNode("spec.yaml", []byte(spec))
		if err != nil {
			t.Fatal(err)
		}
		wantAsUpstream(t, search, validator.Schema, object{"kind": "Widget", "metadata": object{"labels": object{"a": "b"}}, "spec": schema.ValueOf(node)})
	}
}
