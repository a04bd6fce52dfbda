package schema

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/validate"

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
}

// Constraints returns those of the field itself, keywords first.
func (s *Schema) Constraints() []*Constraint {
	return s.compiled.constraints.get(func() (all []*Constraint) {
		for _, c := range slices.Concat(s.valueConstraints(), s.sizeConstraints(), s.branchConstraints()) {
			c.Schema = s
			if c.Node == nil {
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
	add := func(isSet bool, keyword string, kinds Kinds, meets func(any) bool) {
		if isSet {
			all = append(all, &Constraint{Keyword: keyword, Implied: keyword == "type", kinds: kinds, meets: meets})
		}
	}
	add(s.Kinds() != AnyKind, "type", AnyKind, func(value any) bool { return KindOf(value)&s.Kinds() != 0 || value == nil && s.Nullable })
	if len(s.Enum) > 0 {
		members := map[string]bool{}
		for _, member := range s.Enum {
			members[Spell(member)] = true
		}
		// The library converts a number to each member's type, so 4.5 is in [4].
		meetsConverted := s.only("enum")
		add(true, "enum", AnyKind, func(value any) bool {
			return members[Spell(value)] || KindOf(value)&Number != 0 && meetsConverted(value)
		})
	}
	if s.Minimum != nil {
		fits := s.fitsType(*s.Minimum)
		add(true, "minimum", Number, func(value any) bool {
			return fits && validate.MinimumNativeType("", "", value, *s.Minimum, s.ExclusiveMinimum) == nil
		})
	}
	if s.Maximum != nil {
		fits := s.fitsType(*s.Maximum)
		add(true, "maximum", Number, func(value any) bool {
			return fits && validate.MaximumNativeType("", "", value, *s.Maximum, s.ExclusiveMaximum) == nil
		})
	}
	add(s.MultipleOf != nil, "multipleOf", Number, s.only("multipleOf"))
	if pattern, err := regexp.Compile(s.Pattern); err == nil {
		add(s.Pattern != "", "pattern", String, func(value any) bool { return pattern.MatchString(value.(string)) })
	}
	if s.Format != "" && !slices.Contains([]string{"", "int64", "double", "password"}, s.CheckedFormat()) {
		add(true, "format", String|Number, s.only("type", "format"))
		all[len(all)-1].Implied = s.Kinds()&^Number == 0
	}
	for at, name := range s.Source.Get("required").Items() {
		all = append(all, &Constraint{
			Keyword: "required", Node: name, Implied: s.isImplied("required", at) || s.root && resourceFields[name.Value] != "", kinds: Object,
			meets: func(value any) bool { _, has := value.(map[string]any)[name.Value]; return has },
		})
	}
	if s.ListType() != "atomic" || s.UniqueItems {
		keyword := map[bool]string{true: "uniqueItems", false: crd.XListType}[s.UniqueItems]
		all = append(all, &Constraint{Keyword: keyword, kinds: List, meets: func(value any) bool { return s.Repeat(value.([]any)) < 0 }})
	}
	return all
}

// fitsType reports whether a bound is a value of the schema's type and format. A server refuses every number under one that is not.
func (s *Schema) fitsType(bound float64) bool {
	if s.XIntOrString {
		return true
	}
	return validate.IsValueValidAgainstRange(bound, s.Type, s.CheckedFormat(), "", "") == nil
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
			schema, _ := Read(node) // these nodes have been read before
			return schema
		}).Matches(value)
	}
}

func (s *Schema) sizeConstraints() (all []*Constraint) {
	for _, bounds := range []struct {
		noun        string
		kinds       Kinds
		least, most *int64
	}{
		{"Length", String, s.MinLength, s.MaxLength},
		{"Items", List, s.MinItems, s.MaxItems},
		{"Properties", Object, s.MinProperties, s.MaxProperties},
	} {
		if least := bounds.least; least != nil && *least > 0 {
			all = append(all, &Constraint{Keyword: "min" + bounds.noun, kinds: bounds.kinds, size: least, meets: func(value any) bool { return SizeOf(value) >= *least }})
		}
		if most := bounds.most; most != nil {
			all = append(all, &Constraint{Keyword: "max" + bounds.noun, kinds: bounds.kinds, size: most, meets: func(value any) bool { return SizeOf(value) <= *most }})
		}
	}
	return all
}

func (s *Schema) branchConstraints() (all []*Constraint) {
	add := func(keyword string, branches []*Schema, takes func(met int) bool) *Constraint {
		c := &Constraint{Keyword: keyword, Branches: branches, kinds: AnyKind}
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
