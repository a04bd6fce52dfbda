package schema

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/crdpatch/crdpatch/manifest"
)

// Kinds is a set of JSON types. Null is not among them.
type Kinds uint8

// A number is an Integer or a Fraction.
const (
	Boolean Kinds = 1 << iota
	Integer
	Fraction
	String
	Object
	List

	Number  = Integer | Fraction
	AnyKind = Boolean | Number | String | Object | List
)

// KindOf returns the JSON type of a value, and no kind for null.
func KindOf(value any) Kinds {
	switch value.(type) {
	case bool:
		return Boolean
	case int64:
		return Integer
	case float64:
		return Fraction
	case string:
		return String
	case map[string]any:
		return Object
	case []any:
		return List
	}
	return 0
}

// ValueOf returns a node as the server decodes JSON: whole numbers are int64, others float64.
func ValueOf(node *manifest.Node) any {
	switch {
	case node.Is(manifest.Bool):
		return node.IsTrue()
	case node.Is(manifest.String):
		return node.Value
	case node.Is(manifest.Number):
		if whole, err := strconv.ParseInt(node.Value, 10, 64); err == nil {
			return whole
		}
		value, _ := strconv.ParseFloat(node.Value, 64)
		return NumberOf(value)
	case node.Is(manifest.List):
		items := make([]any, len(node.Children))
		for at, item := range node.Children {
			items[at] = ValueOf(item)
		}
		return items
	case node.Is(manifest.Map):
		entries := make(map[string]any, len(node.Children))
		for _, entry := range node.Children {
			entries[entry.Key] = ValueOf(entry)
		}
		return entries
	}
	return nil
}

// NumberOf returns a number as the server would decode it.
func NumberOf(value float64) any {
	if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
		return int64(value)
	}
	return value
}

// SizeOf returns the size of a string, list or object, as the keywords count it.
func SizeOf(value any) int64 {
	switch value := value.(type) {
	case string:
		return int64(utf8.RuneCountInString(value))
	case []any:
		return int64(len(value))
	case map[string]any:
		return int64(len(value))
	}
	return 0
}

// FloatOf returns a number of either kind.
func FloatOf(value any) float64 {
	if whole, ok := value.(int64); ok {
		return float64(whole)
	}
	fraction, _ := value.(float64)
	return fraction
}

// Spell returns a value as compact JSON with sorted keys. A number beyond float64 spells as nothing.
func Spell(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// ValueAt returns the part of a value that a path leads to.
func ValueAt(value any, path manifest.Path) (_ any, found bool) {
	for _, step := range path {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		if step.IsItem {
			if step.Index < 0 || step.Index >= len(list) {
				return nil, false
			}
			value = list[step.Index]
		} else if value, found = object[step.Name]; !found {
			return nil, false
		}
	}
	return value, true
}

// With returns a value that has another part at the path, and shares all else with the first.
// It makes the objects that are missing on the way. Each item on the way must be there.
func With(value any, path manifest.Path, part any) any {
	if len(path) == 0 {
		return part
	}
	step := path[0]
	if step.IsItem {
		list := slices.Clone(value.([]any))
		list[step.Index] = With(list[step.Index], path[1:], part)
		return list
	}
	old, _ := value.(map[string]any)
	object := make(map[string]any, len(old)+1)
	maps.Copy(object, old)
	object[step.Name] = With(old[step.Name], path[1:], part)
	return object
}

// Without returns a value that lacks the field or item at the path, and shares all else with the first.
func Without(value any, path manifest.Path) any {
	if _, found := ValueAt(value, path); !found || len(path) == 0 {
		return value
	}
	owner, _ := ValueAt(value, path.Parent())
	step := path.Last()
	if step.IsItem {
		return With(value, path.Parent(), slices.Delete(slices.Clone(owner.([]any)), step.Index, step.Index+1))
	}
	object := maps.Clone(owner.(map[string]any))
	delete(object, step.Name)
	return With(value, path.Parent(), object)
}
