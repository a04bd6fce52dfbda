package sample

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/excerpt"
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
// just meet it and those that break it. No two have the same objects.
func (s *Search) Cases() iter.Seq[Named] {
	return func(yield func(Named) bool) {
		seen, names := map[string]bool{}, map[string]int{}
		add := func(name string, g namedGoal, c *Case) bool {
			const largest = 1 << 20 // well within what etcd stores
			if c == nil {
				return true
			}
			key := schema.Spell([]any{c.Stored, c.Object})
			if seen[key] || len(key) > largest {
				return true
			}
			seen[key] = true
			names[name]++
			if names[name] > 1 {
				name = fmt.Sprintf("%s (%d)", name, names[name])
			}
			return yield(Named{c, name, g.Path, g.about})
		}
		if !add("accepts the smallest object", namedGoal{}, s.Find(Goal{})) {
			return
		}
		for _, c := range s.Full() {
			if !add(c.Name, namedGoal{}, c.Case) {
				return
			}
		}
		for path, field := range s.validator.Schema.Paths() {
			var met *schema.Constraint
			for _, g := range goalsOf(path, field) {
				if g.isSpare && g.about == met {
					continue
				}
				found := s.Find(g.Goal)
				if found != nil && len(found.Refusals) == 0 {
					met = g.about
				}
				if !add(g.name, g, found) {
					return
				}
			}
		}
	}
}

type namedGoal struct {
	Goal
	name  string
	about *schema.Constraint
	// isSpare is set on a goal that is needed only if none before it has met the constraint.
	isSpare bool
}

func goalsOf(path manifest.Path, s *schema.Schema) (goals []namedGoal) {
	place := path.String()
	if len(path) == 0 {
		place = "an object"
	}
	showing := func(name string, about *schema.Constraint, value any) {
		goals = append(goals, namedGoal{Goal: having(path, value), name: name, about: about})
	}
	if s.Nullable && len(path) > 0 {
		showing("accepts null for "+place, nil, nil)
	}
	for _, c := range s.Constraints() {
		if c.Implied {
			continue
		}
		what := describe(c)
		meets := namedGoal{Goal{Path: path, Constraint: c, Outcomes: syntax.True}, fmt.Sprintf("accepts %s that meets %s", place, what), c, c.Rule == nil}
		breaks := namedGoal{Breaking(path, c), fmt.Sprintf("refuses %s that breaks %s", place, what), c, false}
		switch edge, isSize := c.Edge(true); {
		case c.Rule != nil:
			goals = append(goals, ruleGoals(meets, breaks)...)
			continue
		case c.Keyword == "enum":
			for _, option := range s.Enum[:min(len(s.Enum), maxOptions)] {
				showing(fmt.Sprintf("accepts %s for %s", excerpt.Start(schema.Spell(option), 60), place), c, option)
			}
		case c.Keyword == "required":
			breaks.name = fmt.Sprintf("refuses %s without %s", place, c.Node.Value)
		case c.Keyword == "minimum" && !s.ExclusiveMinimum, c.Keyword == "maximum" && !s.ExclusiveMaximum:
			showing(fmt.Sprintf("accepts %s at its %s", place, what), c, schema.ValueOf(c.Node))
		case isSize:
			goals = append(goals, namedGoal{Goal{Path: path, Size: &edge}, fmt.Sprintf("accepts %s at its %s", place, what), c, false})
		case c.Keyword == "oneOf", c.Keyword == "anyOf":
			for _, branch := range c.Branches[:min(len(c.Branches), maxOptions)] {
				goals = append(goals, namedGoal{Goal{Path: path, Branch: branch}, meets.name, c, false})
			}
		}
		goals = append(goals, meets, breaks)
	}
	return goals
}

// Breaking is the goal of an object that breaks a constraint, and no other where that can be helped.
func Breaking(path manifest.Path, c *schema.Constraint) Goal {
	return Goal{
		Path: path, Constraint: c, Outcomes: syntax.False, Update: c.Rule != nil && !c.Rule.OnCreate(),
		Tolerates: func(syntax.Outcome) bool { return true },
	}
}

// ruleGoals takes each way in which a rule can be true and false, on create and on update.
func ruleGoals(meets, breaks namedGoal) (goals []namedGoal) {
	rule := meets.Constraint.Rule
	if rule.Parsed().Tree == nil {
		return nil
	}
	for _, update := range []bool{false, true} {
		if update && !rule.IsTransition() || !update && !rule.OnCreate() {
			continue
		}
		for _, g := range []namedGoal{meets, breaks} {
			g.Update = update
			if update {
				g.name = strings.Replace(g.name, " ", " an update of ", 1)
			}
			goals = append(goals, g)
			if tests := testsFor(rule.Parsed().Tree, g.Outcomes == syntax.True); len(tests) > 1 {
				for _, g.Test = range tests {
					g.Tolerates = nil
					goals = append(goals, g)
				}
			}
		}
	}
	return goals
}

// testsFor returns tests that each give the expression that truth, for a reason of their own.
func testsFor(e *syntax.Expr, truth bool) (tests []*syntax.Expr) {
	is := func(e *syntax.Expr, truth bool) *syntax.Expr {
		if truth {
			return e
		}
		return syntax.Call(syntax.Not, e)
	}
	under := func(context []*syntax.Expr, e *syntax.Expr, truth bool) {
		for _, test := range testsFor(e, truth) {
			tests = append(tests, syntax.Call(syntax.And, append(slices.Clip(context), test)...))
		}
	}
	switch {
	case e.Op == syntax.Not:
		return testsFor(e.Args[0], !truth)
	case e.Value == !truth:
	case e.Is(syntax.And, syntax.Or) && truth == (e.Op == syntax.Or):
		var passed []*syntax.Expr
		for _, operand := range e.Args {
			under(passed, operand, truth)
			passed = append(passed, is(operand, !truth))
		}
	case e.Op == syntax.Choice:
		under([]*syntax.Expr{e.Args[0]}, e.Args[1], truth)
		under([]*syntax.Expr{is(e.Args[0], false)}, e.Args[2], truth)
	case e.Is(syntax.All, syntax.Exists) && e.IsMacro() && truth == (e.Op == syntax.All):
		// An empty list would do, and show nothing.
		tests = []*syntax.Expr{is(e, truth)}
		for _, test := range testsFor(e.Args[1], truth) {
			tests = append(tests, syntax.Call(syntax.And, syntax.Macro(syntax.Exists, e.Args[0], e.Name, test), tests[0]))
		}
	default:
		tests = []*syntax.Expr{is(e, truth)}
	}
	if len(tests) > maxTests {
		return append(tests[:maxTests-1], tests[len(tests)-1])
	}
	return tests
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
