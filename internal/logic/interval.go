package logic

import (
	"math"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// interval is a range of numbers, sizes or nanoseconds. Both ends belong to it.
type interval struct {
	low, high float64
	isWhole   bool
}

// exact is the size below which float64 tells each integer from the next.
const exact = 1 << 52

func allNumbers(isWhole bool) interval { return interval{math.Inf(-1), math.Inf(1), isWhole} }

func (i interval) isEmpty() bool { return i.low > i.high }

func (i interval) isExact() bool { return -exact < i.low && i.high < exact }

func (i interval) within(other interval) bool { return other.low <= i.low && i.high <= other.high }

func (i interval) negated() interval { return interval{-i.high, -i.low, i.isWhole} }

// from keeps the numbers at or above a limit, or with strictly those above it.
func (i interval) from(limit float64, strictly bool) interval {
	if strictly && math.Abs(limit) < exact {
		limit = math.Nextafter(limit, math.Inf(1))
	}
	if i.isWhole {
		limit = math.Ceil(limit)
	}
	i.low = max(i.low, limit)
	return i
}

func (i interval) upTo(limit float64, strictly bool) interval {
	return i.negated().from(-limit, strictly).negated()
}

// and keeps the numbers that lie in both.
func (i interval) and(other interval) interval {
	return i.from(other.low, false).upTo(other.high, false)
}

// or returns the smallest interval that holds both.
func (i interval) or(other interval) interval {
	return interval{min(i.low, other.low), max(i.high, other.high), i.isWhole && other.isWhole}
}

// plus returns the sums of two whole numbers. An end that float64 may have rounded is left open.
func (i interval) plus(other interval) interval {
	end := func(a, b, open float64) float64 {
		if math.Abs(a)+math.Abs(b) < exact {
			return a + b
		}
		return open
	}
	return interval{end(i.low, other.low, math.Inf(-1)), end(i.high, other.high, math.Inf(1)), true}
}

// boundsOf returns the integers, or the fractions, that a schema's minimum and maximum let pass.
// The server cuts a bound's fraction off before it compares an integer, so 1 meets a minimum of 1.5.
func boundsOf(s *schema.Schema, isWhole bool) interval {
	limit := func(bound float64) float64 {
		if isWhole {
			return math.Trunc(bound)
		}
		return bound
	}
	bounds := allNumbers(isWhole)
	if s.Minimum != nil {
		bounds = bounds.from(limit(*s.Minimum), s.ExclusiveMinimum)
	}
	if s.Maximum != nil {
		bounds = bounds.upTo(limit(*s.Maximum), s.ExclusiveMaximum)
	}
	return bounds
}

// sizesOf returns the sizes that a schema allows a string, a list or an object.
func sizesOf(s *schema.Schema, kind schema.Kinds) interval {
	least, most := s.MinLength, s.MaxLength
	switch kind {
	case schema.List:
		least, most = s.MinItems, s.MaxItems
	case schema.Object:
		least, most = s.MinProperties, s.MaxProperties
	default:
	}
	sizes := allNumbers(true).from(0, false)
	if least != nil {
		sizes.low = float64(*least)
	}
	if most != nil {
		sizes.high = float64(*most)
	}
	return sizes
}

// noString reports whether it is proved that no string of these lengths matches some patterns and misses others.
func noString(memo *regular.Memo, lengths interval, match, miss []string) bool {
	if lengths.isEmpty() || lengths.low >= exact {
		return true
	}
	_, outcome := memo.Find(regular.Query{Match: match, Miss: miss, MinLength: int64(lengths.low), MaxLength: int64(min(lengths.high, exact))})
	return outcome == regular.None
}
