package sample

import (
	"maps"
	"math"
	"reflect"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Full returns valid objects that between them set every field. The first sets as many as one object can.
// A field that none of them has is added to Untried.
func (s *Search) Full() []Named {
	if s.full != nil {
		return s.full
	}
	s.full = []Named{}
	root := s.validator.Schema
	isSet := map[*schema.Schema]bool{}
	for path, field := range root.Paths() {
		if isSet[field] || field.Implied || len(path) > 0 && path[0].Name == "metadata" || isForbidden(field) || s.isMissing(path) {
			continue
		}
		c := s.fullAt(path, field)
		if c == nil {
			s.leaveOut(path, nil, NoObject)
			continue
		}
		name := "accepts an object with " + path.String()
		if len(path) == 0 {
			name = "accepts the fullest object"
		}
		s.full = append(s.full, Named{Case: c, Name: name})
		for visit := range root.Visits(c.Object, nil) {
			isSet[visit.Schema] = true
		}
	}
	return s.full
}

// isForbidden is true of the schema that additionalProperties: false stands for.
func isForbidden(field *schema.Schema) bool {
	return field.Negated != nil && len(field.Negated.Source.Children) == 0
}

// fullAt returns a small object with a field at its fullest, or else with any value there.
func (s *Search) fullAt(path manifest.Path, field *schema.Schema) *Case {
	root, goal := s.validator.Schema, Goal{Path: path}
	if !s.isTooLargeAt(path) && !s.isStopped() {
		start := s.carrier(path)
		at, _ := locate(root, start.values[now], path)
		if c := s.findFrom(s.newTask(root, goal).set(start, spot{view: view{root: root}, at: at}, s.fullest(field)), goal); c != nil {
			return c
		}
	}
	if c := s.Find(goal); c != nil {
		return c
	}
	goal.isVital = true
	c := s.Find(goal)
	if c != nil {
		s.about(field).carrier = newDraft(c.Object, nil)
	}
	return c
}

// fullest returns a value with each field set that the others leave room for.
func (s *Search) fullest(field *schema.Schema) any {
	known := s.about(field)
	if known.fullest != nil {
		return known.fullest
	}
	known.fullest = s.plainest(field)
	if s.isTooLarge(field) || s.isStopped() || len(s.goType(field).Samples) > 0 && isComposite(known.fullest) {
		return known.fullest
	}
	var full any
	switch plain := known.fullest.(type) {
	case []any:
		full = append([]any{s.fullest(s.item(field))}, plain[min(len(plain), 1):]...)
	case map[string]any:
		object := maps.Clone(plain)
		for _, name := range field.Names {
			if (!field.Resource || !isResourceField(name)) && !s.isTooLarge(field.Fields[name]) {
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

// Sparse returns the smallest valid object, and for each field the smallest that has that one. In a large schema, only objects are reached.
func (s *Search) Sparse() (cases []*Case) {
	const most = 200
	seen := map[string]bool{}
	for _, wantsObject := range []bool{true, false} {
		for path, field := range s.validator.Schema.Paths() {
			if len(cases) == most || s.isStopped() {
				return cases
			} else if isObject(field) != wantsObject || len(path) > 0 && isResourceField(path[0].Name) {
				continue
			}
			if c := s.Find(Goal{Path: path}); c != nil && !seen[schema.Spell(c.Object)] {
				seen[schema.Spell(c.Object)], cases = true, append(cases, c)
			}
		}
	}
	return cases
}

// Zeroed returns a valid object like the given one, with 0, false and "" wherever the schema takes them; or nil.
func (s *Search) Zeroed(object map[string]any) *Case {
	zeros := map[schema.Kinds]any{schema.Boolean: false, schema.Integer: int64(0), schema.Fraction: int64(0), schema.String: ""}
	return s.withScalars(object, func(value any) any { return zeros[schema.KindOf(value)] })
}

// Flipped returns a valid object like the given one, with the other value of each boolean; or nil.
func (s *Search) Flipped(object map[string]any) *Case {
	return s.withScalars(object, func(value any) any {
		if truth, isBool := value.(bool); isBool {
			return !truth
		}
		return nil
	})
}

// withScalars replaces each value for which other gives one that fits.
func (s *Search) withScalars(object map[string]any, other func(any) any) *Case {
	changed := any(object)
	for visit := range s.validator.Schema.Visits(object, nil) {
		if value := other(visit.Value); value != nil && !visit.Schema.Implied && s.fits(visit.Schema, value) && !isResourceField(visit.At[0].Name) {
			changed = schema.With(changed, visit.At, value)
		}
	}
	return s.findFrom(newDraft(changed, nil), Goal{})
}

// Nulls returns, for each field that may be null, the smallest valid object in which it is.
func (s *Search) Nulls() (cases []*Case) {
	for path, field := range s.validator.Schema.Paths() {
		if !field.Nullable || len(path) == 0 {
			continue
		}
		if c := s.With(path, nil); c != nil {
			cases = append(cases, c)
		}
	}
	return cases
}

func isSame(a, b any) bool { return reflect.DeepEqual(a, b) }

// With returns the smallest valid object that has the value at the path, or nil.
func (s *Search) With(path manifest.Path, value any) *Case { return s.Find(having(path, value)) }

func having(path manifest.Path, value any) Goal {
	want := schema.Spell(value)
	return Goal{Path: path, Values: []any{value}, Shows: func(value any) bool { return schema.Spell(value) == want }}
}
