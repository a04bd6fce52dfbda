package sample

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

// Try returns what the server makes of an object, as an update of stored if that is set.
// It returns nil where stored is refused.
func Try(v *apiserver.Validator, stored, object map[string]any) *Case {
	return try(v, v, stored, object)
}

// try stores under one release of a CRD, and updates under another.
func try(first, v *apiserver.Validator, stored, object map[string]any) *Case {
	c := &Case{Object: object, Stored: stored}
	if stored == nil {
		if c.Result, c.Refusals = v.Create(object); len(c.Refusals) > 0 || !v.HasStatus || object["status"] == nil {
			return c
		}
		c.Stored = without(object, "status")
	}
	before, refusals := first.Write(c.Stored)
	if len(refusals) > 0 {
		return nil
	}
	return c.updating(v, before)
}

// updating writes the case's object over the one that the server holds.
func (c *Case) updating(v *apiserver.Validator, held map[string]any) *Case {
	c.Result, c.Refusals, c.Status = v.Rewrite(held, c.Object)
	c.Status = c.Status && len(c.Refusals) > 0
	return c
}

// confirm puts a draft to the validators.
func (t *task) confirm(d *draft) *Case {
	object, _ := d.values[now].(map[string]any)
	stored, _ := d.values[before].(map[string]any)
	if t.isStopped() {
		return nil
	}
	t.spend(confirmEffort * t.weight(d))
	for visit := range t.root.Visits(d.stored(view{t.root, now}), nil) {
		// Upstream lists an object's fields anew for each one that a rule reads.
		fields, _ := visit.Value.(map[string]any)
		for _, rule := range visit.Schema.Rules {
			t.work += ruleWork + len(fields)*len(rule.Rule)/lettersPerRead
		}
	}
	if t.goal.storesStatusFirst && object["status"] != nil {
		if c := t.reached(d, Try(t.validator, t.withStatusOf(object, stored), object)); c != nil {
			return c
		}
	}
	c := Try(t.validator, stored, object)
	if c == nil && stored != nil && t.goal.waivable != nil {
		c = t.tryWaiving(stored, object)
	}
	if t.goal.Judge != nil && c != nil {
		if len(c.Refusals) > 0 {
			return nil
		}
		c = try(t.validator, t.goal.Judge, stored, object)
	}
	return t.reached(d, c)
}

// reached returns the case of a draft, if it has the verdict that the goal asks for.
func (t *task) reached(d *draft, c *Case) *Case {
	if c == nil {
		return nil
	}
	c.At, _ = t.locate(d)
	if t.goal.Judge == nil && (t.goal.Constraint == nil || t.goal.Outcomes == syntax.True) {
		if len(c.Refusals) > 0 {
			return nil
		}
		return c
	}
	at := slices.IndexFunc(c.Refusals, func(r apiserver.Refusal) bool {
		if t.goal.Constraint == nil {
			return r.IsBelow(c.At)
		}
		return r.IsFrom(t.goal.Constraint, c.At[:len(c.At)-t.goal.Above])
	})
	if at < 0 {
		return nil
	}
	c.Refusal = c.Refusals[at]
	return c
}
