package logic

import (
	"slices"
	"unicode/utf8"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// Values are those that a field can hold.
type Values struct {
	// declared is the field's schema, and next the one whose defaults are filled in.
	declared, next *schema.Schema
	kinds          schema.Kinds
	null           bool
	// A value that is not null passes all of met, none of missed, and a branch of each choice.
	met, missed []*schema.Schema
	choices     []alternatives
	// steps is what is left of the bound on one proof.
	steps   *int
	strings *regular.Memo
}

// alternatives are the branches of an anyOf or, if exclusive, of a oneOf.
type alternatives struct {
	branches  []*schema.Schema
	exclusive bool
}

// A proof may take maxSteps, and nest its cases until they have mostMet schemas to meet.
const maxSteps, mostMet = 1500, 8

// Of returns the values of a field, as they are once the next schema's defaults are filled in.
func Of(declared, next *schema.Schema) Values {
	v := Values{declared: declared, next: next, kinds: schema.AnyKind, null: takesNull(declared), steps: new(maxSteps), strings: &regular.Memo{}}
	return v.meeting(declared)
}

func takesNull(s *schema.Schema) bool {
	return len(s.Enum) == 0 && (s.Nullable || s.Kinds() == schema.AnyKind)
}

// Only leaves out the values of other types, and null.
func (v Values) Only(kinds schema.Kinds) Values {
	v.kinds, v.null = v.kinds&kinds, false
	return v
}

// OrNull puts null back, if the field can hold it.
func (v Values) OrNull() Values {
	v.null = takesNull(v.declared)
	return v
}

func (v Values) meeting(s *schema.Schema) Values {
	v.met, v.kinds = append(slices.Clip(v.met), s), v.kinds&s.Kinds()
	if s.Negated != nil {
		v.missed = append(slices.Clip(v.missed), s.Negated)
	}
	for _, c := range []alternatives{{s.Any, false}, {s.One, true}} {
		if len(c.branches) > 0 {
			v.choices = append(slices.Clip(v.choices), c)
		}
	}
	for _, part := range s.All {
		v = v.meeting(part)
	}
	return v
}

// cases splits the values by the branch that they take in one choice.
func (v Values) cases(at int) []Values {
	c := v.choices[at]
	v.choices, v.null = slices.Delete(slices.Clone(v.choices), at, at+1), false
	cases := make([]Values, len(c.branches))
	for taken, branch := range c.branches {
		cases[taken] = v.meeting(branch)
		if c.exclusive {
			cases[taken].missed = slices.Concat(cases[taken].missed, c.branches[:taken], c.branches[taken+1:])
		}
	}
	return cases
}

// below returns the values of a field or item, where it is present.
func (v Values) below(step func(*schema.Schema) *schema.Schema) Values {
	declared, next := step(v.declared), step(v.next)
	if next == nil {
		next = schema.Anything()
	}
	inner := Values{declared: schema.Anything(), next: next, kinds: schema.AnyKind, null: true, steps: v.steps, strings: v.strings}
	if declared == nil && next.Default == nil {
		return inner.Only(0)
	} else if declared == nil {
		return inner
	}
	inner.declared, inner.null = declared, takesNull(declared)
	inner = inner.meeting(declared)
	for _, s := range v.met {
		if part := step(s); part != nil && s != v.declared {
			inner = inner.meeting(part)
			inner.null = inner.null && takesNull(part)
		}
	}
	return inner
}

func (v Values) field(name string) Values {
	return v.below(func(s *schema.Schema) *schema.Schema { return s.Field(name) })
}

func (v Values) always(name string) bool {
	return v.next.Presence(name).Defaulted || v.some(func(s *schema.Schema) bool { return s.Requires(name) })
}

func (v Values) never(name string) bool {
	return v.declared.Field(name) == nil && !v.always(name)
}

func (v Values) some(test func(*schema.Schema) bool) bool { return slices.ContainsFunc(v.met, test) }

func (v Values) holds(value any) bool {
	matches := func(s *schema.Schema) bool { return passes(s)(value) }
	return schema.KindOf(value)&v.kinds != 0 && !v.some(func(s *schema.Schema) bool { return !matches(s) }) &&
		!slices.ContainsFunc(v.missed, matches) && (schema.KindOf(value) == schema.String || v.declared.Accepts(value))
}

// passes spares a string the library's validator, which reads a whole enum for each value.
func passes(s *schema.Schema) func(value any) bool {
	return func(value any) bool {
		if schema.KindOf(value) == schema.String {
			return s.IsMetBy(value)
		}
		return s.Matches(value)
	}
}

// maxListed is the widest range of integers that is tried one by one.
const maxListed = 64

// List returns every value but null, where they are few.
func (v Values) List() (values []any, ok bool) {
	integers := v.numbers(true)
	at := slices.IndexFunc(v.met, func(s *schema.Schema) bool { return len(s.Enum) > 0 })
	switch {
	case v.kinds == 0:
	case at >= 0:
		for _, value := range v.met[at].Enum {
			values = append(append(values, v.next.Stored(value)), lookalikes(value)...)
		}
		if v.kinds&(schema.Object|schema.List) != 0 {
			return values, true
		}
	case v.kinds == schema.Boolean:
		values = []any{true, false}
	case v.kinds == schema.Integer && integers.high-integers.low <= maxListed && integers.isExact():
		for n := integers.low; n <= integers.high; n++ {
			values = append(values, int64(n))
		}
	default:
		return nil, false
	}
	return slices.DeleteFunc(values, func(value any) bool { return !v.holds(value) }), true
}

// lookalikes returns what else the server lets pass for an enum's value. It converts with Go's
// rules before it compares, so 1.5 equals 1, and 97 equals "a".
func lookalikes(value any) []any {
	switch value := value.(type) {
	case int64:
		return []any{float64(value) + 0.5, float64(value) - 0.5, float64(value) + 0.999, float64(value) - 0.999}
	case string:
		if letter, size := utf8.DecodeRuneInString(value); size > 0 && size == len(value) {
			return []any{int64(letter)}
		}
	}
	return nil
}
