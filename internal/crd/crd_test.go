package crd_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

func node(t *testing.T, text string) *manifest.Node {
	t.Helper()
	parsed, err := manifest.ParseNode("crd.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func definition(t *testing.T, api, spec string) crd.Definition {
	t.Helper()
	return crd.Of(&manifest.Object{Root: node(t, "{apiVersion: apiextensions.k8s.io/"+api+", kind: CustomResourceDefinition, spec: "+spec+"}")})
}

func TestAPlaceWithADottedKeyIsFoundAgain(t *testing.T) {
	root := node(t, `{labels: {a.b: [1, 2], 'say "x"': 3, c/d: 4}}`)
	var check func(place crd.Place)
	check = func(place crd.Place) {
		if found, rest := crd.Follow(root, place.String()); found.End() != place.End() || rest != "" {
			t.Errorf("the text %s leads to %s", place, found)
		}
		if found, rest := crd.At(root, place.Path()); found.End() != place.End() || len(rest) > 0 {
			t.Errorf("the path %s leads to %s", place, found)
		}
		for _, child := range place.End().Children {
			check(append(slices.Clip(place), child))
		}
	}
	check(crd.Place{root})
}

func TestFollowReadsAServersSpelling(t *testing.T) {
	root := node(t, `{properties: {a: {}, a.b: {enum: [x]}, c/d: {}}}`)
	for text, want := range map[string]string{
		"properties[a.b].enum[0]": "/properties/a.b/enum/0 ",
		"properties.a.b.enum":     "/properties/a.b/enum ",
		"properties[c/d].type":    "/properties/c~1d type",
	} {
		if place, rest := crd.Follow(root, text); place.Pointer()+" "+rest != want {
			t.Errorf("%s: got %s and %q, want %s", text, place.Pointer(), rest, want)
		}
	}
}

func TestBothAPIVersionsGiveTheSameAnswers(t *testing.T) {
	const names = "group: example.com, names: {kind: Widget, plural: widgets}, "
	answers := func(d crd.Definition) string {
		return fmt.Sprintln(d.Served(), d.Storage(), d.Prunes(), d.HasStatus("v1"), d.Schema("v1").Get("type").Text(), d.NameOf("singular"), d.FieldPaths("v1")[0].Steps)
	}
	for _, d := range []crd.Definition{
		definition(t, "v1", "{"+names+`versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
  schema: {openAPIV3Schema: {type: object}}, additionalPrinterColumns: [{jsonPath: '.a[?(@.b=="c")].d'}]}]}`),
		definition(t, "v1beta1", "{"+names+`version: v1, preserveUnknownFields: false, subresources: {status: {}},
  validation: {openAPIV3Schema: {type: object}}, additionalPrinterColumns: [{JSONPath: '.a[0].d'}]}`),
	} {
		if got, want := answers(d), "[v1] v1 true true object widget a[*].d\n"; got != want {
			t.Errorf("%s: got %s, want %s", d.API(), got, want)
		}
	}
	if definition(t, "v1beta1", "{}").Prunes() {
		t.Error("a v1beta1 CRD prunes by default")
	}
}

func TestGatherUndoesSpreadWhereTheVersionsStillAgree(t *testing.T) {
	d := definition(t, "v1beta1", `{subresources: {status: {}}, validation: {openAPIV3Schema: {type: object}}, versions: [{name: v1}, {name: v2}]}`)
	d.Spread(crd.SharedKeys()...)
	d.Schema("v2").Set("maxProperties", manifest.NewInt(1))
	d.Gather(crd.SharedKeys()...)
	want := node(t, `{subresources: {status: {}}, versions: [
  {name: v1, schema: {openAPIV3Schema: {type: object}}}, {name: v2, schema: {openAPIV3Schema: {type: object, maxProperties: 1}}}]}`)
	if !d.Spec().Equal(want) {
		t.Errorf("got %s", d.Spec().JSON())
	}
}

func TestConstrainKeepsAKeywordThatIsThere(t *testing.T) {
	schema := node(t, `{maximum: 9}`)
	for _, keywords := range []string{"{minimum: 1}", "{maximum: 5}", "{maximum: 5}"} {
		crd.Constrain(schema, node(t, keywords))
	}
	if !schema.Equal(node(t, `{minimum: 1, maximum: 9, allOf: [{maximum: 5}]}`)) {
		t.Errorf("got %s", schema.JSON())
	}
}
