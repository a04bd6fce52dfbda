// Package sample searches for a small object that one version of a CRD accepts and its successor
// refuses. The search counts its steps and uses no randomness, so equal inputs give equal objects.
package sample

import (
	"iter"
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// Effort is counted in values tried.
const (
	plainEffort   = 400
	goalEffort    = 3000
	versionEffort = 100 * goalEffort
	// startsPerGoal values of the changed field are tried, in case the fields around it refuse some.
	startsPerGoal = 12
	// pairedValues are tried against each other for a rule on oldSelf.
	pairedValues = 24
)

// Search holds what it has learnt of one version's old schema.
type Search struct {
	old, next *apiserver.Validator
	known     map[*apiserver.Schema]*knowledge
	anything  *apiserver.Schema
	effort    int
}

type knowledge struct {
	hints    *Hints
	plainest any
	scalars  []any
	hinted   map[*Hints][]any
	members  map[*Hints][]any
	series   []any
	inSeries map[string]bool
	tried    int
}

// Goal says what a witness of one change must hold.
type Goal struct {
	Path  manifest.Path
	Hints *Hints
	// Shows tests the value at Path.
	Shows func(value any) bool
	// Changes, in place of Shows, tests an update of the value at Path.
	Changes func(value, before any) bool
	// Judge, if set, is the new schema of the field JudgeDepth steps down Path, and must refuse its value.
	Judge      *apiserver.Schema
	JudgeDepth int
}

// Witness is an object that the old version accepts and the new one refuses.
type Witness struct {
	Object map[string]any
	// Stored is set when Object is accepted on create, and refused as an update of Stored.
	Stored map[string]any
	// Status is set when that update goes to the status subresource.
	Status   bool
	Refusals []apiserver.Refusal
}

// New returns a search between two releases of one version.
func New(old, next *apiserver.Validator) *Search {
	return &Search{old: old, next: next, known: map[*apiserver.Schema]*knowledge{}, anything: apiserver.Anything(), effort: versionEffort}
}

func (s *Search) about(schema *apiserver.Schema) *knowledge {
	if s.known[schema] == nil {
		// The old schema's own limits are there to be kept, so large sizes would only waste effort.
		hints := HintsOf(schema)
		hints.sizes = slices.DeleteFunc(hints.sizes, func(size int64) bool { return size >= smallSize })
		s.known[schema] = &knowledge{hints: hints, hinted: map[*Hints][]any{}, members: map[*Hints][]any{}}
	}
	return s.known[schema]
}

// ascent is the search for one goal: first a value of the changed field, then one of each field around it.
type ascent struct {
	*Search
	Goal
	// schemas holds the old schema at each depth of Path, the root first.
	schemas []*apiserver.Schema
	status  bool
	left    int
}

// Find returns a witness that both validators have confirmed, or nil.
func (s *Search) Find(goal Goal) *Witness {
	a := &ascent{Search: s, Goal: goal, schemas: []*apiserver.Schema{s.old.Schema}, left: goalEffort}
	for _, step := range goal.Path {
		switch above := a.schemas[len(a.schemas)-1]; {
		case step.Each && isList(above):
			a.schemas = append(a.schemas, s.each(above))
		case s.field(above, KeyFor(above, step)) != nil:
			a.schemas = append(a.schemas, s.field(above, KeyFor(above, step)))
		default:
			return nil
		}
	}
	if s.effort <= 0 {
		return nil
	}
	defer func() { s.effort -= goalEffort - a.left }()
	a.status = s.old.HasStatus && len(goal.Path) > 0 && goal.Path[0].Name == "status"
	if goal.Changes != nil {
		return a.findUpdate()
	}
	for object := range a.objects(len(goal.Path), s.plainest(a.schemas[len(goal.Path)]), nil, goal.Shows) {
		if w := a.confirm(nil, object); w != nil {
			return w
		}
	}
	return nil
}

// objects yields whole objects that the old version accepts, around solutions at one depth.
func (a *ascent) objects(depth int, start any, keep, want func(any) bool) iter.Seq[map[string]any] {
	t := task{schema: a.schemas[depth], refusals: refusalsOf(a.schemas[depth]), keep: keep, want: want, effort: &a.left}
	limit := 1
	if depth == len(a.Path) {
		t.hints, limit = []*Hints{a.Hints}, startsPerGoal
	}
	if a.Judge != nil && depth == a.JudgeDepth {
		t.hints = append(t.hints, a.about(a.Judge).hints)
		t.want = func(value any) bool { return want(value) && len(a.Judge.Refusals(value)) > 0 }
	}
	if depth == 0 {
		t.refusals = a.rootRefusals
	}
	return func(yield func(map[string]any) bool) {
		if depth < len(a.Path) {
			// One start that leads nowhere must leave effort for the others.
			share := a.left / 2
			rest := a.left - share
			t.effort = &share
			defer func() { a.left = min(a.left, rest+share) }()
		}
		for value := range a.solutions(t, start) {
			if !a.enclose(depth, value, t.want, yield) {
				return
			}
			if limit--; limit == 0 {
				return
			}
		}
	}
}

func (a *ascent) enclose(depth int, value any, want func(any) bool, yield func(map[string]any) bool) bool {
	if depth == 0 {
		object, ok := value.(map[string]any)
		return !ok || yield(object)
	}
	step := a.Path[depth-1]
	holds := func(outer any) bool { return slices.ContainsFunc(valuesAt(outer, step), want) }
	for object := range a.objects(depth-1, a.around(a.schemas[depth-1], step, value), holds, holds) {
		if !yield(object) {
			return false
		}
	}
	return true
}

func valuesAt(outer any, step manifest.Step) []any {
	var values []any
	switch outer := outer.(type) {
	case []any:
		return outer
	case map[string]any:
		for key, value := range outer {
			if step.Each || key == step.Name {
				values = append(values, value)
			}
		}
	}
	return values
}

func (a *ascent) rootRefusals(value any) int {
	object, ok := value.(map[string]any)
	if !ok {
		return 1
	}
	stored, refusals := a.old.Create(object)
	if a.status && len(refusals) == 0 {
		_, refusals = a.old.Update(stored, object, true)
	}
	return len(refusals)
}

// confirm asks both validators about the object: on create, or as an update of before.
func (a *ascent) confirm(before, object map[string]any) *Witness {
	if a.rootRefusals(object) > 0 {
		return nil
	}
	w := &Witness{Object: object, Stored: before, Status: a.status}
	if before == nil && a.status {
		w.Stored = without(object, "status")
	}
	if w.Stored == nil {
		_, w.Refusals = a.next.Create(object)
	} else if _, refusals := a.old.Update(w.Stored, object, a.status); len(refusals) == 0 {
		_, w.Refusals = a.next.Update(a.old.Schema.Stored(w.Stored).(map[string]any), object, a.status)
	}
	if len(w.Refusals) == 0 {
		return nil
	}
	return w
}
