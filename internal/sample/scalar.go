package sample

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// scalars returns values that the schema accepts, the plainest first. For an enum they may be
// lists and objects too.
func (s *Search) scalars(schema *apiserver.Schema) []any {
	known := s.about(schema)
	if known.scalars == nil {
		candidates := slices.Concat(
			formatSamples(schema.Format),
			[]any{"example", int64(1), true, false, int64(0)},
			stringsLike(schema, regular.Query{MinLength: 1, MaxLength: math.MaxInt64}),
			[]any{"", "b", int64(2), int64(-1), 0.5, "A", "1", "a b", "a.b/c", int64(3), int64(5), int64(7), 1e39},
			near(schema, known.hints),
		)
		if len(schema.Enum) > 0 {
			candidates = nil
			for _, value := range schema.Enum {
				candidates = append(candidates, value)
			}
		}
		if known.scalars = accepted(schema, candidates); len(known.scalars) < plainChoices && len(schema.Enum) == 0 {
			known.scalars = accepted(schema, append(candidates, near(schema, &Hints{sizes: []int64{2, 5}})...))
		}
	}
	return known.scalars
}

// hinted returns the values that the schema accepts at and beside the edges that the hints name.
func (s *Search) hinted(schema *apiserver.Schema, hints *Hints) []any {
	known := s.about(schema)
	if known.hinted[hints] == nil {
		known.hinted[hints] = accepted(schema, near(schema, hints))
	}
	return known.hinted[hints]
}

func accepted(schema *apiserver.Schema, candidates []any) []any {
	values, seen := []any{}, map[string]bool{}
	for _, value := range candidates {
		if key := encode(value); !seen[key] && apiserver.KindOf(value)&schema.Kinds() != 0 {
			seen[key] = true
			if len(schema.Refusals(value)) == 0 {
				values = append(values, value)
			}
		}
	}
	return values
}

func near(schema *apiserver.Schema, hints *Hints) []any {
	values := slices.Clone(hints.values)
	if schema.Kinds()&apiserver.Number != 0 {
		step := 1.0
		if schema.MultipleOf != nil && *schema.MultipleOf > 0 {
			step = *schema.MultipleOf
		}
		for _, number := range hints.numbers {
			multiple := math.Round(number/step) * step
			for _, candidate := range []float64{number, multiple + step, multiple - step, multiple, number + 0.5, number - 0.5, multiple + 2*step} {
				values = append(values, apiserver.NumberOf(candidate))
			}
		}
	}
	if schema.Kinds()&apiserver.String == 0 || len(schema.Enum) > 0 {
		return values
	}
	for _, size := range hints.sizes {
		values = slices.Concat(values, longerOfFormat(schema.Format, size),
			stringsLike(schema, regular.Query{MinLength: size + 1, MaxLength: math.MaxInt64}),
			stringsLike(schema, regular.Query{MinLength: size, MaxLength: size}),
			stringsLike(schema, regular.Query{MaxLength: size - 1}))
	}
	var queries []regular.Query
	if len(hints.patterns) > 1 {
		queries = []regular.Query{{Miss: hints.patterns}, {Match: hints.patterns}}
	}
	for _, pattern := range hints.patterns {
		queries = append(queries, regular.Query{Miss: []string{pattern}}, regular.Query{Match: []string{pattern}})
	}
	for _, query := range queries {
		query.MinLength, query.MaxLength = 1, math.MaxInt64
		values = append(values, stringsLike(schema, query)...)
	}
	return values
}

// longerOfFormat pads a format's first sample beyond a length, in each way that some format allows.
func longerOfFormat(format string, length int64) []any {
	const longest = 1 << 16
	samples := formatSamples(format)
	if len(samples) == 0 || length > longest {
		return nil
	}
	sample, _ := samples[0].(string)
	lacking := max(int(length)+1-len(sample), 0)
	padding := strings.Repeat("a", lacking)
	return []any{sample + padding, padding + sample, strings.Repeat("a.", (lacking+1)/2) + sample, strings.Repeat("AAAA", (lacking+3)/4) + sample}
}

// stringsLike returns the shortest string that meets both the schema and the query, if there is one.
func stringsLike(schema *apiserver.Schema, query regular.Query) []any {
	if schema.Kinds()&apiserver.String == 0 {
		return nil
	}
	for _, part := range append([]*apiserver.Schema{schema}, schema.All...) {
		if part.Pattern != "" {
			query.Match = append(slices.Clip(query.Match), part.Pattern)
		}
		if part.MinLength != nil {
			query.MinLength = max(query.MinLength, *part.MinLength)
		}
		if part.MaxLength != nil {
			query.MaxLength = min(query.MaxLength, *part.MaxLength)
		}
	}
	if text, outcome := regular.Find(query); outcome == regular.Found {
		return []any{text}
	}
	return nil
}

// nthScalar returns a different accepted value for each n, for as long as it can think of them.
func (s *Search) nthScalar(schema *apiserver.Schema, n int) any {
	known, plain := s.about(schema), s.scalars(schema)
	if len(plain) == 0 {
		return nil
	}
	if known.series == nil {
		known.series, known.inSeries = []any{plain[0]}, map[string]bool{encode(plain[0]): true}
	}
	for ; len(known.series) <= n && known.tried < 2*len(known.series)+len(plain)+40; known.tried++ {
		for _, value := range variants(schema, plain, known.tried) {
			if key := encode(value); !known.inSeries[key] && len(schema.Refusals(value)) == 0 {
				known.series, known.inSeries[key] = append(known.series, value), true
				break
			}
		}
	}
	return known.series[n%len(known.series)]
}

func variants(schema *apiserver.Schema, plain []any, n int) []any {
	var values []any
	switch first := plain[0].(type) {
	case int64:
		step := int64(1)
		if schema.MultipleOf != nil {
			step = int64(*schema.MultipleOf)
		}
		values = []any{first + int64(n+1)*step, first - int64(n+1)*step}
	case string:
		letters := ""
		for rest := n + 1; rest > 0; rest /= 26 {
			letters += string(rune('a' + rest%26))
		}
		for _, mark := range []string{strconv.Itoa(n + 2), letters} {
			values = append(values, first+mark, mark+first, first[:max(len(first)-len(mark), 0)]+mark)
		}
	}
	return append(values, plain[n%len(plain)])
}
