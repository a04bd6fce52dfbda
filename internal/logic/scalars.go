package logic

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/schema"
)

// numbersOf is boundsOf, within the range of the schema's format.
func numbersOf(s *schema.Schema, isWhole bool) interval {
	bounds := boundsOf(s, isWhole)
	switch {
	case s.Type == "integer" && s.Format == "int32":
		return bounds.and(interval{low: math.MinInt32, high: math.MaxInt32})
	case s.Type == "number" && s.Format == "float":
		return bounds.and(interval{low: -math.MaxFloat32, high: math.MaxFloat32})
	}
	return bounds
}

// numbers returns the range of the integers, or of the fractions, among the values.
func (v Values) numbers(isWhole bool) interval {
	numbers := allNumbers(isWhole)
	for _, s := range v.met {
		numbers = numbers.and(numbersOf(s, isWhole))
	}
	return numbers
}

// sizes returns the sizes of the strings, lists or objects among the values.
func (v Values) sizes(kind schema.Kinds) interval {
	sizes := allNumbers(true)
	for _, s := range v.met {
		sizes = sizes.and(sizesOf(s, kind))
		if kind == schema.String && s.Format != "" {
			sizes = sizes.and(lengthsOf(formatOf(s)))
		}
	}
	return sizes.from(0, false)
}

// formatOf returns the format that the server checks, in the one spelling that it reduces each to.
func formatOf(s *schema.Schema) string { return strings.ReplaceAll(s.CheckedFormat(), "-", "") }

func lengthsOf(format string) interval {
	switch format {
	case "date":
		return interval{low: 10, high: 10}
	case "datetime":
		return interval{low: 20, high: math.Inf(1)}
	case "uuid", "uuid3", "uuid4", "uuid5":
		return interval{low: 32, high: 36}
	}
	return allNumbers(true)
}

func (v Values) patterns() (patterns []string) {
	for _, s := range v.met {
		if s.Pattern != "" {
			patterns = append(patterns, s.Pattern)
		}
	}
	return patterns
}

func (v Values) provesNumbers(goal *schema.Schema) bool {
	integers := v.numbers(true)
	if !integers.within(numbersOf(goal, true)) || v.kinds&schema.Fraction != 0 && !v.numbers(false).within(numbersOf(goal, false)) {
		return false
	}
	probes := []float64{0, integers.low, integers.high}
	divides := goal.MultipleOf == nil || *goal.MultipleOf == 1 && v.kinds&schema.Fraction == 0
	for _, s := range v.met {
		if s.MultipleOf != nil && goal.MultipleOf != nil {
			ratio := *s.MultipleOf / *goal.MultipleOf
			divides = divides || ratio >= 1 && math.Abs(ratio-math.Round(ratio)) < 1e-12
			probes = append(probes, *s.MultipleOf, *s.MultipleOf*math.Ceil(max(integers.low, 0) / *s.MultipleOf))
		}
	}
	// The server's arithmetic is not exact: it cuts the fraction off multipleOf when the value is whole,
	// and refuses all values when a bound does not fit the format. So it has the last word.
	return divides && all(probes, func(probe float64) bool {
		return math.IsInf(probe, 0) || all([]float64{-1, 0, 1}, func(offset float64) bool {
			value := schema.NumberOf(math.Trunc(probe) + offset)
			return !v.holds(value) || goal.Matches(value)
		})
	})
}

// provesStrings shows that no string is too short or too long, misses the pattern, or lies outside the enum.
func (v Values) provesStrings(goal *schema.Schema) bool {
	lengths, wanted, patterns := v.sizes(schema.String), sizesOf(goal, schema.String), v.patterns()
	none := func(lengths interval, miss ...string) bool { return noString(v.strings, lengths, patterns, miss) }
	var members []string
	for _, value := range goal.Enum {
		if text, ok := value.(string); ok {
			members = append(members, "^"+regexp.QuoteMeta(text)+"$")
		}
	}
	return none(lengths.upTo(wanted.low, true)) && none(lengths.from(wanted.high, true)) &&
		(goal.Pattern == "" || slices.Contains(patterns, goal.Pattern) || none(lengths, goal.Pattern)) &&
		(len(goal.Enum) == 0 || none(lengths, members...))
}

// provesFormat is for the formats of strings. Those of numbers are bounds.
func (v Values) provesFormat(goal *schema.Schema) bool {
	want := formatOf(goal)
	if want == "" || goal.Kinds()&schema.String == 0 {
		return true
	}
	// A format with no type beside it refuses all that is not a string.
	if goal.Kinds() == schema.AnyKind && v.kinds != schema.String {
		return false
	}
	return want == "password" || v.kinds&schema.String == 0 || v.some(func(s *schema.Schema) bool {
		return formatOf(s) == want || (want == "uuid" || want == "isbn") && strings.HasPrefix(formatOf(s), want)
	})
}

// WhyEmpty says how a field's own keywords rule out every value of its type, or returns "".
func (p *Prover) WhyEmpty(field *schema.Schema) string {
	v := Of(field, field)
	v.strings = &p.strings
	return v.whyEmpty()
}

func (v Values) whyEmpty() string {
	switch v.kinds {
	case schema.String:
		lengths := v.sizes(schema.String)
		switch {
		case sizesOf(v.declared, schema.String).isEmpty():
			return "minLength is over maxLength"
		case noString(v.strings, lengths, v.patterns(), nil):
			return "no string has its pattern, format and length at once"
		}
	case schema.Integer, schema.Number:
		if v.numbers(true).isEmpty() && (v.kinds == schema.Integer || v.numbers(false).isEmpty()) {
			return "no number lies between its minimum and maximum"
		}
	case schema.List:
		if v.sizes(schema.List).isEmpty() {
			return "minItems is over maxItems"
		}
	case schema.Object:
		pruned := slices.IndexFunc(v.declared.Required, func(name string) bool { return v.declared.Field(name) == nil })
		switch {
		case v.sizes(schema.Object).isEmpty():
			return "minProperties is over maxProperties"
		case pruned >= 0:
			return "it requires " + v.declared.Required[pruned] + ", which it does not declare, so that is pruned first"
		case v.fieldCount().isEmpty():
			return "its fields are too few for minProperties, or too many are always there for maxProperties"
		}
	default:
	}
	return ""
}
