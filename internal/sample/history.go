package sample

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Some rules show only on an object with a history: a status that was stored earlier, or a field that only an update can set.

// Waiver names a rule with optionalOldSelf. Such a rule may refuse on a create what it takes on an update. A case has
// one update only, so it stores its first object under a CRD without that rule, as OpenShift's own suites do.
type Waiver struct {
	Field manifest.Path
	// Index is that of the rule in the field's x-kubernetes-validations.
	Index int

	constraint *schema.Constraint
}

// waivableAt returns the rules with optionalOldSelf of a field, and of those around it.
func waivableAt(root *schema.Schema, path manifest.Path) (waivers []Waiver) {
	for depth := range len(path) + 1 {
		field := root.At(path[:depth])
		for _, c := range field.Constraints() {
			if c.Rule != nil && c.Rule.OptionalOldSelf != nil {
				waivers = append(waivers, Waiver{path[:depth], slices.Index(field.Rules, c.Rule), c})
			}
		}
	}
	return waivers
}

func (g Goal) waives(c *schema.Constraint) bool {
	return slices.ContainsFunc(g.waivable, func(w Waiver) bool { return w.constraint == c })
}

// tryWaiving is Try for a stored object that only the goal's waivable rules refuse.
func (t *task) tryWaiving(stored, object map[string]any) *Case {
	held, refusals := t.validator.Create(stored)
	if t.validator.HasStatus && stored["status"] != nil {
		var ofStatus []apiserver.Refusal
		held, ofStatus = t.validator.Update(held, stored, true)
		refusals = append(refusals, ofStatus...)
	}
	c := &Case{Object: object, Stored: stored}
	for _, waiver := range t.goal.waivable {
		count := len(refusals)
		refusals = slices.DeleteFunc(refusals, func(r apiserver.Refusal) bool { return r.IsFrom(waiver.constraint, nil) })
		if len(refusals) < count {
			c.Waived = append(c.Waived, waiver)
		}
	}
	if len(refusals) > 0 {
		return nil
	}
	return c.updating(t.validator, held)
}

// readsOnlyNewStatus is true of a rule that reads self.status, and not oldSelf.status.
func readsOnlyNewStatus(rule *schema.Rule) bool {
	reads := func(variable string) bool {
		return rule.Parsed().Tree.Contains(func(e *syntax.Expr) bool {
			return e.Is(syntax.Field, syntax.Has) && e.Property() == "status" && e.Args[0].Text == variable
		})
	}
	return reads(syntax.Self) && !reads(syntax.OldSelf)
}

// withStatusOf returns the object to store first, so that a rule at the root sees the given one whole.
// A create drops the status, and an update keeps the stored one.
func (t *task) withStatusOf(object, stored map[string]any) map[string]any {
	if stored == nil {
		stored = with(t.plainest(t.root).(map[string]any), "metadata", object["metadata"])
	}
	return with(stored, "status", object["status"])
}

// rootVisits returns what the root's rules see of a case, where the status is a subresource: the object with the stored
// status, and then with its own. Of a refused case it is only the write that was refused.
func (c *Case) rootVisits(whole schema.Visit) []schema.Visit {
	first := whole
	first.Value = schema.Without(whole.Value, manifest.PathOf("status"))
	if status, has := schema.ValueAt(whole.Before, manifest.PathOf("status")); has {
		first.Value = schema.With(whole.Value, manifest.PathOf("status"), status)
	}
	whole.Before = first.Value
	switch {
	case c.Status:
		return []schema.Visit{whole}
	case len(c.Refusals) > 0 || c.Object["status"] == nil:
		return []schema.Visit{first}
	}
	return []schema.Visit{first, whole}
}
