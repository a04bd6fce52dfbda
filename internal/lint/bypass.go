package lint

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// celBypass finds a transition rule that two updates get round: one removes the field, and the next sets it again.
func (v *version) celBypass(path manifest.Path, field *schema.Schema) {
	if !slices.ContainsFunc(field.Rules, (*schema.Rule).IsTransition) {
		return
	}
	// An item that is removed and added again is a new item, so a field of one is looked at within it first.
	item := path[:0]
	for at, step := range path {
		if step.Each {
			item = path[:at+1]
		}
	}
	anchor := item.Below(v.Schema.At(item).AlwaysThere(path[len(item):])...)
	fixes := v.closingFixes(anchor, path)
	hint := "Require the field, or keep it from being removed with a rule on a parent."
	needsWholeItem := len(anchor) == len(path)
	if needsWholeItem {
		anchor, hint = v.Schema.AlwaysThere(path), "To the server, an item that is added again is a new one. If that is as you mean it, allow the warning."
	}
	if len(anchor) == len(path) {
		return
	}
	for _, c := range rulesOf(field) {
		if !c.Rule.IsTransition() || needsWholeItem && testsOnlyPresence(c.Rule) {
			continue
		}
		goal := sample.Breaking(path, c)
		goal.Update = true
		refused := v.search.Find(goal)
		if refused == nil || refused.Stored == nil {
			v.noteIfUntried(path)
			continue
		}
		if between, removed := v.wayRound(refused, len(anchor)); between != nil {
			v.warnAt(path, c.Node, report.Finding{
				Rule: finding.CELBypass, Keyword: c.Keyword, Subject: c.Rule.Rule,
				Message: fmt.Sprintf("the rule is got round by removing %s in one update, and setting it again in the next", path[:removed]),
				Steps:   []json.RawMessage{spell(refused.Stored), spell(between), spell(refused.Object)},
				Refusal: refused.Refusal.Error.Error(), Hint: hint, Fixes: fixes,
			})
		}
	}
}

// testsOnlyPresence is true of a rule such as closingFixes writes, which speaks of an item's fields and not of the item.
func testsOnlyPresence(rule *schema.Rule) bool {
	return !rule.Parsed().Tree.Contains(func(e *syntax.Expr) bool {
		return !e.Is(syntax.And, syntax.Or, syntax.Not, syntax.Has, syntax.Field, syntax.Variable)
	})
}

// wayRound returns an object that the server takes between the two of a refused update, and how long the path is that it lacks.
func (v *version) wayRound(refused *sample.Case, least int) (between map[string]any, removed int) {
	stored, _ := v.Write(refused.Stored)
	leadsOn := func(between map[string]any) bool {
		after, refusals, _ := v.Rewrite(stored, between)
		if len(refusals) == 0 {
			_, refusals, _ = v.Rewrite(after, refused.Object)
		}
		return len(refusals) == 0
	}
	for removed = len(refused.At); removed > least; removed-- {
		at := refused.At[:removed]
		candidates := []any{schema.Without(refused.Stored, at), schema.Without(refused.Object, at)}
		if _, has := schema.ValueAt(refused.Stored, at); has && v.Schema.At(at).Nullable {
			candidates = append(candidates, schema.With(refused.Stored, at, nil))
		}
		// Its removal may take other changes, as with a member of a union.
		if smallest := v.search.Find(sample.Goal{Path: v.Schema.FieldPath(at.Parent())}); smallest != nil {
			if _, has := schema.ValueAt(smallest.Object, at); !has {
				other := maps.Clone(smallest.Object)
				other["metadata"] = refused.Stored["metadata"]
				candidates = append(candidates, other)
			}
		}
		for _, candidate := range candidates {
			between = candidate.(map[string]any)
			if leadsOn(between) {
				return between, removed
			}
		}
	}
	return nil, 0
}

// closingFixes give the anchor the rule that the field, once it is set, stays set. No item lies between the two.
func (v *version) closingFixes(anchor, path manifest.Path) []report.Fix {
	var wasAbsent, isThere []code.Code
	owner, was, now := v.Schema.At(anchor), code.Word(syntax.OldSelf), code.Word(syntax.Self)
	for _, step := range path[len(anchor):] {
		name, canBeNamed := apiservercel.Escape(step.Name)
		if !canBeNamed {
			return nil
		}
		was, now = was.Dot(name), now.Dot(name)
		// A server tries the rule on the default of each parent, before it fills in the defaults below that.
		if !owner.Presence(step.Name).WithoutDefault().HasValue() {
			wasAbsent, isThere = append(wasAbsent, code.Not(code.Call("has", was))), append(isThere, code.Call("has", now))
		}
		owner = owner.Field(step.Name)
	}
	if len(isThere) == 0 {
		return nil
	}
	rule, field := code.Or(append(wasAbsent, code.And(isThere...))...), path[len(anchor):]
	changes := fmt.Sprintf("An update that removes %s once it is set is now refused.", path)
	if slices.ContainsFunc(path, func(step manifest.Step) bool { return step.Each }) {
		changes += " A whole item can still be removed."
	}
	return []report.Fix{changingFix("Forbid its removal", changes, finding.AddRule(anchor, rule.Text, field.String()+" cannot be removed once it is set"))}
}
