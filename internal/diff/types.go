package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func typeName(s *schema.Schema) string {
	if s.Kinds() == schema.Integer|schema.String {
		return "int-or-string"
	}
	return cmp.Or(s.Type, "any")
}

const rereadHint = "Check that the rules which read the field still mean the same."

func (c *comparison) compareType(p *place) {
	ch := change{rule: "type", effect: report.Compatible, message: fromTo("type", typeName(p.old), typeName(p.next))}
	stray := func(value any) bool { return schema.KindOf(value)&^p.next.Kinds() != 0 }
	values, few := logic.Of(p.old, p.old).List()
	// Two spellings of one instant are equal as times, and not as text. A wider type alone leaves equal values equal.
	changesEquality := logic.IsConverted(p.old) || p.old.Kinds() == p.next.Kinds()
	switch {
	case p.old.Kinds()&^p.next.Kinds() != 0 && (!few || slices.ContainsFunc(values, stray) || p.old.Kinds()&p.next.Kinds() == 0):
		ch.effect, ch.impact, ch.goals = report.Breaking, report.Validation, p.breaking(p.next.Constraint("type"))
		ch.hint = beforeUpgrading("rewrite the field as %s, in stored objects and in clients", typeName(p.next))
		ch.rewrites = p.old.Contains(func(s *schema.Schema) bool { return s.Kinds()&schema.Object != 0 }) && !p.next.KeepsUnknown
	case logic.Retyped(p.old, p.next) && (p.hasRuleAbove(names) || changesEquality && p.hasRuleAbove(compares)):
		if p.old.Kinds() == p.next.Kinds() {
			ch.message = "CEL now sees it as another type"
		}
		ch.message += ", and a rule reads it"
		ch.effect, ch.goals = report.Unknown, p.refusedAbove(sample.Goal{})
		ch.hint = rereadHint
	case p.old.Kinds() == p.next.Kinds():
		return
	}
	c.add(p, "type", ch)
}

func (c *comparison) compareNullable(p *place) {
	// A null passes wherever there is no type, but is pruned from an object first.
	takesNull := func(s *schema.Schema, neverPrunes bool) bool {
		inList := p.above != nil && p.above.old.Item == p.old
		return s.Nullable || s.Kinds() == schema.AnyKind && (neverPrunes || inList)
	}
	before, after := takesNull(p.old, c.oldNeverPrunes), takesNull(p.next, c.nextNeverPrunes)
	// Where neither is nullable and the type has changed, that change says it all.
	if before == after || !p.old.Nullable && !p.next.Nullable && (p.old.Kinds() != p.next.Kinds() || after) || p.above == nil {
		return
	}
	ch := change{rule: "nullable", effect: report.Compatible, message: "null is now allowed"}
	switch {
	case before && len(p.old.Enum) > 0:
		ch.message = "nullable removed; its enum never let a null through"
	case after && p.old.Default != nil:
		ch.effect, ch.impact, ch.message = report.Breaking, report.Defaulting, "null is now kept, where it used to get the default"
		ch.hint = "Leave the field out, in manifests and clients that send null for the default."
	case after && !c.oldNeverPrunes && p.above.old.Item != p.old && nullIsSeen(p):
		ch.effect, ch.impact, ch.goals = report.Unknown, report.Validation, p.refusedAsNull()
		ch.message, ch.hint = "nullable added: a null is no longer dropped, and other constraints see it", "Leave the field out, in manifests and clients that send null."
		if len(p.next.Enum) > 0 {
			ch.message = "nullable added: a null is no longer dropped, and its enum refuses it"
		}
	case before:
		ch.rewrites = true
		ch.effect, ch.impact, ch.message = report.Breaking, report.Validation, "null is no longer kept: it is dropped, defaulted or refused"
		ch.hint = beforeUpgrading("replace each null with a value, or leave the field out")
		if p.above.old.Item == p.old || c.nextNeverPrunes {
			ch.goals = []sample.Goal{{Path: p.path, Shows: isNull, Values: []any{nil}}}
		} else {
			ch.goals = p.refusedAsNull()
		}
	}
	c.add(p, "nullable", ch)
}

// nullIsSeen reports whether a constraint can tell a null in the field from its absence.
// To has(), a declared field that is null is absent, and a map's entry is not. To == on their object, neither is.
func nullIsSeen(p *place) bool {
	step := p.path.Last()
	return len(p.next.Enum) > 0 || p.above.next.MaxProperties != nil || step.Each && p.above.hasRuleAbove(names) ||
		p.hasRuleAbove(compares) || isSeenAbove(p, step.Name)
}

func (p *place) refusedAsNull() []sample.Goal {
	return p.refusedAbove(sample.Goal{Shows: isNull, Values: []any{nil}})
}

func isNull(value any) bool { return value == nil }

func defaultOf(s *schema.Schema) string {
	if s.Default == nil {
		return ""
	}
	// Spelling out a default that lies below changes nothing.
	return schema.Spell(s.Stored(*s.Default))
}

func (c *comparison) compareDefault(p *place) {
	if p.old.Source.Get("default").Equal(p.next.Source.Get("default")) || p.above == nil {
		return
	}
	before, after := defaultOf(p.old), defaultOf(p.next)
	// A new field's default fills the old default in too.
	if before == after || before != "" && schema.Spell(p.next.Stored(p.old.Stored(*p.old.Default))) == after {
		return
	}
	ch := change{rule: "default", effect: report.Breaking, impact: report.Defaulting, message: fromTo("default", before, after)}
	step := p.path.Last()
	switch {
	case before == "" && !step.Each && p.above.old.Requires(step.Name):
		ch.effect, ch.impact = report.Compatible, ""
		ch.message += "; the field was required, so each object has its own value"
	case before == "" && p.above.old.Item == p.old && p.old.Kinds() != schema.AnyKind:
		ch.effect, ch.impact = report.Compatible, ""
		ch.message += "; it fills in only a null item, which was refused or stays"
	case before == "":
		ch.rewrites = true
		ch.hint = fmt.Sprintf("Objects that leave the field out, stored ones too, now read as %s. Set it where that is wrong.", shorten(after))
	default:
		ch.hint = fmt.Sprintf("Where a manifest leaves the field out, set it to %s to keep its meaning.", shorten(before))
	}
	if ch.effect == report.Breaking && !step.Each {
		ch.goals = p.above.refusedWithout(step.Name)
	}
	c.add(p, "default", ch)
}

// refusedWithout returns the goals of a change that shows when an object leaves a field out.
func (p *place) refusedWithout(name string) []sample.Goal {
	return p.refusedAbove(sample.Goal{Shows: lacks(name)}, manifest.Step{Name: name})
}

func lacks(name string) func(any) bool {
	return func(value any) bool {
		object, ok := value.(map[string]any)
		_, present := object[name]
		return ok && !present
	}
}

func listKind(s *schema.Schema) string {
	if s.ListType() == "map" {
		return "map keyed by " + strings.Join(union(s.XListMapKeys, nil), ", ")
	}
	return s.ListType()
}

func (c *comparison) compareListType(p *place) {
	before, after := listKind(p.old), listKind(p.next)
	if before == after {
		return
	}
	ch := change{
		rule: "list-type", effect: report.Breaking, impact: report.Merge, message: fromTo("list type", before, after),
		hint: "Server-side apply now replaces the whole list: let one manager apply all of its items.",
	}
	if p.next.ListType() != "atomic" {
		ch.hint = "Before upgrading, remove the items that now count as duplicates. Server-side apply merges the list by the new identity."
		ch.goals = p.breaking(p.next.Constraint(crd.XListType))
	}
	c.add(p, "x-kubernetes-list-type", ch)
}

func (c *comparison) compareMapType(p *place) {
	mapType := func(s *schema.Schema) string {
		return cmp.Or(s.Source.Get("x-kubernetes-map-type").Text(), "granular")
	}
	if before, after := mapType(p.old), mapType(p.next); before != after {
		hint := "Server-side apply now merges its fields one by one: check manifests that relied on replacing it whole."
		if after == "atomic" {
			hint = "Server-side apply now replaces it whole: let one manager apply all of its fields."
		}
		c.add(p, "x-kubernetes-map-type", change{rule: "map-type", effect: report.Breaking, impact: report.Merge, message: fromTo("map type", before, after), hint: hint})
	}
}

func (c *comparison) compareEmbedded(p *place) {
	if p.old.Resource == p.next.Resource {
		return
	}
	ch := change{rule: "embedded-resource", effect: report.Compatible, message: "is no longer checked as an embedded resource"}
	if p.next.Resource {
		ch.effect, ch.impact, ch.message = report.Breaking, report.Validation, "is now checked as an embedded resource"
		ch.hint = beforeUpgrading("give it an apiVersion, a kind and valid metadata")
		ch.goals = []sample.Goal{{Path: p.path, Shows: func(value any) bool { return !p.next.Accepts(value) }}}
	}
	c.add(p, "x-kubernetes-embedded-resource", ch)
}

func requiring(name string) *schema.Schema {
	goal, _ := schema.Read(manifest.NewMap().Set("required", manifest.NewList(manifest.NewString(name))))
	return goal
}
