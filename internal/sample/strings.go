package sample

import (
	"encoding/base64"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

var (
	digitRun = regexp.MustCompile(`\d+`)
	wordRun  = regexp.MustCompile(`[[:alnum:]]+`)
)

// stringsNear yields strings that may pass or fail the tests behind the hints. Most are small edits of the
// current one, which so keeps meeting the field's other constraints.
func (s *Search) stringsNear(field *schema.Schema, current string, h hints) iter.Seq[any] {
	return func(yield func(any) bool) {
		all := func(texts ...string) bool {
			return !slices.ContainsFunc(texts, func(text string) bool {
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
			if !all(withWord(current, word, h.pieces, nil)...) {
				return
			}
		}
		for _, number := range h.numbers {
			if !all(withNumber(current, number, h.pieces, words)...) {
				return
			}
		}
		if !all(misspelt(current, h.pieces)...) {
			return
		}
		for _, query := range queriesOf(h) {
			if text, ok := s.stringLike(field, query); ok && !all(text) {
				return
			}
			// The pattern may be for a part of the string.
			if word, outcome := s.strings.Find(query); outcome == regular.Found && !h.isOwn && !all(withWord(current, word, h.pieces, words)...) {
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

// withWord puts a word in each likely place of a text, after one of the separators too.
func withWord(text, word string, pieces, separators []string) []string {
	texts := []string{word, text + word, word + text, text + word + "a", "a" + word + text}
	for _, piece := range pieces {
		if piece != "" {
			for _, other := range []string{word, piece + word, word + piece, "a" + word} {
				texts = append(texts, strings.Replace(text, piece, other, 1))
			}
		}
	}
	for _, separator := range separators[:min(len(separators), maxSeparators)] {
		texts = append(texts, text+separator+word, word+separator+text)
	}
	if at := wordRun.FindAllStringIndex(text, 2); len(at) == 2 {
		texts = append(texts, text[:at[1][0]]+word+text[at[1][0]:], text[:at[0][1]]+word+text[at[0][1]:])
	}
	return append(texts, strings.ReplaceAll(text, word, ""), strings.Replace(text, word, "a", 1))
}

// withNumber gives a text, or a piece of it, a length near the number; or puts the number into it.
func withNumber(text string, number float64, pieces, separators []string) (texts []string) {
	for _, near := range []int{int(number) + 1, int(number), int(number) - 1} {
		digits := strconv.Itoa(near)
		texts = append(texts, digits)
		for _, at := range digitRun.FindAllStringIndex(text, maxDigitRuns) {
			texts = append(texts, text[:at[0]]+digits+text[at[1]:])
		}
		for _, piece := range pieces {
			if at := strings.LastIndex(text, piece); at >= 0 {
				texts = append(texts, text[:at]+digits+text[at+len(piece):])
			}
		}
		for _, separator := range separators[:min(len(separators), maxSeparators)] {
			texts = append(texts, text+separator+digits)
			if near > 0 && near < maxHintedEntries {
				texts = append(texts, text+strings.Repeat(separator+"a", near-1))
			}
		}
		if near < 0 || near > maxLength {
			continue
		}
		for _, piece := range append([]string{text}, pieces...) {
			for _, resized := range ofLength(piece, near) {
				texts = append(texts, strings.Replace(text, piece, resized, 1))
			}
		}
	}
	return texts
}

// ofLength cuts or pads a text, in each way that some kind of name allows.
func ofLength(text string, length int) []string {
	letters := []rune(text)
	lacking := length - len(letters)
	if lacking <= 0 {
		return []string{string(letters[:length])}
	}
	padding := strings.Repeat("a", lacking)
	const label = 50
	dotted := strings.Repeat("a", lacking%label) + strings.Repeat(strings.Repeat("a", label-1)+".", lacking/label)
	return []string{text + padding, padding + text, dotted + text, text + "/" + padding[1:], text + strings.Repeat("0", lacking)}
}

// misspelt returns the usual mistakes in a text.
func misspelt(text string, pieces []string) []string {
	texts := []string{strings.ToUpper(text), strings.ToLower(text), text + "2", text + "b"}
	for _, piece := range append([]string{text}, pieces...) {
		for _, mark := range []string{"!", "-", ".", "/", " ", "_", ":", "é", "\n"} {
			texts = append(texts, strings.Replace(text, piece, piece+mark, 1), strings.Replace(text, piece, mark+piece, 1))
		}
		texts = append(texts, strings.Replace(text, piece, "", 1), strings.Replace(text, piece, "other", 1), strings.Replace(text, piece, strings.ToUpper(piece), 1))
	}
	for _, ending := range []string{"/a", "?a=b", "#a", ":1", "@a", ".a"} {
		texts = append(texts, text+ending)
	}
	return append(texts, strings.Replace(text, "://", "://a:b@", 1), strings.Replace(text, "://", ":///", 1))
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
