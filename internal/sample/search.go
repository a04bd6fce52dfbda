// Package sample searches for objects that meet a schema, and for ones that break a single constraint of it.
//
// A [Goal] says what the object is to show, such as "spec.size is above its maximum". The search starts from
// a small valid object and edits it. Each edited object is a draft, and what is wrong with a draft is repaired
// one constraint at a time: a keyword or a CEL rule is taken apart into the edits that could make it hold or fail.
// The server's own validators confirm each result, which is a [Case].
//
//	search := sample.NewSearch(ctx, validator, sample.Options{})
//	tooLarge := search.Find(sample.Breaking(path, maximum))
//
// [Search.Cases] finds the cases of a test suite, and [Search.Varied] the objects that show a lost or swapped field.
// The search counts its work and uses no randomness, so equal inputs give equal objects. [Search.Untried] says what it left out.
package sample

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Options guide a search. The zero value does for most.
type Options struct {
	// Examples are the user's own objects. The search starts from the valid ones where that helps.
	Examples []map[string]any
	// Skip, if set, names the fields whose constraints get no cases. The fullest objects still have them.
	Skip func(field manifest.Path) bool
	// GoType, if set, says which values a Go client can read in a field.
	GoType func(field manifest.Path) GoType
	// MaxWork bounds all that the search does, in values looked at. The default takes about half a minute.
	MaxWork int
	// MaxCaseBytes bounds the JSON of each case for a constraint. The default is well within what etcd stores.
	MaxCaseBytes int
}

// GoType is what the search needs of a field's Go type. The zero value stands for an unknown type.
type GoType struct {
	// Samples are values of a type that has a spelling of its own, as a duration has.
	Samples []any
	Decodes func(value any) bool
}

// Search holds what it has learnt of one version of a CRD. One goroutine may use it.
type Search struct {
	options   Options
	validator *apiserver.Validator
	known     map[*schema.Schema]*knowledge
	// examples are the user's own valid objects, the smallest first.
	examples []map[string]any
	anything *schema.Schema
	strings  regular.Memo
	full     []Named
	varied   []*Case
	untried  []Untried

	// done is closed when the caller's context ends.
	done <-chan struct{}
	work int
	// wasCut is set when a value was not made, or was cut short, because of its size.
	wasCut bool
}

// knowledge is what has been worked out for one field.
type knowledge struct {
	plainest, fullest any
	scalars, examples []any
	series            series
	fits              map[any]bool
	goType            func() GoType
	// leastWeight is that of the smallest valid value, or 0 until it is known.
	leastWeight int
	// carrier is a valid object that has the field, once one has been sought.
	carrier *draft
}

// NewSearch returns a search. Once the context ends, each of its methods returns at once with what it has.
func NewSearch(ctx context.Context, validator *apiserver.Validator, options Options) *Search {
	options.MaxWork, options.MaxCaseBytes = cmp.Or(options.MaxWork, defaultMaxWork), cmp.Or(options.MaxCaseBytes, defaultMaxCaseBytes)
	s := &Search{options: options, validator: validator, known: map[*schema.Schema]*knowledge{}, anything: schema.Anything(), done: ctx.Done()}
	if options.GoType != nil {
		for path, field := range validator.Schema.Paths() {
			s.about(field).goType = sync.OnceValue(func() GoType { return options.GoType(path) })
		}
	}
	for _, example := range options.Examples {
		if s.isStopped() {
			break
		}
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
		s.known[field] = &knowledge{fits: map[any]bool{}}
	}
	return s.known[field]
}

func (s *Search) goType(field *schema.Schema) GoType {
	if known := s.about(field); known.goType != nil {
		return known.goType()
	}
	return GoType{}
}

// decodes reports whether a Go client can read the value, as far as is known.
func (s *Search) decodes(field *schema.Schema, value any) bool {
	decodes := s.goType(field).Decodes
	return decodes == nil || decodes(value)
}

// fits reports whether a value is both valid and readable.
func (s *Search) fits(field *schema.Schema, value any) bool {
	return !hasHugeExponent(value) && field.IsMetBy(value) && s.decodes(field, value)
}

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

	// start, if set, is the value of the field to start from, with the one that it replaces.
	start [2]any
	// isVital gives the goal more effort: many cases depend on it.
	isVital bool
	// about is the constraint that Untried is to name, where that is not Constraint.
	about *schema.Constraint
	// waivable are the rules that the stored object of an update may break.
	waivable []Waiver
	// storesStatusFirst lets the object be an update of one that already has its status.
	storesStatusFirst bool
}

// Case is an object, and what the server makes of it.
type Case struct {
	Object map[string]any
	// Stored is set where Object is an update of it. Both have their status written too.
	Stored map[string]any
	// Waived are the rules that the CRD must lack while Stored is written.
	Waived []Waiver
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
// Where it is a bound that ends the search, the goal is added to Untried.
func (s *Search) Find(goal Goal) *Case {
	if s.schemaAt(goal.Path) == nil {
		return nil
	}
	s.wasCut = s.isTooLargeAt(goal.Path) || goal.Size != nil && *goal.Size > maxLength
	var found *Case
	if !s.wasCut && !s.isStopped() {
		found = s.find(goal)
	}
	switch {
	case found != nil:
	case s.isStopped():
		s.leaveOut(goal.Path, cmp.Or(goal.Constraint, goal.about), OutOfWork)
	case s.wasCut:
		s.leaveOut(goal.Path, cmp.Or(goal.Constraint, goal.about), TooLarge)
	}
	return found
}

func (s *Search) find(goal Goal) *Case {
	starts := []*draft{s.carrier(goal.Path)}
	if goal.start[now] != nil {
		t := s.newTask(s.validator.Schema, goal)
		at, _ := t.locate(starts[0])
		put := func(value any) any {
			return t.set(starts[0], spot{view: view{root: t.root}, at: at}, value).values[now]
		}
		start := newDraft(put(goal.start[now]), nil)
		if goal.start[before] != nil {
			start.values[before] = put(goal.start[before])
		}
		return s.findFrom(start, goal)
	}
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
	// A rule may let only an update set the field.
	if len(goal.Path) > 0 && goal.Judge == nil && goal.about != nil && s.isMissing(goal.Path) {
		owner := s.carrier(goal.Path.Parent()).values[now]
		return s.findFrom(newDraft(owner, owner), goal)
	}
	return nil
}

func (s *Search) findFrom(start *draft, goal Goal) *Case {
	if goal.Update && start.values[before] == nil {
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
