//go:build integration

package guarantees

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestARealServerTakesTheBoundsThatCostGivesAndNoMore(t *testing.T) {
	const text, texts = "{type: string}", "{type: array, items: {type: string}}"
	const record = "{type: object, properties: {name: {type: string}, tags: " + texts + "}}"
	ruled := func(schema, rule string) string {
		return strings.TrimSuffix(schema, "}") + `, x-kubernetes-validations: [{rule: "` + rule + `"}]}`
	}
	list := func(items string) string { return "{type: array, items: " + items + "}" }
	fields := map[string]string{
		"a pattern on each item":     ruled(texts, "self.all(x, x.matches('^[a-z]+$'))"),
		"unique items":               ruled(texts, "self.all(x, self.exists_one(y, x == y))"),
		"unique names":               ruled(list(record), "self.all(x, self.exists_one(y, x.name == y.name))"),
		"a rule inside a list":       list(ruled(text, "self.matches('^[a-z]+$')")),
		"a rule inside two lists":    list(list(ruled(text, "self.contains('a')"))),
		"nested macros":              ruled(list(record), "self.all(x, x.tags.all(y, y.contains(x.name)))"),
		"a map's values":             ruled("{type: object, additionalProperties: "+text+"}", "self.all(k, self[k].matches('^a+$'))"),
		"two strings":                ruled("{type: object, properties: {a: "+text+", b: "+text+"}}", "self.a.contains(self.b)"),
		"two lists":                  ruled("{type: object, properties: {a: "+texts+", b: "+texts+"}}", "self.a.all(x, self.b.exists(y, y.startsWith(x)))"),
		"a bound that is too large":  ruled("{type: array, maxItems: 100000, items: {type: string, maxLength: 5000}}", "self.all(x, x.matches('^[a-z]+$'))"),
		"a transition in a map list": "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: " + text + ", note: " + ruled(text, "self.contains(oldSelf)") + "}}}",
	}
	for _, version := range []string{"1.25", "1.34"} {
		server := servertest.Shared(t, version)
		for name, field := range fields {
			var schema schematest.Schema
			if err := yaml.Unmarshal([]byte("{type: object, properties: {f: "+field+"}}"), &schema); err != nil {
				t.Fatal(err)
			}
			crd := schematest.CRD("example.com", schema)
			costs, err := crdpatch.Cost(t.Context(), crdpatch.Options{Inputs: []string{"-"}, Stdin: bytes.NewReader(crd.Root.JSON()), Targets: []string{version}, NoConfig: true})
			if err != nil || len(costs.Costs) != 1 || len(costs.Costs[0].Bounds) == 0 {
				t.Fatalf("%s on %s: %v, %+v", name, version, err, costs)
			}
			bounds := costs.Costs[0].Bounds
			for raised := -1; raised < len(bounds); raised++ {
				bounded := crd.Clone()
				manifest.Walk(bounded.Schemas()[0].Root, func(f *manifest.Field) bool {
					for at, b := range bounds {
						if f.Path().String() == b.Path {
							f.Schema.Set(b.Keyword, manifest.NewInt(*b.Value+map[bool]int64{true: 1}[at == raised]))
						}
					}
					return true
				})
				reply, ok := servertest.Send(t, server, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", string(bounded.Root.JSON()))
				if ok != (raised < 0) {
					t.Errorf("%s on %s, with %+v and number %d raised: taken is %v: %.300s", name, version, bounds, raised, ok, reply.Get("message").Text())
				}
			}
		}
	}
}
