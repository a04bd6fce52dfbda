package sample

import (
	"iter"
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// choose yields drafts with another value at the spot that pass the test: first those whose value is sound by itself.
func (t *task) choose(p spot, h hints, passes func(*draft) bool) strategy {
	return func(d *draft) iter.Seq[*draft] {
		return func(yield func(*draft) bool) {
			s := t.schemaOf(p)
			if s == nil {
				return
			}
			current, _ := d.written(p)
			var flawed [maxFlaws][]any
			seen := map[string]bool{}
			try := func(value any) bool {
				next := t.set(d, p, value)
				return t.spend(t.weight(next)) && (!passes(next) || yield(next))
			}
			for value := range t.candidates(s, current, h) {
				key := schema.Spell(value)
				if seen[key] || hasHugeExponent(value) || p.isKey && schema.KindOf(value) != schema.String {
					continue
				}
				seen[key] = true
				if flaws := t.flaws(s, value); flaws == 0 && !try(value) || t.effort <= 0 {
					return
				} else if flaws > 0 && flaws <= len(flawed) {
					flawed[flaws-1] = append(flawed[flaws-1], value)
				}
			}
			for _, value := range slices.Concat(flawed[:]...) {
				if !try(value) {
					return
				}
			}
		}
	}
}

// flaws weighs the constraints that a scalar breaks, but for the goal's. A list or an object may yet be mended.
func (t *task) flaws(s *schema.Schema, value any) (flaws int) {
	t.spend(weigh(value))
	for _, c := range s.Constraints() {
		isGoal := c == t.goal.Constraint && t.goal.Outcomes != syntax.True
		if isGoal || schema.KindOf(value)&(schema.List|schema.Object) != 0 && c.Keyword != "type" || t.judge(c, value, nil)&^syntax.True == 0 {
			continue
		}
		flaws++
		switch c.Keyword {
		case "type":
			if value != nil {
				return maxFlaws + 1
			}
		case "enum", "maxLength", "format":
			flaws++ // after these a server runs no rule
		}
	}
	if !isComposite(value) && !t.decodes(s, value) {
		flaws++
	}
	// A server names a broken keyword however many rules fail beside it.
	if t.goal.Tolerates != nil && t.goal.Constraint != nil && t.goal.Constraint.Rule == nil {
		return min(flaws, maxFlaws)
	}
	return flaws
}

// vary yields drafts with a value at the spot that differs in one place.
func (t *task) vary(p spot) strategy {
	return given(func(d *draft) strategy {
		was, _ := d.read(p)
		return t.choose(p, hints{isDeep: true}, func(d *draft) bool {
			value, _ := d.read(p)
			return schema.Spell(value) != schema.Spell(was)
		})
	})
}

// candidates yields values for a field, the likeliest first. Not all are valid.
func (s *Search) candidates(field *schema.Schema, current any, h hints) iter.Seq[any] {
	return func(yield func(any) bool) {
		all := func(values []any) bool {
			return !slices.ContainsFunc(values, func(value any) bool { return !yield(value) })
		}
		if current == nil {
			current = s.plainest(field)
			if !yield(current) {
				return
			}
		}
		if !all(h.values) || !all(s.scalars(field)) || !all(s.about(field).examples) || !all(numbersNear(field, h.numbers)) {
			return
		}
		if field.Kinds()&schema.String != 0 && (len(field.Enum) == 0 || h.isOwn) {
			text, isText := current.(string)
			if !isText {
				text = "example"
			}
			for value := range s.stringsNear(field, text, h) {
				if !yield(value) {
					return
				}
			}
		}
		if all(s.variations(field, current, h, variationDepth)) && field.Kinds() == schema.AnyKind {
			all([]any{map[string]any{}, []any{}, nil})
		} else if field.Nullable && h.isDeep {
			yield(nil)
		}
	}
}

// variations returns lists or objects that are one edit away, at most that many levels down.
func (s *Search) variations(declared *schema.Schema, value any, h hints, depth int) (varied []any) {
	inner := func(field *schema.Schema, value any) []any {
		if field == nil || depth == 0 {
			return nil
		}
		others := s.scalars(field)
		return slices.Concat(others[:min(len(others), editsPerStep)], s.variations(field, value, hints{}, depth-1))
	}
	switch value := value.(type) {
	case []any:
		for _, size := range append([]float64{float64(len(value))}, h.numbers...) {
			for _, near := range []int{int(size) + 1, int(size), int(size) - 1} {
				if near >= 0 && near < len(value) {
					varied = append(varied, value[:near])
				} else if near > len(value) && near <= maxHintedEntries {
					varied = append(varied, s.padList(declared, value, near))
				}
			}
		}
		if len(value) == 0 {
			return append(varied, slices.Repeat(s.padList(declared, nil, 1), 2))
		}
		reversed := slices.Clone(value)
		slices.Reverse(reversed)
		varied = append(varied, append(slices.Clone(value), value[0]), reversed)
		for _, item := range slices.Concat(h.values, numbersNear(declared.Each(), h.numbers), inner(s.item(declared), value[0])) {
			if schema.KindOf(item)&declared.Each().Kinds() != 0 {
				varied = append(varied, slices.Concat([]any{item}, value[1:]), append(slices.Clone(value), item))
			}
		}
	case map[string]any:
		names := slices.Sorted(maps.Keys(value))
		for _, name := range names[:min(len(names), spareVariants)] {
			if declared.Resource && isResourceField(name) {
				continue
			}
			for _, other := range inner(s.field(declared, name), value[name]) {
				varied = append(varied, with(value, name, other))
			}
			varied = append(varied, without(value, name))
		}
		for skip := range min(len(declared.Names)+1, editsPerStrategy) {
			varied = append(varied, s.resizeObject(declared, value, len(value)+1, skip))
		}
	}
	return varied
}
