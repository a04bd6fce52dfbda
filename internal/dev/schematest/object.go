package schematest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/schema"
)

var words = []string{
	"a", "b", "ab", "abc", "", "a1", "A", "aab", "1", "a b", "abcd", "abcde", "bbbbbbb", "é", "YQ==", "5s",
	"2024-01-31", "2024-01-31T10:00:00Z", "192.0.2.1", "192.0.2.0/24", "::1", "123e4567-e89b-42d3-a456-426614174000",
	"2001:db8::/32", "::ffff:192.0.2.1", "192.0.02.1", "fe80::1%a", "1.2.3", "1Gi", "a.b", "https://a/b",
}

// Objects returns up to count objects that the validator accepts on create; fewer, or none, for
// a schema that is hard to meet. None has a field that is pruned, or a null that is not nullable.
func (g *Generator) Objects(v *apiserver.Validator, count int) []map[string]any {
	var objects []map[string]any
	for tries := 0; tries < 2*count && len(objects) < count; tries++ {
		object := map[string]any{
			"apiVersion": v.APIVersion,
			"kind":       v.Kind,
			"metadata":   map[string]any{"name": fmt.Sprintf("object-%d", len(objects))},
			"spec":       g.value(v.Schema.Field("spec")),
		}
		if _, refusals := v.Create(object); len(refusals) == 0 && object["spec"] != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// value draws until the field's own schema is met, and gives up with the last draw.
func (g *Generator) value(s *schema.Schema) any {
	if s.Nullable && len(s.Enum) == 0 && g.oneIn(5) {
		return nil
	}
	var value any
	tries := 12
	if s.Kinds()&(schema.Object|schema.List) != 0 {
		tries = 3
	}
	for range tries {
		value = g.draw(s)
		if s.Accepts(value) {
			break
		}
	}
	return value
}

func (g *Generator) draw(s *schema.Schema) any {
	if len(s.Enum) > 0 {
		return runtime.DeepCopyJSONValue(pick(g, s.Enum))
	}
	var kind schema.Kinds
	for kind&s.Kinds() == 0 {
		kind = 1 << g.random.IntN(6)
	}
	switch kind {
	case schema.Boolean:
		return g.oneIn(2)
	case schema.Integer:
		if g.oneIn(15) {
			return pick(g, []int64{1 << 32, -1 << 32})
		}
		return g.between(-2, 12)
	case schema.Fraction:
		return float64(g.between(-2, 12)) + 0.5
	case schema.String:
		if g.oneIn(4) {
			return pick(g, words)
		}
		return pick(g, words[:g.between(4, len(words))])
	case schema.List:
		items := []any{}
		for range g.between(0, 4) {
			if s.Item == nil {
				return append(items, "a")
			}
			items = append(items, g.value(s.Item))
		}
		return items
	}
	return g.drawObject(s)
}

func (g *Generator) drawObject(s *schema.Schema) map[string]any {
	object := map[string]any{}
	for _, name := range s.Names {
		if s.Requires(name) || !g.oneIn(3) {
			if value := g.value(s.Fields[name]); s.Requires(name) || s.Fields[name].Accepts(value) {
				object[name] = value
			}
		}
	}
	if s.Value != nil {
		for range g.between(0, 4) {
			object[pick(g, fieldNames)] = g.value(s.Value)
		}
	} else if name := pick(g, fieldNames); s.KeepsUnknown && s.Fields[name] == nil {
		object[name] = pick(g, []any{"a", int64(1), true, map[string]any{"a": "b"}})
	}
	return object
}
