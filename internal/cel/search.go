package cel

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
)

// searchFeature returns the feature that a search of a string needs, if it may start past the
// string's end. Older releases fail there, where newer ones give -1.
func searchFeature(t *term) compat.Feature {
	if !t.calls("indexOf", "lastIndexOf") || !t.target.is(types.StringKind) {
		return ""
	}
	fromOffset := len(t.args) > 1
	guarded := t.parent != nil && t.parent.calls(operators.Conditional) && t.parent.args[1] == t &&
		t.parent.args[0].code() == searchGuard(t)
	switch {
	case guarded:
		return ""
	case fromOffset && !t.args[0].neverEmpty(): // found at the offset, where it is now found at the end
		return compat.CELEmptySearch
	case t.mustFind(), t.args[0].literal() == types.String(""), !fromOffset && t.target.neverEmpty():
		return ""
	case t.calls("lastIndexOf") && !fromOffset:
		return compat.CELLastIndexOfEmpty
	}
	return compat.CELSearchPastEnd
}

func searchGuard(t *term) code {
	offset := word("0")
	if len(t.args) > 1 {
		offset = t.args[1].code()
	}
	return compare(call("size", t.target.code()), ">", offset)
}

func guardSearch(feature compat.Feature) rewriter {
	return func(t *term) []edit {
		if searchFeature(t) != feature {
			return nil
		}
		otherwise := word("-1")
		if !t.args[0].neverEmpty() { // the empty string is found at the end
			otherwise = choose(compare(t.args[0].code(), "==", quoted("")), call("size", t.target.code()), otherwise)
		}
		return t.rewrittenAs(choose(searchGuard(t), t.code(), otherwise))
	}
}

// mustFind reports whether -1 from the search refuses an object just as a failure does.
func (t *term) mustFind() bool {
	test := t.parent
	if test == nil || test.kind != callTerm || len(test.args) != 2 || test.args[0] != t || !test.onlyTruthCounts() {
		return false
	}
	limit, isLiteral := test.args[1].literal().(types.Int)
	return isLiteral && (test.calls(operators.Equals, operators.GreaterEquals) && limit >= 0 ||
		test.calls(operators.Greater) && limit >= -1 ||
		test.calls(operators.NotEquals) && limit == -1)
}

func (t *term) neverEmpty() bool {
	if text, isLiteral := t.literal().(types.String); isLiteral {
		return text != ""
	}
	if t.calls(operators.Add) {
		return slices.ContainsFunc(t.args, (*term).neverEmpty)
	}
	field, ok := t.shape()
	if !ok || field.schema == nil || field.schema.ValueValidation == nil {
		return false
	}
	shortest := field.schema.ValueValidation.MinLength
	return shortest != nil && *shortest > 0
}

// shape returns the schema of a term that plainly names a part of the object.
func (t *term) shape() (shape, bool) {
	owner, step := t.target, itemsStep
	switch {
	case t.isName():
		macro := t.binder()
		if macro == nil {
			return t.text.scope.shape, t.name == selfName || t.name == oldSelfName
		}
		if owner = macro.target; !owner.is(types.ListKind) {
			return shape{}, false
		}
	case t.calls(operators.Index):
		owner = t.args[0]
	case t.kind != fieldTerm:
		return shape{}, false
	case owner.is(types.StructKind):
		step = t.escapedName()
	}
	outer, ok := owner.shape()
	if !ok {
		return shape{}, false
	}
	return outer.at(step)
}

// binder returns the macro whose variable a name is, or nil.
func (t *term) binder() *term {
	for inner := t; inner.parent != nil; inner = inner.parent {
		if outer := inner.parent; inner != outer.target && slices.Contains(outer.variables, t.name) {
			return outer
		}
	}
	return nil
}
