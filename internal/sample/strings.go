package sample

import (
	"encoding/base64"
	"iter"
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/sample/texts"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// stringsNear yields strings that may pass or fail the tests behind the hints. Most are small edits of the
// current one, which so keeps meeting the field's other constraints.
func (s *Search) stringsNear(field *schema.Schema, current string, h hints) iter.Seq[any] {
	return func(yield func(any) bool) {
		all := func(edits ...string) bool {
			return !slices.ContainsFunc(edits, func(text string) bool {
				if field.Format == "byte" && !h.isOwn {
					text = base64.StdEncoding.EncodeToString([]byte(text))
				}
				return !yield(text)
			})
		}
		if decoded, err := base64.StdEncoding.DecodeString(current); field.Format == "byte" && !h.isOwn && err == nil {
			current = string(decoded)
		}
		var words []string
		for _, value := range h.values {
			if word, ok := value.(string); ok && word != "" && len(words) < maxWords {
				words = append(words, word)
			}
		}
		for _, word := range words {
			if !all(texts.WithWord(current, word, h.pieces, nil)...) {
				return
			}
		}
		for _, number := range h.numbers {
			if !all(texts.WithNumber(current, number, h.pieces, words)...) {
				return
			}
		}
		if !all(texts.Misspelt(current, h.pieces)...) {
			return
		}
		for _, query := range queriesOf(h) {
			if text, ok := s.stringLike(field, query); ok && !all(text) {
				return
			}
			// The pattern may be for a part of the string.
			if word, outcome := s.strings.Find(query); outcome == regular.Found && !h.isOwn && !all(texts.WithWord(current, word, h.pieces, words)...) {
				return
			}
		}
		all("", "a")
	}
}

func queriesOf(h hints) (queries []regular.Query) {
	if len(h.patterns) > 1 {
		queries = []regular.Query{{Miss: h.patterns}, {Match: h.patterns}}
	}
	for _, pattern := range h.patterns {
		queries = append(queries, regular.Query{Match: []string{pattern}}, regular.Query{Miss: []string{pattern}})
	}
	for at := range queries {
		queries[at].MinLength, queries[at].MaxLength = 1, math.MaxInt64
	}
	for _, number := range h.numbers {
		if size := int64(number); size >= 0 && size < maxLength {
			queries = append(queries, regular.Query{MinLength: size + 1, MaxLength: math.MaxInt64},
				regular.Query{MinLength: size, MaxLength: size}, regular.Query{MaxLength: size - 1})
		}
	}
	return queries
}

// stringLike returns the shortest string that meets the query and the schema's keywords, but for those that the query is against.
func (s *Search) stringLike(field *schema.Schema, query regular.Query) (string, bool) {
	for _, part := range append([]*schema.Schema{field}, field.All...) {
		if part.Pattern != "" && !slices.Contains(query.Miss, part.Pattern) {
			query.Match = append(slices.Clip(query.Match), part.Pattern)
		}
		if part.MinLength != nil && *part.MinLength <= query.MaxLength {
			query.MinLength = max(query.MinLength, *part.MinLength)
		}
		if part.MaxLength != nil && *part.MaxLength >= query.MinLength {
			query.MaxLength = min(query.MaxLength, *part.MaxLength)
		}
	}
	text, outcome := s.strings.Find(query)
	return text, outcome == regular.Found && !hasHugeExponent(text)
}

func numbersNear(s *schema.Schema, numbers []float64) (values []any) {
	if s.Kinds()&schema.Number == 0 {
		return nil
	}
	step := 1.0
	if s.MultipleOf != nil && *s.MultipleOf > 0 {
		step = *s.MultipleOf
	}
	for _, number := range numbers {
		multiple := math.Round(number/step) * step
		for _, near := range []float64{number, multiple + step, multiple - step, multiple, number + 1, number - 1, number + 0.5, number - 0.5, multiple + 2*step} {
			values = append(values, schema.NumberOf(near))
		}
	}
	return values
}
