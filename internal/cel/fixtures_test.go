package cel

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// sample is a rule of testdata/rules.txt.
type sample struct {
	rule string
	// lowered has, by target, the rule's new text or "dropped".
	lowered map[string]string
}

func samples(t testing.TB) []sample {
	t.Helper()
	var all []sample
	for line := range strings.Lines(read(t, "testdata/rules.txt")) {
		switch line = strings.TrimRight(line, "\r\n"); {
		case line == "" || line[0] == '#':
		case line[0] == ' ':
			target, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
			all[len(all)-1].lowered[target] = text
		default:
			all = append(all, sample{rule: line, lowered: map[string]string{}})
		}
	}
	return all
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t testing.TB, text string) *manifest.Node {
	t.Helper()
	node, err := manifest.ParseNode("schema.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func target(t testing.TB, text string) compat.Target {
	t.Helper()
	parsed, _, err := compat.ParseTarget(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func selfSchema(t testing.TB) *manifest.Node { return parse(t, read(t, "testdata/self.yaml")) }

func withRule(schema *manifest.Node, rule string) *manifest.Node {
	return schema.Clone().Set(crd.XValidations, manifest.NewList(manifest.NewMap().Set(compile.RuleKey, manifest.NewString(rule))))
}

func object(properties *manifest.Node) *manifest.Node {
	return manifest.NewMap().Set("type", manifest.NewString("object")).Set("properties", properties)
}

// below puts a schema under a root, so that it is no resource.
func below(schema *manifest.Node) *manifest.Node { return object(manifest.NewMap().Set("f", schema)) }

func firstRule(schema *manifest.Node) string {
	if entries := schema.Get(crd.XValidations).Items(); len(entries) > 0 {
		return entries[0].Get(compile.RuleKey).Text()
	}
	return "dropped"
}

// outcomes returns the worst outcome on each release.
func outcomes(problems []Problem) map[compat.Version]compat.Outcome {
	worst := map[compat.Version]compat.Outcome{}
	for _, problem := range problems {
		for _, v := range problem.Releases {
			worst[v] = max(worst[v], problem.Outcome)
		}
	}
	return worst
}

// verdict is true, false or fails.
func verdict(x *compile.Expression, value *manifest.Node) string {
	self := x.Scope.Value(value)
	if result := x.Evaluate(self, self); !types.IsError(result) {
		return fmt.Sprint(result)
	}
	return "fails"
}

// values returns seeded values that the schema accepts. They come from small pools, so that fields often agree.
func values(t testing.TB, schema *manifest.Node, count int) []*manifest.Node {
	pools := parse(t, `{string: ["", a, a, b, ab, Ab], integer: [-1, 0, 1, 1, 2], number: [-1, 0, 0.5, 1, 1.5, 2], boolean: [true, false],
		"": [1, 0, a, b], keys: [a, b, a-b], embedded: {apiVersion: v1, kind: A, metadata: {name: a}}}`)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(pool *manifest.Node) *manifest.Node {
		return pool.Children[random.IntN(len(pool.Children))].Clone()
	}
	var generate func(schema *manifest.Node) *manifest.Node
	generate = func(schema *manifest.Node) *manifest.Node {
		kind := schema.Get("type").Text()
		switch {
		case schema.Get("nullable").IsTrue() && random.IntN(3) == 0:
			return &manifest.Node{}
		case schema.Get(crd.XEmbedded).IsTrue():
			return pools.Get("embedded").Clone()
		case schema.Get("enum") != nil:
			return pick(schema.Get("enum"))
		case schema.Get("example") != nil:
			return pick(schema.Get("example"))
		case kind == "array":
			list := manifest.NewList()
			for range random.IntN(3) {
				list.Append(generate(schema.Get("items")))
			}
			return list
		case kind != "object":
			return pick(pools.Get(kind))
		}
		value := manifest.NewMap()
		for _, property := range schema.Get("properties").Entries() {
			if random.IntN(5) > 0 {
				value.Set(property.Key, generate(property))
			}
		}
		if member := schema.Get("additionalProperties"); member != nil {
			for range random.IntN(4) {
				value.Set(pick(pools.Get("keys")).Value, generate(member))
			}
		}
		return value
	}
	all := make([]*manifest.Node, count)
	for at := range all {
		all[at] = generate(schema)
	}
	return all
}

func lowerFor(engine *Engine, schema *manifest.Node, to compat.Target) []report.Finding {
	findings, _ := engine.Lower(schema, false, to)
	return findings
}

// scopeOf returns the scope of a schema that is no resource, with all of its fields:
// a scope keeps those that a rule names, and this rule is the schema's own text.
func scopeOf(engine *Engine, schema *manifest.Node) *compile.Scope {
	return engine.rules.Entries(below(withRule(schema, string(schema.JSON()))), false)[0].Scope
}
