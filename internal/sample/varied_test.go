package sample_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

type object = map[string]any

const conversionSpec = `{type: object, x-kubernetes-validations: [{rule: "has(self.user) == (self.auth == 'Basic')"}], required: [auth], properties: {
  auth: {type: string, enum: [None, Basic, Token]}, user: {type: string, maxLength: 64}, note: {type: string}, host: {type: string, pattern: '^[a-z]+$'}, zone: {type: string, pattern: '^[a-z]+$'},
  a: {type: boolean}, b: {type: boolean}, c: {type: boolean}, bytes: {type: integer, format: int64}, replicas: {type: integer, format: int32, minimum: 1},
  port: {x-kubernetes-int-or-string: true}, tags: {type: array, items: {type: string}}, env: {type: object, additionalProperties: {type: string}},
  raw: {x-kubernetes-preserve-unknown-fields: true}, extension: {type: object, x-kubernetes-preserve-unknown-fields: true},
  price: {type: number}, ratio: {type: number, format: double},
  rules: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
    items: {type: object, required: [name], properties: {name: {type: string}, paths: {type: array, items: {type: integer}}}}}}}`

// plantedBugs are mistakes of conversion functions. Each edits a spec in place.
func plantedBugs() map[string]func(spec object) {
	change := func(name string, to func(value any) any) func(object) {
		return func(spec object) {
			if value, has := spec[name]; has {
				spec[name] = to(value)
			}
		}
	}
	swap := func(a, b string) func(object) {
		return func(spec object) {
			if spec[a] != nil && spec[b] != nil {
				spec[a], spec[b] = spec[b], spec[a]
			}
		}
	}
	list := func(name string, to func([]any) []any) func(object) {
		return change(name, func(value any) any { return to(slices.Clone(value.([]any))) })
	}
	text := func(to func(string) string) func(object) {
		return change("note", func(value any) any { return to(value.(string)) })
	}
	bySpelling := func(a, b any) int { return strings.Compare(schema.Spell(a), schema.Spell(b)) }
	return map[string]func(object){
		"swaps strings": swap("user", "note"), "swaps patterned strings": swap("host", "zone"), "swaps a and b": swap("a", "b"), "swaps a and c": swap("a", "c"),
		"keeps the first item": list("tags", func(l []any) []any { return l[:min(len(l), 1)] }),
		"sorts":                list("tags", func(l []any) []any { slices.SortFunc(l, bySpelling); return l }),
		"sorts by key":         list("rules", func(l []any) []any { slices.SortFunc(l, bySpelling); return l }),
		"drops repeats":        list("tags", slices.Compact),
		"leaks a field into the next item": list("rules", func(l []any) []any {
			for at := 1; at < len(l); at++ {
				if paths := l[at-1].(object)["paths"]; paths != nil && l[at].(object)["paths"] == nil {
					l[at] = schema.With(l[at], manifest.PathOf("paths"), paths)
				}
			}
			return l
		}),
		"keeps one key": change("env", func(value any) any {
			keys := slices.Sorted(maps.Keys(value.(object)))
			kept := object{}
			for _, key := range keys[:min(len(keys), 1)] {
				kept[key] = value.(object)[key]
			}
			return kept
		}),
		"lacks a case":                change("auth", func(value any) any { return strings.Replace(value.(string), "Token", "None", 1) }),
		"narrows to 32 bits":          change("bytes", func(value any) any { return int64(int32(value.(int64))) }),
		"goes through float":          change("bytes", func(value any) any { return int64(math.Min(float64(value.(int64)), 1<<62)) }),
		"drops the sign":              change("bytes", func(value any) any { return max(value.(int64), 0) }),
		"narrows to 16 bits":          change("replicas", func(value any) any { return int64(int16(value.(int64))) }),
		"drops the integer":           change("port", func(value any) any { text, _ := value.(string); return text }),
		"drops the string":            change("port", func(value any) any { number, _ := value.(int64); return number }),
		"drops an object":             change("raw", func(value any) any { return map[bool]any{false: value}[schema.KindOf(value) == schema.Object] }),
		"splits at a line's end":      text(func(s string) string { return strings.Split(s, "\n")[0] }),
		"cuts at a DNS name's length": text(func(s string) string { return s[:min(len(s), 253)] }),
		"keeps four items":            list("tags", func(l []any) []any { return l[:min(len(l), 4)] }),
		"drops the percent sign":      change("port", func(value any) any { return map[bool]any{true: "50", false: value}[value == "50%"] }),
		"parses digits": change("port", func(value any) any {
			if number, err := strconv.Atoi(fmt.Sprint(value)); err == nil {
				return number
			}
			return value
		}),
		"rounds to cents":      change("price", func(value any) any { return math.Round(schema.FloatOf(value)*100) / 100 }),
		"narrows to a float32": change("ratio", func(value any) any { return float32(schema.FloatOf(value)) }),
		"flattens an extension": change("extension", func(value any) any {
			flat := maps.Clone(value.(object))
			maps.DeleteFunc(flat, func(_ string, inner any) bool { return schema.KindOf(inner) == schema.Object })
			return flat
		}),
		"lowers the case":   text(strings.ToLower),
		"trims":             text(strings.TrimSpace),
		"splits at a comma": text(func(s string) string { return strings.Split(s, ",")[0] }),
		"keeps only ASCII":  text(func(s string) string { return strings.Map(func(r rune) rune { return min(r, unicode.MaxASCII) }, s) }),
	}
}

func shows(bug func(object)) func(object) bool {
	return func(sent object) bool {
		spec, _ := sent["spec"].(object)
		changed := maps.Clone(spec)
		bug(changed)
		return schema.Spell(changed) != schema.Spell(spec)
	}
}

func TestVariedObjectsShowEachPlantedBugAndShrinkToLittleElse(t *testing.T) {
	validator := validatorOf(t, conversionSpec)
	search := sample.NewSearch(t.Context(), validator, sample.Options{})
	varied := search.Varied()
	for name, bug := range plantedBugs() {
		at := slices.IndexFunc(varied, func(c *sample.Case) bool { return shows(bug)(c.Object) })
		if at < 0 {
			t.Errorf("no object shows a conversion that %s", name)
			continue
		}
		smallest := search.Shrink(varied[at].Object, shows(bug))
		if _, refusals := validator.Write(smallest); len(refusals) > 0 || !shows(bug)(smallest) || len(smallest["spec"].(object)) > 4 || len(smallest["metadata"].(object)) > 1 {
			t.Errorf("for a conversion that %s, it shrinks to %s", name, schema.Spell(smallest))
		}
	}
	if metadata := varied[0].Result["metadata"].(object); metadata["labels"] == nil || metadata["annotations"] == nil {
		t.Errorf("the metadata is %v", metadata)
	}
}

func TestValidObjectsHoldOnlyWhatTheGoTypeDecodes(t *testing.T) {
	decodes := map[string]func(any) bool{
		"spec.wait":  func(value any) bool { _, err := time.ParseDuration(value.(string)); return err == nil },
		"spec.count": func(value any) bool { return value.(int64) >= 0 && value.(int64) <= math.MaxUint8 },
	}
	search := sample.NewSearch(t.Context(), validatorOf(t, `{type: object, required: [wait, count], properties: {wait: {type: string}, count: {type: integer}}}`), sample.Options{
		GoType: func(path manifest.Path) sample.GoType {
			return sample.GoType{Decodes: decodes[path.String()], Samples: map[string][]any{"spec.wait": {"1m0s"}}[path.String()]}
		},
	})
	full := search.Full()[0].Case
	for _, c := range slices.Concat(search.Varied(), search.Sparse()[1:], []*sample.Case{full, search.Zeroed(full.Object)}) {
		if spec := c.Object["spec"].(object); !decodes["spec.wait"](spec["wait"]) || !decodes["spec.count"](spec["count"]) {
			t.Errorf("Go cannot read %v", spec)
		}
	}
}

func TestANullableFieldIsNullOnce(t *testing.T) {
	search := sample.NewSearch(t.Context(), validatorOf(t, `{type: array, items: {type: object, required: [a], properties: {a: {type: string, nullable: true}, b: {type: string}}}}`), sample.Options{})
	if nulls := search.Nulls(); len(nulls) != 1 || schema.Spell(nulls[0].Result["spec"]) != `[{"a":null}]` {
		t.Errorf("the objects with nulls are %v", nulls)
	}
}

func TestNoVariedObjectHasANullThatItsFieldDoesNotAllow(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {a: {x-kubernetes-int-or-string: true}, b: {type: integer}, c: {type: string, enum: [x, y]}}}`)
	for _, c := range sample.NewSearch(t.Context(), validator, sample.Options{}).Varied() {
		if text := schema.Spell(c.Object); strings.Contains(text, "null") {
			t.Errorf("an old server would store the null of %s", text)
		}
	}
}

func TestEachFieldStandsAloneOnceAndEachEnumValueMeetsBothBooleans(t *testing.T) {
	validator := validatorOf(t, `{type: object, properties: {mode: {type: string, enum: [A, B, C]}, isOn: {type: boolean}, note: {type: string}}}`)
	search, pairs := sample.NewSearch(t.Context(), validator, sample.Options{}), map[string]bool{}
	for _, varied := range search.Varied() {
		for _, c := range []*sample.Case{varied, search.Flipped(varied.Object)} {
			pairs[fmt.Sprint(c.Object["spec"].(object)["mode"], c.Object["spec"].(object)["isOn"])] = true
		}
	}
	alone := slices.DeleteFunc(search.Sparse(), func(c *sample.Case) bool { return schema.SizeOf(c.Object["spec"]) != 1 })
	if len(pairs) != 6 || len(alone) != 3 {
		t.Errorf("the pairs are %v, and %d fields stand alone", pairs, len(alone))
	}
}
