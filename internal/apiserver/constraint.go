package apiserver

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Constraint is one thing that a schema demands of a value. The library says only why it refuses a whole
// object; a Constraint says which parts of the schema an object met, and which it broke.
type Constraint struct {
	Schema  *Schema
	Keyword string
	// Node is the keyword, or its entry: a rule, a required name, a branch of allOf.
	Node *manifest.Node
	// Branches are those of a junctor.
	Branches []*Schema
	Rule     *Rule
	// Implied is set on a type, on a number's format, which few releases check, and on what every resource's name must meet.
	Implied bool

	kinds Kinds
	// size is a limit on SizeOf.
	size  *int64
	meets func(value any) bool
	// refusal and phrase tell the library's complaint about the keyword from others.
	refusal field.ErrorType
	phrase  string
}

// Constraints returns those of the field itself, keywords first.
func (s *Schema) Constraints() []*Constraint {
	return s.compiled.constraints.get(func() (all []*Constraint) {
		for _, c := range slices.Concat(s.valueConstraints(), s.sizeConstraints(), s.branchConstraints()) {
			if c.Schema = s; c.Node == nil {
				c.Node = s.Source.Get(c.Keyword)
			}
			all = append(all, c)
		}
		for _, rule := range s.Rules {
			all = append(all, &Constraint{Schema: s, Keyword: crd.XValidations, Node: rule.Node, Rule: rule, kinds: AnyKind})
		}
		return all
	})
}

// Constraint returns the field's first constraint of a keyword, or nil.
func (s *Schema) Constraint(keyword string) *Constraint {
	if at := slices.IndexFunc(s.Constraints(), func(c *Constraint) bool { return c.Keyword == keyword }); at >= 0 {
		return s.Constraints()[at]
	}
	return nil
}

func (s *Schema) valueConstraints() (all []*Constraint) {
	add := func(isSet bool, keyword string, kinds Kinds, phrase string, meets func(any) bool) {
		if isSet {
			all = append(all, &Constraint{Keyword: keyword, Implied: keyword == "type", kinds: kinds, phrase: phrase, meets: meets})
		}
	}
	add(s.Kinds() != AnyKind, "type", AnyKind, "must be of type", func(value any) bool { return KindOf(value)&s.Kinds() != 0 || value == nil && s.Nullable })
	if len(s.Enum) > 0 {
		members := map[string]bool{}
		for _, member := range s.Enum {
			members[Spell(member)] = true
		}
		all = append(all, &Constraint{Keyword: "enum", kinds: AnyKind, refusal: field.ErrorTypeNotSupported, meets: func(value any) bool { return members[Spell(value)] }})
	}
	// The library refuses every value under a bound that does not fit the format.
	fits := func(bound float64) bool {
		return s.Format != "int32" || s.Type != "integer" || math.MinInt32 <= bound && bound <= math.MaxInt32
	}
	add(s.Minimum != nil, "minimum", Number, "should be greater than", func(value any) bool {
		return fits(*s.Minimum) && (FloatOf(value) > *s.Minimum || FloatOf(value) == *s.Minimum && !s.ExclusiveMinimum)
	})
	add(s.Maximum != nil, "maximum", Number, "should be less than", func(value any) bool {
		return fits(*s.Maximum) && (FloatOf(value) < *s.Maximum || FloatOf(value) == *s.Maximum && !s.ExclusiveMaximum)
	})
	add(s.MultipleOf != nil, "multipleOf", Number, "multiple", s.only("multipleOf"))
	if pattern, err := regexp.Compile(s.Pattern); err == nil {
		add(s.Pattern != "", "pattern", String, "should match", func(value any) bool { return pattern.MatchString(value.(string)) })
	}
	if s.Format != "" && !slices.Contains([]string{"", "int64", "double", "password"}, s.CheckedFormat()) {
		add(true, "format", String|Number, s.Format, s.only("type", "format"))
		all[len(all)-1].Implied = s.Kinds()&^Number == 0
	}
	for at, name := range s.Source.Get("required").Items() {
		all = append(all, &Constraint{
			Keyword: "required", Node: name, Implied: s.isImplied("required", at) || s.root && resourceFields[name.Value] != "", kinds: Object, refusal: field.ErrorTypeRequired,
			meets: func(value any) bool { _, has := value.(map[string]any)[name.Value]; return has },
		})
	}
	if s.ListType() != "atomic" || s.UniqueItems {
		keyword := map[bool]string{true: "uniqueItems", false: crd.XListType}[s.UniqueItems]
		all = append(all, &Constraint{Keyword: keyword, kinds: List, refusal: field.ErrorTypeDuplicate, meets: func(value any) bool { return s.Repeat(value.([]any)) < 0 }})
	}
	return all
}

// only returns the library's test of some of the schema's keywords.
func (s *Schema) only(keywords ...string) func(value any) bool {
	var part once[*Schema]
	return func(value any) bool {
		return part.get(func() *Schema {
			node := manifest.NewMap()
			for _, keyword := range keywords {
				if written := s.Source.Get(keyword); written != nil {
					node.Set(keyword, written.Clone())
				}
			}
			schema, _ := ReadSchema(node) // these nodes have been read before
			return schema
		}).Matches(value)
	}
}

func (s *Schema) sizeConstraints() (all []*Constraint) {
	for _, bounds := range []struct {
		noun        string
		kinds       Kinds
		least, most *int64
		tooLarge    field.ErrorType
	}{
		{"Length", String, s.MinLength, s.MaxLength, field.ErrorTypeTooLong},
		{"Items", List, s.MinItems, s.MaxItems, field.ErrorTypeTooMany},
		{"Properties", Object, s.MinProperties, s.MaxProperties, field.ErrorTypeTooMany},
	} {
		if least := bounds.least; least != nil && *least > 0 {
			all = append(all, &Constraint{Keyword: "min" + bounds.noun, kinds: bounds.kinds, size: least, phrase: "at least", meets: func(value any) bool { return SizeOf(value) >= *least }})
		}
		if most := bounds.most; most != nil {
			all = append(all, &Constraint{Keyword: "max" + bounds.noun, kinds: bounds.kinds, size: most, refusal: bounds.tooLarge, meets: func(value any) bool { return SizeOf(value) <= *most }})
		}
	}
	return all
}

func (s *Schema) branchConstraints() (all []*Constraint) {
	add := func(keyword string, branches []*Schema, takes func(met int) bool) *Constraint {
		c := &Constraint{Keyword: keyword, Branches: branches, kinds: AnyKind, phrase: "(" + keyword + ")"}
		c.meets = func(value any) bool {
			return takes(len(slices.DeleteFunc(slices.Clone(branches), func(branch *Schema) bool { return !branch.IsMetBy(value) })))
		}
		// The anyOf of an int-or-string only restates its type.
		c.Implied = s.Kinds() == Integer|String && c.meets(int64(0)) && c.meets("") && !slices.ContainsFunc(branches, func(b *Schema) bool {
			return slices.ContainsFunc(b.Constraints(), func(inner *Constraint) bool {
				return !inner.Implied && (inner.Keyword != "anyOf" || b.Kinds() == AnyKind)
			})
		})
		all = append(all, c)
		return c
	}
	for at, branch := range s.All {
		c := add("allOf", []*Schema{branch}, func(met int) bool { return met == 1 })
		c.Node, c.Implied = branch.Source, c.Implied || s.isImplied("allOf", at)
	}
	if len(s.Any) > 0 {
		add("anyOf", s.Any, func(met int) bool { return met > 0 })
	}
	if len(s.One) > 0 {
		add("oneOf", s.One, func(met int) bool { return met == 1 })
	}
	if s.Negated != nil {
		add("not", []*Schema{s.Negated}, func(met int) bool { return met == 0 })
	}
	return all
}

func (s *Schema) isImplied(keyword string, at int) bool {
	return s.completed == keyword && at == len(s.Source.Get(keyword).Items())-1
}

// Judge returns how the constraint ends on a stored value, and no outcome where it does not apply.
// before is the value that an update replaces, or nil.
func (c *Constraint) Judge(value, before any) syntax.Outcome {
	switch {
	case KindOf(value)&c.kinds == 0 && (value != nil || c.Keyword != "type" && c.Keyword != "enum"):
		return 0
	case c.Rule != nil:
		return c.Rule.judge(value, before)
	}
	return syntax.Truth(c.meets(value))
}

// Edge returns, for a limit on size, the size that just meets it or just does not.
func (c *Constraint) Edge(isMet bool) (size int64, ok bool) {
	switch {
	case c.size == nil:
		return 0, false
	case isMet:
		return *c.size, true
	case strings.HasPrefix(c.Keyword, "min"):
		return *c.size - 1, true
	}
	return *c.size + 1, true
}

// Gave reports whether a refusal is the constraint's, about the value at the location.
func (c *Constraint) Gave(r Refusal, at Location) bool {
	switch {
	case !r.IsBelow(at) || (c.Rule != nil) != (r.Check == RuleCheck):
		return false
	case c.Rule != nil:
		return c.Rule.gave(r)
	case c.Keyword == "required":
		return r.Type == c.refusal && r.IsAt(at.Below(c.Node.Value))
	case c.refusal == field.ErrorTypeDuplicate && r.Type == c.refusal:
		return true
	case c.Branches != nil:
		return strings.Contains(r.Detail, c.phrase)
	case c.refusal != "":
		return r.IsAt(at) && (r.Type == c.refusal || c.Keyword == "uniqueItems")
	}
	// A number, or a bound, that does not fit the format is refused in words of their own, with no place.
	return r.IsAt(at) && strings.Contains(r.Detail, c.phrase) || c.kinds&Number != 0 && strings.Contains(r.Detail, "value must be of type")
}

// IsMetBy reports whether a stored value breaks no constraint of the field, or of those below it.
func (s *Schema) IsMetBy(value any) bool {
	for visit := range s.Visits(value, nil) {
		if slices.ContainsFunc(visit.Schema.Constraints(), visit.Breaks) {
			return false
		}
	}
	return true
}

// Repeat returns the index of the first item that has an earlier one's identity, or -1.
func (s *Schema) Repeat(list []any) int {
	seen := map[string]bool{}
	return slices.IndexFunc(list, func(item any) bool {
		identity := s.identity(item)
		defer func() { seen[identity] = true }()
		return seen[identity]
	})
}

// Partner returns the index of the item in an earlier list that a server takes for the same, or -1.
func (s *Schema) Partner(item, earlier any) int {
	list, _ := earlier.([]any)
	if s == nil || s.ListType() != "map" {
		return -1
	}
	identity := s.identity(item)
	return slices.IndexFunc(list, func(other any) bool { return s.identity(other) == identity })
}

func (s *Schema) identity(item any) string {
	object, ok := item.(map[string]any)
	if !ok || s.ListType() != "map" {
		return Spell(item)
	}
	keys := make([]any, len(s.XListMapKeys))
	for at, key := range s.XListMapKeys {
		keys[at] = object[key]
	}
	return Spell(keys)
}

// SizeOf returns the size of a string, list or object, as the keywords count it.
func SizeOf(value any) int64 {
	switch value := value.(type) {
	case string:
		return int64(utf8.RuneCountInString(value))
	case []any:
		return int64(len(value))
	case map[string]any:
		return int64(len(value))
	}
	return 0
}

// FloatOf returns a number of either kind.
func FloatOf(value any) float64 {
	if whole, ok := value.(int64); ok {
		return float64(whole)
	}
	fraction, _ := value.(float64)
	return fraction
}

// Spell returns a value as compact JSON with sorted keys. A number beyond float64 spells as nothing.
func Spell(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
