package compile

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// SearchFeature returns the feature that a search of a string needs, if it may start past the
// string's end. Older releases fail there, where newer ones give -1.
func SearchFeature(t *Term) compat.Feature {
	if !t.Calls("indexOf", "lastIndexOf") || !t.Target.IsOfType(types.StringKind) {
		return ""
	}
	fromOffset := len(t.Args) > 1
	guarded := t.Parent != nil && t.Parent.Calls(operators.Conditional) && t.Parent.Args[1] == t &&
		t.Parent.Args[0].Code() == SearchGuard(t)
	switch {
	case guarded:
		return ""
	case fromOffset && !t.Args[0].NeverEmpty(): // found at the offset, where it is now found at the end
		return compat.CELEmptySearch
	case t.mustFind(), t.Args[0].Literal() == types.String(""), !fromOffset && t.Target.NeverEmpty():
		return ""
	case t.Calls("lastIndexOf") && !fromOffset:
		return compat.CELLastIndexOfEmpty
	}
	return compat.CELSearchPastEnd
}

// SearchGuard returns the test that a search starts within its string.
func SearchGuard(t *Term) code.Code {
	offset := code.Word("0")
	if len(t.Args) > 1 {
		offset = t.Args[1].Code()
	}
	return code.Compare(code.Call("size", t.Target.Code()), ">", offset)
}

// mustFind reports whether -1 from the search refuses an object just as a failure does.
func (t *Term) mustFind() bool {
	test := t.Parent
	if test == nil || test.Kind != CallTerm || len(test.Args) != 2 || test.Args[0] != t || !test.OnlyTruthCounts() {
		return false
	}
	limit, isLiteral := test.Args[1].Literal().(types.Int)
	return isLiteral && (test.Calls(operators.Equals, operators.GreaterEquals) && limit >= 0 ||
		test.Calls(operators.Greater) && limit >= -1 ||
		test.Calls(operators.NotEquals) && limit == -1)
}
