package proof

import (
	"math"
	"reflect"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/regular"
)

func (s scope) compute(e ast.Expr) value {
	switch e.Kind() {
	case ast.LiteralKind:
		return constant(e.AsLiteral().Value())
	case ast.IdentKind:
		return s.variables[e.AsIdent()]
	case ast.SelectKind:
		field, present := s.field(e)
		known, _ := s.lookup("has(" + spell(e) + ")")
		field.safe = field.safe && (known || present.is(true))
		return field
	default:
		return s.computeCall(e)
	}
}

func (s scope) computeCall(e ast.Expr) value {
	function, args := call(e)
	switch {
	case function == operators.LogicalNot:
		if v := s.eval(args[0]); v.isBoolean() {
			return boolean(!v.is(true), !v.is(false))
		}
	case function == operators.LogicalAnd, function == operators.LogicalOr:
		return s.logical(args[0], args[1], function == operators.LogicalOr)
	case function == operators.Conditional:
		return s.conditional(args[0], args[1], args[2])
	case function == operators.In && args[1].Kind() == ast.ListKind:
		return s.among(s.eval(args[0]), args[1].AsList().Elements())
	case len(args) == 1 && function == "has" && args[0].Kind() == ast.SelectKind:
		_, present := s.field(args[0])
		return present
	case len(args) == 1 && function == "size":
		if v := s.eval(args[0]); v.kind&(apiserver.String|apiserver.List|apiserver.Object) != 0 {
			return value{safe: v.safe, kind: apiserver.Integer, interval: v.interval}
		}
	case len(args) == 2 && function == "matches":
		return matches(s.eval(args[0]), s.eval(args[1]))
	case len(args) == 2 && (opposite(function) != "" || slices.Contains([]string{"startsWith", "endsWith", "contains"}, function)):
		return relate(function, s.eval(args[0]), s.eval(args[1]))
	case len(args) == 3 && args[1].Kind() == ast.IdentKind:
		return s.macro(function, args[0], args[1].AsIdent(), args[2])
	}
	return value{}
}

// field returns what a selection gives where the field is present, and whether it is.
func (s scope) field(e ast.Expr) (field, present value) {
	object := s.eval(e.AsSelect().Operand())
	if !object.safe || object.kind != apiserver.Object {
		return value{}, value{}
	}
	name := fieldName(e)
	old, next := object.old.Fields[name], object.next.Fields[name]
	switch {
	case next == nil:
	case old == nil && object.old.Rest() == nil && next.Default == nil:
		return value{}, constant(false)
	case old == nil && object.old.Rest() == nil:
		if typedFormat(next) == "" && next.Kinds() == apiserver.KindOf(*next.Default) {
			field = constant(*next.Default)
		}
		return field, constant(true)
	case old != nil && reflect.DeepEqual(old.Default, next.Default):
		// has() takes a null for an absent field.
		always := !old.Nullable && (object.old.Requires(name) || old.Default != nil)
		return valueOf(old, next), boolean(true, !always)
	}
	return value{}, boolean(true, true)
}

// logical evaluates || when decisive is true, and && when it is false. In CEL either side
// can decide, even when the other fails.
func (s scope) logical(left, right ast.Expr, decisive bool) value {
	a := s.eval(left)
	if a.isBoolean() {
		s = s.assuming(left, !decisive)
	}
	switch b := s.eval(right); {
	case a.is(decisive), b.is(decisive):
		return constant(decisive)
	case a.is(!decisive):
		return b
	case a.isBoolean() && b.isBoolean():
		return boolean(true, true)
	}
	return value{}
}

func (s scope) conditional(condition, then, otherwise ast.Expr) value {
	test := s.eval(condition)
	a, b := s.assuming(condition, true).eval(then), s.assuming(condition, false).eval(otherwise)
	switch {
	case test.is(true):
		return a
	case test.is(false):
		return b
	case test.isBoolean() && a.isBoolean() && b.isBoolean():
		return boolean(!a.is(false) || !b.is(false), !a.is(true) || !b.is(true))
	}
	return value{}
}

func (s scope) among(v value, list []ast.Expr) value {
	var members []any
	for _, e := range list {
		member := s.eval(e)
		if !v.safe || !member.safe || member.kind != v.kind || len(member.options) != 1 {
			return value{}
		}
		members = append(members, member.options[0])
	}
	if !v.safe {
		return value{}
	}
	return v.test(func(option any) bool { return slices.Contains(members, option) })
}

// test applies a test that cannot fail to each option.
func (v value) test(passes func(option any) bool) value {
	fails := func(option any) bool { return !passes(option) }
	return boolean(slices.ContainsFunc(v.options, passes), slices.ContainsFunc(v.options, fails))
}

func matches(text, pattern value) value {
	if !text.safe || !pattern.safe || text.kind != apiserver.String || pattern.kind != apiserver.String || len(pattern.options) != 1 {
		return value{}
	}
	compiled, err := regexp.Compile(pattern.options[0].(string))
	switch {
	case err != nil:
		return value{}
	case text.options != nil:
		return text.test(func(option any) bool { return compiled.MatchString(option.(string)) })
	}
	_, outcome := regular.Find(regular.Query{Match: []string{text.old.Pattern}, Miss: []string{compiled.String()}, MaxLength: math.MaxInt64})
	return boolean(true, outcome != regular.None)
}

func (s scope) macro(function string, over ast.Expr, variable string, body ast.Expr) value {
	list := s.eval(over)
	if !list.safe || list.kind != apiserver.List {
		return value{}
	}
	var item value
	if list.old.Item != nil && !list.old.Item.Nullable {
		item = valueOf(list.old.Item, list.next.Item)
	}
	inner := s.binding(variable, item, over)
	if function == "all" && inner.restatesKeys(list, over, variable, body) {
		return constant(true)
	}
	test := inner.eval(body)
	if !test.isBoolean() {
		return value{}
	}
	switch function {
	case "all":
		return boolean(true, !test.is(true))
	case "exists":
		return boolean(!test.is(false), !test.is(true) || list.interval.low == 0)
	case "exists_one":
		return boolean(!test.is(false), true)
	case "filter":
		if list.interval.low = 0; test.is(false) {
			list.interval.high = 0
		}
		return list
	}
	return value{}
}

// restatesKeys recognises `list.exists_one(y, x.key == y.key)`, which a list's own keys guarantee.
func (s scope) restatesKeys(list value, over ast.Expr, x string, body ast.Expr) bool {
	function, args := call(body)
	if function != "exists_one" || len(args) != 3 || list.old.ListType() != "map" || spell(args[0]) != spell(over) || reads(over, x) {
		return false
	}
	y := args[1].AsIdent()
	s = s.binding(y, s.variables[x], over)
	var compared []string
	for _, test := range operands(args[2], operators.LogicalAnd) {
		relation, sides := call(test)
		if relation != operators.Equals || !s.eval(test).safe || sides[0].Kind() != ast.SelectKind {
			return false
		}
		key := "." + sides[0].AsSelect().FieldName()
		if pair := [2]string{spell(sides[0]), spell(sides[1])}; x == y || pair != [2]string{x + key, y + key} && pair != [2]string{y + key, x + key} {
			return false
		}
		compared = append(compared, fieldName(sides[0]))
	}
	return !slices.ContainsFunc(list.old.XListMapKeys, func(key string) bool { return !slices.Contains(compared, key) })
}
