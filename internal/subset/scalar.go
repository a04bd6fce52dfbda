package subset

import (
	"math"
	"regexp"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// size is a range of lengths or counts, with both ends.
type size struct{ low, high int64 }

const unbounded = math.MaxInt64

func (v Values) size(of func(*apiserver.Schema) (low, high *int64)) size {
	known := size{0, unbounded}
	for _, s := range v.met {
		low, high := of(s)
		if low != nil {
			known.low = max(known.low, *low)
		}
		if high != nil {
			known.high = min(known.high, *high)
		}
	}
	return known
}

func (s size) within(low, high *int64) bool {
	return (low == nil || s.low >= *low) && (high == nil || s.high <= *high)
}

// bound is one end of a range of numbers.
type bound struct {
	limit     float64
	exclusive bool
}

// atMost reports whether an upper bound lets through no more than another.
func (b bound) atMost(other bound) bool {
	return b.limit < other.limit || b.limit == other.limit && (b.exclusive || !other.exclusive)
}

func (b bound) mirrored() bound { return bound{-b.limit, b.exclusive} }

func boundsOf(s *apiserver.Schema) (low, high bound) {
	low, high = bound{limit: math.Inf(-1)}, bound{limit: math.Inf(1)}
	if s.Type == "integer" && s.Format == "int32" {
		low.limit, high.limit = math.MinInt32, math.MaxInt32
	} else if s.Type == "number" && s.Format == "float" {
		low.limit, high.limit = -math.MaxFloat32, math.MaxFloat32
	}
	if s.Minimum != nil && *s.Minimum >= low.limit {
		low = bound{*s.Minimum, s.ExclusiveMinimum}
	}
	if s.Maximum != nil && *s.Maximum <= high.limit {
		high = bound{*s.Maximum, s.ExclusiveMaximum}
	}
	return low, high
}

func (v Values) bounds() (low, high bound) {
	low, high = boundsOf(apiserver.Anything())
	for _, s := range v.met {
		from, to := boundsOf(s)
		if from.mirrored().atMost(low.mirrored()) {
			low = from
		}
		if to.atMost(high) {
			high = to
		}
	}
	if v.kinds&apiserver.Fraction == 0 {
		return low.mirrored().forIntegers().mirrored(), high.forIntegers()
	}
	return low, high
}

// forIntegers drops the fraction of an upper bound toward zero, as the server does for an integer.
func (b bound) forIntegers() bound {
	if b.limit = math.Trunc(b.limit); b.exclusive && math.Abs(b.limit) < 1<<52 {
		return bound{limit: b.limit - 1}
	}
	return b
}

func (v Values) provesNumbers(goal *apiserver.Schema) bool {
	low, high := v.bounds()
	from, to := boundsOf(goal)
	if !high.atMost(to) || !low.mirrored().atMost(from.mirrored()) {
		return false
	}
	probes := []float64{0, low.limit, high.limit}
	divides := goal.MultipleOf == nil || *goal.MultipleOf == 1 && v.kinds&apiserver.Fraction == 0
	for _, s := range v.met {
		if s.MultipleOf != nil && goal.MultipleOf != nil {
			ratio := *s.MultipleOf / *goal.MultipleOf
			divides = divides || ratio >= 1 && math.Abs(ratio-math.Round(ratio)) < 1e-12
			probes = append(probes, *s.MultipleOf, *s.MultipleOf*math.Ceil(max(low.limit, 0) / *s.MultipleOf))
		}
	}
	// The server's arithmetic is not exact: it cuts a keyword's fraction off when the value is whole,
	// and refuses all values when a bound does not fit the format. So it has the last word.
	return divides && all(probes, func(probe float64) bool {
		return math.IsInf(probe, 0) || all([]float64{-1, 0, 1}, func(offset float64) bool {
			value := apiserver.NumberOf(math.Trunc(probe) + offset)
			return !v.holds(value) || goal.Matches(value)
		})
	})
}

func (v Values) strings() regular.Query {
	length := v.size(func(s *apiserver.Schema) (low, high *int64) { return s.MinLength, s.MaxLength })
	query := regular.Query{MinLength: length.low, MaxLength: length.high}
	for _, s := range v.met {
		if s.Pattern != "" {
			query.Match = append(query.Match, s.Pattern)
		}
		if implied, known := formatLength(s.CheckedFormat()); known {
			query.MinLength, query.MaxLength = max(query.MinLength, implied.low), min(query.MaxLength, implied.high)
		}
	}
	return query
}

func formatLength(format string) (length size, known bool) {
	switch strings.ReplaceAll(format, "-", "") {
	case "date":
		return size{10, 10}, true
	case "datetime":
		return size{20, unbounded}, true
	case "uuid", "uuid3", "uuid4", "uuid5":
		return size{32, 36}, true
	}
	return size{}, false
}

func none(query regular.Query) bool {
	_, outcome := regular.Find(query)
	return outcome == regular.None
}

func (v Values) provesStrings(goal *apiserver.Schema) bool {
	var strays []regular.Query
	if query := v.strings(); goal.MinLength != nil {
		query.MaxLength = min(query.MaxLength, *goal.MinLength-1)
		strays = append(strays, query)
	}
	if query := v.strings(); goal.MaxLength != nil && *goal.MaxLength < unbounded {
		query.MinLength = max(query.MinLength, *goal.MaxLength+1)
		strays = append(strays, query)
	}
	if query := v.strings(); goal.Pattern != "" && !v.some(func(s *apiserver.Schema) bool { return s.Pattern == goal.Pattern }) {
		query.Miss = []string{goal.Pattern}
		strays = append(strays, query)
	}
	if query := v.strings(); len(goal.Enum) > 0 {
		for _, value := range goal.Enum {
			if text, ok := value.(string); ok {
				query.Miss = append(query.Miss, "^"+regexp.QuoteMeta(text)+"$")
			}
		}
		strays = append(strays, query)
	}
	return all(strays, none)
}

// provesFormat is for the formats of strings. Those of numbers are bounds.
func (v Values) provesFormat(goal *apiserver.Schema) bool {
	want := strings.ReplaceAll(goal.CheckedFormat(), "-", "")
	if want == "" || goal.Kinds()&apiserver.String == 0 {
		return true
	}
	// A format with no type beside it refuses all that is not a string.
	if goal.Kinds() == apiserver.AnyKind && v.kinds != apiserver.String {
		return false
	}
	return want == "password" || v.kinds&apiserver.String == 0 || v.some(func(s *apiserver.Schema) bool {
		have := strings.ReplaceAll(s.CheckedFormat(), "-", "")
		return have == want || (want == "uuid" || want == "isbn") && strings.HasPrefix(have, want)
	})
}

// isEmpty reports whether the bounds leave no value.
func (v Values) isEmpty() bool {
	switch v.kinds {
	case apiserver.String:
		return none(v.strings())
	case apiserver.Integer:
		low, high := v.bounds()
		return low.limit > high.limit
	case apiserver.List:
		count := v.size(func(s *apiserver.Schema) (low, high *int64) { return s.MinItems, s.MaxItems })
		return count.low > count.high
	case apiserver.Object:
		count := v.fieldCount()
		return count.low > count.high
	default:
		return false
	}
}
