package patches

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var expand = strings.NewReplacer(
	"x-preserve", crd.XPreserve, "x-int-or-string", crd.XIntOrString, "x-embedded", crd.XEmbedded,
	"x-list-type", crd.XListType, "x-keys", crd.XListMapKeys, "x-map-type", crd.XMapType,
).Replace

// widget returns a CRD of the apiVersion with the given entries in its spec.
func widget(t *testing.T, api compat.API, spec string) *manifest.Object {
	t.Helper()
	return parse(t, "widget.yaml", expand(fmt.Sprintf(`apiVersion: %s
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget, plural: widgets}, scope: Cluster,
  %s}
`, api, spec)))
}

func version(name, flags, specSchema string) string {
	return fmt.Sprintf("{name: %s, %s, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}", name, flags, specSchema)
}

const (
	stored = "served: true, storage: true"
	served = "served: true, storage: false"
)

func assertNode(t *testing.T, got *manifest.Node, want string) {
	t.Helper()
	wanted, err := manifest.ParseNode("want.yaml", []byte(expand(want)))
	if err != nil {
		t.Fatal(err)
	}
	if !got.Equal(wanted) {
		t.Errorf("got  %s\nwant %s", got.JSON(), wanted.JSON())
	}
}

// mustLower returns the lowered CRD's schema of spec, and its losses apart from pruning at the root.
func mustLower(t *testing.T, object *manifest.Object, text string) (spec *manifest.Node, losses string) {
	t.Helper()
	engine, target := NewEngine(), parseTarget(t, text)
	var lost []string
	for _, f := range engine.Lower(object, target, nil) {
		if f.Severity == report.SeverityError || f.File == "" || f.Line == 0 {
			t.Fatalf("%+v", f)
		}
		if f.Effect == report.Weakened && f.Rule != pruningRule.name {
			lost = append(lost, fmt.Sprint(f.Path, " ", f.Impact))
		}
	}
	assertSettled(t, engine, object, target)
	return object.Schemas()[0].Root.Get("properties", "spec"), strings.Join(slices.Compact(slices.Sorted(slices.Values(lost))), ", ")
}

type schemaCase struct{ name, target, schema, want, losses string }

func runSchemaCases(t *testing.T, build func(*testing.T, string) *manifest.Object, cases []schemaCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, losses := mustLower(t, build(t, c.schema), c.target)
			assertNode(t, got, cmp.Or(c.want, c.schema))
			if losses != c.losses {
				t.Errorf("losses: got %q, want %q", losses, c.losses)
			}
		})
	}
}

func oneVersion(t *testing.T, schema string) *manifest.Object {
	t.Helper()
	return widget(t, compat.V1, "versions: ["+version("v1", stored, schema)+"]")
}

func TestEquivalentSpellingsComeBeforeRemoval(t *testing.T) {
	const both = "anyOf: [{type: integer}, {type: string}]"
	runSchemaCases(t, oneVersion, []schemaCase{
		{"int-or-string", "1.14", "{x-int-or-string: true}", "{" + both + "}", ""},
		{"int-or-string stays where known", "1.15", "{x-int-or-string: true}", "", ""},
		{"int-or-string beside anyOf", "1.14", "{x-int-or-string: true, anyOf: [{maximum: 1}]}", "{anyOf: [{maximum: 1}], allOf: [{" + both + "}]}", ""},
		{"int-or-string with an idle format", "1.14", "{x-int-or-string: true, format: int-or-string}", "{" + both + "}", ""},
		{"int-or-string with a string format", "1.14", "{x-int-or-string: true, format: duration}", "{anyOf: [{type: integer}, {type: string, format: duration}]}", ""},
		{"nullable number", "1.13", "{type: integer, format: int32, nullable: true, minimum: 1}", "{allOf: [{type: integer, format: int32}], minimum: 1}", ""},
		{"nullable string", "1.13", "{type: string, format: date, nullable: true}", "{allOf: [{type: string}], format: date}", ""},
		{"nullable stays where known", "1.14", "{type: string, nullable: true}", "", ""},
		{"zero values", "1.11", "{type: string, nullable: false, x-int-or-string: false, x-embedded: false}", "{type: string}", ""},
		{"formats in the branches of a string", "1.11", "{type: string, anyOf: [{format: ipv4}, {format: ipv6}]}", "", ""},
		{"a format in one branch", "1.15", "{type: string, oneOf: [{maxLength: 1}, {format: date}]}", "{type: string, oneOf: [{maxLength: 1}, {allOf: [{format: date}]}]}", ""},
		{"null in an enum", "1.24", "{type: string, nullable: true, enum: [a, null]}", "{type: string, nullable: true, enum: [a]}", ""},
		{"only null in an enum", "1.24", "{type: string, enum: [null]}", "{type: string, not: {}}", ""},
		{"named group", "1.29", `{type: string, pattern: '(?<a>x)[(?<]\(?<b\Q(?<\E'}`, `{type: string, pattern: '(?P<a>x)[(?<]\(?<b\Q(?<\E'}`, ""},
		{"class alias", "1.30", `{type: string, pattern: '\p{Letter}\P{^greek}[\p{ASCII}]\p{Lu}'}`, `{type: string, pattern: '\p{L}\P{^Greek}[\x{0}-\x{7F}]\p{Lu}'}`, ""},
		{"bound outside int32", "1.36", "{type: integer, format: int32, maximum: 4294967295}", "{type: integer, format: int64, maximum: 4294967295}", ""},
		{"bound outside int32 stays where harmless", "1.35", "{type: integer, format: int32, maximum: 4294967295}", "", ""},
		{"default outside int32", "1.36", "{type: integer, format: int32, default: 4294967295}", "{type: integer, format: int64, default: 4294967295}", ""},
		{"fractional bound", "1.36", "{type: integer, minimum: 0.5, exclusiveMinimum: true, maximum: -0.5}", "{type: integer, minimum: 1, maximum: -1}", ""},
		{"bound at the edge of int64", "1.30", "{type: integer, maximum: 9223372036854775807}", "{type: integer}", ""},
		{"a fractional multiple, which the newest release misjudges too", "1.21", "{type: number, multipleOf: 0.01}", "", ""},
		{
			"a default that lacks a required field", "1.21", "{type: object, default: {}, required: [a], properties: {a: {type: string, default: x}}}",
			"{type: object, default: {a: x}, required: [a], properties: {a: {type: string, default: x}}}", "",
		},
		{"a closed branch stays where allowed", "1.31", "{type: object, allOf: [{additionalProperties: false}]}", "", ""},
		{"a closed branch stays where no structure is demanded", "1.14", "{type: object, allOf: [{additionalProperties: false}]}", "", ""},
		{"atomic list", "1.15", "{type: array, items: {type: string}, x-list-type: atomic}", "{type: array, items: {type: string}}", ""},
	})
}

func TestWhatLeanedOnARemovedThingIsLoosened(t *testing.T) {
	runSchemaCases(t, oneVersion, []schemaCase{
		{
			"a closed branch", "1.30", "{type: object, anyOf: [{additionalProperties: false, required: [a]}], oneOf: [{additionalProperties: false}, {required: [a]}]}",
			"{type: object, anyOf: [{required: [a]}]}", "spec validation",
		},
		{
			"required and minProperties", "1.15",
			"{type: object, required: [a, b], minProperties: 2, properties: {a: {type: string, default: x}, b: {type: string}}}",
			"{type: object, required: [b], minProperties: 1, properties: {a: {type: string}, b: {type: string}}}",
			"spec validation, spec.a defaulting",
		},
		{
			"oneOf keeps its meaning", "1.15",
			"{type: object, properties: {a: {type: string, default: p}}, oneOf: [{required: [a], properties: {a: {enum: [p]}}}, {properties: {a: {enum: [q]}}}]}",
			"{type: object, properties: {a: {type: string}}, oneOf: [{properties: {a: {enum: [p]}}}, {required: [a], properties: {a: {enum: [q]}}}]}",
			"spec.a defaulting",
		},
		{
			"a branch far above", "1.15",
			"{type: array, items: {type: object, properties: {a: {type: string, default: p}}}, not: {items: {properties: {a: {enum: [q]}}}}}",
			"{type: array, items: {type: object, properties: {a: {type: string}}}, not: {items: {required: [a], properties: {a: {enum: [q]}}}}}",
			"spec[*].a defaulting",
		},
		{
			"a branch that counts fields", "1.15",
			"{type: object, properties: {a: {type: string, default: p}}, allOf: [{minProperties: 1}, {required: [b]}]}",
			"{type: object, properties: {a: {type: string}}, allOf: [{required: [b]}]}",
			"spec validation, spec.a defaulting",
		},
		{
			"an enum of whole objects", "1.15",
			"{type: object, properties: {a: {type: string, default: p}}, enum: [{a: p}]}", "{type: object, properties: {a: {type: string}}}",
			"spec validation, spec.a defaulting",
		},
		{
			"a set of objects", "1.16", "{type: array, x-list-type: set, items: {type: object, x-map-type: atomic}}",
			"{type: array, items: {type: object}}", "spec merge, spec[*] merge",
		},
		{"whole numbers inside an enum's values", "1.17", "{type: array, items: {type: integer}, enum: [[80]]}", "{type: array, items: {type: integer}}", "spec validation"},
		{
			"an embedded resource whose kind had a default", "1.15", "{type: object, x-embedded: true, properties: {kind: {type: string, default: Pod}}}",
			"{type: object, properties: {apiVersion: {type: string}, kind: {type: string}, metadata: {type: object, x-preserve: true}}}", "spec validation, spec.kind defaulting",
		},
		{"a strict format under not", "1.15", "{type: string, maxLength: 9, not: {format: email}}", "{type: string, maxLength: 9}", "spec validation"},
		{
			"an embedded resource", "1.14", "{type: object, x-embedded: true, properties: {kind: {type: string, default: Pod}}}",
			"{type: object, required: [apiVersion], properties: {kind: {type: string}}}", "spec validation, spec.kind defaulting",
		},
	})
}

func TestAnObjectWithAnItemsKeyGoesUndescribedAndUnpruned(t *testing.T) {
	const holder = "{type: object, properties: {items: {type: string}}}"
	runSchemaCases(t, oneVersion, []schemaCase{
		{"a property", "1.14", "{type: object, required: [a], properties: {a: " + holder + "}}", "{type: object, required: [a]}", "spec.a validation"},
		{"with pruning", "1.15", "{type: object, properties: {a: " + holder + "}}", "{type: object, x-preserve: true}", "spec pruning, spec.a validation"},
		{"outside a list on 1.16", "1.16", "{type: object, properties: {a: " + holder + "}}", "", ""},
		{"a list's item", "1.16", "{type: array, maxItems: 2, items: " + holder + "}", "{maxItems: 2, x-preserve: true}", "spec pruning, spec[*] validation"},
		{"a list's item without pruning", "1.11", "{type: array, items: " + holder + "}", "{type: array}", "spec[*] validation"},
		{"a map's value", "1.15", "{type: object, additionalProperties: " + holder + "}", "{type: object, x-preserve: true}", "spec pruning, spec[*] validation"},
		{
			"named in a branch too", "1.11", "{type: object, properties: {a: " + holder + "}, anyOf: [{required: [a], properties: {a: {minProperties: 1}}}]}",
			"{type: object, anyOf: [{required: [a]}]}", "spec.a validation",
		},
	})
}

func TestOneSchemaAcceptsEachServedVersion(t *testing.T) {
	twoVersions := func(t *testing.T, schemas string) *manifest.Object {
		first, second, _ := strings.Cut(schemas, " | ")
		return widget(t, compat.V1, "versions: ["+version("v1", stored, first)+", "+version("v2", served, second)+", "+
			version("v3", "served: false, storage: false", "{type: boolean}")+"]")
	}
	runSchemaCases(t, twoVersions, []schemaCase{
		{"equal", "1.14", "{type: string, description: a} | {type: string, description: b}", "{type: string, description: a}", ""},
		{"types", "1.14", "{type: string, maxLength: 3} | {type: integer}", "{anyOf: [{type: string, maxLength: 3}, {type: integer}]}", "spec validation"},
		{"enums", "1.14", "{type: string, enum: [a, b], pattern: a} | {type: string, enum: [b, c]}", "{type: string, enum: [a, b, c]}", "spec validation"},
		{
			"bounds", "1.14", "{type: integer, minimum: 1, exclusiveMinimum: true, maximum: 5} | {type: integer, minimum: 1, maximum: 9, exclusiveMaximum: true}",
			"{type: integer, minimum: 1, maximum: 9, exclusiveMaximum: true}", "spec validation",
		},
		{"nullable in one", "1.13", "{type: string} | {type: string, nullable: true}", "{allOf: [{type: string}]}", ""},
		{
			"fields", "1.14", "{type: object, required: [a, b], properties: {a: {type: string}, b: {type: string}}} | {type: object, required: [a], properties: {a: {type: string}, c: {type: integer}}}",
			"{type: object, required: [a], properties: {a: {type: string}, b: {type: string}, c: {type: integer}}}", "spec validation",
		},
		{
			"one is a resource", "1.14", "{type: object, x-embedded: true, properties: {a: {type: string}}} | {type: object, properties: {kind: {type: string, enum: [A]}}}",
			"{type: object, properties: {a: {type: string}, kind: {type: string}}}", "spec validation, spec.kind validation",
		},
		{
			"one's list keeps anything", "1.14", "{type: array, x-preserve: true, items: {type: object}} | {type: array, items: {type: object, properties: {a: {type: string}}}}",
			"{type: array, items: {type: object}}", "spec[*].a validation",
		},
		{"one takes anything", "1.14", "{type: object, properties: {a: {type: string}}} | {type: object, x-preserve: true}", "{type: object}", "spec.a validation"},
	})
}

func TestV1beta1IsRaisedWithoutPruningAnything(t *testing.T) {
	beta := func(t *testing.T, schema string) *manifest.Object {
		return widget(t, compat.V1beta1, "version: v1, validation: {openAPIV3Schema: {properties: {spec: "+schema+"}}}")
	}
	const anything = "{nullable: true, x-preserve: true}"
	runSchemaCases(t, beta, []schemaCase{
		{
			"each object", "1.22", "{type: object, properties: {a: {type: array, items: {type: object}}, b: {type: object, additionalProperties: {type: object}}}}",
			"{type: object, x-preserve: true, properties: {a: {type: array, items: {type: object, x-preserve: true}}, b: {type: object, additionalProperties: {type: object, x-preserve: true}}}}", "",
		},
		{"any further key", "1.22", "{type: object, additionalProperties: true}", "{type: object, x-preserve: true}", ""},
		{"no type", "1.22", "{}", anything, ""},
		{"no items", "1.22", "{type: array}", "{type: array, items: " + anything + "}", ""},
		{"anyOf", "1.22", "{anyOf: [{type: string}, {type: integer}]}", "{anyOf: [{type: integer}, {type: string}], x-int-or-string: true, nullable: true}", ""},
		{"a type under allOf", "1.22", "{allOf: [{type: integer, format: int32}]}", "{type: integer, format: int32, nullable: true}", ""},
		{
			"a field that only a branch names", "1.22", "{type: object, anyOf: [{type: object, properties: {a: {minLength: 1}}}]}",
			"{type: object, x-preserve: true, properties: {a: " + anything + "}, anyOf: [{properties: {a: {minLength: 1}}}]}", "",
		},
		{"oneOf", "1.22", "{oneOf: [{type: string}, {type: integer}]}", "{anyOf: [{type: integer}, {type: string}], x-int-or-string: true, nullable: true}", ""},
		{
			"a field that only allOf types", "1.22", "{type: object, allOf: [{properties: {a: {type: string}}}]}",
			"{type: object, x-preserve: true, properties: {a: {type: string}}, allOf: [{properties: {a: {}}}]}", "",
		},
		{
			"a oneOf is lost where it stood", "1.22", "{type: object, properties: {a: {}}, oneOf: [{properties: {a: {type: string}}}, {properties: {a: {type: boolean}}}]}",
			"{type: object, x-preserve: true, properties: {a: " + anything + "}}", "spec validation",
		},
		{"free-form JSON keeps its null", "1.22", "{x-preserve: true}", anything, ""},
		{
			"int-or-string with limits", "1.22", "{anyOf: [{type: string, pattern: a}, {type: integer, minimum: 1}]}",
			"{anyOf: [{type: integer}, {type: string}], x-int-or-string: true, nullable: true, pattern: a, minimum: 1}", "",
		},
		{
			"a type that all branches share", "1.22", "{oneOf: [{type: object, required: [a]}, {type: object, required: [b]}]}",
			"{type: object, nullable: true, x-preserve: true, oneOf: [{required: [a]}, {required: [b]}]}", "",
		},
		{
			"a branch that refuses a null", "1.22", "{type: object, properties: {a: {type: string, nullable: true}}, not: {required: [a], properties: {a: {type: string}}}}",
			"{type: object, x-preserve: true, properties: {a: {type: string, nullable: true}}}", "spec validation",
		},
		{
			"a branch that names metadata", "1.22", "{type: object, properties: {n: {type: integer}}, allOf: [{properties: {metadata: {required: [labels]}, n: {minimum: 1}}}]}",
			"{type: object, x-preserve: true, properties: {n: {type: integer}}, allOf: [{properties: {n: {minimum: 1}}}]}", "spec validation",
		},
		{"types under oneOf", "1.22", "{oneOf: [{type: string}, {type: boolean}]}", anything, "spec validation"},
	})
}

func TestANonStructuralSchemaForfeitsWhatDemandsStructure(t *testing.T) {
	object := widget(t, compat.V1beta1, `version: v1, preserveUnknownFields: false, validation: {openAPIV3Schema: {type: object, properties: {spec:
    {type: object, x-map-type: atomic, properties: {a: {x-int-or-string: true}, b: {}}}}}}`)
	spec, _ := mustLower(t, object, "1.17..1.21")
	assertNode(t, spec, "{type: object, x-map-type: atomic, properties: {a: {anyOf: [{type: integer}, {type: string}]}, b: {}}}")
	if (definitionOf(object)).Prunes() {
		t.Error("it still asks for pruning")
	}
}
