package sample

import (
	"maps"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// Values share their parts, so none is changed once it is made.

// maxEntries bounds the lists and maps that are made to pass a new limit, and smallSize all others.
const (
	maxEntries = 5000
	smallSize  = 10
)

// plainest returns a small value for the schema: one that it accepts, if a short search finds one.
func (s *Search) plainest(schema *apiserver.Schema) any {
	known := s.about(schema)
	if known.plainest == nil {
		known.plainest = s.skeleton(schema)
		effort := plainEffort
		for value := range s.solutions(task{schema: schema, refusals: refusalsOf(schema), effort: &effort}, known.plainest) {
			known.plainest = value
			break
		}
	}
	return known.plainest
}

// skeleton returns a value with what the schema requires, and nothing else.
func (s *Search) skeleton(schema *apiserver.Schema) any {
	switch {
	case len(schema.Enum) > 0 && schema.Enum[0] != nil && len(s.scalars(schema)) == 0:
		return schema.Enum[0]
	case len(schema.Enum) > 0:
	case isList(schema):
		return s.padList(schema, []any{}, atLeast(schema.MinItems), true)
	case isObject(schema):
		return s.padObject(schema, s.requiredFields(schema), atLeast(schema.MinProperties))
	}
	if values := s.scalars(schema); len(values) > 0 {
		return values[0]
	}
	return "example"
}

func (s *Search) requiredFields(schema *apiserver.Schema) map[string]any {
	object := map[string]any{}
	for _, name := range slices.Concat(schema.Names, schema.Required) {
		// A default fills in a declared field, but never a map's entry.
		if field := schema.Field(name); field != nil && schema.Requires(name) && (field.Default == nil || field == schema.Value) {
			object[name] = s.plainest(field)
		}
	}
	if schema.IsRoot() {
		object["apiVersion"], object["kind"] = s.old.APIVersion, s.old.Kind
	} else if schema.Resource && !schema.Matches(object) || schema.Resource && schema.Fields["kind"].Enum == nil {
		object["apiVersion"], object["kind"] = "v1", "Example"
	}
	return object
}

func isList(schema *apiserver.Schema) bool {
	return schema.Kinds() == apiserver.List || schema.Kinds() == apiserver.AnyKind && schema.Item != nil
}

func isObject(schema *apiserver.Schema) bool {
	return schema.Kinds() == apiserver.Object || schema.Kinds() == apiserver.AnyKind && (len(schema.Fields) > 0 || schema.Value != nil)
}

func atLeast(count *int64) int {
	if count == nil {
		return 0
	}
	return int(min(*count, maxEntries))
}

// padList adds items up to the size: all different, or copies of the first.
func (s *Search) padList(schema *apiserver.Schema, list []any, size int, distinct bool) []any {
	list = slices.Clone(list)
	for len(list) < size {
		if distinct || len(list) == 0 {
			list = append(list, s.nth(s.each(schema), s.plainest(s.each(schema)), len(list), schema.XListMapKeys))
		} else {
			list = append(list, list[0])
		}
	}
	return list
}

// nth returns the n-th of a series of values like the given one. Of an object it varies the keys,
// or else each field that can vary.
func (s *Search) nth(schema *apiserver.Schema, like any, n int, keys []string) any {
	if n == 0 {
		return like
	}
	switch like := like.(type) {
	case []any:
		return append(slices.Clone(like), s.nth(s.each(schema), s.plainest(s.each(schema)), n, nil))
	case map[string]any:
		names := slices.Concat(keys, slices.Sorted(maps.Keys(like)))
		if len(names) == 0 && len(schema.Names) == 0 && s.rest(schema) != nil {
			return with(like, "key"+strconv.Itoa(n), s.plainest(s.rest(schema)))
		} else if len(names) == 0 {
			names = schema.Names[:min(1, len(schema.Names))]
		}
		for _, name := range names {
			if field := s.field(schema, name); field != nil {
				if varied := with(like, name, s.nth(field, s.plainest(field), n, nil)); len(schema.Refusals(varied)) == 0 {
					like = varied
				}
			}
		}
		return like
	}
	return s.nthScalar(schema, n)
}

// padObject adds fields, or a map's entries, up to the size.
func (s *Search) padObject(schema *apiserver.Schema, object map[string]any, size int) map[string]any {
	object = maps.Clone(object)
	for _, name := range schema.Names {
		if _, present := object[name]; !present && len(object) < size {
			object[name] = s.plainest(schema.Fields[name])
		}
	}
	for n := 1; len(object) < size && s.rest(schema) != nil; n++ {
		object["key"+strconv.Itoa(n)] = s.plainest(s.rest(schema))
	}
	return object
}

// around returns a plain value of the schema that holds the inner one at the step.
func (s *Search) around(schema *apiserver.Schema, step manifest.Step, inner any) any {
	if step.Each && isList(schema) {
		return s.padList(schema, []any{inner}, atLeast(schema.MinItems), true)
	}
	object, _ := s.plainest(schema).(map[string]any)
	return with(object, KeyFor(schema, step), inner)
}

// KeyFor returns the key that a witness uses for a step into an object.
func KeyFor(schema *apiserver.Schema, step manifest.Step) string {
	if !step.Each {
		return step.Name
	}
	key := "key"
	for schema.Fields[key] != nil {
		key += "s"
	}
	return key
}

func with(object map[string]any, key string, value any) map[string]any {
	changed := make(map[string]any, len(object)+1)
	maps.Copy(changed, object)
	changed[key] = value
	return changed
}

func without(object map[string]any, key string) map[string]any {
	changed := maps.Clone(object)
	delete(changed, key)
	return changed
}

// field, rest and each give one schema for all that is undeclared, so that it is studied once.

func (s *Search) field(schema *apiserver.Schema, name string) *apiserver.Schema {
	if field := schema.Fields[name]; field != nil {
		return field
	}
	return s.rest(schema)
}

func (s *Search) rest(schema *apiserver.Schema) *apiserver.Schema {
	if schema.Value == nil && schema.KeepsUnknown {
		return s.anything
	}
	return schema.Value
}

func (s *Search) each(schema *apiserver.Schema) *apiserver.Schema {
	if schema.Item == nil {
		return s.anything
	}
	return schema.Item
}
