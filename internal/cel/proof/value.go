package proof

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// value is all that an expression can give. The zero value is anything, even an error.
type value struct {
	// safe is set when the expression cannot fail.
	safe bool
	// kind is one of String, Integer, Boolean, List and Object where that is known.
	kind apiserver.Kinds
	// options lists each possible scalar, where they are few.
	options []any
	// interval holds an integer, or the size of a string, list or map.
	interval interval
	// old and next describe a value that comes from the object.
	old, next *apiserver.Schema
}

// interval is a range of integers, with both ends.
type interval struct{ low, high float64 }

// exact is the size below which float64 tells each integer from the next.
const exact = 1 << 52

func constant(scalar any) value {
	v := value{safe: true, kind: apiserver.KindOf(scalar), options: []any{scalar}}
	switch scalar := scalar.(type) {
	case bool:
	case string:
		size := float64(utf8.RuneCountInString(scalar))
		v.interval = interval{size, size}
	case int64:
		if math.Abs(float64(scalar)) >= exact {
			return value{}
		}
		v.interval = interval{float64(scalar), float64(scalar)}
	default:
		return value{}
	}
	return v
}

// boolean is the result of a test that can come out true, false, or either.
func boolean(canBeTrue, canBeFalse bool) value {
	if canBeTrue != canBeFalse {
		return constant(canBeTrue)
	}
	return value{safe: true, kind: apiserver.Boolean, options: []any{true, false}}
}

func (v value) is(truth bool) bool { return v.safe && len(v.options) == 1 && v.options[0] == truth }

func (v value) isBoolean() bool { return v.safe && v.kind == apiserver.Boolean }

// Retyped reports whether CEL sees a field's value as another type under the new schema.
func Retyped(old, next *apiserver.Schema) bool {
	return old.Kinds() != next.Kinds() || typedFormat(old) != typedFormat(next) ||
		(old.Value == nil) != (next.Value == nil)
}

// typedFormat returns a format that turns a string into another CEL type, or "".
func typedFormat(s *apiserver.Schema) string {
	if s.Type == "string" && slices.Contains([]string{"byte", "date", "date-time", "duration"}, s.Format) {
		return s.Format
	}
	return ""
}

// valueOf describes a field's value, when it is present and not null.
func valueOf(old, next *apiserver.Schema) value {
	if old == nil || next == nil || Retyped(old, next) || typedFormat(old) != "" {
		return value{}
	}
	v := value{safe: true, kind: old.Kinds(), old: old, next: next}
	switch v.kind {
	case apiserver.Boolean:
		return boolean(true, true)
	case apiserver.String:
		v.interval = sizes(old.MinLength, old.MaxLength)
	case apiserver.List:
		v.interval = sizes(old.MinItems, old.MaxItems)
		return v
	case apiserver.Object:
		v.interval = sizes(old.MinProperties, old.MaxProperties)
		return v
	case apiserver.Integer:
		v.interval = interval{math.Inf(-1), math.Inf(1)}
		if old.Minimum != nil {
			v.interval = v.interval.within(map[bool]string{false: operators.GreaterEquals, true: operators.Greater}[old.ExclusiveMinimum], *old.Minimum)
		}
		if old.Maximum != nil {
			v.interval = v.interval.within(map[bool]string{false: operators.LessEquals, true: operators.Less}[old.ExclusiveMaximum], *old.Maximum)
		}
	default:
		return value{safe: true}
	}
	for _, option := range old.Enum {
		if constant(option).kind != v.kind {
			v.options = nil
			break
		}
		v.options = append(v.options, option)
	}
	return v
}

func sizes(low, high *int64) interval {
	s := interval{0, math.Inf(1)}
	if low != nil {
		s.low = float64(*low)
	}
	if high != nil {
		s.high = float64(*high)
	}
	return s
}

// within narrows the interval to the integers that stand in the relation to the limit.
func (s interval) within(relation string, limit float64) interval {
	if limit != math.Trunc(limit) || math.Abs(limit) >= exact {
		return s
	}
	switch relation {
	case operators.Less:
		s.high = min(s.high, limit-1)
	case operators.LessEquals:
		s.high = min(s.high, limit)
	case operators.Greater:
		s.low = max(s.low, limit+1)
	case operators.GreaterEquals:
		s.low = max(s.low, limit)
	case operators.Equals:
		s = interval{max(s.low, limit), min(s.high, limit)}
	}
	return s
}

// opposite returns the relation that holds where this one does not, or "" for no relation.
func opposite(relation string) string {
	pairs := []string{operators.Less, operators.GreaterEquals, operators.Greater, operators.LessEquals, operators.Equals, operators.NotEquals}
	if at := slices.Index(pairs, relation); at >= 0 {
		return pairs[at^1]
	}
	return ""
}

// canRelate reports whether some integer of a and some of b stand in the relation.
func canRelate(relation string, a, b interval) bool {
	switch relation {
	case operators.Less:
		return a.low < b.high
	case operators.LessEquals:
		return a.low <= b.high
	case operators.Greater:
		return a.high > b.low
	case operators.GreaterEquals:
		return a.high >= b.low
	case operators.Equals:
		return a.low <= b.high && b.low <= a.high
	}
	return a != b || a.low != a.high
}

// relate applies a comparison, or a test of strings, to two values.
func relate(function string, a, b value) value {
	if !a.safe || !b.safe || a.kind != b.kind || a.kind&(apiserver.String|apiserver.Integer|apiserver.Boolean) == 0 {
		return value{}
	}
	if a.options == nil || b.options == nil {
		if a.kind == apiserver.Integer {
			return boolean(canRelate(function, a.interval, b.interval), canRelate(opposite(function), a.interval, b.interval))
		}
		return boolean(true, true)
	}
	var canBeTrue, canBeFalse bool
	for _, x := range a.options {
		for _, y := range b.options {
			result, known := apply(function, x, y)
			canBeTrue, canBeFalse = canBeTrue || result || !known, canBeFalse || !result || !known
		}
	}
	return boolean(canBeTrue, canBeFalse)
}

func apply(function string, x, y any) (result, known bool) {
	text, _ := x.(string)
	part, _ := y.(string)
	switch function {
	case operators.Equals, operators.NotEquals:
		return (x == y) == (function == operators.Equals), true
	case "startsWith":
		return strings.HasPrefix(text, part), true
	case "endsWith":
		return strings.HasSuffix(text, part), true
	case "contains":
		return strings.Contains(text, part), true
	}
	return canRelate(function, constant(x).interval, constant(y).interval), apiserver.KindOf(x) == apiserver.Integer
}
