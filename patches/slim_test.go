package patches

import (
	"math/rand/v2"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdpatch/crdpatch/manifest"
)

// Each trial moves a keyword of one case onto a field of another, or removes one, which often makes it invalid.
func TestSlimmingHidesNoErrorOfTheServer(t *testing.T) {
	cases := readCRDs(t, "../testdata/cases/*.yaml")
	fieldsOf := func(object *manifest.Object) (schemas []*manifest.Node) {
		crd{object}.walk(func(_ string, f *manifest.Field) bool {
			f.Schema.Delete(xValidations)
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
	random, invalid := rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		object := cases[random.IntN(len(cases))].Clone()
		schemas, keyword := fieldsOf(object), keywords[random.IntN(len(keywords))]
		if schema := schemas[random.IntN(len(schemas))]; random.IntN(4) == 0 {
			schema.Delete(keyword.Key)
		} else {
			schema.Set(keyword.Key, keyword.Clone())
		}
		whole := errorCount(t, object, false)
		if slimmed := errorCount(t, object, true); (slimmed > 0) != (whole > 0) {
			t.Fatalf("%d errors, but %d when slimmed, in %s", whole, slimmed, object.Root.JSON())
		}
		invalid += min(whole, 1)
	}
	if invalid < 300 {
		t.Errorf("only %d trials were invalid", invalid)
	}
}

func errorCount(t *testing.T, object *manifest.Object, slimmed bool) int {
	t.Helper()
	definition, err := decode(crd{object}, nil, slimmed)
	if err != nil {
		t.Fatal(err)
	}
	return len(validation.ValidateCustomResourceDefinition(t.Context(), definition))
}
