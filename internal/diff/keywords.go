package diff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// keyword is an OpenAPI constraint on a value.
type keyword struct {
	name string
	// modifier is a second keyword that is judged with it.
	modifier string
	// unproved is the effect of a change that is neither proved harmless nor shown by a witness.
	unproved report.Effect
	// advice completes "Before upgrading, ...", with the new value for its verb.
	advice string
}

func keywords() []keyword {
	return []keyword{
		{"enum", "", report.Breaking, "set it to one of %s"},
		{"minimum", "exclusiveMinimum", report.Breaking, "raise values to the minimum of %s"},
		{"maximum", "exclusiveMaximum", report.Breaking, "lower values to the maximum of %s"},
		{"multipleOf", "", report.Breaking, "make it a multiple of %s"},
		{"minLength", "", report.Breaking, "make its length at least %s"},
		{"maxLength", "", report.Breaking, "make its length at most %s"},
		{"minItems", "", report.Breaking, "make its number of items at least %s"},
		{"maxItems", "", report.Breaking, "make its number of items at most %s"},
		{"minProperties", "", report.Breaking, "make its number of keys at least %s"},
		{"maxProperties", "", report.Breaking, "make its number of keys at most %s"},
		{"uniqueItems", "", report.Breaking, "remove repeated items%.0s"},
		{"pattern", "", report.Unknown, "make it match %s"},
		{"format", "", report.Unknown, "write it in the format %s"},
		{"allOf", "", report.Unknown, "make it meet all of %s"},
		{"anyOf", "", report.Unknown, "make it meet at least one of %s"},
		{"oneOf", "", report.Unknown, "make it meet exactly one of %s"},
		{"not", "", report.Unknown, "make sure that it does not meet %s"},
	}
}

func (c *comparison) compareKeywords(p *place) {
	for _, k := range keywords() {
		before, after := k.in(p.old), k.in(p.next)
		if before == after {
			continue
		}
		ch := change{rule: k.name, effect: report.Compatible, message: k.describe(p, before, after), isProved: after != ""}
		switch {
		case !k.holds(p.old, p.next) && !c.followsFromRules(p, k):
			ch.isProved = false
			ch.effect, ch.impact, ch.hint = k.unproved, report.Validation, beforeUpgrading(k.advice, shorten(after))
			for _, constraint := range p.next.Constraints() {
				if constraint.Keyword == k.name {
					ch.goals = append(ch.goals, p.breaking(constraint)...)
				}
			}
		case after != "" && k.holds(p.next, p.old):
			ch.message += ", which refuses nothing that was accepted"
		}
		c.add(p, k.name, ch)
	}
}

// followsFromRules reports whether the keyword is one that the old schema's CEL rules imply, as those that lowering writes do.
func (c *comparison) followsFromRules(p *place, k keyword) bool {
	implied := c.implied(p)
	return implied != nil && (k.in(implied) == k.in(p.next) || k.holds(implied, p.next))
}

// implied returns the field's old schema with the keywords that the rules on it and above it imply, or nil where there are none.
func (c *comparison) implied(p *place) *schema.Schema {
	var top *place
	for at := p; at != nil; at = at.above {
		if at.old != nil && len(at.old.Rules) > 0 {
			top = at
		}
	}
	if top == nil {
		return nil
	}
	if top.implied == nil {
		node := top.old.Source.Clone()
		c.rules.Imply(node, top.old.IsRoot())
		top.implied, _ = schema.Read(node) // these nodes have been read before
	}
	return top.implied.At(p.path[len(top.path):])
}

// holds reports whether each value of old meets the keyword of next.
func (k keyword) holds(old, next *schema.Schema) bool {
	keys := []string{k.name, k.modifier, "type", "x-kubernetes-int-or-string"}
	// A bound that does not fit the format makes the server refuse every value.
	if old.Format == next.Format && next.Kinds()&schema.String == 0 {
		keys = append(keys, "format")
	}
	node := manifest.NewMap().Set("nullable", manifest.NewBool(true))
	for _, key := range keys {
		if value := next.Source.Get(key); value != nil {
			node.Set(key, value.Clone())
		}
	}
	// These nodes were read without a fault as part of next.
	goal, _ := schema.Read(node)
	values := logic.Of(old, next).Only(next.Kinds())
	if next.Nullable {
		values = values.OrNull()
	}
	return k.in(next) == "" || values.Meet(goal)
}

// in returns the keyword's value in one spelling, and "" where it constrains nothing.
func (k keyword) in(s *schema.Schema) string {
	node := s.Source.Get(k.name)
	if node == nil {
		return ""
	}
	value := plainKeyword(k.name, schema.ValueOf(node))
	if value == nil || s.Kinds() == schema.Integer|schema.String && restatesIntOrString(k.name, schema.Spell(value)) {
		return ""
	}
	if text, ok := value.(string); ok {
		return text
	}
	if k.modifier != "" && s.Source.Get(k.modifier).IsTrue() {
		return schema.Spell(value) + " (exclusive)"
	}
	return schema.Spell(value)
}

func restatesIntOrString(name, text string) bool {
	const either = `[{"type":"integer"},{"type":"string"}]`
	return name == "anyOf" && text == either || name == "allOf" && text == `[{"anyOf":`+either+`}]`
}

// plainKeyword sorts the lists whose order means nothing, and gives nil for a default spelt out.
func plainKeyword(name string, value any) any {
	switch name {
	case "enum", "required", "allOf", "anyOf", "oneOf":
		items, _ := value.([]any)
		for at, item := range items {
			if strings.HasSuffix(name, "Of") {
				items[at] = plainBranch(item)
			}
		}
		slices.SortFunc(items, func(a, b any) int { return strings.Compare(schema.Spell(a), schema.Spell(b)) })
		if name != "oneOf" {
			items = slices.CompactFunc(items, func(a, b any) bool { return schema.Spell(a) == schema.Spell(b) })
		}
		if len(items) == 0 {
			return nil
		}
		return items
	case "not", "items":
		return plainBranch(value)
	case "properties":
		fields, _ := value.(map[string]any)
		for key, field := range fields {
			fields[key] = plainBranch(field)
		}
	case "minLength", "minItems", "minProperties", "uniqueItems", "nullable", "exclusiveMinimum", "exclusiveMaximum", "pattern", "format":
		if value == int64(0) || value == false || value == "" {
			return nil
		}
	}
	return value
}

func plainBranch(value any) any {
	branch, _ := value.(map[string]any)
	for key, entry := range branch {
		branch[key] = plainKeyword(key, entry)
		if branch[key] == nil || slices.Contains(docKeywords(), key) {
			delete(branch, key)
		}
	}
	return value
}

func (k keyword) describe(p *place, before, after string) string {
	if k.name == "enum" && before != "" && after != "" {
		var parts []string
		if lost := missing(spellEach(p.old.Enum), spellEach(p.next.Enum)); len(lost) > 0 {
			parts = append(parts, "no longer allows "+shorten(strings.Join(lost, ", ")))
		}
		if gained := missing(spellEach(p.next.Enum), spellEach(p.old.Enum)); len(gained) > 0 {
			parts = append(parts, "now also allows "+shorten(strings.Join(gained, ", ")))
		}
		return "enum " + strings.Join(parts, "; ")
	}
	return fromTo(k.name, before, after)
}

// fromTo words the change of a setting, where "" means that it is not set.
func fromTo(name, before, after string) string {
	switch {
	case before == "":
		return fmt.Sprintf("%s %s added", name, shorten(after))
	case after == "":
		return fmt.Sprintf("%s %s removed", name, shorten(before))
	}
	return fmt.Sprintf("%s changed from %s to %s", name, shorten(before), shorten(after))
}

func beforeUpgrading(format string, args ...any) string {
	return "Before upgrading, " + fmt.Sprintf(format, args...) + "."
}

const longestQuote = 160

func shorten(text string) string { return excerpt.Start(text, longestQuote) }

func spellEach[T any](values []T) []string {
	texts := make([]string, len(values))
	for at, value := range values {
		texts[at] = schema.Spell(value)
	}
	return texts
}

// missing returns the items of have that others lacks.
func missing(have, others []string) []string {
	return slices.DeleteFunc(slices.Clone(have), sets.New(others...).Has)
}

// union returns the items of both lists, sorted and without repeats.
func union(a, b []string) []string { return sets.List(sets.New(a...).Insert(b...)) }
