package sample

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// steering edits a draft until a CEL expression has some outcome.
type steering struct {
	*task
	// variables has where each variable's value lies.
	variables map[string]spot
}

func (t *task) steering(p spot, d *draft) steering {
	s := steering{t, map[string]spot{syntax.Self: p}}
	if then, found := d.earlier(p); found {
		s.variables[syntax.OldSelf] = then
	}
	return s
}

func (t *task) rule(c *schema.Constraint, p spot, want syntax.Outcome, test *syntax.Expr) strategy {
	tree := c.Rule.Parsed().Tree
	if tree == nil {
		return either()
	}
	// What a rule on oldSelf reads must be in both objects.
	paired := edit(func(d *draft) *draft {
		if _, found := d.earlier(p); c == t.goal.Constraint && t.goal.Update && !found {
			return newDraft(d.values[now], d.values[now])
		}
		return d
	})
	return then(paired, given(func(d *draft) strategy {
		s := t.steering(p, d)
		if test != nil {
			return s.to(test, syntax.True)
		}
		return either(s.to(tree, want&syntax.Gives), s.to(tree, want&syntax.Fails))
	}))
}

func (s steering) binding(name string, p spot) steering {
	s.variables = maps.Clone(s.variables)
	s.variables[name] = p
	return s
}

func (s steering) value(d *draft, e *syntax.Expr) evaluate.Result {
	s.spend(1)
	if s.isStopped() {
		return evaluate.Failure
	}
	run := &evaluate.Run{Root: s.root, Variables: func(name string) evaluate.Result {
		if name == syntax.HasOldSelf {
			_, has := s.variables[syntax.OldSelf]
			return evaluate.Result{Value: has}
		}
		p, isBound := s.variables[name]
		if !isBound {
			return evaluate.Failure
		}
		switch value, found := d.read(p); {
		case !found:
			return evaluate.Failure
		case p.isKey:
			return evaluate.Result{Value: value}
		default:
			return evaluate.Of(cmp.Or(p.root.At(p.at), s.anything), value)
		}
	}}
	defer func() { s.work += run.Steps / stepsPerValue }()
	return run.Value(e)
}

func (s steering) outcome(d *draft, e *syntax.Expr) syntax.Outcome { return s.value(d, e).Outcome() }

// spotOf returns where the value of an expression lies, if it plainly names a part of the object.
func (s steering) spotOf(d *draft, e *syntax.Expr) (spot, bool) {
	switch e.Op {
	case syntax.Variable:
		p, ok := s.variables[e.Name]
		return p, ok
	case syntax.Field:
		p, ok := s.spotOf(d, e.Args[0])
		return p.field(e.Property()), ok && !p.isKey
	case syntax.Index:
		if p, ok := s.spotOf(d, e.Args[0]); ok {
			switch key := s.value(d, e.Args[1]).Value.(type) {
			case int64:
				return p.item(int(key)), true
			case string:
				return p.field(key), true
			}
		}
	case "dyn":
		return s.spotOf(d, e.Args[0])
	}
	return spot{}, false
}

// to yields drafts on which the expression has one outcome.
func (s steering) to(e *syntax.Expr, want syntax.Outcome) strategy {
	if want == 0 {
		return either()
	}
	return s.until(func(d *draft) bool { return s.outcome(d, e)&want != 0 }, given(func(d *draft) strategy { return s.moves(d, e, want) }))
}

func (s steering) moves(d *draft, e *syntax.Expr, want syntax.Outcome) strategy {
	both := func(first *syntax.Expr, is syntax.Outcome, second *syntax.Expr, want syntax.Outcome) strategy {
		return then(s.to(first, is), s.to(second, want))
	}
	branches := func(test, then, otherwise *syntax.Expr) strategy {
		strategies := []strategy{both(test, syntax.True, then, want), both(test, syntax.False, otherwise, want), s.to(test, want&syntax.Fails)}
		if s.outcome(d, test) == syntax.False {
			strategies[0], strategies[1] = strategies[1], strategies[0]
		}
		return either(strategies...)
	}
	switch {
	case e.Op == syntax.Not:
		return s.to(e.Args[0], want.Negated())
	case e.Is(syntax.And, syntax.Or):
		return s.logic(e, want)
	case e.Op == syntax.Choice:
		return branches(e.Args[0], e.Args[1], e.Args[2])
	case e.Op == syntax.Has && want != syntax.Fails:
		if p, ok := s.spotOf(d, e.Presence()); ok && want == syntax.True {
			return s.choose(p, hints{}, func(d *draft) bool { value, _ := d.read(p); return value != nil })
		} else if ok {
			return edit(func(d *draft) *draft { return s.remove(s.ensure(d, p.above()), p) })
		}
	case e.Is(syntax.All, syntax.Exists, syntax.ExistsOne) && e.IsMacro():
		return either(s.quantify(e, want), s.leaf(e, want))
	case e.Op == syntax.In && want != syntax.Fails && e.Args[1].Op != syntax.List:
		const item = "item"
		return either(s.quantify(syntax.Macro(syntax.Exists, e.Args[1], item, syntax.Call(syntax.Equals, syntax.Named(item), e.Args[0])), want), s.leaf(e, want))
	case e.Op == syntax.Equals && want != syntax.Fails && (e.Args[0].IsTest() || e.Args[1].IsTest()):
		return either(both(e.Args[0], syntax.True, e.Args[1], want), both(e.Args[0], syntax.False, e.Args[1], want.Negated()))
	case e.Is(syntax.Equals, syntax.Less) && want != syntax.Fails && slices.ContainsFunc(e.Args, isCount):
		return either(s.compareCounts(e, want), s.leaf(e, want))
	case e.InnerChoice() != nil:
		return branches(e.Lift())
	case want == syntax.Fails:
		// A macro inside a call fails with any one of its items.
		strategies := []strategy{s.leaf(e, want)}
		for part := range e.Parts() {
			if part.IsMacro() {
				strategies = append(strategies, s.quantify(part, want))
			}
		}
		return either(strategies...)
	}
	return s.leaf(e, want)
}

func (s steering) logic(e *syntax.Expr, want syntax.Outcome) strategy {
	undecided := syntax.Truth(e.Op == syntax.And)
	var strategies []strategy
	for at, operand := range e.Args {
		w := s.to(operand, want)
		if want != undecided {
			// The operands before it may be its guards, and the others must not hide its failure.
			others := e.Args[:at]
			if want == syntax.Fails {
				others = slices.Delete(slices.Clone(e.Args), at, at+1)
			}
			guarded := then(s.each(others, undecided|want&syntax.Fails), w)
			w = either(guarded, w)
		}
		strategies = append(strategies, w)
	}
	if want == undecided {
		// A later operand may undo an earlier one.
		return then(then(strategies...), then(strategies...))
	}
	return either(strategies...)
}

// each gives every expression one of the outcomes.
func (s steering) each(operands []*syntax.Expr, want syntax.Outcome) strategy {
	strategies := make([]strategy, len(operands))
	for at, operand := range operands {
		strategies[at] = s.until(func(d *draft) bool { return s.outcome(d, operand)&want != 0 }, s.to(operand, want&syntax.Gives))
	}
	return then(strategies...)
}

// leaf tries other values for each field that a test reads.
func (s steering) leaf(e *syntax.Expr, want syntax.Outcome) strategy {
	passes := func(d *draft) bool { return s.outcome(d, e)&want != 0 }
	tryValues := given(func(d *draft) strategy {
		reads := s.reads(d, e)
		h := s.hintsFor(d, e, reads)
		var strategies []strategy
		for _, p := range reads {
			strategies = append(strategies, s.choose(p, h, passes))
		}
		return s.until(passes, either(strategies...))
	})
	fill := edit(func(d *draft) *draft {
		for _, p := range s.reads(d, e) {
			d = s.ensure(d, p)
		}
		return d
	})
	// Where two strings are parsed, no change to one of them is enough.
	parsable := edit(func(d *draft) *draft {
		samples := samplesFor(e)
		for at, p := range s.reads(d, e) {
			if value, _ := d.read(p); schema.KindOf(value) == schema.String && len(samples) > 0 && s.outcome(d, e) == syntax.Fails {
				d = s.set(d, p, samples[at%len(samples)])
			}
		}
		return d
	})
	if want != syntax.Fails {
		return either(then(fill, tryValues), then(fill, parsable, tryValues))
	}
	return then(fill, given(func(d *draft) strategy {
		var strategies []strategy
		for _, p := range s.reads(d, e) {
			for p.isKey = false; len(p.at) > 0 && !s.isVariable(p); p = p.above() {
				gone := p
				if owner := s.schemaOf(p.above()); owner != nil && owner.Requires(p.at.Last().Name) {
					continue
				}
				strategies = append(strategies, s.until(passes, edit(func(d *draft) *draft { return s.remove(d, gone) })))
			}
		}
		return either(append(strategies, tryValues)...)
	}))
}

func (s steering) isVariable(p spot) bool {
	for _, own := range s.variables {
		if own.view == p.view && slices.Equal(own.at, p.at) {
			return true
		}
	}
	return false
}

// reads returns the parts of the object that an expression names.
func (s steering) reads(d *draft, e *syntax.Expr) (spots []spot) {
	if p, ok := s.spotOf(d, e); ok {
		spots = []spot{p}
		if e.Op != syntax.Index {
			return spots
		}
		return append(spots, s.reads(d, e.Args[1])...)
	}
	for _, arg := range e.Args {
		for _, p := range s.reads(d, arg) {
			if !slices.ContainsFunc(spots, func(other spot) bool { return other.view == p.view && slices.Equal(other.at, p.at) }) {
				spots = append(spots, p)
			}
		}
	}
	return spots
}
