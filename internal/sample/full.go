package sample

import (
	"maps"
	"math"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Full returns valid objects that between them set every field. The first sets as many as one object can.
func (s *Search) Full() (cases []Named) {
	root := s.validator.Schema
	isSet := map[*schema.Schema]bool{}
	add := func(name string, c *Case) {
		if c == nil {
			return
		}
		cases = append(cases, Named{Case: c, Name: name})
		for visit := range root.Visits(c.Object, nil) {
			isSet[visit.Schema] = true
		}
	}
	add("accepts the fullest object", s.findFrom(newDraft(s.fullest(root), nil), Goal{}))
	for path, field := range root.Paths() {
		if isSet[field] || len(path) == 0 || path[0].Name == "metadata" {
			continue
		}
		goal, start := Goal{Path: path}, s.carrier(path)
		at, _ := locate(root, start.values[now], path)
		c := s.findFrom(s.newTask(root, goal).set(start, spot{view: view{root: root}, at: at}, s.fullest(field)), goal)
		if c == nil {
			c = s.Find(goal)
		}
		add("accepts an object with "+path.String(), c)
	}
	return cases
}

// fullest returns a value with each field set that the others leave room for.
func (s *Search) fullest(field *schema.Schema) any {
	known := s.about(field)
	if known.fullest != nil {
		return known.fullest
	}
	known.fullest = s.plainest(field)
	var full any
	switch plain := known.fullest.(type) {
	case []any:
		full = append([]any{s.fullest(s.item(field))}, plain[min(len(plain), 1):]...)
	case map[string]any:
		object := maps.Clone(plain)
		for _, name := range field.Names {
			if !field.Resource || !isResourceField(name) {
				object[name] = s.fullest(field.Fields[name])
			}
		}
		if key := KeyFor(field, manifest.Step{Each: true}); field.Value != nil || field.XPreserveUnknownFields != nil {
			object[key] = s.fullest(s.field(field, key))
		}
		full = object
	default:
		// A value that is the default, or a zero, would not show that the field is kept.
		full = plain
		for _, value := range append([]any{plain}, s.scalars(field)...) {
			if !IsZero(value) && (field.Default == nil || value != any(*field.Default)) && math.Abs(schema.FloatOf(value)) < math.MaxInt32 {
				full = value
				break
			}
		}
	}
	if mended, ok := s.mended(field, full); ok {
		known.fullest = mended
	}
	return known.fullest
}

// IsZero reports whether a value is one that Go's omitempty leaves out.
func IsZero(value any) bool {
	return value == nil || value == false || value == int64(0) || schema.KindOf(value)&(schema.String|schema.List|schema.Object) != 0 && schema.SizeOf(value) == 0
}

// Sparse returns the smallest valid object, and for each object or list inside it the smallest that has that one.
func (s *Search) Sparse() (cases []*Case) {
	const most = 200
	seen := map[string]bool{}
	for path, field := range s.validator.Schema.Paths() {
		if len(cases) == most || !isObject(field) {
			continue
		}
		if c := s.Find(Goal{Path: path}); c != nil && !seen[schema.Spell(c.Object)] {
			seen[schema.Spell(c.Object)], cases = true, append(cases, c)
		}
	}
	return cases
}

// Zeroed returns a valid object like the given one, with 0, false and "" wherever the schema takes them; or nil.
func (s *Search) Zeroed(object map[string]any) *Case {
	t, d := s.newTask(s.validator.Schema, Goal{}), newDraft(object, nil)
	for visit := range t.root.Visits(object, nil) {
		zero, isScalar := map[schema.Kinds]any{schema.Boolean: false, schema.Integer: int64(0), schema.Fraction: int64(0), schema.String: ""}[schema.KindOf(visit.Value)]
		if !isScalar || visit.Schema.Implied || !visit.Schema.IsMetBy(zero) || isResourceField(visit.At[0].Name) {
			continue
		}
		d = t.set(d, spot{view: view{root: t.root}, at: visit.At}, zero)
	}
	return s.findFrom(d, Goal{})
}

// With returns the smallest valid object that has the value at the path, or nil.
func (s *Search) With(path manifest.Path, value any) *Case { return s.Find(having(path, value)) }

func having(path manifest.Path, value any) Goal {
	want := schema.Spell(value)
	return Goal{Path: path, Values: []any{value}, Shows: func(value any) bool { return schema.Spell(value) == want }}
}
