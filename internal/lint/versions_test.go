package lint

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

const plainVersion = "{name: v1, served: true, storage: true, %s schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, %s}}}}}"

func TestAFieldThatTheStorageVersionLacksIsPruned(t *testing.T) {
	const a, keep = "properties: {a: {type: string}}", "x-kubernetes-preserve-unknown-fields: true"
	list := func(item string) string { return "properties: {l: {type: array, items: {type: object, " + item + "}}}" }
	for _, c := range []struct {
		stored, served string
		want           []string
	}{
		{a, "properties: {a: {type: string}, b: {type: object, " + a + "}}", []string{"spec.b"}},
		{list("description: x"), list(a), []string{"spec.l[*].a"}},
		{a, "additionalProperties: {type: string}", []string{"spec"}},
		{a, keep, []string{"spec"}},
		{keep, a, nil},
		{"additionalProperties: {type: string}", a, nil},
		{a, "description: fewer fields", nil},
	} {
		served := "{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, " + c.served + "}}}}}"
		d := definitionWith(t, "versions: ["+fmt.Sprintf(plainVersion, "", c.stored)+", "+served+"]")
		storage, err := schema.OfVersion(d, "v1")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range VersionPrunes(t.Context(), d) {
			got = append(got, f.Path)
			witness, err := manifest.ParseNode("witness", f.Witness)
			if err != nil || schema.Spell(storage.Pruned(schema.ValueOf(witness))) == string(f.Witness) {
				t.Errorf("%s: the storage version keeps all of %s (%v)", c.served, f.Witness, err)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s stored as %s: got %q, want %q", c.served, c.stored, got, c.want)
		}
		d.Spec().Ensure("conversion").Set("strategy", manifest.NewString("Webhook"))
		if found := VersionPrunes(t.Context(), d); len(found) > 0 {
			t.Errorf("with a webhook: %+v", found)
		}
	}
}

func TestAVersionsSettingsAreHeldToItsSchema(t *testing.T) {
	for settings, want := range map[string]string{
		"subresources: {status: {}},": "status-undeclared/Declare a status that keeps any field/Turn the subresource off",
		"additionalPrinterColumns: [{name: A, type: integer, jsonPath: .spec.size + (.spec.size * 2)}],": "dead-path/Remove the column",
		"additionalPrinterColumns: [{name: A, type: integer, jsonPath: .spec.sise}],":                    "dead-path/Point it at .spec.size/Remove the column",
		"additionalPrinterColumns: [{name: A, type: integer, jsonPath: .spec.size}],":                    "",
	} {
		d := definitionWith(t, "versions: ["+fmt.Sprintf(plainVersion, settings, "properties: {size: {type: integer}}")+"]")
		if got := brief(Check(t.Context(), subjectOf(d))); got != want {
			t.Errorf("%s\n got %s\nwant %s", settings, got, want)
		}
	}
}

func TestTheOmittedZerosAreTheKeysThatUpstreamsTypesLeaveOut(t *testing.T) {
	d := definitionWith(t, "preserveUnknownFields: false, versions: ["+fmt.Sprintf(plainVersion,
		"deprecated: false, subresources: {}, selectableFields: [], additionalPrinterColumns: [{name: A, type: date, priority: 0, description: '', jsonPath: .metadata.creationTimestamp}],",
		`required: [], nullable: false, default: {}, properties: {nullable: {type: integer, minimum: 0, default: 0, exclusiveMinimum: false}, required: {type: object, properties: {}},
		l: {type: array, uniqueItems: false, default: [], items: {type: string, pattern: '', enum: ['']}}, m: {type: object, additionalProperties: {type: boolean, title: '', default: false}}}`)+"]")
	returned, err := apiserver.RoundTrip(d)
	if err != nil {
		t.Fatal(err)
	}
	var want, got [][]string
	for node := range d.Spec().All() {
		keys := finding.KeysTo(d.Root, node)
		kept := returned
		for _, key := range keys {
			if kept.Is(manifest.List) {
				kept = kept.Children[0]
			} else {
				kept = kept.Get(key)
			}
		}
		if kept == nil && node.Key != "preserveUnknownFields" {
			want = append(want, keys)
		}
	}
	for _, f := range Check(t.Context(), subjectOf(d)) {
		got = append(got, f.Fixes[0].Edits[0].Keys)
	}
	if len(want) < 10 || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestACancelledCheckStopsBeforeItsSearches(t *testing.T) {
	d := definitionWith(t, "versions: ["+fmt.Sprintf(plainVersion, "", "properties: {a: {type: integer}}, x-kubernetes-validations: [{rule: self.a > 0}]")+"]")
	ctx, cancel := context.WithCancel(t.Context())
	before := Check(ctx, subjectOf(d))
	cancel()
	if after := Check(ctx, subjectOf(d)); len(before) != 1 || len(after) != 0 {
		t.Errorf("got %s, and then %s", brief(before), brief(after))
	}
}

func TestOneNoteNamesTheRulesThatNoObjectReaches(t *testing.T) {
	// The search cannot steer through replace(), so it finds no valid key.
	const field = `{type: object, required: [key], properties: {key: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: "self.replace('a', 'bb').size() == 17"}]}, size: {type: integer}},
		x-kubernetes-validations: [{rule: self.size > 0}]}`
	findings := Check(t.Context(), subjectOf(definitionOf(t, "{type: object, properties: {a: "+field+", b: "+field+"}}")))
	if brief(findings) != "not-tried" {
		t.Errorf("got %+v", findings)
	}
}
