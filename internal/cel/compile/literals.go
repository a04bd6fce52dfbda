package compile

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
)

// Mixed returns the items, keys or values of a literal, where their types are not alike.
func (t *Term) Mixed(alike func(earlier, later *types.Type) bool) []*Term {
	var columns [2][]*Term
	switch t.Kind {
	case ListTerm:
		columns[0] = t.Args
	case MapTerm:
		for at, arg := range t.Args {
			columns[at%2] = append(columns[at%2], arg)
		}
	default:
		return nil
	}
	for outer := t.Parent; outer != nil; outer = outer.Parent {
		if outer.Calls("format") { // its arguments may be of any types
			return nil
		}
	}
	var mixed []*Term
	for _, column := range columns {
		if !allAlike(column, alike) {
			mixed = append(mixed, column...)
		}
	}
	return mixed
}

// allAlike compares each member with the most general type so far, as older checkers do.
func allAlike(members []*Term, alike func(earlier, later *types.Type) bool) bool {
	var general *types.Type
	for _, member := range members {
		next := member.Type()
		if member.Optional {
			next = member.HeldType()
		}
		if general != nil && !alike(general, next) {
			return false
		}
		if general == nil || next.IsAssignableType(general) {
			general = next
		}
	}
	return true
}

func alikeButForDyn(earlier, later *types.Type) bool {
	switch {
	case earlier.Kind() == types.DynKind, later.Kind() == types.DynKind:
		return true
	case earlier.Kind() == types.NullTypeKind && later.Kind() != types.NullTypeKind:
		return slices.Contains([]types.Kind{types.StructKind, types.DurationKind, types.TimestampKind}, later.Kind())
	}
	return earlier.TypeName() == later.TypeName() &&
		(earlier.Kind() == types.TypeKind || slices.EqualFunc(earlier.Parameters(), later.Parameters(), alikeButForDyn))
}

// onlyOlderReleasesTake reports whether an expression that the newest release refuses, with these issues,
// has a reason to compile on older ones.
func (x *Expression) onlyOlderReleasesTake(issues *cel.Issues) bool {
	root := x.Root()
	if root.Contains(func(t *Term) bool { return len(t.Mixed(alikeButForDyn)) > 0 }) {
		return false
	}
	isOlder := slices.ContainsFunc(findUses(root), func(u Use) bool {
		return u.Feature == compat.CELLooseLiterals || u.Feature == compat.CELIntDuration
	})
	// The check of format() is the only other one that the loose environment leaves out.
	if !isOlder && root.Contains(func(t *Term) bool { return t.Calls("format") }) {
		x.badFormat = issues.Errors()[0].Message
	}
	return isOlder || x.badFormat != ""
}

// LeadingNull returns an operand of type null that has to agree with a later one of another type.
// Older checkers settle on the first operand's type, and nothing but null is a null.
func (t *Term) LeadingNull() *Term {
	var first *Term
	var later *types.Type
	switch {
	case t.Calls(operators.Equals, operators.NotEquals, operators.Conditional):
		first, later = t.Args[len(t.Args)-2], t.Args[len(t.Args)-1].Type()
	case t.Calls(operators.In) && len(t.Args[1].Type().Parameters()) > 0:
		first, later = t.Args[0], t.Args[1].Type().Parameters()[0]
	default:
		return nil
	}
	if !first.IsOfType(types.NullTypeKind) || later.Kind() == types.NullTypeKind || later.Kind() == types.DynKind {
		return nil
	}
	return first
}
