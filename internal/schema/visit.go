package schema

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/manifest"
)

// Location leads to one value of an object, by keys and by indexes.
type Location []any

// Below returns the location of a field or item.
func (l Location) Below(step any) Location { return append(slices.Clip(l), step) }

// String spells the location as a server does: spec.rules[0].name.
func (l Location) String() string {
	var text strings.Builder
	for _, step := range l {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&text, "[%d]", index)
		} else {
			fmt.Fprintf(&text, ".%s", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// In returns the value at the location.
func (l Location) In(value any) (_ any, found bool) {
	for _, step := range l {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		if index, ok := step.(int); ok {
			if index < 0 || index >= len(list) {
				return nil, false
			}
			value = list[index]
		} else if value, found = object[step.(string)]; !found {
			return nil, false
		}
	}
	return value, true
}

// At returns the schema of a location, or nil where that is pruned.
func (s *Schema) At(location Location) *Schema {
	for _, step := range location {
		if name, ok := step.(string); ok && s != nil {
			s = s.Field(name)
		} else if s != nil {
			s = s.Each()
		}
	}
	return s
}

// Below returns the schema of one of the paths that Paths yields.
func (s *Schema) Below(path manifest.Path) *Schema {
	for _, step := range path {
		if step.Each {
			s = cmp.Or(s.Item, s.Value)
		} else {
			s = s.Fields[step.Name]
		}
	}
	return s
}

// Visit is one value of an object, with its schema.
type Visit struct {
	Schema *Schema
	At     Location
	Value  any
	// Before is the value that an update replaces, where the server can tell which that is.
	Before any
}

// Breaks reports whether the constraint refuses the value.
func (v Visit) Breaks(c *Constraint) bool { return c.Judge(v.Value, v.Before)&^syntax.True != 0 }

// Visits yields each part of a stored value that has a schema, outer ones first.
func (s *Schema) Visits(value, before any) iter.Seq[Visit] {
	return func(yield func(Visit) bool) { Visit{Schema: s, Value: value, Before: before}.walk(yield) }
}

func (v Visit) walk(yield func(Visit) bool) bool {
	if !yield(v) {
		return false
	}
	if list, ok := v.Value.([]any); ok && v.Schema.Item != nil {
		earlier := map[string]any{}
		if before, _ := v.Before.([]any); v.Schema.ListType() == "map" {
			for _, item := range before {
				earlier[v.Schema.identity(item)] = item
			}
		}
		for at, item := range list {
			inner := Visit{Schema: v.Schema.Item, At: v.At.Below(at), Value: item}
			if len(earlier) > 0 {
				inner.Before = earlier[v.Schema.identity(item)]
			}
			if !inner.walk(yield) {
				return false
			}
		}
	}
	object, _ := v.Value.(map[string]any)
	before, _ := v.Before.(map[string]any)
	if len(object) == 0 || len(v.Schema.Fields) == 0 && v.Schema.Value == nil {
		return true
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		field := v.Schema.Fields[name]
		if field == nil {
			field = v.Schema.Value
		}
		if field != nil && !(Visit{field, v.At.Below(name), object[name], before[name]}).walk(yield) {
			return false
		}
	}
	return true
}

// Paths yields the schema of each field at or below this one, outer ones first.
func (s *Schema) Paths() iter.Seq2[manifest.Path, *Schema] {
	return func(yield func(manifest.Path, *Schema) bool) { s.paths(nil, yield) }
}

func (s *Schema) paths(path manifest.Path, yield func(manifest.Path, *Schema) bool) bool {
	if s == nil {
		return true
	}
	below := path.Below
	return yield(path, s) && s.Item.paths(below(manifest.Step{Each: true}), yield) && s.Value.paths(below(manifest.Step{Each: true}), yield) &&
		!slices.ContainsFunc(s.Names, func(name string) bool { return !s.Fields[name].paths(below(manifest.Step{Name: name}), yield) })
}
