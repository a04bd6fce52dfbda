package schema_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func node(t *testing.T, text string) *manifest.Node {
	t.Helper()
	parsed, err := manifest.ParseNode("schema.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func read(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Read(node(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func path(t *testing.T, text string) manifest.Path {
	t.Helper()
	parsed, err := manifest.ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// A server truncates a bound for a whole number, so it takes 1 under minimum: 1.5.
func TestBoundsAreJudgedAsUpstreamJudgesThem(t *testing.T) {
	kinds := []string{"type: number", "type: number, format: float", "type: integer", "type: integer, format: int32", "x-kubernetes-int-or-string: true", "nullable: true"}
	values := []any{int64(-2), int64(-1), int64(0), int64(1), int64(2), int64(1<<53 + 1)}
	for _, kind := range kinds {
		for _, keywords := range []string{"minimum: %v", "maximum: %v", "exclusiveMinimum: true, minimum: %v", "exclusiveMaximum: true, maximum: %v"} {
			for _, bound := range []any{-1.5, -1, 0.5, 1, 1.5, 1 << 40, 1 << 53, 1e30} {
				text := "{" + kind + ", " + fmt.Sprintf(keywords, bound) + "}"
				s := read(t, text)
				for _, value := range append(values, -1.25, 1.25, 1.5) {
					if got, want := s.IsMetBy(value), s.Matches(value); got != want {
						t.Errorf("%s: %v meets it: %t, but upstream says %t", text, value, got, want)
					}
				}
			}
		}
	}
}

func TestEachFormOfASchemaAgreesOnPresence(t *testing.T) {
	s := read(t, `{type: object, required: [required, nullable], properties: {
  required: {type: string}, nullable: {type: string, nullable: true}, defaulted: {type: string, default: a},
  optional: {type: string}, nullDefault: {type: string, default: null}}}`)
	for name, want := range map[string][2]bool{
		"required": {true, true}, "nullable": {true, false}, "defaulted": {true, true}, "optional": {}, "nullDefault": {}, "undeclared": {},
	} {
		presence := s.Presence(name)
		if got := [2]bool{presence.HasKey(), presence.HasValue()}; got != want {
			t.Errorf("%s has a key and a value: %v, want %v", name, got, want)
		}
		if schema.PresenceInNode(s.Source, name) != presence || schema.PresenceInStructural(s.Structural(), name) != presence {
			t.Errorf("the forms of the schema disagree on %s", name)
		}
	}
	if s.Presence("defaulted").WithoutDefault().HasKey() {
		t.Error("an optional field is there without its default")
	}
}

const ports = `{type: object, required: [ports], properties: {
  ports: {type: array, items: {type: object, required: [name], properties: {name: {type: string}}}},
  labels: {type: object, additionalProperties: {type: integer}}}}`

func TestAPathIsAlwaysThereUpToItsFirstOptionalStep(t *testing.T) {
	for text, want := range map[string]string{"ports": "ports", "ports[*].name": "ports", "labels[*]": "."} {
		if got := read(t, ports).AlwaysThere(path(t, text)).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestEachVisitedValueIsFoundAgainByItsPath(t *testing.T) {
	s, value := read(t, ports), schema.ValueOf(node(t, `{ports: [{name: a}], labels: {a.b: 1}}`))
	var fields []string
	for visit := range s.Visits(value, nil) {
		at := path(t, visit.At.String())
		found, _ := schema.ValueAt(value, at)
		if schema.Spell(found) != schema.Spell(visit.Value) || s.At(at) != visit.Schema || s.At(s.FieldPath(at)) != visit.Schema {
			t.Errorf("%s leads to another value or schema", at)
		}
		fields = append(fields, s.FieldPath(at).String())
	}
	if want := []string{".", "labels", "labels[*]", "ports", "ports[*]", "ports[*].name"}; !slices.Equal(fields, want) {
		t.Errorf("visited %q, want %q", fields, want)
	}
}

func TestWithAndWithoutLeaveTheValueAsItWas(t *testing.T) {
	const text = `{"a":[{"b":1},2]}`
	value := schema.ValueOf(node(t, text))
	for want, got := range map[string]any{
		`{"a":[{"b":null},2]}`:           schema.With(value, path(t, "a[0].b"), nil),
		`{"a":[{"b":1},2],"c":{"d":""}}`: schema.With(value, path(t, "c.d"), ""),
		`{"a":[{},2]}`:                   schema.Without(value, path(t, "a[0].b")),
		`{"a":[2]}`:                      schema.Without(value, path(t, "a[0]")),
		text:                             schema.Without(value, path(t, "a[2]")),
	} {
		if schema.Spell(got) != want || schema.Spell(value) != text {
			t.Errorf("got %s and left %s, want %s", schema.Spell(got), schema.Spell(value), want)
		}
	}
}

func TestASliceForRulesKeepsWhatDecidesTypesAndCosts(t *testing.T) {
	whole := node(t, `{type: object, description: d, required: [needed], properties: {
  first: {type: string}, needed: {type: string}, a-b: {type: string}, other: {type: string},
  holder: {type: object, properties: {first: {type: string}, other: {type: string}, maybe: {type: string, nullable: true}}}}}`)
	before := string(whole.JSON())
	var kept []string
	manifest.Walk(schema.SliceForRules(whole, "self.a__dash__b == ''"), func(f *manifest.Field) bool {
		kept = append(kept, f.Path().String()+f.Schema.Get("description").Text())
		return true
	})
	if want := []string{".", "first", "needed", "a-b", "holder", "holder.first", "holder.maybe"}; !slices.Equal(kept, want) {
		t.Errorf("kept %q, want %q", kept, want)
	}
	if string(whole.JSON()) != before {
		t.Error("slicing changed the schema")
	}
}

func TestAcceptsRunsKeywordsListTypesAndRules(t *testing.T) {
	s := read(t, `{type: array, maxItems: 2, x-kubernetes-list-type: set, items: {type: integer, x-kubernetes-validations: [{rule: self != 7}]}}`)
	for text, want := range map[string]bool{"[1, 2]": true, "[1, 2, 3]": false, "[1, 1]": false, "[7]": false} {
		value := schema.ValueOf(node(t, text))
		if s.Accepts(value) != want || s.IsMetBy(value) != want {
			t.Errorf("%s: accepted %t and met %t, want %t", text, s.Accepts(value), s.IsMetBy(value), want)
		}
	}
}
