package rewrite

import (
	"github.com/google/cel-go/common/operators"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// fuseFilter turns filter(x, p).all(y, q) into all(x, p ? q : true), whose range has a known size.
// Where p fails, the new form may be false instead, so the rule must hang on its being true.
func fuseFilter(t *compile.Term) []compile.Edit {
	if !t.IsMacro("all") || len(t.Variables) != 1 || !t.Target.IsMacro("filter") || !t.OnlyTruthCounts() {
		return nil
	}
	filter := t.Target
	variable, body := filter.Variables[0], t.Args[0].Code()
	if variable != t.Variables[0] {
		var ok bool
		body, ok = compile.Substitute(t.Args[0], t.Variables[0], code.Word(variable), nil)
		if !ok || t.Args[0].Mentions(variable) {
			return nil
		}
	}
	return replace(t, filter.Target.Code().Method("all", code.Word(variable), code.Choose(filter.Args[0].Code(), body, code.True())))
}

func compareQuantities(t *compile.Term) []compile.Edit {
	isQuantity := func(operand *compile.Term) bool { return operand.Type().IsExactType(apiservercel.QuantityType) }
	if !t.Calls(operators.Equals) || !isQuantity(t.Args[0]) || !isQuantity(t.Args[1]) {
		return nil
	}
	return replace(t, code.Compare(t.Args[0].Code().Method("compareTo", t.Args[1].Code()), "==", code.Word("0")))
}

// countAsSum counts the members of a union without building lists, which is most of what that costs.
func countAsSum(t *compile.Term) []compile.Edit {
	members := t.Counted()
	if t.Calls(operators.Add) || len(members) == 0 && !t.IsMacro("exists_one") {
		return nil
	}
	isTest := len(members) == 0
	if isTest {
		members = t.TrueItems()
	}
	terms := make([]code.Code, len(members))
	for at, member := range members {
		terms[at] = code.Choose(member.Code(), code.Word("1"), code.Word("0"))
	}
	switch {
	case len(terms) < 2:
		return nil
	case isTest:
		return replace(t, code.Compare(code.Chain("+", code.Arithmetic, terms...), "==", code.Word("1")))
	}
	return replace(t, code.Chain("+", code.Arithmetic, terms...))
}
