// Package keywords says with OpenAPI keywords what a CEL rule says, or as much of it as they can.
//
// A rule is first translated into a [Condition], a formula over keywords, fields and items. Each term gives two,
// one for where it is true and one for where it is false, since a term can also fail. The condition is then placed:
// each part goes as deep into the schema as it can, where a server's error names the field.
//
//	has(self.a) || has(self.b)            anyOf: [{required: [a]}, {required: [b]}]
//	self.port > 0                         required: [port], and minimum: 1 on port
//	self.min <= self.max                  nothing: no keyword compares two fields
//
// A test that keywords cannot make is taken as passed, so the result is never stricter than the rule.
// The package also knows the strings that isIP(), isQuantity() and their kin take, as patterns.
package keywords

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// Condition is what OpenAPI keywords can say of one value. Its builders keep it short.
type Condition struct {
	kind conditionKind
	// name is a keyword, a field, or the text of what is unknown.
	name  string
	value *manifest.Node
	// exclusive goes with a minimum or a maximum, and nullable with a field.
	exclusive, nullable bool
	parts               []Condition
}

type conditionKind uint8

const (
	// allKind with no parts always holds, and anyKind with none never does.
	allKind conditionKind = iota
	anyKind
	oneKind
	notKind
	keywordKind
	// hasKind is CEL's has(): the field is there, and is not null.
	hasKind
	// fieldKind holds where has() is false, and else where its part holds of the field.
	fieldKind
	eachKind
	someKind
	// unknownKind stands for a test that keywords cannot make. It never stands under notKind or
	// oneKind, so to take it as true only loosens a condition.
	unknownKind
)

// Holds returns the condition that always holds, or the one that never does.
func Holds(truth bool) Condition {
	if truth {
		return Condition{kind: allKind}
	}
	return Condition{kind: anyKind}
}

func (c Condition) is(truth bool) bool { return c.kind == Holds(truth).kind && len(c.parts) == 0 }

func keyword(name string, value *manifest.Node) Condition {
	return Condition{kind: keywordKind, name: name, value: value}
}

// Matching returns the condition that a string matches a pattern.
func Matching(pattern string) Condition { return keyword("pattern", manifest.NewString(pattern)) }

func limit(name string, n int64) Condition { return keyword(name, manifest.NewInt(n)) }

func (c Condition) equals(other Condition) bool {
	return c.kind == other.kind && c.name == other.name && c.value.Equal(other.value) && c.exclusive == other.exclusive &&
		slices.EqualFunc(c.parts, other.parts, Condition.equals)
}

func (c Condition) contains(test func(Condition) bool) bool {
	return test(c) || slices.ContainsFunc(c.parts, func(part Condition) bool { return part.contains(test) })
}

// operands returns the parts of a condition of the kind, and any other as the only part.
func (c Condition) operands(kind conditionKind) []Condition {
	if c.kind == kind {
		return c.parts
	}
	return []Condition{c}
}

// with returns the condition with other parts, as short as they allow.
func (c Condition) with(parts ...Condition) Condition {
	switch c.kind {
	case allKind:
		return allOf(parts...)
	case anyKind:
		return anyOf(parts...)
	case notKind:
		return Negate(parts[0])
	case fieldKind, eachKind:
		if parts[0].is(true) {
			return parts[0]
		}
		if c.kind == fieldKind && parts[0].is(false) {
			return Negate(Condition{kind: hasKind, name: c.name, nullable: c.nullable})
		}
	case someKind:
		if parts[0].is(false) {
			return parts[0]
		}
	default:
	}
	c.parts = parts
	return c
}

// replace puts another condition in the place of each that has no parts.
func (c Condition) replace(leaf func(Condition) Condition) Condition {
	if len(c.parts) == 0 {
		return leaf(c)
	}
	parts := make([]Condition, len(c.parts))
	for at, part := range c.parts {
		parts[at] = part.replace(leaf)
	}
	return c.with(parts...)
}

func allOf(parts ...Condition) Condition {
	c := join(allKind, parts)
	at := slices.IndexFunc(c.parts, func(part Condition) bool { return part.operands(notKind)[0].equals(Matching(":")) })
	for other := 0; c.kind == allKind && at >= 0 && other < len(c.parts); other++ {
		if family := OfFamily(c.parts[other], c.parts[at]); !family.equals(c.parts[other]) {
			c.parts[other] = family
			return allOf(slices.Delete(c.parts, at, at+1)...)
		}
	}
	return c
}

func anyOf(parts ...Condition) Condition {
	c := join(anyKind, parts)
	if c.kind != anyKind || len(c.parts) < 2 {
		return c
	}
	// What each choice demands is demanded once, where it may join the field's own keywords.
	shared := slices.DeleteFunc(slices.Clone(c.parts[0].operands(allKind)), func(demand Condition) bool {
		return slices.ContainsFunc(c.parts, func(choice Condition) bool { return !slices.ContainsFunc(choice.operands(allKind), demand.equals) })
	})
	if len(shared) == 0 {
		return c
	}
	rests := make([]Condition, len(c.parts))
	for at, choice := range c.parts {
		rests[at] = allOf(slices.DeleteFunc(slices.Clone(choice.operands(allKind)), func(demand Condition) bool {
			return slices.ContainsFunc(shared, demand.equals)
		})...)
	}
	return allOf(append(shared, anyOf(rests...))...)
}

// join makes an allOf or an anyOf, in which what is said of one field is said together.
func join(kind conditionKind, parts []Condition) Condition {
	decisive := Holds(kind == anyKind)
	var kept []Condition
	byName := map[string][]int{}
	for _, whole := range parts {
		for _, part := range whole.operands(kind) {
			name := part.operands(notKind)[0].name
			merged := slices.ContainsFunc(byName[name], func(at int) (ok bool) {
				if both, ok := merge(kind, kept[at], part); ok {
					kept[at], part = both, both
					return true
				}
				return false
			})
			if part.equals(decisive) {
				return decisive
			}
			if !merged {
				byName[name], kept = append(byName[name], len(kept)), append(kept, part)
			}
		}
	}
	if len(kept) == 1 {
		return kept[0]
	}
	return Condition{kind: kind, parts: kept}
}

// merge returns two parts of an allOf or an anyOf as one, where there is such a one.
func merge(kind conditionKind, a, b Condition) (Condition, bool) {
	isAbsence := func(c Condition) bool { return c.kind == notKind && c.parts[0].kind == hasKind }
	isEnum := func(c Condition) bool { return c.kind == keywordKind && c.name == "enum" }
	if isAbsence(b) {
		a, b = b, a
	}
	switch {
	case a.equals(b):
		return a, true
	case a.kind == notKind && a.parts[0].equals(b), b.kind == notKind && b.parts[0].equals(a):
		return Holds(kind == anyKind), true
	case a.kind == fieldKind && b.kind == fieldKind, kind == allKind && a.kind == eachKind && b.kind == eachKind:
		return a.with(Condition{kind: kind}.with(a.parts[0], b.parts[0])), true
	case isAbsence(a) && b.kind == fieldKind && kind == anyKind:
		return b, true
	case isAbsence(a) && b.kind == fieldKind:
		return a, true
	case kind == anyKind && isEnum(a) && isEnum(b):
		members := a.value.Clone()
		for _, member := range b.value.Items() {
			if !slices.ContainsFunc(members.Children, member.Equal) {
				members.Append(member.Clone())
			}
		}
		return keyword("enum", members), true
	case kind == allKind && a.kind == notKind && b.kind == notKind && isEnum(a.parts[0]) && isEnum(b.parts[0]):
		return Negate(anyOf(a.parts[0], b.parts[0])), true
	}
	return Condition{}, false
}

// Negate is for a condition with nothing unknown in it, on a value of the type that its keywords are for.
func Negate(c Condition) Condition {
	switch {
	case c.is(true), c.is(false):
		return Holds(c.is(false))
	case c.kind == notKind:
		return c.parts[0]
	case c.kind == keywordKind && c.name == "enum" && len(c.value.Children) == 1 && c.value.Children[0].Is(manifest.Bool):
		return keyword("enum", manifest.NewList(manifest.NewBool(c.value.Children[0].IsFalse())))
	}
	return Condition{kind: notKind, parts: []Condition{c}}
}

// known returns the condition without what is unknown, and the texts of that.
func (c Condition) known() (_ Condition, unknown []string) {
	return c.replace(func(leaf Condition) Condition {
		if leaf.kind != unknownKind {
			return leaf
		}
		if !slices.Contains(unknown, leaf.name) {
			unknown = append(unknown, leaf.name)
		}
		return Holds(true)
	}), unknown
}

// isLarger reports whether the condition has more than so many parts, at any depth.
func (c Condition) isLarger(most int) bool {
	return c.contains(func(Condition) bool {
		most--
		return most < 0
	})
}
