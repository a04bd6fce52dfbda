package diff

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	ruleFieldRemoved = "field-removed"
	rulePruning      = "pruning"
)

func (c *comparison) compareObject(p *place) {
	c.compareMapType(p)
	c.compareEmbedded(p)
	for _, name := range union(slices.Concat(p.old.Names, p.old.Required), slices.Concat(p.next.Names, p.next.Required)) {
		field := p.down(manifest.Step{Name: name}, p.old.Field(name), p.next.Field(name))
		nowRequired := c.compareRequired(field, name)
		declared, stillDeclared := p.old.Fields[name] != nil, p.next.Fields[name] != nil
		switch {
		case !declared && (!stillDeclared || field.next.Implied):
		case field.old == nil && nowRequired:
		case field.old == nil:
			c.addField(field, name, "field added")
		case field.next == nil:
			c.add(field, "", change{
				rule: ruleFieldRemoved, effect: report.Breaking, impact: report.Pruning, message: "field removed",
				hint: "Stop setting and reading it. The server drops its stored values, and kubectl refuses manifests that have it.",
			})
		case !stillDeclared && field.old.Implied:
		default:
			c.compareOpen(field, declared || p.old.Value != nil, stillDeclared || p.next.Value != nil)
			// A default fills in a declared field, and never a map's entry.
			if declared != stillDeclared && field.old.Default != nil && defaultOf(field.old) == defaultOf(field.next) {
				c.add(field, "default", change{
					rule: "default", effect: report.Breaking, impact: report.Defaulting, goals: p.refusedWithout(name),
					message: "its default now applies differently: only a declared field is filled in", hint: "Set the field in each manifest.",
				})
			}
		}
	}
	c.compareRest(p)
}

// compareRequired reports whether the field has become one that users must add.
func (c *comparison) compareRequired(field *place, name string) bool {
	p := field.above
	before, after := p.old.Requires(name), p.next.Requires(name)
	if before == after || before && field.next == nil || p.old.Resource != p.next.Resource && (name == "kind" || name == "apiVersion") {
		return false
	}
	ch := change{rule: "required", effect: report.Compatible, message: "is no longer required"}
	isThere := func(old *schema.Schema) bool {
		return old != nil && logic.Of(old, p.next).Only(schema.Object).Meet(requiring(name))
	}
	if after && (isThere(p.old) || isThere(c.implied(p))) {
		if field.old == nil {
			return false
		}
		ch.message, ch.isProved = "is now required, which refuses nothing that was accepted", true
	} else if after {
		ch.effect, ch.impact, ch.message = report.Breaking, report.Validation, "is now required"
		if field.old == nil {
			ch.message = "field added, and it is required"
			if field.next != nil {
				ch.newField = describeNew(field.next)
			}
			ch.hint = "Set it in each manifest and client, as part of the upgrade."
		} else {
			ch.hint = beforeUpgrading("set it in each object")
		}
		at := slices.IndexFunc(p.next.Constraints(), func(c *schema.Constraint) bool { return c.Keyword == "required" && c.Node.Value == name })
		if at >= 0 {
			ch.goals = p.breaking(p.next.Constraints()[at])
		}
	}
	ch.at = p.next.Source.Get("required")
	c.add(field, "", ch)
	return ch.effect == report.Breaking
}

// addField judges a field that objects could not have. It is harmless, unless its default
// fills it in where another constraint can see it.
func (c *comparison) addField(field *place, name, message string) {
	ch := change{rule: "field-added", effect: report.Compatible, message: message, newField: describeNew(field.next)}
	if field.next.Default != nil {
		ch.message += ", with the default " + shorten(defaultOf(field.next))
		if defaultIsSeen(field, name) {
			ch.effect, ch.impact, ch.goals = report.Unknown, report.Defaulting, field.above.refusedWithout(name)
			ch.message += ", which other constraints can see"
			ch.hint = "Check that objects which leave the field out are still accepted."
		}
	}
	c.add(field, "", ch)
}

func defaultIsSeen(field *place, name string) bool {
	p := field.above
	if !field.next.Accepts(*field.next.Default) {
		return true
	}
	if !(keyword{name: "maxProperties"}).holds(p.old, p.next) {
		return true
	}
	return p.hasRuleAbove(setsTypesAside) || isSeenAbove(field, name)
}

// isSeenAbove reports whether an enum or a branch above the field could tell that it is there.
func isSeenAbove(field *place, name string) bool {
	for at := field.above; at != nil; at = at.above {
		if len(at.next.Enum) > 0 || slices.ContainsFunc(at.next.Branches(), func(branch *schema.Schema) bool { return sees(branch, name) }) {
			return true
		}
	}
	return false
}

// sees reports whether a branch could tell that an object has gained the field.
func sees(branch *schema.Schema, name string) bool {
	return branch.Contains(func(s *schema.Schema) bool {
		whole := s.MinProperties != nil || s.MaxProperties != nil ||
			slices.ContainsFunc(spellEach(s.Enum), func(value string) bool { return value[0] == '{' || value[0] == '[' })
		return whole || s.Requires(name) || s.Fields[name] != nil ||
			slices.ContainsFunc(s.Branches(), func(inner *schema.Schema) bool { return sees(inner, name) })
	})
}

// compareOpen compares a field that either side may keep without a schema.
func (c *comparison) compareOpen(p *place, hadSchema, hasSchema bool) {
	switch {
	case hadSchema && hasSchema:
		c.compare(p)
	case hasSchema:
		c.declare(p)
	case hadSchema:
		c.undeclare(p)
	}
}

// declare judges a schema for a value that was kept unchecked.
func (c *comparison) declare(p *place) {
	inner := &comparison{ctx: c.ctx, oldNeverPrunes: true, nextNeverPrunes: c.nextNeverPrunes, prover: c.prover, rules: c.rules}
	inner.compare(p)
	ch := change{rule: "field-declared", effect: report.Compatible, message: "now has a schema, which accepts any value"}
	if len(inner.nowPruned) > 0 || slices.ContainsFunc(inner.changes, change.breaks) {
		ch.effect, ch.impact, ch.message = report.Breaking, report.Validation, "now has a schema, where any value was kept unchecked"
		ch.hint = beforeUpgrading("check the objects that already use this name against its schema")
		for _, found := range inner.changes {
			ch.goals = append(ch.goals, found.goals...)
		}
	}
	c.add(p, "", ch)
}

func (ch change) breaks() bool { return ch.effect == report.Breaking || ch.effect == report.Unknown }

// undeclare judges a value that has lost its schema and is kept all the same.
func (c *comparison) undeclare(p *place) {
	ch := change{rule: ruleFieldRemoved, effect: report.Breaking, message: "its schema was removed; values are kept unchecked"}
	merges := func(s *schema.Schema) bool { return s.ListType() != "atomic" }
	switch {
	case p.old.Contains(func(s *schema.Schema) bool { return s.Default != nil }):
		ch.impact, ch.message = report.Defaulting, ch.message+", and its defaults are gone"
		ch.hint = "Set each field that relied on a default."
		if step := p.path[len(p.path)-1]; !step.Each {
			ch.goals = p.above.refusedWithout(step.Name)
		}
	case p.old.Contains(merges):
		ch.impact, ch.message = report.Merge, ch.message+", and its lists no longer merge"
		ch.hint = "Let one manager apply each list whole."
	case p.old.Contains(logic.IsConverted) && p.above.hasRuleAbove(func(rule *schema.Rule, below manifest.Path) bool { return compares(rule, below.Below(p.path.Last())) }):
		ch.effect, ch.message, ch.hint = report.Unknown, ch.message+", so a rule above now compares its times or bytes as text", rereadHint
	case c.oldNeverPrunes && c.nextNeverPrunes:
		// Such a CRD has no other way to retire a field.
		ch.message, ch.hint = "field removed; values are kept only because the CRD never prunes", "Stop setting and reading it."
	default:
		ch.effect = report.Compatible
	}
	c.add(p, "", ch)
}

// compareRest is about the keys that neither schema declares: a map's entries, or unknown fields.
func (c *comparison) compareRest(p *place) {
	rest := p.down(manifest.Step{Each: true}, p.old.Rest(), p.next.Rest())
	const marker = "x-kubernetes-preserve-unknown-fields"
	switch {
	case rest.old != nil && rest.next != nil:
		c.compareOpen(rest, p.old.Value != nil, p.next.Value != nil)
	case rest.old != nil && c.oldNeverPrunes && p.old.Value == nil:
		c.nowPruned = append(c.nowPruned, p)
	case rest.old != nil:
		ch := change{rule: rulePruning, effect: report.Breaking, impact: report.Pruning, message: "unknown fields are now pruned", hint: prunedHint}
		if p.old.Value != nil {
			ch.message = "is no longer a map: keys that are not declared are pruned"
		}
		c.add(p, marker, ch)
	case rest.next == nil:
	case p.next.Source.Get("additionalProperties").IsFalse():
		c.add(p, "additionalProperties", change{
			rule: rulePruning, effect: report.Compatible, message: "unknown fields are now refused, where they were pruned",
			hint: "Clients that send unknown fields without strict validation now get an error.",
		})
	case p.next.Value != nil:
		c.add(p, "additionalProperties", change{rule: rulePruning, effect: report.Compatible, message: "is now a map: it keeps any key"})
	case !c.nextNeverPrunes:
		c.add(p, marker, change{rule: rulePruning, effect: report.Compatible, message: "unknown fields are now kept"})
	}
}

const prunedHint = "Before upgrading, move data out of fields that the schema does not declare. The server drops them."

// sumUpPruning reports spec.preserveUnknownFields once, not for each object.
func (c *comparison) sumUpPruning(root *place) {
	switch count := len(c.nowPruned); {
	case count > 0:
		// The walk leaves an object after those inside it, so the last is the outermost.
		message := "unknown fields are now pruned, since spec.preserveUnknownFields no longer holds"
		if count > 1 {
			message += fmt.Sprintf("; so they are in %d more of the schema's objects", count-1)
		}
		c.add(c.nowPruned[count-1], "", change{rule: rulePruning, effect: report.Breaking, impact: report.Pruning, message: message, hint: prunedHint})
	case c.nextNeverPrunes && !c.oldNeverPrunes && root.old.Contains(prunes):
		c.add(root, "", change{rule: rulePruning, effect: report.Compatible, message: "unknown fields are now kept everywhere, since spec.preserveUnknownFields holds"})
	}
}

func prunes(s *schema.Schema) bool { return s.Kinds()&schema.Object != 0 && s.Rest() == nil }
