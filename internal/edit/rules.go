package edit

import (
	"errors"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// RuleEdit changes the entry of x-kubernetes-validations that has an expression.
type RuleEdit struct {
	Was string `json:"was" doc:"The expression that the rule has now. Spacing does not count."`
	newKeys
}

// newKeys is a Rule under a name that does not hide its field Rule.
type newKeys = Rule

func checkRuleEdits(p *Patch) error {
	var errs []error
	for _, entry := range p.EditRule {
		if len(entry.Value) == 0 || slices.ContainsFunc(entry.Value, func(e RuleEdit) bool { return e.Was == "" || len(e.node().Children) == 0 }) {
			errs = append(errs, manifest.ErrorAt(entry.Source, "editRule: %s needs the rule as it was and a key to set, as in {was: self > 0, rule: self >= 0}", entry.Key))
		}
	}
	for _, entry := range p.RemoveRule {
		if len(entry.Value) == 0 {
			errs = append(errs, manifest.ErrorAt(entry.Source, "removeRule: %s needs the rule's expression", entry.Key))
		}
	}
	return errors.Join(errs...)
}

func (s *step) editRules(current *subject) {
	for _, entry := range s.EditRule {
		s.eachField(current, target{pattern: entry.Key, source: entry.Source}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range fields {
				for _, change := range entry.Value {
					// A rule that has its new expression already counts as a match.
					rule := s.findRule(entry.Source, field, change.Was, change.Rule)
					if rule == nil {
						continue
					}
					changed := false
					for _, key := range s.value(change.node()).Children {
						changed = put(rule, key.Key, key) || changed
					}
					if changed {
						s.did(in.at(field), "changed the rule %s", strings.TrimSpace(change.Was))
					}
				}
			}
		})
	}
}

func (s *step) removeRules(current *subject) {
	for _, entry := range s.RemoveRule {
		s.eachField(current, target{pattern: entry.Key, source: entry.Source}, func(in versionSchema, fields []*manifest.Field) {
			for _, field := range fields {
				for _, expression := range entry.Value {
					rules, gone := field.Schema.Get(crd.XValidations), s.findRule(entry.Source, field, expression)
					if !rules.DeleteFunc(func(rule *manifest.Node) bool { return rule == gone }) {
						continue
					}
					if len(rules.Children) == 0 {
						field.Schema.Delete(crd.XValidations)
					}
					s.did(in.at(field), "removed the rule %s", strings.TrimSpace(expression))
				}
			}
		})
	}
}

// findRule returns the field's rule that has the first of the expressions, or else the next, or nil.
func (s *step) findRule(source *manifest.Node, field *manifest.Field, expressions ...string) *manifest.Node {
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	rules := field.Schema.Get(crd.XValidations).Items()
	known := make([]string, len(rules))
	for at, rule := range rules {
		known[at] = unwrapped(rule.Get("rule").Text())
	}
	need := s.need(source, unwrapped(expressions[0]), "%s: %q matches no rule", s.operation.name, unwrapped(expressions[0]))
	for _, expression := range expressions {
		if at := slices.Index(known, unwrapped(expression)); need.try(at >= 0, known...) {
			return rules[at]
		}
	}
	return nil
}
