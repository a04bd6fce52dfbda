package rewrite

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// mostIndexes is the length up to which a list is walked by a literal list of its indexes. Older CEL has no other way.
const mostIndexes = 32

// equalityByParts has a value that the server finds unequal to itself compared part by part:
//
//	a == b || a != a && a.name == b.name && ...
//
// Any other value, and any server without the fault, gets the answer of == itself. If omitted is not nil, a comparison that
// the rule hangs on is rewritten even if its parts leave something out, and omitted gets what that is.
func equalityByParts(on compile.Releases, omitted *[]string) rewriter {
	return func(t *compile.Term) []compile.Edit {
		if t.Calls(operators.Equals) && t.Contains(func(inner *compile.Term) bool { return inner.Calls("distinct") && inner.Miscompares(on) }) {
			return distinctAsMacros(t)
		}
		switch {
		case !t.Miscompares(on):
			return nil
		case !t.Calls(operators.Equals, operators.NotEquals, operators.In):
			return setsAsMacros(t)
		case t.Args[0].IsOptional():
			return withoutOptional(t)
		}
		own := t.Compared()
		sources := own.Sources()
		if len(sources) == 0 || !sources[0].Decl.CelType().IsExactType(own.Type()) {
			return nil
		}
		c := &comparison{on: on, term: t}
		a, b := t.Args[0].Code(), t.Args[1].Code()
		var parts code.Code
		if t.Calls(operators.In) {
			item := c.variable("x")
			parts = b.Method("exists", item, c.members(sources[0], item, a))
		} else {
			parts = c.values(sources[0], a, b)
		}
		equalAfterAll := code.And(code.Compare(own.Code(), "!=", own.Code()), parts)
		spelling, polarity := code.Or(t.Code(), equalAfterAll), t.Polarity()
		if t.Calls(operators.NotEquals) {
			spelling, polarity = code.And(t.Code(), code.Not(equalAfterAll)), -polarity
		}
		if len(c.omitted) > 0 {
			if omitted == nil || polarity <= 0 {
				return nil
			}
			*omitted = append(*omitted, c.omitted...)
		}
		return replace(t, spelling)
	}
}

// comparison spells one == by the parts of its operands.
type comparison struct {
	on   compile.Releases
	term *compile.Term
	// omitted are the differences that the spelling does not see.
	omitted []string
	depth   int
}

// variable returns a name that no other macro of the comparison has.
func (c *comparison) variable(stem string) code.Code {
	c.depth++
	return c.term.FreshName(stem + strconv.Itoa(c.depth))
}

func (c *comparison) values(s compile.SchemaType, a, b code.Code) code.Code {
	if !s.IsUnequalToItself(c.on) {
		return code.Compare(a, "==", b)
	}
	if s.Decl.IsObject() {
		return c.objects(s, a, b)
	}
	x := c.variable("x")
	switch {
	case s.Decl.IsMap():
		return code.And(sameSize(a, b), a.Method("all", x, code.And(code.Compare(x, "in", b), c.members(s, a.Index(x), b.Index(x)))))
	case s.IsSet():
		return code.And(sameSize(a, b), a.Method("all", x, code.Compare(x, "in", b)), b.Method("all", x, code.Compare(x, "in", a)))
	case s.ListType() == "map":
		y := c.variable("y")
		return code.And(sameSize(a, b), b.Method("all", y, a.Method("exists", x, c.members(s, x, y))))
	}
	if s.Decl.MaxElements > mostIndexes {
		c.omitted = append(c.omitted, fmt.Sprintf("the items of a list after the first %d", mostIndexes))
	}
	isPast := code.Compare(x, ">=", code.Call("size", a))
	return code.And(sameSize(a, b), indexes(min(s.Decl.MaxElements, mostIndexes)).Method("all", x, code.Or(isPast, c.members(s, a.Index(x), b.Index(x)))))
}

// members compares two items of a list, or two values of a map.
func (c *comparison) members(container compile.SchemaType, a, b code.Code) code.Code {
	s, _ := container.At(compile.ItemsStep)
	if !s.Schema.Nullable || !s.IsUnequalToItself(c.on) {
		return c.values(s, a, b)
	}
	kind := s.Decl.CelType().Kind()
	return bothOrNeither(compile.NotNull(a, kind), compile.NotNull(b, kind), c.values(s, a, b))
}

// objects follows the newest release: both have as many keys, nulls included, and each key of a has the same in b.
func (c *comparison) objects(s compile.SchemaType, a, b code.Code) code.Code {
	names := slices.Sorted(maps.Keys(s.Schema.Properties))
	// has() cannot tell a null from a field that is absent, and the count of keys tells it of one field only.
	nullOrAbsent := 0
	for _, name := range names {
		if presence := schema.PresenceInStructural(s.Schema, name); presence.Nullable && !presence.HasKey() {
			nullOrAbsent++
		}
	}
	if nullOrAbsent > 1 {
		c.omitted = append(c.omitted, "a field that is null on one side and has a value on the other")
	}
	if s.Schema.XPreserveUnknownFields || s.Schema.XEmbeddedResource || s.IsRoot {
		c.omitted = append(c.omitted, unnamedFields)
	}
	var tests []code.Code
	if nullOrAbsent > 0 {
		tests = append(tests, sameSize(code.Call("dyn", a), code.Call("dyn", b)))
	}
	for _, name := range names {
		field, isReadable := s.Field(name)
		if !isReadable {
			c.omitted = append(c.omitted, unnamedFields)
			continue
		}
		escaped, _ := apiservercel.Escape(name)
		hasA, hasB, same := code.Call("has", a.Dot(escaped)), code.Call("has", b.Dot(escaped)), c.values(field, a.Dot(escaped), b.Dot(escaped))
		switch presence := schema.PresenceInStructural(s.Schema, name); {
		case presence.HasValue():
			tests = append(tests, same)
		case nullOrAbsent == 0, presence.Nullable && (presence.HasKey() || nullOrAbsent == 1):
			tests = append(tests, bothOrNeither(hasA, hasB, same))
		default:
			tests = append(tests, code.Or(code.Not(hasA), code.And(hasB, same)))
		}
	}
	return code.And(tests...)
}

const unnamedFields = "fields that a rule cannot name"

// sameSize subtracts, since the first patch release with CEL finds == on two computed numbers too costly.
func sameSize(a, b code.Code) code.Code {
	return code.Compare(code.Chain("-", code.Arithmetic, code.Call("size", a), code.Call("size", b)), "==", code.Word("0"))
}

func bothOrNeither(hasA, hasB, same code.Code) code.Code {
	return code.Choose(hasA, code.And(hasB, same), code.Not(hasB))
}

func indexes(count int64) code.Code {
	all := make([]code.Code, count)
	for at := range all {
		all[at] = code.Word(strconv.Itoa(at))
	}
	return code.List(all...)
}

// Excused is a rule that passes more objects, among those which hold a value that a release finds unequal to itself.
type Excused struct {
	Rule *compile.Expression
	// Unchecked says what it passes.
	Unchecked string
}

// Excusing returns such rules for one whose comparisons have no exact spelling, or too costly a one. The strongest comes first.
func Excusing(x *compile.Expression, on compile.Releases) (excused []Excused) {
	var guards []code.Code
	var origins []string
	var faulty compile.Releases
	for t := range x.Root().All() {
		if !t.Miscompares(on) {
			continue
		}
		for _, origin := range t.MisjudgedOrigins() {
			if text := origin.Code().Text; !slices.Contains(origins, text) {
				guards, origins = append(guards, isMisjudged(origin)), append(origins, text)
			}
		}
	}
	if len(guards) == 0 {
		return nil
	}
	what := "a null"
	for _, u := range x.Lacking(on) {
		if u.Feature == compat.CELSetEquality {
			what = "such a set"
		}
		if u.Feature == compat.CELSetEquality || u.Feature == compat.CELNullEquality {
			faulty |= compile.ReleasesWhere(u.Feature, compat.Misjudged) & on
		}
	}
	where := fmt.Sprintf("on Kubernetes %s, where %s holds %s", faulty, strings.Join(origins, " or "), what)
	var omitted []string
	byParts := rewrite(x, []rewriter{equalityByParts(on, &omitted)})
	slices.Sort(omitted)
	if len(omitted) > 0 {
		excused = append(excused, Excused{For(byParts, on), strings.Join(slices.Compact(omitted), ", ") + ", " + where})
	}
	return append(excused, Excused{For(x.Respelled(code.Or(append(guards, x.Root().Code())...).Text), on), x.Excerpt() + ", " + where})
}

// isMisjudged returns the test that a path from self or oldSelf leads to a value which the server finds unequal to itself.
func isMisjudged(origin *compile.Term) code.Code {
	tests := []code.Code{code.Compare(origin.Code(), "!=", origin.Code())}
	for field := origin; field.Kind == compile.FieldTerm && !field.IsOptional(); field = field.Target {
		tests = slices.Insert(tests, 0, code.Call("has", field.Code()))
	}
	return code.And(tests...)
}
