package proof

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// values are all that an expression can give.
type values struct {
	// options lists them, where it is not nil.
	options []any
	// low and high bound a number, or a duration in nanoseconds.
	low, high float64
	isWhole   bool
}

// exact is the size below which float64 tells each integer from the next.
const exact = 1 << 52

func anything() values { return values{low: math.Inf(-1), high: math.Inf(1)} }

func (v values) isExact() bool { return -exact < v.low && v.high < exact }

func (v values) isEmpty() bool { return v.low > v.high || v.options != nil && len(v.options) == 0 }

// constant returns the one value of a literal or of a literal duration.
func constant(e *syntax.Expr) (_ values, ok bool) {
	if e.Op == "duration" && len(e.Args) == 1 {
		text, _ := e.Args[0].Value.(string)
		length, err := time.ParseDuration(text)
		v := values{low: float64(length), high: float64(length), isWhole: true}
		return v, err == nil && v.isExact()
	}
	v := oneOf(e.Value)
	return v, e.Value != nil && (v.isExact() || apiserver.KindOf(e.Value)&apiserver.Number == 0)
}

func oneOf(options ...any) values {
	v := values{options: options, low: math.Inf(1), high: math.Inf(-1), isWhole: true}
	for _, option := range options {
		if apiserver.KindOf(option)&apiserver.Number == 0 {
			return values{options: options, low: math.Inf(-1), high: math.Inf(1)}
		}
		v.low, v.high = min(v.low, apiserver.FloatOf(option)), max(v.high, apiserver.FloatOf(option))
		v.isWhole = v.isWhole && apiserver.KindOf(option) == apiserver.Integer
	}
	return v
}

func same(a, b any) bool {
	if apiserver.KindOf(a)&apiserver.Number != 0 && apiserver.KindOf(b)&apiserver.Number != 0 {
		return apiserver.FloatOf(a) == apiserver.FloatOf(b)
	}
	return a == b
}

// from keeps the values at or above a limit, or with strictly those above it.
func (v values) from(limit float64, strictly bool) values {
	if math.Abs(limit) >= exact {
		return v
	}
	if strictly {
		limit = math.Nextafter(limit, math.Inf(1))
	}
	if v.low = max(v.low, limit); v.isWhole {
		v.low = math.Ceil(v.low)
	}
	return v
}

func (v values) upTo(limit float64, strictly bool) values {
	v.low, v.high = -v.high, -v.low
	v = v.from(-limit, strictly)
	v.low, v.high = -v.high, -v.low
	return v
}

func (v values) keeping(keeps func(option any) bool) values {
	v.options = slices.DeleteFunc(slices.Clone(v.options), func(option any) bool { return !keeps(option) })
	return v
}

// valuesOf returns what the expression can give under the facts.
func (b *branch) valuesOf(e *syntax.Expr) values {
	v, isConstant := constant(e)
	if isConstant {
		return v
	}
	v = b.declared(e)
	for _, fact := range b.tests {
		side := slices.IndexFunc(fact.Args, func(arg *syntax.Expr) bool { return arg.Text == e.Text })
		if side < 0 || !fact.Is(syntax.Equals, syntax.Less) {
			continue
		}
		switch other, ok := constant(fact.Args[1-side]); {
		case !ok:
		case fact.Op == syntax.Less && (side == 0) == (fact.can == syntax.True):
			v = v.upTo(other.high, fact.can == syntax.True)
		case fact.Op == syntax.Less:
			v = v.from(other.low, fact.can == syntax.True)
		case fact.can == syntax.True && v.options == nil:
			v.options = other.options
			v = v.from(other.low, false).upTo(other.high, false)
		case other.options != nil && v.options != nil:
			v = v.keeping(func(option any) bool { return same(option, other.options[0]) == (fact.can == syntax.True) })
		case v.isWhole && other.isExact():
			v = v.from(v.low, v.low == other.low).upTo(v.high, v.high == other.high)
		}
	}
	if len(v.options) > 0 && oneOf(v.options...).isExact() {
		return oneOf(v.keeping(func(option any) bool {
			return v.low <= apiserver.FloatOf(option) && apiserver.FloatOf(option) <= v.high
		}).options...)
	}
	return v
}

// declared returns what the schema, or the operation, lets an expression give.
func (b *branch) declared(e *syntax.Expr) values {
	v, own := anything(), b.shapeOf(e)
	switch {
	case e.Op == syntax.Size:
		return b.sizes(e.Args[0])
	case e.Op == syntax.Choice:
		then, otherwise := b.valuesOf(e.Args[1]), b.valuesOf(e.Args[2])
		if test := b.allowed(claim{e.Args[0], syntax.Gives}); test != syntax.Gives {
			return map[bool]values{true: then, false: otherwise}[test == syntax.True]
		}
		return values{low: min(then.low, otherwise.low), high: max(then.high, otherwise.high), isWhole: then.isWhole && otherwise.isWhole}
	case e.Is(syntax.Add, operators.Subtract):
		x, y := b.valuesOf(e.Args[0]), b.valuesOf(e.Args[1])
		if e.Op == operators.Subtract {
			y.low, y.high = -y.high, -y.low
		}
		if v.isWhole = x.isWhole && y.isWhole; v.isWhole && !x.isEmpty() && !y.isEmpty() {
			return v.from(x.low+y.low, false).upTo(x.high+y.high, false)
		}
	case e.Op == syntax.Field && apiserver.KindOf(b.newDefault(e))&(apiserver.String|apiserver.Integer|apiserver.Boolean) != 0:
		return oneOf(b.newDefault(e))
	case !b.isTyped(e) || own.old == nil || own.isConverted():
	case len(own.old.Enum) > 0 && own.old.Kinds()&(apiserver.Fraction|apiserver.List|apiserver.Object) == 0:
		v.isWhole = own.old.Kinds() == apiserver.Integer
		for _, option := range own.old.Enum {
			if apiserver.KindOf(option) == own.old.Kinds() {
				v.options = append(v.options, option)
			}
		}
	case own.old.Kinds()&apiserver.Number != 0:
		v.isWhole = own.old.Kinds() == apiserver.Integer
		v = v.from(*cmp.Or(own.old.Minimum, &v.low), own.old.ExclusiveMinimum).upTo(*cmp.Or(own.old.Maximum, &v.high), own.old.ExclusiveMaximum)
	}
	return v
}

// sizes returns what size() can give.
func (b *branch) sizes(e *syntax.Expr) values {
	v := values{high: math.MaxInt32, isWhole: true}
	own := b.shapeOf(e)
	switch {
	case e.Op == syntax.List && !e.Contains(func(inner *syntax.Expr) bool { return inner.Op == syntax.Optional }):
		return oneOf(int64(len(e.Args)))
	case e.Is(syntax.Filter, syntax.Transform) && e.IsMacro():
		if v.high = b.sizes(e.Args[0]).high; e.Op == syntax.Filter && !b.canHaveMember(e) {
			v.high = 0
		}
	case own.old == nil, own.isConverted(), own.old.Kinds() == apiserver.Object && !own.isMap():
	default:
		least, most := own.old.Sizes()
		v = v.from(float64(least), false).upTo(float64(most), false)
		if options := b.valuesOf(e).options; len(options) > 0 && own.old.Kinds() == apiserver.String {
			lengths := make([]any, len(options))
			for at, option := range options {
				lengths[at] = apiserver.SizeOf(option)
			}
			return oneOf(lengths...)
		}
	}
	return v
}

// canHaveMember asks the schema alone whether a filter can pass any item.
func (b *branch) canHaveMember(filter *syntax.Expr) bool {
	can, asked := b.passes[filter.Text]
	if asked || b.skipsFilters {
		return can || !asked
	}
	// Each new item gives a rule's filters a new text, so asking about those too would never end.
	b.skipsFilters = true
	_, claims := b.memberOf(filter)
	alone := &branch{question: b.question, facts: map[string]syntax.Outcome{}}
	can = alone.assume(claims) && alone.isOpen()
	b.passes[filter.Text], b.skipsFilters = can, false
	return can
}

// truths returns which of True and False a test can be. Any other expression can be both.
func (b *branch) truths(e *syntax.Expr) syntax.Outcome {
	if truth, isBool := e.Value.(bool); isBool {
		return syntax.Truth(truth)
	}
	switch pattern, isStringTest := e.Pattern(); {
	case e.Op == syntax.Has:
		return b.presence(e)
	case e.Op == syntax.Field:
		if truth, isBool := b.newDefault(e).(bool); isBool {
			return syntax.Truth(truth)
		}
	case e.Op == syntax.ExistsOne && e.IsMacro() && b.restatesKeys(e):
		return syntax.True
	case e.Is(syntax.Less, syntax.Equals):
		return b.compare(e)
	case isStringTest:
		if compiled, err := regexp.Compile(pattern); err == nil {
			return b.valuesOf(e.Args[0]).test(func(option any) bool { text, _ := option.(string); return compiled.MatchString(text) })
		}
	}
	return syntax.Gives
}

func (v values) test(passes func(option any) bool) (can syntax.Outcome) {
	if v.options == nil {
		return syntax.Gives
	}
	for _, option := range v.options {
		can |= syntax.Truth(passes(option))
	}
	return can
}

func (b *branch) compare(e *syntax.Expr) syntax.Outcome {
	left, right := e.Args[0], e.Args[1]
	x, y := b.valuesOf(left), b.valuesOf(right)
	is := func(op string, first, second *syntax.Expr) syntax.Outcome {
		return b.facts[syntax.Call(op, first, second).Text]
	}
	switch {
	case x.isEmpty() || y.isEmpty():
		return 0
	case left.Text == right.Text && b.shapeOf(left).old != nil && !b.shapeOf(left).old.Contains(keepsUnknown):
		return syntax.Truth(e.Op == syntax.Equals)
	case is(syntax.Less, right, left) == syntax.True, e.Op == syntax.Equals && is(syntax.Less, left, right) == syntax.True:
		return syntax.False
	case e.Op == syntax.Less && x.high < y.low:
		return syntax.True
	case e.Op == syntax.Less && x.low >= y.high, x.high < y.low, y.high < x.low:
		return syntax.False
	case e.Op == syntax.Less:
		return syntax.Gives
	case len(y.options) == 1 && x.options != nil:
		return x.test(func(option any) bool { return same(option, y.options[0]) })
	case x.low == x.high && y.low == y.high:
		return syntax.True
	case b.shapeOf(left).old != nil && b.shapeOf(left).old.Kinds()&(apiserver.List|apiserver.Object) == 0 && is(syntax.Equals, right, left)&syntax.Gives != 0:
		return is(syntax.Equals, right, left) & syntax.Gives
	}
	return syntax.Gives
}

func keepsUnknown(s *apiserver.Schema) bool { return s.KeepsUnknown }

// stringsExist is false where no string passes all the tests on one field, and that field's keywords.
func (b *branch) stringsExist() bool {
	var texts []*syntax.Expr
	queries := map[string]regular.Query{}
	for _, fact := range b.tests {
		pattern, ok := fact.Pattern()
		if !ok {
			continue
		}
		query, seen := queries[fact.Args[0].Text]
		if !seen {
			texts = append(texts, fact.Args[0])
		}
		if fact.can == syntax.True {
			query.Match = append(query.Match, pattern)
		} else {
			query.Miss = append(query.Miss, pattern)
		}
		queries[fact.Args[0].Text] = query
	}
	return !slices.ContainsFunc(texts, func(text *syntax.Expr) bool {
		query, own := queries[text.Text], b.shapeOf(text)
		if !b.isTyped(text) || own.isConverted() || b.valuesOf(text).options != nil && own.old != nil && len(own.old.Enum) > 0 {
			return false
		}
		if own.old != nil && own.old.Pattern != "" {
			query.Match = append(query.Match, own.old.Pattern)
		}
		// Long strings are slow to walk to.
		const longest = 16
		size := b.valuesOf(syntax.Call(syntax.Size, text))
		query.MinLength, query.MaxLength = int64(min(size.low, longest)), int64(max(size.high, -1))
		_, outcome := b.strings.Find(query)
		return outcome == regular.None
	})
}
