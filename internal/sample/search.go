// Package sample searches for objects that meet a schema, and for ones that break a single constraint of it.
//
// It starts from a small valid object and mends whatever is amiss, one constraint at a time. A keyword or a
// CEL rule is taken apart into the edits that could make it hold or fail. The search counts its work and uses
// no randomness, so equal inputs give equal objects. The server's own validators confirm each result.
package sample

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Search holds what it has learnt of one version of a CRD. One goroutine may use it.
type Search struct {
	validator *apiserver.Validator
	known     map[*schema.Schema]*knowledge
	// examples are the user's own valid objects, the smallest first.
	examples []map[string]any
	anything *schema.Schema
	strings  regular.Memo
	work     int
}

// knowledge is what has been worked out for one field.
type knowledge struct {
	plainest, fullest any
	scalars, examples []any
	series            series
	// carrier is a valid object that has the field, once one has been sought.
	carrier *draft
}

// New returns a search. It starts from those of the examples that are valid, where that helps.
func New(validator *apiserver.Validator, examples ...map[string]any) *Search {
	s := &Search{validator: validator, known: map[*schema.Schema]*knowledge{}, anything: schema.Anything()}
	for _, example := range examples {
		if _, refusals := validator.Write(example); len(refusals) == 0 {
			s.examples = append(s.examples, s.learn(example))
		}
	}
	slices.SortStableFunc(s.examples, func(a, b map[string]any) int { return weigh(a) - weigh(b) })
	return s
}

// learn notes the values of an example, and returns it with no metadata but its name.
func (s *Search) learn(example map[string]any) map[string]any {
	name, found := schema.ValueAt(example, manifest.PathOf("metadata", "name"))
	if !found {
		name = "example"
	}
	example = with(s.validator.Schema.Pruned(example).(map[string]any), "metadata", map[string]any{"name": name})
	for visit := range s.validator.Schema.Visits(example, nil) {
		if known := s.about(visit.Schema); visit.Value != nil && len(known.examples) < maxExamples {
			known.examples = append(known.examples, visit.Value)
		}
	}
	return example
}

func (s *Search) about(field *schema.Schema) *knowledge {
	if s.known[field] == nil {
		s.known[field] = &knowledge{}
	}
	return s.known[field]
}

// Work returns how much the search has done, in values looked at.
func (s *Search) Work() int { return s.work }

// Goal describes an object to find.
type Goal struct {
	// Path leads to a field that the object has.
	Path manifest.Path
	// Shows, if set, tests the value there. Values are worth trying for it, beside the usual ones.
	Shows  func(value any) bool
	Values []any
	// Size, if set, is that of the value, and Branch a schema that it meets.
	Size   *int64
	Branch *schema.Schema
	// Constraint, if set, is to have one of the Outcomes. It stands Above steps up the path.
	Constraint *schema.Constraint
	Outcomes   syntax.Outcome
	Above      int
	// Test, if set, is the way in which a rule is to get that outcome: an expression that must be true.
	Test *syntax.Expr
	// Update asks for an update, as a rule that reads oldSelf needs.
	Update bool
	// Judge, if set, is another release of the CRD. Constraint is one of its own, and it is to refuse
	// the object, which the search's own release accepts.
	Judge *apiserver.Validator
	// Tolerates, if set, says which other constraints may end badly where that cannot be avoided.
	Tolerates func(syntax.Outcome) bool
}

// Case is an object, and what the server makes of it.
type Case struct {
	Object map[string]any
	// Stored is set where Object is an update of it. Both have their status written too.
	Stored map[string]any
	// Result is the object as the server then has it, where nothing is refused.
	Result   map[string]any
	Refusals []apiserver.Refusal
	// Refusal is the one among them that the goal is about.
	Refusal apiserver.Refusal
	// Status is set where it is the write of the status that is refused.
	Status bool
	// At is where the goal's field lies in Object.
	At manifest.Path
}

// Find returns a case that the server's validators have confirmed, or nil.
func (s *Search) Find(goal Goal) *Case {
	if s.schemaAt(goal.Path) == nil {
		return nil
	}
	starts := []*draft{s.carrier(goal.Path)}
	for _, example := range s.examples {
		if _, found := locate(s.validator.Schema, example, goal.Path); found && len(starts) < maxExamples {
			starts = append(starts, newDraft(example, nil))
		}
	}
	for _, start := range starts {
		if found := s.findFrom(start, goal); found != nil {
			return found
		}
	}
	return nil
}

func (s *Search) findFrom(start *draft, goal Goal) *Case {
	if goal.Update {
		start = newDraft(start.values[now], start.values[now])
	}
	t := s.newTask(s.validator.Schema, goal)
	tries := maxConfirmations
	for d := range t.solutions(start) {
		if found := t.confirm(d); found != nil {
			return found
		}
		tries--
		if tries == 0 {
			break
		}
	}
	if t.nearest == nil {
		return nil
	}
	return t.confirm(t.nearest)
}

// schemaAt returns the schema of a path, or nil where that is pruned.
func (s *Search) schemaAt(path manifest.Path) *schema.Schema {
	at, _ := locate(s.validator.Schema, nil, path)
	return s.canonical(s.validator.Schema.At(at))
}

// carrier returns a small object that has the path: a valid one, if that can be found.
func (s *Search) carrier(path manifest.Path) *draft {
	known := s.about(s.schemaAt(path))
	if known.carrier != nil && s.schemaAt(path) != s.anything {
		return known.carrier
	}
	found := newDraft(s.plainest(s.validator.Schema), nil)
	if len(path) > 0 {
		found = s.carrier(path[:len(path)-1])
		for found = range s.newTask(s.validator.Schema, Goal{Path: path}).solutions(found) {
			break
		}
	}
	known.carrier = found
	return found
}

// Try returns what the server makes of an object, as an update of stored if that is set.
// It returns nil where stored is refused.
func Try(v *apiserver.Validator, stored, object map[string]any) *Case {
	return try(v, v, stored, object)
}

// try stores under one release of a CRD, and updates under another.
func try(first, v *apiserver.Validator, stored, object map[string]any) *Case {
	c := &Case{Object: object, Stored: stored}
	if stored == nil {
		if c.Result, c.Refusals = v.Create(object); len(c.Refusals) > 0 || !v.HasStatus || object["status"] == nil {
			return c
		}
		c.Stored = without(object, "status")
	}
	before, refusals := first.Write(c.Stored)
	if len(refusals) > 0 {
		return nil
	}
	c.Result, c.Refusals, c.Status = v.Rewrite(before, object)
	c.Status = c.Status && len(c.Refusals) > 0
	return c
}

// confirm puts a draft to the validators.
func (t *task) confirm(d *draft) *Case {
	object, _ := d.values[now].(map[string]any)
	stored, _ := d.values[before].(map[string]any)
	t.spend(confirmEffort * t.weight(d))
	c := Try(t.validator, stored, object)
	if t.goal.Judge != nil && c != nil {
		if len(c.Refusals) > 0 {
			return nil
		}
		c = try(t.validator, t.goal.Judge, stored, object)
	}
	if c == nil {
		return nil
	}
	c.At, _ = t.locate(d)
	if t.goal.Judge == nil && (t.goal.Constraint == nil || t.goal.Outcomes == syntax.True) {
		if len(c.Refusals) > 0 {
			return nil
		}
		return c
	}
	at := slices.IndexFunc(c.Refusals, func(r apiserver.Refusal) bool {
		if t.goal.Constraint == nil {
			return r.IsBelow(c.At)
		}
		return r.IsFrom(t.goal.Constraint, c.At[:len(c.At)-t.goal.Above])
	})
	if at < 0 {
		return nil
	}
	c.Refusal = c.Refusals[at]
	return c
}
