package sample

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample/variant"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Named is a case with what it is for.
type Named struct {
	*Case
	Name string
	Path manifest.Path
	// Constraint is the one that the case meets or breaks, if it is about one.
	Constraint *schema.Constraint
}

// Cases yields the smallest and the fullest valid objects, and for each constraint those that
// just meet it and those that just break it. No two have the same objects and outcome.
func (s *Search) Cases() iter.Seq[Named] {
	return func(yield func(Named) bool) {
		w := &caseWriter{
			Search: s, yield: yield, prover: variant.NewProver(s.validator.Schema),
			seen: map[[sha256.Size]byte]bool{}, names: map[string]int{}, failed: map[string]bool{},
			accepted: map[*schema.Schema][]schema.Visit{}, filled: map[*schema.Schema]bool{},
		}
		w.add(Named{Case: s.Find(Goal{}), Name: "accepts the smallest object"})
		for _, full := range s.Full() {
			w.add(full)
		}
		for path, field := range s.validator.Schema.Paths() {
			if w.isDone || s.isCancelled() {
				return
			}
			// A field that no valid object has may still be in a refused one, or in an update. Those below it are passed over.
			if !s.isMissing(path[:max(len(path)-1, 0)]) && !s.isTooLargeAt(path) && (s.options.Skip == nil || !s.options.Skip(path)) {
				w.field(path, field)
			}
		}
		// A scalar that no create may set has been tried after all, if the case of an update has it.
		s.untried = slices.DeleteFunc(s.untried, func(u Untried) bool {
			tried := w.accepted[s.schemaAt(u.Path)]
			return u.Constraint == nil && len(tried) > 0 && !isComposite(tried[0].Value)
		})
	}
}

// caseWriter yields the cases of one call of Cases. It seeks none for what an earlier one already shows.
type caseWriter struct {
	*Search
	yield  func(Named) bool
	isDone bool
	prover *logic.Prover

	seen  map[[sha256.Size]byte]bool
	names map[string]int
	// accepted has the last values of each field in accepted cases, and filled the fields whose default one of them got.
	accepted map[*schema.Schema][]schema.Visit
	filled   map[*schema.Schema]bool
	// failed has the variants of rules that no case was found for.
	failed map[string]bool
}

// add yields a case unless an earlier one has its objects and outcome. It reports whether the suite now has them.
func (w *caseWriter) add(c Named) bool {
	if c.Case == nil || w.isDone || w.isCancelled() {
		return false
	}
	text := schema.Spell([]any{c.Stored, c.Object})
	if len(text) > w.options.MaxCaseBytes && c.Constraint != nil {
		w.leaveOut(c.Path, c.Constraint, TooLarge)
		return false
	}
	// A case expects one refusal, so an object that two rules refuse is a case for each.
	if c.Refusal.Error != nil {
		text += c.Refusal.Detail
	}
	key := sha256.Sum256([]byte(text))
	if w.seen[key] {
		return true
	}
	w.seen[key] = true
	w.names[c.Name]++
	if count := w.names[c.Name]; count > 1 {
		c.Name = fmt.Sprintf("%s (%d)", c.Name, count)
	}
	if len(c.Refusals) == 0 {
		for visit := range w.visits(c.Case) {
			earlier := w.accepted[visit.Schema]
			w.accepted[visit.Schema] = append(earlier[max(len(earlier)-editsPerStrategy, 0):], visit)
			if visit.Schema.Default != nil && !w.filled[visit.Schema] {
				_, wasSent := schema.ValueAt(c.Object, visit.At)
				w.filled[visit.Schema] = !wasSent
			}
		}
	}
	w.isDone = !w.yield(c)
	return true
}

// visits yields the parts of a case's object as the server validates them.
func (w *caseWriter) visits(c *Case) iter.Seq[schema.Visit] {
	root := w.validator.Schema
	var before any
	if c.Stored != nil {
		before = root.StoredView(c.Stored)
	}
	return func(yield func(schema.Visit) bool) {
		for visit := range root.Visits(root.StoredView(c.Object), before) {
			writes := []schema.Visit{visit}
			if visit.Schema == root && w.validator.HasStatus {
				writes = c.rootVisits(visit)
			}
			if slices.ContainsFunc(writes, func(write schema.Visit) bool { return !yield(write) }) {
				return
			}
		}
	}
}

// seek adds a case for the goal, and reports whether it found one.
func (w *caseWriter) seek(goal Goal, about *schema.Constraint, name string) bool {
	if w.isDone {
		return false
	}
	goal.about = about
	return w.add(Named{Case: w.Find(goal), Name: name, Path: goal.Path, Constraint: about})
}

func (w *caseWriter) field(path manifest.Path, field *schema.Schema) {
	if field.Nullable && len(path) > 0 {
		w.seek(having(path, nil), nil, "accepts null for "+placeOf(path))
	}
	for _, c := range field.Constraints() {
		if c.Rule != nil {
			w.rule(path, c)
		} else if !c.Implied {
			w.meet(path, c)
			w.fail(path, c)
		}
	}
	for _, name := range field.Names {
		if inner := field.Fields[name]; inner.Default != nil && !w.filled[inner] {
			lacks := func(value any) bool {
				return schema.KindOf(value) == schema.Object && value.(map[string]any)[name] == nil
			}
			w.seek(Goal{Path: path, Shows: lacks}, nil, "fills in "+path.Field(name).String())
		}
	}
}

// meet adds the cases that a keyword just accepts.
func (w *caseWriter) meet(path manifest.Path, c *schema.Constraint) {
	place, what := placeOf(path), describe(c)
	meets, atEdge := fmt.Sprintf("accepts %s that meets %s", place, what), fmt.Sprintf("accepts %s at its %s", place, what)
	switch size, isSize := c.Edge(true); {
	case c.Keyword == "enum":
		for _, option := range c.Schema.Enum[:min(len(c.Schema.Enum), maxOptions)] {
			w.seek(having(path, option), c, fmt.Sprintf("accepts %s for %s", excerpt.Start(schema.Spell(option), 60), place))
		}
	case c.Keyword == "minimum", c.Keyword == "maximum":
		w.seek(having(path, numberAtEdge(c, true)), c, atEdge)
	case isSize:
		w.seek(Goal{Path: path, Size: &size}, c, atEdge)
	case c.Keyword == "oneOf", c.Keyword == "anyOf":
		for _, branch := range c.Branches[:min(len(c.Branches), maxOptions)] {
			w.seek(Goal{Path: path, Branch: branch}, c, meets)
		}
	}
	if !slices.ContainsFunc(w.accepted[c.Schema], func(visit schema.Visit) bool { return c.Judge(visit.Value, nil) == syntax.True }) {
		w.seek(Goal{Path: path, Constraint: c, Outcomes: syntax.True}, c, meets)
	}
}

// fail adds a case that a keyword refuses: one that only just breaks it, if that breaks nothing else.
func (w *caseWriter) fail(path manifest.Path, c *schema.Constraint) {
	if !CanBreak(w.validator.Schema, path, c) {
		return
	}
	name := fmt.Sprintf("refuses %s that breaks %s", placeOf(path), describe(c))
	var nearest *Goal
	switch size, isSize := c.Edge(false); {
	case c.Keyword == "required":
		name = fmt.Sprintf("refuses %s without %s", placeOf(path), c.Node.Value)
	case size > int64(min(maxLength, w.options.MaxCaseBytes)):
		w.leaveOut(path, c, TooLarge)
		return
	case len(c.Schema.Enum) > 0:
	case c.Keyword == "minimum", c.Keyword == "maximum":
		nearest = new(having(path, numberAtEdge(c, false)))
	case isSize && strings.HasSuffix(c.Keyword, "Length"):
		nearest = &Goal{Path: path, Size: &size}
	case c.Keyword == "pattern":
		// This is accepted as soon as the pattern loses either of its anchors.
		if text, isText := w.plainest(c.Schema).(string); isText && c.Judge(text+" !"+text, nil) == syntax.False {
			nearest = new(having(path, text+" !"+text))
		}
	}
	if nearest != nil {
		nearest.Constraint, nearest.Outcomes = c, syntax.False
	}
	if nearest == nil || !w.seek(*nearest, c, name) {
		w.seek(Breaking(path, c), c, name)
	}
}

// numberAtEdge returns the number that a minimum or a maximum just accepts, or just refuses.
func numberAtEdge(c *schema.Constraint, isMet bool) any {
	bound, isExclusive, outward := schema.FloatOf(schema.ValueOf(c.Node)), c.Schema.ExclusiveMaximum, 1.0
	if c.Keyword == "minimum" {
		isExclusive, outward = c.Schema.ExclusiveMinimum, -1
	}
	if c.Schema.Kinds()&schema.Fraction != 0 {
		outward /= 4
	}
	switch {
	case isMet != isExclusive:
		return schema.ValueOf(c.Node)
	case isMet:
		return schema.NumberOf(bound - outward)
	}
	return schema.NumberOf(bound + outward)
}

func placeOf(path manifest.Path) string {
	if len(path) == 0 {
		return "an object"
	}
	return path.String()
}

// Breaking is the goal of an object that breaks a constraint, and no other where that can be helped.
func Breaking(path manifest.Path, c *schema.Constraint) Goal {
	return Goal{
		Path: path, Constraint: c, Outcomes: syntax.False, Update: c.Rule != nil && !c.Rule.OnCreate(),
		Tolerates: func(syntax.Outcome) bool { return true },
	}
}

func describe(c *schema.Constraint) string {
	switch {
	case c.Rule != nil:
		return "the rule: " + excerpt.Start(strings.Join(strings.Fields(cmp.Or(c.Rule.Message, c.Rule.Rule)), " "), 100)
	case c.Node.Is(manifest.Number), c.Keyword == "format":
		return c.Keyword + " " + c.Node.Value
	case strings.HasPrefix(c.Keyword, "x-"):
		return "list type " + c.Node.Value
	}
	return c.Keyword
}
