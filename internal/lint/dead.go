package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// celDead finds a rule that can never fail or never pass, and a field or an enum value that no valid object can have.
func (v *version) celDead(path manifest.Path, s *schema.Schema) {
	if slices.ContainsFunc(v.dead, func(dead manifest.Path) bool { return dead.Covers(path) }) {
		return
	}
	isRead, givenUp := v.isReadAbove(path), v.prover.GivenUp
	if v.deadRules(path, s) || v.deadField(path, s, isRead) {
		v.dead = append(v.dead, path)
		return
	}
	v.deadOptions(path, s, isRead)
	if v.prover.GivenUp > givenUp {
		v.undecided = append(v.undecided, path.String())
	}
}

// longestRule keeps check quick: a longer one would run out of splits.
const longestRule = 600

// deadRules reports whether one of the field's rules refuses every value.
func (v *version) deadRules(path manifest.Path, s *schema.Schema) (isDead bool) {
	for _, c := range rulesOf(s) {
		f := report.Finding{Rule: finding.CELDead, Keyword: c.Keyword, Subject: c.Rule.Rule, Hint: "Correct the rule, or remove it."}
		removal := finding.RemoveRule(path, indexOf(c.Rule))
		switch {
		case v.ctx.Err() != nil:
			continue
		case len(c.Rule.Rule) > longestRule:
			v.undecided = append(v.undecided, path.String())
			continue
		case !v.prover.Can(c.Rule, path, syntax.True, 0):
			f.Message, isDead = "the rule can never pass", isDead || c.Rule.OnCreate()
			f.Fixes = []report.Fix{changingFix("Remove the rule", "The rule refused each write that it ran on. Those are now let in.", removal)}
		// A stored value need not meet today's keywords, so a transition rule may be there for an old one.
		case !c.Rule.IsTransition() && !v.prover.Can(c.Rule, path, syntax.False|syntax.Fails, 0):
			f.Message = "the rule can never fail: every value that the keywords allow meets it"
			f.Fixes = []report.Fix{safeFix("Remove the rule", removal)}
		default:
			continue
		}
		v.warnAt(path, c.Node, f)
	}
	return isDead
}

// isReadAbove reports whether a rule of a parent names the field. Only such a rule can rule it out.
func (v *version) isReadAbove(path manifest.Path) bool {
	name := crd.LastName(path)
	for at := range path {
		parent := v.Schema.At(path[:at])
		if len(parent.Rules) > 0 && v.fieldsRead[parent] == nil {
			v.fieldsRead[parent] = sets.New[string]()
			for _, c := range rulesOf(parent) {
				if len(c.Rule.Rule) <= longestRule {
					v.fieldsRead[parent].Insert(c.Rule.Parsed().Tree.Fields()...)
				}
			}
		}
		if v.fieldsRead[parent].Has(name) {
			return true
		}
	}
	return false
}

func (v *version) deadField(path manifest.Path, s *schema.Schema, isRead bool) bool {
	why := v.prover.WhyEmpty(s)
	if why != "" && v.matchesNothing(s.Pattern) {
		return true // dead-keyword says it
	}
	if why == "" && (isRead || len(s.Rules) > 1) && !v.prover.CanHold(path, nil) {
		why = "the rules on it and above it leave it no value"
	}
	if why == "" {
		return false
	}
	f := report.Finding{Rule: finding.CELDead, Message: "no valid object can have this field: " + why, Hint: "Correct the constraints, or remove the field."}
	if len(path) > 0 && path.Last().IsName() {
		changes := "An object with the field was refused, and is now let in, as one with an unknown field is. Its parent no longer requires it."
		if s.Source.Get("nullable").IsTrue() {
			changes += " A null there is now pruned."
		}
		f.Fixes = []report.Fix{changingFix("Remove the field", changes, finding.RemoveField(path))}
	}
	v.warnAt(path, s.Source, f)
	return true
}

func (v *version) deadOptions(path manifest.Path, s *schema.Schema, isRead bool) {
	options, reasons := s.Source.Get("enum").Items(), map[int]string{}
	for at := range options {
		value, why := s.Enum[at], ""
		if schema.KindOf(value)&(schema.String|schema.Number|schema.Boolean) == 0 {
			continue
		}
		for _, c := range s.Constraints() {
			if (c.Rule == nil || !c.Rule.IsTransition()) && (schema.Visit{Value: value}).Breaks(c) {
				why = cmp.Or(why, "the field's "+strings.Replace(c.Keyword, crd.XValidations, "rule", 1)+" refuses it")
			}
		}
		if why == "" && isRead && schema.KindOf(value) != schema.Fraction && !v.prover.CanHold(path, value) {
			why = "the rules above the field refuse it"
		}
		if why != "" {
			reasons[at] = why
		}
	}
	for at, option := range options {
		if reasons[at] == "" {
			continue
		}
		f := report.Finding{
			Rule: finding.CELDead, Keyword: "enum", Subject: string(option.JSON()),
			Message: fmt.Sprintf("no valid object can have the enum value %s: %s", option.JSON(), reasons[at]),
			Hint:    "Correct the constraint, or take the value out.",
		}
		// An enum with no value left would let each value in.
		if len(reasons) < len(options) {
			f.Fixes = []report.Fix{changingFix("Take the value out", "It is now refused by the enum, with another message.", report.Edit{Op: report.Remove, Path: path.String(), Keys: []string{"enum", strconv.Itoa(at)}})}
		}
		v.warnAt(path, option, f)
	}
}
