package logic

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// view is how a rule sees a value: what the two schemas say of it. The zero view says nothing.
type view struct {
	old, next *schema.Schema
	nullable  bool
	// isKey is set on the key of a map.
	isKey bool
}

// Retyped reports whether CEL sees a field's value as another type under the new schema.
func Retyped(old, next *schema.Schema) bool {
	return old.Kinds() != next.Kinds() || typedFormat(old) != typedFormat(next) || (old.Value == nil) != (next.Value == nil)
}

// IsConverted reports whether a rule sees a string field as another type: a time, a duration or bytes.
func IsConverted(s *schema.Schema) bool { return typedFormat(s) != "" }

// typedFormat returns a format that turns a string into another CEL type, or "".
func typedFormat(s *schema.Schema) string {
	if s.Type == "string" && slices.Contains([]string{"byte", "date", "date-time", "duration"}, s.Format) {
		return s.Format
	}
	return ""
}

func viewOf(old, next *schema.Schema, mayBeNull bool) view {
	if old == nil || next == nil || Retyped(old, next) {
		return view{}
	}
	return view{old: old, next: next, nullable: mayBeNull && old.Nullable}
}

func (v view) isList() bool { return v.old != nil && v.old.Item != nil }

func (v view) isMap() bool { return v.old != nil && v.old.Value != nil }

// isConverted is true where a rule sees another value than the keywords do.
func (v view) isConverted() bool { return v.old != nil && IsConverted(v.old) }

// member returns the view of a macro's variable.
func (v view) member() view {
	if v.isList() {
		return viewOf(v.old.Item, v.next.Item, true)
	}
	return view{isKey: v.isMap()}
}

func (q *question) viewOf(e *syntax.Expr) view {
	if !e.Is(syntax.Field, syntax.Index) {
		if e.Op == syntax.Variable {
			return q.views[e.Name]
		}
		return view{}
	}
	switch owner := q.viewOf(e.Args[0]); {
	case owner.isMap():
		return viewOf(owner.old.Value, owner.next.Value, true)
	case owner.old == nil:
		return view{}
	case e.Op == syntax.Index:
		return owner.member()
	default:
		// has() takes a null for an absent field.
		return viewOf(owner.old.Fields[e.Property()], owner.next.Fields[e.Property()], false)
	}
}

// newDefault returns the value of a field that only the new schema has, or nil.
func (q *question) newDefault(field *syntax.Expr) any {
	owner := q.viewOf(field.Args[0])
	if owner.old == nil || owner.old.Field(field.Property()) != nil {
		return nil
	}
	if next := owner.next.Fields[field.Property()]; next != nil && next.Default != nil && typedFormat(next) == "" && next.Kinds() == schema.KindOf(*next.Default) {
		return *next.Default
	}
	return nil
}

// presence returns what has() can give.
func (q *question) presence(test *syntax.Expr) syntax.Outcome {
	owner, name := q.viewOf(test.Args[0]), test.Property()
	if owner.old == nil || owner.next.Fields[name] == nil {
		return syntax.Gives
	}
	switch old, next := owner.old.Fields[name], owner.next.Fields[name]; {
	case old == nil && owner.old.Rest() == nil:
		return syntax.Truth(next.Default != nil)
	case old != nil && reflect.DeepEqual(old.Default, next.Default) && owner.old.Presence(name).HasValue():
		return syntax.True
	}
	return syntax.Gives
}

// isTyped reports whether a value has the one type that the rule was compiled for.
func (q *question) isTyped(e *syntax.Expr) bool {
	switch own := q.viewOf(e); {
	case e.IsTest(), e.Is(syntax.Literal, syntax.Size), own.isKey, e.Op == syntax.Field && q.newDefault(e) != nil:
		return true
	case e.Is(syntax.Variable, syntax.Field, syntax.Index):
		return own.old != nil && !own.nullable && own.old.Type != "" && !own.old.XIntOrString || own.old == q.root.old
	case e.Op == syntax.Choice:
		// A side that cannot be reached may read a field that is never there.
		return !slices.ContainsFunc(e.Args[1:], func(side *syntax.Expr) bool { return !q.isTyped(side) && !q.isNeverThere(side) })
	case e.IsMacro():
		return q.isTyped(e.Args[0])
	}
	return e.Op != "dyn" && !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !q.isTyped(arg) })
}

func (q *question) isNeverThere(e *syntax.Expr) bool {
	return e.Op == syntax.Field && (q.presence(e) == syntax.False || q.isNeverThere(e.Args[0]))
}

// isTotal reports whether a call has a value wherever its arguments have and its guard is true.
func (b *branch) isTotal(e *syntax.Expr) bool {
	if _, isConstant := constant(e); isConstant || e.Is(syntax.Literal, syntax.Variable, syntax.List, syntax.Equals) {
		return true
	} else if slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !b.isTyped(arg) }) {
		return false
	}
	switch e.Op {
	case syntax.Field, syntax.Has, syntax.Less, syntax.In, syntax.Size, "startsWith", "endsWith", "contains", "lowerAscii", "upperAscii", "trim",
		"isIP", "isCIDR", "isURL", "isQuantity", "isSemver":
		return true
	case syntax.Index:
		return b.guardOf(e) != nil
	case syntax.Add, operators.Subtract:
		return b.resultsOf(e).isExact()
	case "matches":
		pattern, isText := e.Args[1].Value.(string)
		_, err := regexp.Compile(pattern)
		return isText && err == nil
	}
	return false
}
