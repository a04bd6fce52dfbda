package cel

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
)

// mixed returns the items, keys or values of a literal, where their types are not alike.
func (t *term) mixed(alike func(earlier, later *types.Type) bool) []*term {
	var columns [2][]*term
	switch t.kind {
	case listTerm:
		columns[0] = t.args
	case mapTerm:
		for at, arg := range t.args {
			columns[at%2] = append(columns[at%2], arg)
		}
	default:
		return nil
	}
	for outer := t.parent; outer != nil; outer = outer.parent {
		if outer.calls("format") { // its arguments may be of any types
			return nil
		}
	}
	var mixed []*term
	for _, column := range columns {
		if !allAlike(column, alike) {
			mixed = append(mixed, column...)
		}
	}
	return mixed
}

// allAlike compares each member with the most general type so far, as older checkers do.
func allAlike(members []*term, alike func(earlier, later *types.Type) bool) bool {
	var general *types.Type
	for _, member := range members {
		next := member.typ()
		if member.optional {
			next = member.heldType()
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

// onlyOlderReleasesTake reports whether a tree that the newest release refuses has a reason to compile on older ones.
func onlyOlderReleasesTake(root *term) bool {
	if root.contains(func(t *term) bool { return len(t.mixed(alikeButForDyn)) > 0 }) {
		return false
	}
	return slices.ContainsFunc(findUses(root), func(u use) bool {
		return u.feature == compat.CELLooseLiterals || u.feature == compat.CELIntDuration
	})
}

// allDyn gives the members of a mixed literal one type.
func allDyn(t *term) []edit {
	var edits []edit
	for _, member := range t.mixed((*types.Type).IsEquivalentType) {
		if !member.is(types.DynKind) && !member.optional {
			edits = append(edits, member.becomes(call("dyn", member.code())))
		}
	}
	return edits
}

// leadingNull returns an operand of type null that has to agree with a later one of another type.
// Older checkers settle on the first operand's type, and nothing but null is a null.
func (t *term) leadingNull() *term {
	var first *term
	var later *types.Type
	switch {
	case t.calls(operators.Equals, operators.NotEquals, operators.Conditional):
		first, later = t.args[len(t.args)-2], t.args[len(t.args)-1].typ()
	case t.calls(operators.In) && len(t.args[1].typ().Parameters()) > 0:
		first, later = t.args[0], t.args[1].typ().Parameters()[0]
	default:
		return nil
	}
	if !first.is(types.NullTypeKind) || later.Kind() == types.NullTypeKind || later.Kind() == types.DynKind {
		return nil
	}
	return first
}

func nullLast(t *term) []edit {
	null := t.leadingNull()
	switch {
	case null == nil:
		return nil
	case t.calls(operators.Equals, operators.NotEquals):
		return []edit{null.becomes(t.args[1].code()), t.args[1].becomes(null.code())}
	}
	return null.rewrittenAs(call("dyn", null.code()))
}
