package sample

import (
	"fmt"
	"iter"
	"regexp"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/sample/variant"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// rule adds cases that meet and break a rule, on create and on update, and then one for each variant that none tells from it.
func (w *caseWriter) rule(path manifest.Path, c *schema.Constraint) {
	if c.Rule.Parsed().Tree == nil {
		return
	}
	r := &ruleCases{caseWriter: w, path: path, constraint: c, explorer: w.newExplorer(c)}
	if c.Rule.OnCreate() {
		r.writes = append(r.writes, false)
	}
	if c.Rule.IsTransition() {
		r.writes = append(r.writes, true)
	}
	for _, update := range r.writes {
		for _, verdict := range []bool{true, false} {
			found := r.find(Goal{Update: update}, verdict)
			if found.Case == nil && !w.isMissing(path) && w.prover.Can(c.Rule, path, syntax.Truth(verdict), 0) {
				found = r.find(Goal{Update: update, isVital: true}, verdict)
			}
			if found.Case == nil && update && r.waivable == nil {
				r.waivable = waivableAt(w.validator.Schema, path)
				if r.waivable != nil {
					found = r.find(Goal{Update: update}, verdict)
				}
			}
			r.keep(found)
		}
	}
	r.lastKept = w.work
	for _, v := range variant.All(c.Rule) {
		if w.work-r.lastKept > maxRuleWork {
			w.leaveOut(path, c, OutOfWork)
			return
		}
		if !v.NeedsBoth {
			r.tellFrom(v, v.Verdicts...)
			continue
		}
		for _, verdict := range v.Verdicts {
			r.tellFrom(v, verdict)
		}
	}
}

// ruleCases finds the cases of one rule.
type ruleCases struct {
	*caseWriter
	path       manifest.Path
	constraint *schema.Constraint
	// writes has false if the rule runs on a create, and true if it reads what an update replaces.
	writes []bool
	// refused has the values that the rule refused in its cases.
	refused  []schema.Visit
	explorer *explorer
	// wasFound is set if the last goal had a case.
	wasFound bool
	// wasted is the work of steering that found no case, and lastKept all the work that was done when the last case was found.
	wasted, lastKept int
	// waivable is set once an update has turned out to need it.
	waivable []Waiver
}

// find returns a case that the rule gives the verdict. goal has the test, the start and the kind of write.
func (r *ruleCases) find(goal Goal, verdict bool) Named {
	name, place := "accepts %s that meets %s", placeOf(r.path)
	goal.Path, goal.Constraint, goal.about, goal.Outcomes = r.path, r.constraint, r.constraint, syntax.Truth(verdict)
	goal.waivable, goal.storesStatusFirst = r.waivable, r.validator.HasStatus && len(r.path) == 0 && readsOnlyNewStatus(r.constraint.Rule)
	if goal.Update {
		place = "an update of " + place
	}
	if !verdict {
		name, goal.Tolerates = "refuses %s that breaks %s", Breaking(r.path, r.constraint).Tolerates
	}
	found := r.Find(goal)
	r.wasFound = found != nil
	return Named{Case: found, Name: fmt.Sprintf(name, place, describe(r.constraint)), Path: r.path, Constraint: r.constraint}
}

// keep adds a case to the suite, and to what the explorer starts from.
func (r *ruleCases) keep(c Named) {
	if !r.add(c) {
		return
	}
	r.lastKept, r.explorer.patience = r.work, maxExplored
	if len(c.Refusals) > 0 {
		r.refused = append(r.refused, r.valuesIn(c.Case)...)
	}
	var sent [2]any
	sent[now], _ = schema.ValueAt(c.Object, c.At)
	if c.Stored != nil && r.constraint.Rule.IsTransition() {
		sent[before], _ = schema.ValueAt(c.Stored, c.At)
	}
	r.explorer.add(sent)
}

// valuesIn returns the values of the rule's field that give a case its verdict.
func (r *ruleCases) valuesIn(c *Case) (visits []schema.Visit) {
	if c == nil {
		return nil
	}
	for visit := range r.visits(c) {
		if visit.Schema == r.constraint.Schema && visit.Breaks(r.constraint) == (len(c.Refusals) > 0) {
			visits = append(visits, visit)
		}
	}
	return visits
}

// tellFrom adds a case that the rule gives one of the verdicts and its variant does not, unless the suite has one.
func (r *ruleCases) tellFrom(v variant.Variant, verdicts ...bool) {
	rule := r.constraint.Rule
	other := v.In(rule)
	// A type that is used twice has its rules twice, and a search that failed would fail again.
	key := fmt.Sprint(crd.LastName(r.path), verdicts, other.Text)
	if r.isDone || r.isStopped() || r.failed[key] {
		return
	}
	earlier := map[bool][]schema.Visit{true: r.accepted[r.constraint.Schema], false: r.refused}
	if slices.ContainsFunc(verdicts, func(verdict bool) bool { return r.tells(other, verdict, earlier[verdict]...) }) {
		return
	}
	r.work += len(other.Text)
	verdicts = slices.DeleteFunc(slices.Clone(verdicts), func(verdict bool) bool { return !v.IsPossible(r.prover, r.path, rule, verdict) })
	for goal, verdict := range r.goalsFor(v, verdicts) {
		found := r.find(goal, verdict)
		if r.tells(other, verdict, r.valuesIn(found.Case)...) {
			found.Name += ", where " + excerpt.Start(macroVariable.ReplaceAllString(v.Differs.Text, "x$1"), 80)
			r.keep(found)
			return
		}
	}
	r.failed[key] = true
}

// tells reports whether a variant's expression gives another verdict to one of the values than the rule did.
func (r *ruleCases) tells(other *syntax.Expr, verdict bool, values ...schema.Visit) bool {
	return slices.ContainsFunc(values, func(visit schema.Visit) bool {
		if visit.Value == nil || visit.Before == nil && !r.constraint.Rule.OnCreate() {
			return false
		}
		run := evaluate.On(visit)
		defer func() { r.work += 1 + run.Steps/stepsPerValue }()
		return (run.Value(other).Outcome() == syntax.True) != verdict
	})
}

// goalsFor yields goals, each with its verdict, that may tell the rule from a variant. Steering gives the smaller
// cases, so it goes first, until it has missed once.
func (r *ruleCases) goalsFor(v variant.Variant, verdicts []bool) iter.Seq2[Goal, bool] {
	rule := r.constraint.Rule
	return func(yield func(Goal, bool) bool) {
		steer := func() bool {
			start := r.work
			for _, verdict := range verdicts {
				loose, exact := v.Tests(rule, verdict)
				for _, update := range r.writes {
					if !yield(Goal{Test: loose, Update: update}, verdict) || r.wasFound && !yield(Goal{Test: exact, Update: update}, verdict) {
						return false
					}
				}
			}
			r.wasted += r.work - start
			return true
		}
		steersFirst := r.wasted == 0
		if len(verdicts) == 0 || steersFirst && !steer() {
			return
		}
		other, tries := v.In(rule), 0
		for x := range r.explorer.values() {
			verdict := x.outcome == syntax.True
			if x.outcome == syntax.Fails || !slices.Contains(verdicts, verdict) || !r.tells(other, verdict, x.visit) {
				continue
			}
			test, _ := v.Tests(rule, verdict)
			if evaluate.On(x.visit).Value(other).Outcome() != syntax.Fails {
				test = v.Tells(rule, verdict)
			}
			tries++
			if !yield(Goal{Test: test, Update: x.sent[before] != nil, start: x.sent}, verdict) || tries == maxConfirmations {
				return
			}
		}
		if !steersFirst && r.wasted < maxWasted {
			steer()
		}
	}
}

// macroVariable is how a rule's tree names the variable of a macro.
var macroVariable = regexp.MustCompile(`\b_(\d+)\b`)
