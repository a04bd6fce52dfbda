package apiserver

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Each trial moves a keyword of one case onto a field of another, or removes one, which often makes it invalid.
func TestSlimmingHidesNoErrorOfTheServer(t *testing.T) {
	var cases []*manifest.Object
	paths, _ := filepath.Glob("../../testdata/cases/*.yaml")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		objects, err := manifest.Parse(path, data)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, objects[0])
	}
	fieldsOf := func(object *manifest.Object) (schemas []*manifest.Node) {
		crd.Of(object).Walk(func(_ string, f *manifest.Field) bool {
			f.Schema.Delete(crd.XValidations)
			schemas = append(schemas, f.Schema)
			return true
		})
		return schemas
	}
	var keywords []*manifest.Node
	for _, object := range cases {
		for _, schema := range fieldsOf(object) {
			keywords = append(keywords, schema.Children...)
		}
	}
	var shared Definitions
	random, invalid := rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		object := cases[random.IntN(len(cases))].Clone()
		schemas, keyword := fieldsOf(object), keywords[random.IntN(len(keywords))]
		if schema := schemas[random.IntN(len(schemas))]; random.IntN(4) == 0 {
			schema.Delete(keyword.Key)
		} else {
			schema.Set(keyword.Key, keyword.Clone())
		}
		// A junctor may name any field, declared or not, at any depth.
		if random.IntN(2) == 0 {
			branch := manifest.NewMap()
			for at, schema := 0, branch; at <= random.IntN(2); at++ {
				schema = schema.Ensure("properties", schemas[random.IntN(len(schemas))].Key)
			}
			schemas[random.IntN(len(schemas))].Set("anyOf", manifest.NewList(branch))
		}
		whole, _ := validateWhole(visible(crd.Of(object), nil))
		// The first knows no other CRD, and the second all that have passed so far.
		for _, definitions := range []*Definitions{{}, &shared} {
			if slimmed := definitions.Validate(crd.Of(object), nil); len(slimmed) != len(whole) {
				t.Fatalf("%d errors, but %d when slimmed, in %s", len(whole), len(slimmed), object.Root.JSON())
			}
		}
		invalid += min(len(whole), 1)
	}
	if invalid < 300 {
		t.Errorf("only %d trials were invalid", invalid)
	}
}
