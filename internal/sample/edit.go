package sample

import (
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// plainChoices is how many values of an inner field, and how many items, are tried without a hint.
const plainChoices = 3

// edits returns the values that are one change away, at the fields that the hints name.
func (s *Search) edits(schema *apiserver.Schema, value any, hints []*Hints, top bool) []any {
	own := s.about(schema).hints
	if len(own.names) > 0 {
		hints = append(slices.Clip(hints), own)
	}
	if len(schema.Enum) == 0 {
		switch value := value.(type) {
		case []any:
			return append(s.listEdits(schema, value, hints), s.otherKinds(schema, hints, top)...)
		case map[string]any:
			return append(s.objectEdits(schema, value, hints), s.otherKinds(schema, hints, top)...)
		}
	}
	return s.choices(schema, hints, top)
}

func (s *Search) otherKinds(schema *apiserver.Schema, hints []*Hints, top bool) []any {
	if top || schema.Kinds() == apiserver.AnyKind {
		return s.choices(schema, hints, top)
	}
	return nil
}

// choices returns whole values for a field.
func (s *Search) choices(schema *apiserver.Schema, hints []*Hints, all bool) []any {
	values := s.scalars(schema)
	if !all && len(schema.Enum) == 0 {
		values = values[:min(len(values), plainChoices)]
	}
	values = slices.Clone(values)
	for _, h := range hints {
		values = append(values, s.hinted(schema, h)...)
	}
	switch {
	case len(schema.Enum) > 0:
	case isList(schema):
		values = append(values, s.plainest(schema), s.padList(schema, nil, max(1, atLeast(schema.MinItems)), true))
	case isObject(schema):
		values = append(values, s.plainest(schema))
	case schema.Kinds() == apiserver.AnyKind:
		values = append(values, map[string]any{}, []any{})
	}
	if schema.Nullable {
		values = append(values, nil)
	}
	return values
}

// sizesNear returns the sizes at and beside the hints' that are worth making.
func sizesNear(hints []*Hints, now int, limit *int64) []int {
	sizes := []int{now - 1}
	if now < plainChoices {
		sizes = append(sizes, now+1)
	}
	for _, h := range hints {
		for _, size := range h.sizes {
			sizes = append(sizes, int(size)+1, int(size), int(size)-1)
		}
	}
	slices.Sort(sizes)
	return slices.DeleteFunc(slices.Compact(sizes), func(size int) bool {
		return size < 0 || size == now || size > maxEntries || limit != nil && int64(size) > *limit
	})
}

func (s *Search) listEdits(schema *apiserver.Schema, list []any, hints []*Hints) []any {
	var edited []any
	if len(list) < plainChoices {
		for _, member := range s.members(s.each(schema), hints) {
			edited = append(edited, append(slices.Clone(list), member), append(slices.Clone(list), member, member))
		}
	}
	// Two items are enough to differ or to clash.
	for at, item := range list[:min(len(list), 2)] {
		for _, changed := range s.edits(s.each(schema), item, hints, false) {
			next := slices.Clone(list)
			next[at] = changed
			edited = append(edited, next)
		}
	}
	for _, size := range sizesNear(hints, len(list), schema.MaxItems) {
		if size < len(list) {
			edited = append(edited, list[:size])
		} else {
			edited = append(edited, s.padList(schema, list, size, false), s.padList(schema, list, size, true))
		}
	}
	return edited
}

// members returns an accepted object for each enum value that the first hints name. A union's
// member takes several edits, each refused alone, which a search of the whole list seldom reaches.
func (s *Search) members(schema *apiserver.Schema, hints []*Hints) []any {
	known := s.about(schema)
	if len(hints) == 0 || !isObject(schema) {
		return nil
	} else if members, done := known.members[hints[0]]; done {
		return members
	}
	var members []any
	plain, _ := s.plainest(schema).(map[string]any)
	for _, name := range schema.Names {
		for _, option := range schema.Fields[name].Enum {
			if text, ok := option.(string); !ok || !hints[0].names[name] || !hints[0].names[text] {
				continue
			}
			t := task{schema: schema, refusals: refusalsOf(schema), effort: new(plainEffort)}
			t.keep = func(value any) bool { object, _ := value.(map[string]any); return object[name] == any(option) }
			for member := range s.solutions(t, with(plain, name, option)) {
				members = append(members, member)
				break
			}
		}
	}
	known.members[hints[0]] = members
	return members
}

func (s *Search) objectEdits(schema *apiserver.Schema, object map[string]any, hints []*Hints) []any {
	var edited []any
	for _, name := range s.namesToEdit(schema, object, hints) {
		field := s.field(schema, name)
		value, present := object[name]
		var values []any
		if present {
			edited, values = append(edited, without(object, name)), s.edits(field, value, hints, false)
		} else {
			values = s.choices(field, hints, false)
		}
		if slices.ContainsFunc(hints, func(h *Hints) bool { return h.null && h.names[name] }) {
			values = append(values, nil)
		}
		for _, changed := range values {
			edited = append(edited, with(object, name, changed))
		}
	}
	if schema.Value != nil || schema.MinProperties != nil || slices.ContainsFunc(hints, func(h *Hints) bool { return len(h.sizes) > 0 }) {
		for _, size := range sizesNear(hints, len(object), schema.MaxProperties) {
			if size > len(object) && (schema.Value != nil || size <= len(schema.Names)+smallSize) {
				edited = append(edited, s.padObject(schema, object, size))
			}
		}
	}
	return edited
}

func (s *Search) namesToEdit(schema *apiserver.Schema, object map[string]any, hints []*Hints) []string {
	var names []string
	for _, name := range schema.Names {
		fixed := schema.IsRoot() && (name == "apiVersion" || name == "kind")
		named := slices.ContainsFunc(hints, func(h *Hints) bool { return h.anyName || h.names[name] })
		if !fixed && (named || schema.MaxProperties != nil || schema.MinProperties != nil) {
			names = append(names, name)
		}
	}
	if s.rest(schema) == nil {
		return names
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if schema.Fields[key] == nil && len(keys) < 2 {
			keys = append(keys, key)
		}
	}
	for _, h := range hints {
		if schema.Value == nil {
			continue
		}
		// A rule can test a map's keys as it does strings.
		for _, value := range slices.Concat(s.hinted(s.anything, h), []any{"key"}) {
			if key, ok := value.(string); ok && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(h.names)) {
			if key != "" && key != "self" && !slices.Contains(keys, key) && len(keys) < smallSize {
				keys = append(keys, key)
			}
		}
	}
	return append(names, keys...)
}
