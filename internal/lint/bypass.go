package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// celBypass finds a transition rule that two updates get round: one removes the field, and the next sets it again.
func (v *version) celBypass(path manifest.Path, s *schema.Schema) {
	anchor := v.Schema.AlwaysThere(path)
	if len(anchor) == len(path) {
		return
	}
	for _, c := range ruleConstraints(s) {
		if !c.Rule.IsTransition() {
			continue
		}
		goal := sample.Breaking(path, c)
		goal.Update = true
		refused := v.search.Find(goal)
		if refused == nil || refused.Stored == nil {
			continue
		}
		if between, removed := v.wayRound(refused, len(anchor)); between != nil {
			v.warnAt(path, c.Node, report.Finding{
				Rule: finding.CELBypass, Keyword: c.Keyword, Subject: c.Rule.Rule,
				Message: fmt.Sprintf("the rule is got round by removing %s in one update, and setting it again in the next", path[:removed]),
				Steps:   []json.RawMessage{spell(refused.Stored), spell(between), spell(refused.Object)},
				Refusal: refused.Refusal.Error.Error(), Hint: v.closingHint(anchor, path, c),
			})
		}
	}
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

func (v *version) closingHint(anchor, path manifest.Path, c *schema.Constraint) string {
	test, message := staysSet(v.Schema.At(anchor), path[len(anchor):], syntax.OldSelf, syntax.Self, nil), path.String()+" cannot be removed once it is set"
	if v.isGenerated(c.Node) {
		return markerHint("Close the way on the type of "+cmp.Or(anchor.String(), v.Kind), "kubebuilder:validation:XValidation:rule="+goText(test)+",message="+goText(message))
	}
	return v.fieldPatchHint("Close the way", fmt.Sprintf("addRule: {%s: {rule: %s, message: %s}}", patchPath(anchor), yamlText(test), yamlText(message)))
}

// staysSet spells the rule that whatever the path led to before an update, it still leads to. needs are the tests that make now readable.
func staysSet(s *schema.Schema, path manifest.Path, was, now string, needs []string) string {
	if len(path) == 0 {
		return cmp.Or(strings.Join(needs, " && "), "true")
	}
	depth := strconv.Itoa(len(path))
	switch step := path[0]; {
	case !step.Each:
		field := s.Fields[step.Name]
		was, now = syntax.Named(was).Select(syntax.Field, step.Name).Text, syntax.Named(now).Select(syntax.Field, step.Name).Text
		if s.Presence(step.Name).HasValue() {
			return staysSet(field, path[1:], was, now, needs)
		}
		return "!has(" + was + ") || " + staysSet(field, path[1:], was, now, append(needs, "has("+now+")"))
	case s.Item == nil:
		key := "k" + depth
		return fmt.Sprintf("%s.all(%s, %s)", was, key, staysSet(s.Value, path[1:], was+"["+key+"]", now+"["+key+"]", append(needs, key+" in "+now)))
	}
	old, next := "old"+depth, "new"+depth
	var same []string
	for _, key := range s.XListMapKeys {
		same = append(same, syntax.Named(next).Select(syntax.Field, key).Text+" == "+syntax.Named(old).Select(syntax.Field, key).Text)
	}
	if rest := staysSet(s.Item, path[1:], old, next, nil); rest != "true" {
		same = append(same, "("+rest+")")
	}
	return fmt.Sprintf("%s.all(%s, %s)", was, old, strings.Join(append(needs, fmt.Sprintf("%s.exists(%s, %s)", now, next, strings.Join(same, " && "))), " && "))
}
