package schema

import (
	"iter"
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/manifest"
)

// At returns the schema that governs a path, or nil where the path is pruned.
func (s *Schema) At(path manifest.Path) *Schema {
	for _, step := range path {
		switch {
		case s == nil:
		case step.IsName():
			s = s.Field(step.Name)
		case step.Each && s.Item == nil && s.Kinds() != List:
			s = s.Rest()
		default:
			s = s.Each()
		}
	}
	return s
}

// FieldPath returns the field that a value's path lies in: spec.ports[*].name for spec.ports[0].name.
func (s *Schema) FieldPath(at manifest.Path) manifest.Path {
	path := slices.Clone(at)
	for depth, step := range at {
		if s == nil {
			break
		}
		if !step.IsName() || s.Fields[step.Name] == nil {
			path[depth] = manifest.Step{Each: true}
		}
		s = s.At(at[depth : depth+1])
	}
	return path
}

// Visit is one value of an object, with its schema.
type Visit struct {
	Schema *Schema
	At     manifest.Path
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
		if v.Schema.ListType() == "map" {
			before, _ := v.Before.([]any)
			for _, item := range before {
				earlier[v.Schema.identity(item)] = item
			}
		}
		for at, item := range list {
			inner := Visit{Schema: v.Schema.Item, At: v.At.Item(at), Value: item}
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
		if field != nil && !(Visit{field, v.At.Field(name), object[name], before[name]}).walk(yield) {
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
	return yield(path, s) && s.Item.paths(path.Each(), yield) && s.Value.paths(path.Each(), yield) &&
		!slices.ContainsFunc(s.Names, func(name string) bool { return !s.Fields[name].paths(path.Field(name), yield) })
}
