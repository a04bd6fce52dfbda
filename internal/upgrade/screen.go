package upgrade

import (
	"maps"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// mostScreened bounds the values of an object that is passed without upstream's validators. Only
// they add up what its rules cost, and it takes a far larger object to spend that budget.
const mostScreened = 2000

// isSound reports whether a server surely takes each write of an object that is pruned and defaulted:
// a create, a write of its status, and an update that changes nothing.
func (v *version) isSound(object map[string]any) bool {
	s := screen{rules: plainRule{patterns: &v.patterns}}
	if !s.passes(v.Schema, object) || !v.HasValidReplicas(object) {
		return false
	}
	if _, isSet := object["status"]; !v.HasStatus || !isSet {
		return true
	}
	// A create leaves the status out, which only the root's constraints can tell.
	created := maps.Clone(object)
	delete(created, "status")
	for _, c := range v.Schema.Constraints() {
		if isBroken(c, created, nil) || c.Rule != nil && isBroken(c, object, created) {
			return false
		}
	}
	return true
}

// screen holds each value to the constraints of its field, and builds no path and no message.
type screen struct {
	values int
	rules  plainRule
}

func (s *screen) passes(field *schema.Schema, value any) bool {
	s.values++
	// The server has checks of its own for an embedded resource.
	if s.values > mostScreened && field.HasRules() || field.Resource && !field.IsRoot() {
		return false
	}
	for _, c := range field.Constraints() {
		if c.Rule != nil && s.rules.isTrue(c.Rule, value) {
			continue
		} else if isBroken(c, value, nil) || c.Rule != nil && c.Rule.IsTransition() && isBroken(c, value, value) {
			return false
		}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if field.Item != nil && !s.passes(field.Item, item) {
				return false
			}
		}
	case map[string]any:
		for key, entry := range value {
			declared := field.Fields[key]
			if declared == nil {
				declared = field.Value
			}
			if declared != nil && !declared.Implied && !s.passes(declared, entry) {
				return false
			}
		}
	}
	return true
}

func isBroken(c *schema.Constraint, value, before any) bool {
	return c.Judge(value, before)&^syntax.True != 0
}
