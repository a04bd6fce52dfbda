package sample

import (
	"math"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/sample/texts"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// hints are what some constraints speak of: where a search should look.
type hints struct {
	values   []any
	numbers  []float64
	patterns []string
	// pieces are the parts of a string that a rule looks at by themselves.
	pieces []string
	// isOwn is set on the hints of keywords, which even an enum's field may have to break.
	isOwn bool
	// isDeep is set where any change may matter, to null too.
	isDeep bool
}

func (h hints) and(more hints) hints {
	return hints{
		slices.Concat(h.values, more.values), slices.Concat(h.numbers, more.numbers), slices.Concat(h.patterns, more.patterns),
		slices.Concat(h.pieces, more.pieces), h.isOwn || more.isOwn, h.isDeep || more.isDeep,
	}
}

// hintsOf returns the hints of a schema's keywords and branches.
func hintsOf(s *schema.Schema) hints {
	h := hints{isOwn: true}
	for _, value := range s.Enum {
		h.values = append(h.values, value)
		if schema.KindOf(value)&schema.Number != 0 {
			h.numbers = append(h.numbers, schema.FloatOf(value))
		}
	}
	for _, number := range []*float64{s.Minimum, s.Maximum, s.MultipleOf} {
		if number != nil {
			h.numbers = append(h.numbers, *number)
		}
	}
	for _, size := range []*int64{s.MinLength, s.MaxLength} {
		if size != nil {
			h.numbers = append(h.numbers, float64(*size))
		}
	}
	if s.Pattern != "" {
		h.patterns = append(h.patterns, s.Pattern)
	}
	if s.Format != "" {
		h.values = slices.Concat(h.values, texts.Samples(s.Format), []any{int64(math.MaxInt32 + 1), int64(math.MinInt32 - 1), 1e39})
	}
	if len(s.Enum) > 0 {
		h.values = append(h.values, "other", true, false)
	}
	for _, branch := range s.Branches() {
		h = h.and(hintsOf(branch))
	}
	return h
}

// hintsFor returns the hints of a CEL test: its constants, and the values that it now works on.
func (s steering) hintsFor(d *draft, e *syntax.Expr, reads []spot) (h hints) {
	for _, p := range reads {
		if value, found := d.written(p); found {
			h.values = append(h.values, value)
			if schema.KindOf(value)&schema.Number != 0 {
				h.numbers = append(h.numbers, schema.FloatOf(value))
			}
		}
	}
	for part := range e.Parts() {
		if pattern, ok := part.Pattern(); ok {
			h.patterns = append(h.patterns, pattern)
		} else if part.Is("find", "findAll") && len(part.Args) > 1 {
			pattern, _ := part.Args[1].Value.(string)
			h.patterns = append(h.patterns, pattern)
		}
		switch kind := schema.KindOf(part.Value); {
		case kind&schema.Number != 0:
			h.numbers = append(h.numbers, schema.FloatOf(part.Value))
		case kind == schema.String && !slices.Contains(h.patterns, part.Value.(string)):
			h.values = append(h.values, part.Value)
		case kind == 0 && len(part.Args) > 0 && !part.IsTest() && !part.Is(syntax.Field, syntax.List, syntax.Map) && !part.IsMacro():
			switch value := s.value(d, part).Value.(type) {
			case string:
				h.pieces, h.values = append(h.pieces, value), append(h.values, value)
			case int64:
				h.numbers = append(h.numbers, float64(value))
			}
		}
	}
	h.values = append(h.values, samplesFor(e)...)
	return h
}

// samplesFor returns strings of the kinds that an expression parses.
func samplesFor(e *syntax.Expr) (samples []any) {
	for part := range e.Parts() {
		samples = append(samples, texts.Samples(strings.TrimPrefix(part.Op, "is"))...)
	}
	return samples
}
