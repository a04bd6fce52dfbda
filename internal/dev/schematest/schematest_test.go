package schematest_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
)

func TestSchemasCoverEachKeywordAndMostHaveObjects(t *testing.T) {
	const seeds = 100
	var all strings.Builder
	withObjects := 0
	for seed := range uint64(seeds) {
		g := schematest.New(seed)
		object := schematest.CRD("example.com", g.Spec())
		all.Write(object.Root.JSON())
		validator, err := apiserver.New(crd.Of(object), schematest.Version)
		if err != nil {
			t.Fatal(err)
		}
		if len(g.Objects(validator, 3)) > 0 {
			withObjects++
		}
	}
	if withObjects < seeds*3/4 {
		t.Errorf("only %d of %d schemas have an object", withObjects, seeds)
	}
	for _, keyword := range strings.Fields(`default nullable int-or-string list-type list-map-keys map-type preserve-unknown-fields
		enum minimum maximum multipleOf maxLength format pattern required additionalProperties allOf anyOf oneOf not validations`) {
		if !strings.Contains(all.String(), keyword+`":`) {
			t.Errorf("no schema has %s", keyword)
		}
	}
}

func TestEqualSeedsGiveEqualSchemasAndEdits(t *testing.T) {
	for seed := range uint64(10) {
		a, b := schematest.New(seed), schematest.New(seed)
		if !reflect.DeepEqual(a.Edit(a.Spec()), b.Edit(b.Spec())) {
			t.Errorf("seed %d gave two results", seed)
		}
	}
}
