package code_test

import (
	"fmt"
	"testing"

	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

func Example() {
	a, b := code.Word("a"), code.Word("b")
	fmt.Println(code.Not(code.Or(a, b)).Text)
	fmt.Println(code.Or(code.Not(a), b).Text)
	// Output:
	// !(a || b)
	// !a || b
}

func TestAPieceGetsOnlyTheParenthesesThatItNeeds(t *testing.T) {
	a, b := code.Word("a"), code.Word("b")
	either, choice := code.Or(a, b), code.Choose(a, b, a)
	for want, got := range map[string]code.Code{
		"(a || b) && a":               code.And(either, a),
		"a && b || a":                 code.Or(code.And(a, b), a),
		"(a ? b : a).size()":          choice.Method("size"),
		"size(a ? b : a)":             code.Call("size", choice),
		"a ? (a ? b : a) : a ? b : a": code.Choose(a, choice, choice),
		"(a == b) == a":               code.Compare(code.Compare(a, "==", b), "==", a),
		"a":                           code.And(code.True(), code.Not(code.Not(a))),
		"true":                        code.Or(a, code.True()),
		`'it\'s "a"\n'`:               code.Quoted("it's \"a\"\n"),
	} {
		if got.Text != want {
			t.Errorf("got %s, want %s", got.Text, want)
		}
	}
}
