package diff

import (
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

func TestABreakingChangeSaysWhatBecomesOfAStoredObject(t *testing.T) {
	withSpec := func(spec string) []*manifest.Object {
		objects, err := manifest.Parse("crd.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, `+spec+`}}}}}]}}`)
		if err != nil {
			t.Fatal(err)
		}
		return objects
	}
	field := func(keywords string) string { return "properties: {note: {type: string}, f: {" + keywords + "}}" }
	const object = "type: object, properties: {a: {type: string}}"
	plain := field("type: integer")
	for _, c := range []struct {
		old, next       string
		newest, since29 report.Stored
	}{
		{plain, field("type: integer, maximum: 10"), report.Invalid, report.Stuck},
		{plain, plain + ", required: [f]", report.Frozen, report.Stuck},
		{plain, plain + ", x-kubernetes-validations: [{rule: '!has(self.f) || self.f < 10'}]", report.Frozen, report.Stuck},
		{plain, "properties: {note: {type: string}}", report.Pruned, report.Pruned},
		{field("type: integer, nullable: true"), plain, report.Pruned, report.Pruned},
		{field(object + ", x-kubernetes-preserve-unknown-fields: true"), field(object), report.Pruned, report.Pruned},
		{field("type: object, additionalProperties: {type: string}"), field(object), report.Pruned, report.Pruned},
		{field(object), plain, report.Retyped, report.Retyped},
		{plain, field("type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]"), "", ""},
	} {
		for target, want := range map[compat.Target]report.Stored{{}: c.newest, {From: 29, To: 34}: c.since29} {
			findings, err := Compare(t.Context(), patches.NewEngine(), withSpec(c.old), withSpec(c.next), target)
			if err != nil {
				t.Fatal(err)
			}
			judged := 0
			for _, f := range findings {
				if f.StoredOn != "" {
					judged++
				}
				if f.Effect == report.Breaking && f.Rule != "min-version" && f.Stored != want {
					t.Errorf("%s, on %q: %s is %q, want %q", c.next, target, f.Rule, f.Stored, want)
				}
			}
			if judged == 0 {
				t.Errorf("%s: no stored object was tried: %+v", c.next, findings)
			}
		}
	}
}
