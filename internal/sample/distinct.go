package sample

import (
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/internal/sample/texts"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// scalar returns the round's value for a field that is varied as a whole.
func (v *variety) scalar(field *schema.Schema, base any, position int) any {
	v.count++
	pending, isKnown := v.pending[field]
	if !isKnown && field != v.anything {
		pending = v.notable(field)
	}
	var value any
	// Siblings take turns by the binary digits of their positions, so that each two differ in some round.
	turn := position >> max(v.round-1, 0)
	switch options := v.scalars(field); {
	case len(pending) > 0 && (v.round > 0 || hasFewValues(field) || field.Kinds() == schema.AnyKind):
		at := turn % len(pending)
		value = pending[at]
		pending = slices.Delete(pending, at, at+1)
	case hasFewValues(field) && len(options) > 0:
		value = options[turn%len(options)]
	default:
		value = v.distinct(field, base)
	}
	v.pending[field] = pending
	v.needsMore = v.needsMore || len(pending) > 0 || hasFewValues(field) && turn > 1 || v.round == 0
	return value
}

func hasFewValues(field *schema.Schema) bool {
	return len(field.Enum) > 0 || field.Kinds() == schema.Boolean
}

// notable returns the valid values that a field should each have in some object.
func (s *Search) notable(field *schema.Schema) (values []any) {
	if hasFewValues(field) {
		return slices.Clone(s.scalars(field))
	}
	if field.Kinds() == schema.AnyKind {
		values = []any{nested(), []any{"b", "a"}, "Text", int64(7)}
	}
	if field.Kinds() == schema.Integer|schema.String {
		at := slices.IndexFunc(s.scalars(field), func(value any) bool { return schema.KindOf(value) == schema.String && !IsZero(value) })
		if at >= 0 {
			values = append(values, s.scalars(field)[at])
		}
		values = append(values, "50%", "53")
	}
	// Only a field that is known to be a float64 is sure to keep all of these digits.
	if decodes := s.goType(field).Decodes; field.Kinds() == schema.Number && (field.Format == "double" || decodes != nil && decodes(math.MaxFloat32*2.0)) {
		values = append(values, 0.1234567890123)
	}
	if field.Kinds()&schema.Integer != 0 && field.Kinds() != schema.AnyKind {
		values = append(values, s.edges(field)...)
	}
	return slices.DeleteFunc(values, func(value any) bool { return !s.fits(field, value) })
}

func nested() map[string]any {
	return map[string]any{"text": "Kept", "inner": map[string]any{"list": []any{int64(2), true}}}
}

// edges returns the largest and the smallest number that fit a field.
func (s *Search) edges(field *schema.Schema) (edges []any) {
	widths := []int{64, 32, 16, 8}
	if field.Kinds() != schema.Integer {
		// An int-or-string holds 32 bits, and a float holds such a number exactly.
		widths = widths[1:]
	}
	for _, bound := range []struct {
		limit *float64
		sign  int64
	}{{field.Maximum, 1}, {field.Minimum, -1}} {
		var near []any
		if bound.limit != nil {
			near = []any{schema.NumberOf(*bound.limit), schema.NumberOf(*bound.limit - float64(bound.sign))}
		}
		for _, width := range widths {
			if largest := int64(math.MaxInt64 >> (64 - width)); field.Kinds() != schema.Number || width < 32 {
				near = append(near, bound.sign*largest+min(bound.sign, 0))
			}
		}
		if at := slices.IndexFunc(near, func(value any) bool { return s.fits(field, value) }); at >= 0 {
			edges = append(edges, near[at])
		}
	}
	return edges
}

// distinct returns a valid value that no other field of the object has, if there is one.
func (v *variety) distinct(field *schema.Schema, base any) any {
	isNew := func(value any) bool {
		if isComposite(value) || v.used[value] || IsZero(value) || !v.fits(field, value) {
			return false
		}
		v.used[value] = true
		return true
	}
	candidates := v.goType(field).Samples
	hasOwnSpelling := len(candidates) > 0
	if hasOwnSpelling {
		candidates = texts.WithOtherDigits(candidates)
	} else {
		candidates = v.invent(field, schema.KindOf(base))
	}
	if at := slices.IndexFunc(candidates, isNew); at >= 0 {
		return candidates[at]
	}
	// A program may respell an edited text of these kinds, which would look like a loss.
	if hasOwnSpelling || texts.HasOwnSpelling(field.Format) {
		return base
	}
	for n := range spareVariants {
		if value := v.nthScalar(field, n); isNew(value) {
			return value
		}
	}
	return v.nthScalar(field, v.count%spareVariants)
}

// invent returns values that carry the round's count, the most telling first.
func (v *variety) invent(field *schema.Schema, kind schema.Kinds) []any {
	n := v.count + 1
	if kind&schema.Number != 0 {
		least, span := 0.0, math.Inf(1)
		if field.Minimum != nil {
			least = max(*field.Minimum, 0)
		}
		if field.Maximum != nil {
			span = max(*field.Maximum-least, 1)
		}
		number := least + math.Mod(float64(n), span)
		// Even a float32 holds this fraction exactly, and prints it whole.
		return []any{math.Mod(number, 1000) + 0.6875, number + 0.25, schema.NumberOf(number), schema.NumberOf(number + 1)}
	}
	values := texts.Numbered(field.Format, n)
	if v.round != 1 || v.count >= maxRichValues || texts.HasOwnSpelling(field.Format) {
		return values
	}
	_, most := field.Sizes()
	return append(texts.Awkward(n, most), values...)
}
