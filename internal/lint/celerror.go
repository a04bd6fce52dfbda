package lint

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// celError finds a rule that ends in an evaluation error on an object that the rest of the schema allows.
func (v *version) celError(path manifest.Path, s *schema.Schema) {
	for _, c := range ruleConstraints(s) {
		if !v.prover.Can(c.Rule, path, syntax.Fails, 0) {
			continue
		}
		if found := v.findError(path, c); found != nil {
			v.warnAt(path, c.Node, v.errorFinding(found, c))
		}
	}
}

func ruleConstraints(s *schema.Schema) []*schema.Constraint {
	if len(s.Rules) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Constraints()), func(c *schema.Constraint) bool { return c.Rule == nil || c.Rule.Parsed().Tree == nil })
}

// findError returns a case that is refused for evaluation errors alone, the rule's among them.
func (v *version) findError(path manifest.Path, c *schema.Constraint) *sample.Case {
	for _, update := range []bool{false, true} {
		if update && !c.Rule.IsTransition() || !update && !c.Rule.OnCreate() {
			continue
		}
		found := v.search.Find(sample.Goal{Path: path, Constraint: c, Outcomes: syntax.Fails, Update: update, Tolerates: func(o syntax.Outcome) bool { return o == syntax.Fails }})
		if found != nil && !slices.ContainsFunc(found.Refusals, func(r apiserver.Refusal) bool { return r.EvaluationError() == "" }) {
			return found
		}
	}
	return nil
}

func (v *version) errorFinding(found *sample.Case, c *schema.Constraint) report.Finding {
	f := report.Finding{Rule: finding.CELError, Keyword: c.Keyword, Subject: c.Rule.Rule, Witness: spell(found.Object), Refusal: found.Refusal.Error.Error()}
	write := "an object"
	if found.Status {
		write = "a status"
	}
	if found.Stored != nil && !c.Rule.OnCreate() || found.Stored != nil && !found.Status {
		write, f.Steps = "an update", []json.RawMessage{spell(found.Stored), f.Witness}
	}
	f.Message = fmt.Sprintf("the rule ends in an error on %s that the schema allows: %s", write, found.Refusal.EvaluationError())
	switch guarded := rewrite.Guarded(c.Rule); {
	case guarded == "":
		f.Hint = "Test for that case first in the rule, or rule it out with a keyword."
	case v.isGenerated(c.Node):
		f.Hint = "Test first, in the marker:\n  rule=" + goText(guarded)
	default:
		f.Hint = "Test first:\n  rule: " + yamlText(guarded)
	}
	return f
}
