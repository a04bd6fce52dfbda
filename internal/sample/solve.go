package sample

import (
	"iter"
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// strategy yields edits of a draft, the likeliest first. The functions below combine small strategies into larger ones.
type strategy func(*draft) iter.Seq[*draft]

func edit(change func(*draft) *draft) strategy {
	return func(d *draft) iter.Seq[*draft] { return func(yield func(*draft) bool) { yield(change(d)) } }
}

// given puts off the choice of a strategy until the draft is known.
func given(choose func(*draft) strategy) strategy {
	return func(d *draft) iter.Seq[*draft] { return choose(d)(d) }
}

// then takes the strategies one after another.
func then(strategies ...strategy) strategy {
	if len(strategies) == 0 {
		return edit(func(d *draft) *draft { return d })
	}
	return func(d *draft) iter.Seq[*draft] {
		return func(yield func(*draft) bool) {
			for next := range atMost(editsPerStep, strategies[0])(d) {
				for last := range then(strategies[1:]...)(next) {
					if !yield(last) {
						return
					}
				}
			}
		}
	}
}

// either takes one of the strategies. Each gets its turn before any gets a second.
func either(strategies ...strategy) strategy {
	return func(d *draft) iter.Seq[*draft] {
		return func(yield func(*draft) bool) {
			var fruitful []strategy
			for _, w := range strategies {
				for next := range atMost(1, w)(d) {
					fruitful = append(fruitful, w)
					if !yield(next) {
						return
					}
				}
			}
			for _, w := range fruitful {
				isFirst := true
				for next := range atMost(editsPerStrategy, w)(d) {
					if !isFirst && !yield(next) {
						return
					}
					isFirst = false
				}
			}
		}
	}
}

func atMost(count int, w strategy) strategy {
	return func(d *draft) iter.Seq[*draft] {
		return func(yield func(*draft) bool) {
			left := count
			for next := range w(d) {
				left--
				if !yield(next) || left == 0 {
					return
				}
			}
		}
	}
}

// until leaves a draft that passes the test as it is, and keeps those edits of any other that pass it.
func (t *task) until(passes func(*draft) bool, w strategy) strategy {
	return func(d *draft) iter.Seq[*draft] {
		return func(yield func(*draft) bool) {
			if !t.spend(1) {
				return
			} else if passes(d) {
				yield(d)
				return
			}
			for next := range w(d) {
				t.allowFor(t.weight(next))
				if !t.spend(t.weight(next)) || next != d && passes(next) && !yield(next) {
					return
				}
			}
		}
	}
}

// task is the search for one goal, among the values of one schema.
type task struct {
	*Search
	root *schema.Schema
	goal Goal
	// effort is what is left, and largest the weight of the largest draft that it allows for.
	effort, largest int
	// nearest has reached the goal, and breaks the fewest constraints that the goal tolerates.
	nearest *draft
}

func (s *Search) newTask(root *schema.Schema, goal Goal) *task {
	t := &task{Search: s, root: root, goal: goal}
	t.effort = t.allowance()
	return t
}

// allowance is the effort that the task may spend without coming nearer.
func (t *task) allowance() int {
	if t.goal.isVital {
		return vitalEffort + taskLooks*t.largest
	}
	return taskEffort + taskLooks*t.largest
}

// allowFor adds the effort that a draft of that weight needs.
func (t *task) allowFor(weight int) {
	t.effort, t.largest = t.effort+taskLooks*max(weight-t.largest, 0), max(weight, t.largest)
}

// spend reports whether any effort is left.
func (t *task) spend(effort int) bool {
	t.effort, t.work = t.effort-effort, t.work+effort
	if t.isStopped() {
		t.effort = 0
	}
	return t.effort > 0
}

func (t *task) locate(d *draft) (manifest.Path, bool) {
	return locate(t.root, d.values[now], t.goal.Path)
}

// judged is the view in which the goal's constraint is to have its outcome.
func (t *task) judged() view {
	if t.goal.Judge != nil {
		return view{root: t.goal.Judge.Schema}
	}
	return view{root: t.root}
}

// attempt is a draft, and the strategies to mend what is amiss with it.
type attempt struct {
	*draft
	repairs []strategy
	// distance weighs what is amiss.
	distance int
	// isTolerable is set where the goal is reached, and tolerates the rest.
	isTolerable bool
	// wasTried is set once its first edits have led on. Its others wait for a second turn.
	wasTried bool
}

// solutions yields the drafts with nothing amiss, by editing first those that are nearest to that.
func (t *task) solutions(start *draft) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		if weigh(start.values[now]) > maxWeight {
			t.wasCut = true
			return
		}
		t.allowFor(t.weight(start))
		var queue []*attempt
		seen, nearest, best := map[string]bool{}, 0, math.MaxInt
		try := func(d *draft) (distance int, goesOn bool) {
			key := schema.Spell(d.values)
			if seen[key] {
				return -1, t.spend(t.weight(d))
			}
			seen[key] = true
			a := t.assess(d)
			if t.isStopped() {
				return -1, false
			}
			if a.distance == 0 {
				return 0, yield(d)
			} else if a.isTolerable && (t.nearest == nil || a.distance < nearest) {
				t.nearest, nearest = d, a.distance
			}
			if a.distance < best {
				best, t.effort = a.distance, t.allowance()
			}
			queue = append(queue, a)
			return a.distance, t.effort > 0
		}
		for _, goesOn := try(start); goesOn && len(queue) > 0; {
			a := slices.MinFunc(queue, func(a, b *attempt) int { return a.rank() - b.rank() })
			ledOn := false
			for next := range atMost(editsPerStrategy*repairsPerTurn, either(a.repairs[:min(len(a.repairs), repairsPerTurn)]...))(a.draft) {
				var distance int
				if distance, goesOn = try(next); !goesOn {
					return
				}
				ledOn = !a.wasTried && distance > 0 && distance < a.distance
				if ledOn {
					break
				}
			}
			a.wasTried = ledOn
			if !ledOn {
				queue = slices.DeleteFunc(queue, func(other *attempt) bool { return other == a })
			}
			goesOn = t.effort > 0
		}
	}
}

func (a *attempt) rank() int {
	if a.wasTried {
		return a.distance - 1
	}
	return a.distance
}

// The weights of what can be amiss. A judge's other constraints count least: they only blur its refusal.
const (
	judgeWeight, constraintWeight, goalWeight = 2, 4, 14
)

func (t *task) assess(d *draft) *attempt {
	a := &attempt{draft: d, isTolerable: true}
	if unmet := t.unmet(d); unmet != nil {
		a.repairs, a.distance, a.isTolerable = []strategy{unmet}, goalWeight, false
	}
	views := []view{{t.root, now}}
	if d.values[before] != nil {
		views = append(views, view{t.root, before})
	}
	if t.goal.Judge != nil {
		views = append(views, t.judged())
	}
	var mends []strategy
	for _, v := range views {
		var earlier any
		if v.side == now {
			earlier = d.stored(view{v.root, before})
		}
		for visit := range v.root.Visits(d.stored(v), earlier) {
			t.spend(1 + len(visit.Schema.Rules)*(1+int(schema.SizeOf(visit.Value))/entriesPerEffort))
			for _, c := range visit.Schema.Constraints() {
				if c == t.goal.Constraint && v == t.judged() && t.goal.Outcomes != syntax.True || v.side == before && t.goal.waives(c) {
					continue
				}
				if c.Rule != nil && t.isStopped() {
					return a
				}
				outcome := t.judge(c, visit.Value, visit.Before)
				if outcome&^syntax.True == 0 {
					continue
				}
				mends = append(mends, then(t.constrain(c, spot{view: v, at: visit.At}, syntax.True, nil), t.backToGoal()))
				if v.root != t.root {
					a.distance += judgeWeight
					continue
				}
				a.distance += constraintWeight
				a.isTolerable = a.isTolerable && v.side == now && t.goal.Tolerates != nil && t.goal.Tolerates(outcome)
			}
		}
	}
	// Inner values go first: those around them may be amiss only for their sake.
	slices.Reverse(mends)
	if len(a.repairs) == 0 {
		a.repairs = mends
	}
	return a
}

// backToGoal goes back to the goal where a mend has left it.
func (t *task) backToGoal() strategy {
	return given(func(d *draft) strategy {
		if unmet := t.unmet(d); unmet != nil {
			return atMost(2, unmet)
		}
		return then()
	})
}

// unmet returns the strategy to the first part of the goal that the draft has not reached, or nil.
func (t *task) unmet(d *draft) strategy {
	at, found := t.locate(d)
	p := spot{view: view{root: t.root}, at: at}
	value, _ := d.written(p)
	stored, _ := d.read(p)
	judged := spot{view: t.judged(), at: at[:max(len(at)-t.goal.Above, 0)]}
	switch {
	case !found:
		return edit(func(d *draft) *draft { return t.set(d, p, t.plainest(t.schemaOf(p))) })
	case t.goal.Shows != nil && !t.goal.Shows(value):
		return t.choose(p, hints{values: t.goal.Values, isDeep: true}, func(d *draft) bool {
			value, found := schema.ValueAt(d.values[now], p.at)
			return found && t.goal.Shows(value)
		})
	case t.goal.Size != nil && schema.SizeOf(stored) != *t.goal.Size:
		return either(t.resize(p, *t.goal.Size), t.choose(p, hints{numbers: []float64{float64(*t.goal.Size)}}, func(d *draft) bool {
			value, _ := d.read(p)
			return schema.SizeOf(value) == *t.goal.Size
		}))
	case t.goal.Branch != nil && !t.goal.Branch.IsMetBy(stored):
		return t.branch(t.goal.Branch, p, true)
	case t.goal.Constraint == nil || t.outcome(d, t.goal.Constraint, judged)&t.goal.Outcomes != 0 && (t.goal.Test == nil || t.steering(judged, d).outcome(d, t.goal.Test) == syntax.True):
		return nil
	}
	return t.constrain(t.goal.Constraint, judged, t.goal.Outcomes, t.goal.Test)
}
