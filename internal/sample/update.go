package sample

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// findUpdate tries values of the changed field in pairs, as the stored one and the new one.
func (a *ascent) findUpdate() *Witness {
	depth := len(a.Path)
	schema := a.schemas[depth]
	var values []any
	wide := *a.Hints
	wide.anyName = true
	for _, hints := range []*Hints{a.Hints, &wide} {
		limit := len(values) + pairedValues
		for value := range a.solutions(task{schema: schema, refusals: refusalsOf(schema), hints: []*Hints{hints}, effort: &a.left}, a.plainest(schema)) {
			for _, other := range values {
				for _, pair := range [][2]any{{other, value}, {value, other}} {
					if w := a.tryUpdate(pair[0], pair[1]); w != nil {
						return w
					}
				}
			}
			if values = append(values, value); len(values) == limit {
				break
			}
		}
	}
	return nil
}

func (a *ascent) tryUpdate(before, after any) *Witness {
	if a.left <= 0 || !a.Changes(after, before) {
		return nil
	}
	key := encode(before)
	for stored := range a.objects(len(a.Path), before, nil, func(value any) bool { return encode(value) == key }) {
		if object, ok := replaced(stored, a.Path, a.schemas, after).(map[string]any); ok {
			return a.confirm(stored, object)
		}
	}
	return nil
}

// replaced returns the outer value with another at the place where around put the first.
func replaced(outer any, path manifest.Path, schemas []*apiserver.Schema, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := outer.([]any); ok && len(list) > 0 {
		return slices.Concat([]any{replaced(list[0], path[1:], schemas[1:], value)}, list[1:])
	}
	object, _ := outer.(map[string]any)
	key := KeyFor(schemas[0], path[0])
	return with(object, key, replaced(object[key], path[1:], schemas[1:], value))
}
