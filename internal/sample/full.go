package sample

import (
	"maps"
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// Full returns valid objects that between them set every field. The first sets as many as one object can.
func (s *Search) Full() (cases []Named) {
	root := s.validator.Schema
	isSet := map[*apiserver.Schema]bool{}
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
	for path, schema := range root.Paths() {
		if isSet[schema] || len(path) == 0 || path[0].Name == "metadata" {
			continue
		}
		goal, start := Goal{Path: path}, s.carrier(path)
		at, _ := locate(root, start.values[now], path)
		c := s.findFrom(s.newTask(root, goal).set(start, spot{view: view{root: root}, at: at}, s.fullest(schema)), goal)
		if c == nil {
			c = s.Find(goal)
		}
		add("accepts an object with "+path.String(), c)
	}
	return cases
}

// fullest returns a value with each field set that the others leave room for.
func (s *Search) fullest(schema *apiserver.Schema) any {
	known := s.about(schema)
	if known.fullest != nil {
		return known.fullest
	}
	known.fullest = s.plainest(schema)
	var full any
	switch plain := known.fullest.(type) {
	case []any:
		full = append([]any{s.fullest(s.below(schema, apiserver.Location{0}))}, plain[min(len(plain), 1):]...)
	case map[string]any:
		object := maps.Clone(plain)
		for _, name := range schema.Names {
			if !schema.Resource || !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
				object[name] = s.fullest(schema.Fields[name])
			}
		}
		if key := KeyFor(schema, manifest.Step{Each: true}); schema.Value != nil || schema.XPreserveUnknownFields != nil {
			object[key] = s.fullest(s.below(schema, apiserver.Location{key}))
		}
		full = object
	default:
		// A value that is the default, or a zero, would not show that the field is kept.
		full = plain
		for _, value := range append([]any{plain}, s.scalars(schema)...) {
			if !IsZero(value) && (schema.Default == nil || value != any(*schema.Default)) && math.Abs(apiserver.FloatOf(value)) < math.MaxInt32 {
				full = value
				break
			}
		}
	}
	if mended, ok := s.mended(schema, full); ok {
		known.fullest = mended
	}
	return known.fullest
}

// IsZero reports whether a value is one that Go's omitempty leaves out.
func IsZero(value any) bool {
	return value == nil || value == false || value == int64(0) || apiserver.KindOf(value)&(apiserver.String|apiserver.List|apiserver.Object) != 0 && apiserver.SizeOf(value) == 0
}

// Sparse returns the smallest valid object, and for each object or list inside it the smallest that has that one.
func (s *Search) Sparse() (cases []*Case) {
	const most = 200
	seen := map[string]bool{}
	for path, schema := range s.validator.Schema.Paths() {
		if len(cases) == most || !isObject(schema) {
			continue
		}
		if c := s.Find(Goal{Path: path}); c != nil && !seen[apiserver.Spell(c.Object)] {
			seen[apiserver.Spell(c.Object)], cases = true, append(cases, c)
		}
	}
	return cases
}

// Zeroed returns a valid object like the given one, with 0, false and "" wherever the schema takes them; or nil.
func (s *Search) Zeroed(object map[string]any) *Case {
	t, d := s.newTask(s.validator.Schema, Goal{}), newDraft(object, nil)
	for visit := range t.root.Visits(object, nil) {
		zero, isScalar := map[apiserver.Kinds]any{apiserver.Boolean: false, apiserver.Integer: int64(0), apiserver.Fraction: int64(0), apiserver.String: ""}[apiserver.KindOf(visit.Value)]
		if !isScalar || visit.Schema.Implied || !visit.Schema.IsMetBy(zero) || slices.Contains([]any{"apiVersion", "kind", "metadata"}, visit.At[0]) {
			continue
		}
		d = t.set(d, spot{view: view{root: t.root}, at: visit.At}, zero)
	}
	return s.findFrom(d, Goal{})
}

// With returns the smallest valid object that has the value at the path, or nil.
func (s *Search) With(path manifest.Path, value any) *Case { return s.Find(having(path, value)) }

func having(path manifest.Path, value any) Goal {
	want := apiserver.Spell(value)
	return Goal{Path: path, Values: []any{value}, Shows: func(value any) bool { return apiserver.Spell(value) == want }}
}
