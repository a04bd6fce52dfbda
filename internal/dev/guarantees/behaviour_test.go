//go:build corpus

package guarantees

import (
	"fmt"
	"net/http"
	"slices"
	"sort"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
)

// A server stops a rule that does too much work, so each case is tried at the largest size that the original finishes.
func TestBehaviourRealServersTakeTheLargestObjectsThatTheOriginalDoes(t *testing.T) {
	const texts = "{type: array, maxItems: 2000, items: {type: string, maxLength: 20}}"
	each := func(count int, item func(n int) any) (items []any) {
		for n := range count {
			items = append(items, item(n))
		}
		return items
	}
	words := func(stem string, count int) []any { return each(count, func(n int) any { return fmt.Sprint(stem, n) }) }
	type largeCase struct {
		loweredCRD
		group  string
		object map[string]any
	}
	var cases []largeCase
	for at, c := range []struct {
		fields, rule string
		most         int
		spec         func(size int) map[string]any
	}{
		{"a: " + texts + ", b: " + texts, "!sets.intersects(self.a, self.b)", 512,
			func(size int) map[string]any { return map[string]any{"a": words("a", 2000), "b": words("b", size)} }},
		{"a: {type: array, maxItems: 400, items: {type: object, properties: {p: {type: object, properties: {q: {type: integer}}}}}}",
			"self.a.all(x, self.a.exists_one(y, x.?p.q.orValue(0) == y.?p.q.orValue(0)))", 400,
			func(size int) map[string]any {
				return map[string]any{"a": each(size, func(n int) any { return map[string]any{"p": map[string]any{"q": int64(n)}} })}
			}},
		{"a: {type: array, maxItems: 24000, items: {type: string, maxLength: 45, x-kubernetes-validations: [{rule: isIP(self)}]}}, " +
			"b: {type: array, maxItems: 12000, items: {type: string, maxLength: 45, x-kubernetes-validations: [{rule: isIP(self)}]}}", "true", 1,
			func(int) map[string]any {
				address := func(n int) any { return fmt.Sprintf("2001:db8:aaaa:bbbb:cccc:dddd:1000:%x", 4096+n) }
				return map[string]any{"a": each(12000, address), "b": each(12000, address)}
			}},
	} {
		var spec schematest.Schema
		if err := yaml.Unmarshal(fmt.Appendf(nil, "{type: object, properties: {%s}, x-kubernetes-validations: [{rule: %q}]}", c.fields, c.rule), &spec); err != nil {
			t.Fatal(err)
		}
		large := largeCase{group: fmt.Sprintf("large%d.example.com", at)}
		large.original = schematest.CRD(large.group, spec)
		original := validator(t, large.original)
		size := sort.Search(c.most, func(n int) bool {
			_, refusals := original.Create(widget(large.group, c.spec(n+1)))
			return len(refusals) > 0
		})
		if size == 0 {
			t.Fatalf("%s takes no object", c.rule)
		}
		large.object = widget(large.group, c.spec(size))
		cases = append(cases, large)
	}
	onCELServers(t, func(t *testing.T, server *servers.Server) {
		for _, c := range cases {
			c.lowered, c.target = c.original.Clone(), compat.Target{From: min(server.Minor, compat.CELOptionals.Since()-1), To: compat.Newest}
			patches.NewEngine().Lower(c.lowered, c.target, nil)
			widgets := "/apis/" + c.group + "/v1/namespaces/default/widgets"
			servertest.Install(t, server, c.lowered, widgets)
			if reply, ok := send(t, server, http.MethodPost, widgets+"?dryRun=All", c.object); !ok {
				t.Errorf("%s\n%.300s", c.loweredCRD, reply.Get("message").Text())
			}
		}
	})
}

func TestBehaviourRealServersJudgeEachOlderSpellingAsTheOriginal(t *testing.T) {
	const perSide = 12
	spellings := append(stringSpellings(t), objectSpellings(t)...)
	// 1.34 gets what a target from 1.25 on would give it.
	for version, release := range map[string]compat.Version{"1.21": 21, "1.25": 25, "1.34": 25} {
		t.Run(version, func(t *testing.T) {
			engine, trial := patches.NewEngine(), envtest.Trial{SkipKubectl: true, Keep: true}
			for _, s := range spellings {
				trial.CRDs = append(trial.CRDs, s.lowered(t, engine, release))
				original, taken := validator(t, s.original), map[*[]*manifest.Object]int{}
				for _, object := range slices.DeleteFunc(slices.Clone(s.objects), func(o map[string]any) bool { return release < compat.CEL.Since() && isUndecided(o) }) {
					side := &trial.Valid
					if _, refusals := original.Create(object); len(refusals) > 0 {
						side = &trial.Invalid
					}
					taken[side]++
					if taken[side] <= perSide {
						*side = append(*side, objectOf(t, object))
					}
				}
			}
			_, findings, err := start(t, version).Try(t.Context(), trial)
			if err != nil {
				t.Fatal(err)
			}
			for _, f := range findings {
				t.Errorf("%s: %s", f.CRD, f.Message)
			}
		})
	}
}
