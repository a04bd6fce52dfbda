package edit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	crdHead = "kind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\nspec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, "
	v1      = "apiVersion: apiextensions.k8s.io/v1\n" + crdHead
	v1beta1 = "apiVersion: apiextensions.k8s.io/v1beta1\n" + crdHead
)

// withSchema returns a v1 CRD whose spec field has these keywords.
func withSchema(keywords string) string {
	return v1 + "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: " +
		"{type: object, properties: {spec: {type: object, " + keywords + "}}}}}]}"
}

func parse(t testing.TB, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func newRun(t testing.TB, patches string, options edit.Options) *edit.Run {
	t.Helper()
	root, err := manifest.ParseNode(config.FileName, []byte("patches:\n"+patches))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := config.FromNode(root, ".", nil)
	if err != nil {
		t.Fatal(err)
	}
	return edit.NewRun(loaded.Top.Patches, options)
}

func apply(t testing.TB, run *edit.Run, input string) ([]*manifest.Object, []report.Finding) {
	t.Helper()
	objects := parse(t, input)
	patched, findings, err := run.Apply(objects, 0)
	if err := errors.Join(err, run.Unmatched()); err != nil {
		t.Fatal(err)
	}
	if !objects[0].Root.Equal(parse(t, input)[0].Root) {
		t.Error("Apply changed its argument")
	}
	return patched, findings
}

// editCase is an object before and after one patch, and a part of the warning if there is one.
type editCase struct{ name, patch, before, after, warning string }

func runCases(t *testing.T, cases []editCase) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			patched, findings := apply(t, newRun(t, "- "+test.patch, edit.Options{}), test.before)
			want := parse(t, test.after)[0].Root
			// What is written must say it too, not only the tree.
			if got := parse(t, string(manifest.WriteYAML(patched)))[0].Root; !got.Equal(want) {
				t.Errorf("got  %s\nwant %s", got.JSON(), want.JSON())
			}
			if (len(findings) == 0) != (test.before == test.after) {
				t.Errorf("findings: %+v", findings)
			}
			var warnings string
			for _, finding := range findings {
				if finding.Severity == report.SeverityWarning {
					warnings += finding.Message + "\n"
				}
			}
			if !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
				t.Errorf("warnings are %q, want %q", warnings, test.warning)
			}
		})
	}
}

func TestFieldOperations(t *testing.T) {
	cases := []editCase{
		{"a new field can be required at once", "schema: {spec: {properties: {x: {type: string, required: true}}}}",
			"", "properties: {x: {type: string}}, required: [x]", ""},
		{"a null property takes its required entry along", "schema: {spec: {properties: {a: null}}}",
			"properties: {a: {}}, required: [a]", "", ""},
		{"values are text in a string field", "schema: {spec.a: {enum: [1.20, 010, on], default: 1.20}}",
			"properties: {a: {type: string}}", `properties: {a: {type: string, enum: ["1.20", "010", "on"], default: "1.20"}}`, ""},
		{"values are read by the types below, the patch's first", `schema: {spec: {default: {m: {k: on}, x: "3"}, properties: {x: {type: integer, minimum: "0.5"}}}}`,
			"properties: {m: {additionalProperties: {type: string}}, x: {type: string}}",
			`default: {m: {k: "on"}, x: 3}, properties: {m: {additionalProperties: {type: string}}, x: {type: integer, minimum: 0.5}}`, ""},
		{"null properties take the required list along", "schema: {spec: {properties: null}}", "properties: {a: {}}, required: [a]", "", ""},
		{"remove warns of a choice that needs the field", "remove: spec.a",
			"properties: {a: {}}, oneOf: [{required: [a]}, {}]", "oneOf: [{required: [a]}, {}]", "oneOf still requires"},
		{"a default merges", "schema: {spec: {default: {a: null, c: 3}}}", "default: {a: 1, b: 2}", "default: {b: 2, c: 3}", ""},
		{"a map's values are reached", `schema: {'spec["a.b"][*]': {maxLength: "5"}}`,
			"properties: {a.b: {additionalProperties: {}}}", "properties: {a.b: {additionalProperties: {maxLength: 5}}}", ""},
		{"branches are not fields", "schema: {spec.a: {minimum: 1}}",
			"properties: {a: {}}, not: {properties: {a: {}}}", "properties: {a: {minimum: 1}}, not: {properties: {a: {}}}", ""},
		{"remove reaches allOf", "remove: spec.a",
			"properties: {a: {}, b: {}}, allOf: [{required: [a, b]}]", "properties: {b: {}}, allOf: [{required: [b]}]", ""},
		{"opaque on a list gives up its keys", "opaque: spec.a",
			"properties: {a: {type: array, maxItems: 3, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {type: object, properties: {k: {}}}}}",
			"properties: {a: {type: array, maxItems: 3, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}}", "the list's keys"},
		{"opaque keeps immutability and its own default", "opaque: spec",
			"default: {}, properties: {a: {}}, x-kubernetes-validations: [{rule: has(self.a)}, {rule: self == oldSelf}]",
			"default: {}, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: self == oldSelf}]", "1 CEL rule"},
		{"opaque passes over scalars", "opaque: spec.*", "properties: {a: {type: string}, b: {type: object, additionalProperties: {}}}",
			"properties: {a: {type: string}, b: {type: object, x-kubernetes-preserve-unknown-fields: true}}", ""},
		{"embeddedMeta finds an object's metadata, and keeps what is there", "embeddedMeta: spec",
			"properties: {metadata: {properties: {name: {maxLength: 5}, labels: {}, annotations: {}, finalizers: {}}}}",
			"properties: {metadata: {properties: {name: {maxLength: 5}, labels: {}, annotations: {}, finalizers: {}, namespace: {type: string}}}}", ""},
		{"descriptions count characters, not bytes", "descriptions: {spec: 3}", "description: ééééé", "description: ééé", ""},
		{"a dot in a number ends no sentence", "descriptions: {spec: 14}", "description: Old. Use v1.20 now", "description: Old.", ""},
		{"a sentence may end at the limit", "descriptions: {spec: 9}", "description: One. Two. Three.", "description: One. Two.", ""},
		{"data named description stays", `descriptions: {"**": 0}`,
			"description: a, default: {description: b}, properties: {description: {description: c}}",
			"default: {description: b}, properties: {description: {}}", ""},
	}
	for at := range cases {
		cases[at].before, cases[at].after = withSchema(cases[at].before), withSchema(cases[at].after)
	}
	runCases(t, cases)
}

func TestV1beta1KeepsItsOwnForm(t *testing.T) {
	const (
		plain    = "{openAPIV3Schema: {type: object, properties: {a: {type: integer}}}}"
		bounded  = "{openAPIV3Schema: {type: object, properties: {a: {type: integer, minimum: 1}}}}"
		versions = "version: v1, versions: [{name: v1, storage: true}, {name: v2}]"
		shared   = v1beta1 + versions + ", validation: " + plain + "}"
		parted   = v1beta1 + "version: v1, versions: [{name: v1, storage: true, schema: " + plain + "}, {name: v2, schema: " + bounded + "}]}"
		single   = v1beta1 + "version: v1, validation: " + plain + "}"
		first    = "{name: v1, served: true, storage: true"
	)
	runCases(t, []editCase{
		{"a shared schema is edited in place", "schema: {a: {minimum: 1}}", shared, v1beta1 + versions + ", validation: " + bounded + "}", ""},
		{"a version selector parts it", "{schema: {a: {minimum: 1}}, version: v2}", shared, parted, ""},
		{"no change leaves it shared", "{schema: {a: {type: integer}}, version: v2}", shared, shared, ""},
		{"equal schemas are shared again", "schema: {a: {minimum: null}}", parted, shared, ""},
		{"useSchema shares it", "useSchema: v1", parted, shared, ""},
		{"spec.version follows the first version", "versions: {v1: null, v2: {storage: true}}", parted,
			v1beta1 + "version: v2, versions: [{name: v2, storage: true}], validation: " + bounded + "}", ""},
		{"shared subresources are parted", "versions: {v2: {subresources: null}}", v1beta1 + versions + ", subresources: {status: {}}}",
			v1beta1 + "version: v1, versions: [{name: v1, storage: true, subresources: {status: {}}}, {name: v2}]}", ""},
		{"the last version takes spec.version along", "versions: {v1: null}", single, v1beta1 + "versions: [], validation: " + plain + "}", ""},
		{"a lone spec.version stays alone", "versions: {v1: {served: true}}", single, single, ""},
		{"a new version needs no schema where nothing is pruned", "addVersion: v0", single,
			v1beta1 + "version: v1, versions: [" + first + "}, {name: v0, served: false, storage: false}], validation: " + plain + "}", ""},
		{"a new version has its own schema where fields are pruned", "addVersion: v0", v1beta1 + "preserveUnknownFields: false, version: v1, validation: " + plain + "}",
			v1beta1 + "preserveUnknownFields: false, version: v1, versions: [" + first + ", schema: " + plain + "}, {name: v0, served: false, storage: false, " +
				"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}", ""},
		{"the webhook has v1beta1's names", "conversion: {service: a/b}", shared, strings.TrimSuffix(shared, "}") + ", conversion: {strategy: Webhook, " +
			"conversionReviewVersions: [v1], webhookClientConfig: {service: {namespace: a, name: b, path: /convert}}}}", ""},
		{"opaque marks a structural schema", "opaque: .", single,
			v1beta1 + "version: v1, validation: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}", ""},
		{"opaque leaves any other unmarked", "opaque: a", v1beta1 + "version: v1, validation: {openAPIV3Schema: {properties: {a: {properties: {b: {}}}}}}}",
			v1beta1 + "version: v1, validation: {openAPIV3Schema: {properties: {a: {}}}}}", ""},
	})
}

func TestLabelsAndKustomizePatchesOnOtherKinds(t *testing.T) {
	object := func(kind, spec string) string {
		return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: a}, spec: {" + spec + "}}"
	}
	pods := func(labels string) string { return "template: {metadata: {labels: {" + labels + "}}}" }
	containers := func(list string) string { return object("Deployment", "template: {spec: {containers: ["+list+"]}}") }
	runCases(t, []editCase{
		{"a CronJob's pods lie deeper", "{labels: {a: b}, in: [templates, selectors]}",
			object("CronJob", "jobTemplate: {spec: {template: {}}}"), object("CronJob", "jobTemplate: {spec: {"+pods("a: b")+"}}"), ""},
		{"a Service gets no first selector", "{labels: {a: b}, in: selectors, optional: true}", object("Service", ""), object("Service", ""), ""},
		{"removal reaches expressions", "{labels: {a: null}, in: selectors}",
			object("DaemonSet", "selector: {matchLabels: {c: d}, matchExpressions: [{key: a}]}, "+pods("c: d")),
			object("DaemonSet", "selector: {matchLabels: {c: d}}, "+pods("c: d")), "selector changes"},
		{"a template that leaves its selector is a warning", "{labels: {a: c}, in: templates}",
			object("Deployment", "selector: {matchLabels: {a: b}}, "+pods("a: b")), object("Deployment", "selector: {matchLabels: {a: b}}, "+pods("a: c")), "no longer matches"},
		{"a rename onto the same value merges", "renameLabel: {a: b}", object("Service", "selector: {a: v, b: v}"), object("Service", "selector: {b: v}"), ""},
		{"a policy's selector is renamed", "renameLabel: {a: b}",
			object("NetworkPolicy", "podSelector: {matchLabels: {a: v}}"), object("NetworkPolicy", "podSelector: {matchLabels: {b: v}}"), ""},
		{"containers merge by name", `{patch: "{kind: Deployment, metadata: {name: x}, spec: {template: {spec: {containers: [{name: b, image: '1.0', stdin: true}]}}}}", target: {kind: Deployment}}`,
			containers("{name: b, image: old, args: ['no', '1']}, {name: c}"), containers("{name: b, image: '1.0', stdin: true, args: ['no', '1']}, {name: c}"), ""},
		{"a merge changes a value's type", `patch: "` + object("Deployment", "a: 0x10, b: '2', c: null") + `"`,
			object("Deployment", "a: text, b: 1, c: 1, d: 1.50, e: null, f: [], g: {}"), object("Deployment", "a: 16, b: '2', d: 1.5, e: null, f: [], g: {}"), ""},
		{"an annotation is text", `{patch: "{kind: Job, metadata: {name: a, annotations: {b: true}}}", target: {name: a}}`,
			object("Job", ""), strings.Replace(object("Job", ""), "name: a", "name: a, annotations: {b: 'true'}", 1), ""},
		{"a merge may rename", `{patch: "{kind: Deployment, metadata: {name: b}}", target: {name: a}, options: {allowNameChange: true}}`,
			object("Deployment", ""), strings.Replace(object("Deployment", ""), "name: a", "name: b", 1), ""},
	})
}

func TestAMergeCanDeleteAnObject(t *testing.T) {
	run := newRun(t, `- patch: "{$patch: delete, apiVersion: v1, kind: Secret, metadata: {name: a}}"`, edit.Options{})
	patched, _ := apply(t, run, "{apiVersion: v1, kind: Secret, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: b}}")
	if len(patched) != 1 || patched[0].Name() != "b" {
		t.Errorf("left %s", manifest.WriteYAML(patched))
	}
}

func TestAMatchInAnyVariantCounts(t *testing.T) {
	run := newRun(t, "- {schema: {spec: {properties: {a: {}}}}, since: 1.25}\n- remove: spec.a", edit.Options{})
	objects := parse(t, withSchema(""))
	if _, _, err := run.Apply(objects, 24); err != nil || run.Unmatched() == nil {
		t.Fatalf("before 1.25: %v, %v", err, run.Unmatched())
	}
	if _, _, err := run.Apply(objects, 25); err != nil || run.Unmatched() != nil {
		t.Errorf("from 1.25: %v, %v", err, run.Unmatched())
	}
}
