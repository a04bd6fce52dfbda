package lint

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// celError finds a rule that ends in an evaluation error on an object that the rest of the schema allows.
func (v *version) celError(path manifest.Path, field *schema.Schema) {
	for _, c := range rulesOf(field) {
		if v.ctx.Err() != nil || !v.prover.Can(c.Rule, path, syntax.Fails, 0) {
			continue
		}
		found := v.findError(path, c)
		if found == nil {
			v.noteIfUntried(path)
			continue
		}
		f := errorFinding(found, c)
		if v.Only == nil {
			f.Fixes = v.errorFixes(path, c.Rule)
		}
		v.warnAt(path, c.Node, f)
	}
}

// rulesOf returns the constraints of a field that are CEL rules.
func rulesOf(field *schema.Schema) []*schema.Constraint {
	if len(field.Rules) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(field.Constraints()), func(c *schema.Constraint) bool { return c.Rule == nil || c.Rule.Parsed().Tree == nil })
}

func indexOf(rule *schema.Rule) int { return slices.Index(rule.Self().Rules, rule) }

// noteIfUntried follows a search that found nothing. That says little where it had no object to start from.
func (v *version) noteIfUntried(path manifest.Path) {
	if v.search.Find(sample.Goal{Path: path}) == nil {
		v.undecided = append(v.undecided, path.String())
	}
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

func errorFinding(found *sample.Case, c *schema.Constraint) report.Finding {
	f := report.Finding{Rule: finding.CELError, Keyword: c.Keyword, Subject: c.Rule.Rule, Witness: spell(found.Object), Refusal: found.Refusal.Error.Error()}
	write := "an object"
	if found.Status {
		write = "a status"
	}
	if found.Stored != nil && !c.Rule.OnCreate() || found.Stored != nil && !found.Status {
		write, f.Steps = "an update", []json.RawMessage{spell(found.Stored), f.Witness}
	}
	f.Message = fmt.Sprintf("the rule ends in an error on %s that the schema allows: %s", write, found.Refusal.EvaluationError())
	f.Hint = "Test for that case in the rule, or rule it out with a keyword."
	return f
}

// errorFixes give the rule a verdict where it ended in an error, and leave each other verdict as it was.
func (v *version) errorFixes(path manifest.Path, rule *schema.Rule) (fixes []report.Fix) {
	written := v.compiled(path, rule)
	if written == nil || written.Failure != "" {
		return nil
	}
	offered := []string{rule.Rule}
	for _, way := range []struct {
		onError        rewrite.OnError
		title, changes string
	}{
		{rewrite.Refuse, "Refuse such an object with the rule's own message", ""},
		{rewrite.Accept, "Accept such an object", "An object on which the rule ended in an error was refused, and now passes the rule."},
		{rewrite.KeepAbsent, "Let an absent field stay absent", "An update in which the compared field is absent before and after was refused, and is now let in."},
	} {
		if text := rewrite.Guarded(written, way.onError); !slices.Contains(offered, text) {
			offered = append(offered, text)
			edit := finding.SetInRule(path, indexOf(rule), compile.RuleKey, text)
			fixes = append(fixes, report.Fix{Title: way.title, Safe: way.changes == "", Changes: way.changes, Edits: []report.Edit{edit}})
		}
	}
	return fixes
}

// compiled returns a rule with its types, or nil.
func (v *version) compiled(path manifest.Path, rule *schema.Rule) (compiled *compile.Expression) {
	manifest.Walk(v.Original.Schema(v.name), func(field *manifest.Field) bool {
		if field.InBranch || !field.Path().Covers(path) {
			return false
		}
		if len(field.Path()) == len(path) && indexOf(rule) < len(field.Schema.Get(crd.XValidations).Items()) {
			compiled = v.compiler.EntriesOf(field, v.HasStatus)[indexOf(rule)].Rule()
		}
		return true
	})
	return compiled
}
