package sample

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// rule adds cases that meet and break a rule, on create and on update, and then one for each variant that none tells from it.
func (w *caseWriter) rule(path manifest.Path, c *schema.Constraint) {
	if c.Rule.Parsed().Tree == nil {
		return
	}
	r := &ruleCases{caseWriter: w, path: path, constraint: c}
	if c.Rule.OnCreate() {
		r.writes = append(r.writes, false)
	}
	if c.Rule.IsTransition() {
		r.writes = append(r.writes, true)
	}
	for _, update := range r.writes {
		for _, verdict := range []bool{true, false} {
			w.add(r.find(nil, update, verdict))
		}
	}
	variants := variantsOf(c.Rule)
	if len(variants) > maxVariants {
		variants = variants[:maxVariants]
		w.leaveOut(path, c, OutOfWork)
	}
	for _, v := range variants {
		for _, verdict := range v.verdicts {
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
	refused []schema.Visit
}

// find returns a case that the rule gives the verdict, and in which the test, if any, is true.
func (r *ruleCases) find(test *syntax.Expr, update, verdict bool) Named {
	c, place := r.constraint, placeOf(r.path)
	if update {
		place = "an update of " + place
	}
	goal, name := Goal{Path: r.path, Constraint: c, Outcomes: syntax.True}, "accepts %s that meets %s"
	if !verdict {
		goal, name = Breaking(r.path, c), "refuses %s that breaks %s"
	}
	goal.Test, goal.Update = test, update
	found := r.Find(goal)
	if test == nil && !verdict {
		r.refused = append(r.refused, r.valuesIn(found)...)
	}
	return Named{Case: found, Name: fmt.Sprintf(name, place, describe(c)), Path: r.path, Constraint: c}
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

// tellFrom adds a case that the rule gives the verdict and its variant does not, unless the suite has one.
func (r *ruleCases) tellFrom(v variant, verdict bool) {
	if r.isDone || r.isStopped() {
		return
	}
	rule := r.constraint.Rule
	other := v.of(rule)
	tells := func(visit schema.Visit) bool {
		r.work += ruleWork
		return r.constraint.Judge(visit.Value, visit.Before) != 0 && accepts(other, visit) != verdict
	}
	earlier := r.refused
	if verdict {
		earlier = r.accepted[r.constraint.Schema]
	}
	if slices.ContainsFunc(earlier, tells) || !v.isPossible(r.prover, r.path, rule, verdict) {
		return
	}
	loose, exact := v.tests(rule, verdict)
	for _, update := range r.writes {
		for _, test := range []*syntax.Expr{loose, exact} {
			found := r.find(test, update, verdict)
			if values := r.valuesIn(found.Case); slices.ContainsFunc(values, tells) {
				found.Name += ", where " + excerpt.Start(macroVariable.ReplaceAllString(v.differs.Text, "x$1"), 80)
				if r.add(found) && !verdict {
					r.refused = append(r.refused, values...)
				}
				return
			}
		}
	}
}

// macroVariable is how a rule's tree names the variable of a macro.
var macroVariable = regexp.MustCompile(`\b_(\d+)\b`)
