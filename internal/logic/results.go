package logic

import (
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// results are all that an expression can give: a number in the interval, and one of the options where those are not nil.
type results struct {
	interval
	options []any
}

func (r results) isEmpty() bool {
	return r.interval.isEmpty() || r.options != nil && len(r.options) == 0
}

// constant returns the one value of a literal or of a literal duration.
func constant(e *syntax.Expr) (_ results, ok bool) {
	if e.Op == "duration" && len(e.Args) == 1 {
		text, _ := e.Args[0].Value.(string)
		length, err := time.ParseDuration(text)
		r := results{interval: interval{float64(length), float64(length), true}}
		return r, err == nil && r.isExact()
	}
	r := oneOf(e.Value)
	return r, e.Value != nil && (r.isExact() || schema.KindOf(e.Value)&schema.Number == 0)
}

func oneOf(options ...any) results {
	numbers := interval{math.Inf(1), math.Inf(-1), true}
	for _, option := range options {
		if schema.KindOf(option)&schema.Number == 0 {
			return results{allNumbers(false), options}
		}
		numbers = numbers.or(interval{schema.FloatOf(option), schema.FloatOf(option), schema.KindOf(option) == schema.Integer})
	}
	return results{numbers, options}
}

func same(a, b any) bool {
	if schema.KindOf(a)&schema.Number != 0 && schema.KindOf(b)&schema.Number != 0 {
		return schema.FloatOf(a) == schema.FloatOf(b)
	}
	return a == b
}

func (r results) keeping(keeps func(option any) bool) []any {
	return slices.DeleteFunc(slices.Clone(r.options), func(option any) bool { return !keeps(option) })
}

// resultsOf returns what the expression can give under the facts.
func (b *branch) resultsOf(e *syntax.Expr) results {
	r, isConstant := constant(e)
	if isConstant {
		return r
	}
	b.work -= 1 + len(b.tests)
	if b.work < 0 {
		return results{interval: allNumbers(false)}
	}
	r = b.declared(e)
	for _, fact := range b.tests {
		side := slices.IndexFunc(fact.Args, func(arg *syntax.Expr) bool { return arg.Text == e.Text })
		if side < 0 || !fact.Is(syntax.Equals, syntax.Less) {
			continue
		}
		holds := fact.can == syntax.True
		switch other, ok := constant(fact.Args[1-side]); {
		case !ok:
		case fact.Op == syntax.Less && (side == 0) == holds:
			r.interval = r.upTo(other.high, holds)
		case fact.Op == syntax.Less:
			r.interval = r.from(other.low, holds)
		case holds && r.options == nil:
			r = results{r.and(other.interval), other.options}
		case other.options != nil && r.options != nil:
			r.options = r.keeping(func(option any) bool { return same(option, other.options[0]) == holds })
		case r.isWhole && other.isExact():
			r.interval = r.from(r.low, r.low == other.low).upTo(r.high, r.high == other.high)
		}
	}
	if len(r.options) > 0 && oneOf(r.options...).isExact() {
		return oneOf(r.keeping(func(option any) bool { return oneOf(option).within(r.interval) })...)
	}
	return r
}

// declared returns what the schema, or the operation, lets an expression give.
func (b *branch) declared(e *syntax.Expr) results {
	r, own := results{interval: allNumbers(false)}, b.viewOf(e)
	switch {
	case e.Op == syntax.Size:
		return b.sizes(e.Args[0])
	case e.Op == syntax.Choice:
		switch b.allowed(claim{e.Args[0], syntax.Gives}) {
		case syntax.True:
			return b.resultsOf(e.Args[1])
		case syntax.Gives:
			r.interval = b.resultsOf(e.Args[1]).or(b.resultsOf(e.Args[2]).interval)
		default:
			return b.resultsOf(e.Args[2])
		}
	case e.Is(syntax.Add, operators.Subtract):
		x, y := b.resultsOf(e.Args[0]), b.resultsOf(e.Args[1])
		if e.Op == operators.Subtract {
			y.interval = y.negated()
		}
		r.isWhole = x.isWhole && y.isWhole
		if r.isWhole && !x.isEmpty() && !y.isEmpty() {
			r.interval = x.plus(y.interval)
		}
	case e.Op == syntax.Field && schema.KindOf(b.newDefault(e))&(schema.String|schema.Integer|schema.Boolean) != 0:
		return oneOf(b.newDefault(e))
	case !b.isTyped(e) || own.old == nil || own.isConverted():
	case len(own.old.Enum) > 0 && own.old.Kinds()&(schema.Fraction|schema.List|schema.Object) == 0:
		r.isWhole = own.old.Kinds() == schema.Integer
		for _, option := range own.old.Enum {
			if schema.KindOf(option) == own.old.Kinds() {
				r.options = append(r.options, option)
			}
		}
	case own.old.Kinds()&schema.Fraction != 0:
		r.interval = boundsOf(own.old, false).or(boundsOf(own.old, true))
	case own.old.Kinds()&schema.Integer != 0:
		r.interval = boundsOf(own.old, true)
	}
	return r
}

// sizes returns what size() can give.
func (b *branch) sizes(e *syntax.Expr) results {
	r, own := results{interval: interval{0, math.MaxInt32, true}}, b.viewOf(e)
	switch {
	case e.Op == syntax.List && !e.Contains(func(inner *syntax.Expr) bool { return inner.Op == syntax.Optional }):
		return oneOf(int64(len(e.Args)))
	case e.Op == syntax.Filter && e.IsMacro() && !b.canHaveMember(e):
		r.high = 0
	case e.Is(syntax.Filter, syntax.Transform) && e.IsMacro():
		r.high = b.sizes(e.Args[0]).high
	case own.old == nil, own.isConverted(), own.old.Kinds() == schema.Object && !own.isMap():
	default:
		r.interval = r.and(sizesOf(own.old, own.old.Kinds()))
		if options := b.resultsOf(e).options; len(options) > 0 && own.old.Kinds() == schema.String {
			lengths := make([]any, len(options))
			for at, option := range options {
				lengths[at] = schema.SizeOf(option)
			}
			return oneOf(lengths...)
		}
	}
	return r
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
			return b.resultsOf(e.Args[0]).test(func(option any) bool { text, _ := option.(string); return compiled.MatchString(text) })
		}
	}
	return syntax.Gives
}

func (r results) test(passes func(option any) bool) (can syntax.Outcome) {
	if r.options == nil {
		return syntax.Gives
	}
	for _, option := range r.options {
		can |= syntax.Truth(passes(option))
	}
	return can
}

func (b *branch) compare(e *syntax.Expr) syntax.Outcome {
	left, right := e.Args[0], e.Args[1]
	x, y := b.resultsOf(left), b.resultsOf(right)
	is := func(op string, first, second *syntax.Expr) syntax.Outcome {
		return b.facts[syntax.Call(op, first, second).Text]
	}
	switch {
	case x.isEmpty() || y.isEmpty():
		return 0
	case left.Text == right.Text && b.viewOf(left).old != nil && !b.viewOf(left).old.Contains(keepsUnknown):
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
	case b.viewOf(left).old != nil && b.viewOf(left).old.Kinds()&(schema.List|schema.Object) == 0 && is(syntax.Equals, right, left)&syntax.Gives != 0:
		return is(syntax.Equals, right, left) & syntax.Gives
	}
	return syntax.Gives
}

func keepsUnknown(s *schema.Schema) bool { return s.KeepsUnknown }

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
		query, own := queries[text.Text], b.viewOf(text)
		if !b.isTyped(text) || own.isConverted() || b.resultsOf(text).options != nil && own.old != nil && len(own.old.Enum) > 0 {
			return false
		}
		if own.old != nil && own.old.Pattern != "" {
			query.Match = append(query.Match, own.old.Pattern)
		}
		// Long strings are slow to walk to.
		const longest = 16
		lengths := b.resultsOf(syntax.Call(syntax.Size, text)).interval
		lengths.low = min(lengths.low, longest)
		return noString(&b.strings, lengths, query.Match, query.Miss)
	})
}
