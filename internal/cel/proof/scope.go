package proof

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// scope is what is known at one place in an expression. It is never changed, only extended.
type scope struct {
	variables map[string]value
	facts     []fact
}

// fact says that an expression gives this result, and so does not fail.
type fact struct {
	expr  ast.Expr
	text  string
	truth bool
}

func (s scope) assuming(e ast.Expr, truth bool) scope {
	switch function, args := call(e); {
	case function == operators.LogicalNot:
		return s.assuming(args[0], !truth)
	case function == operators.LogicalAnd && truth, function == operators.LogicalOr && !truth:
		return s.assuming(args[0], truth).assuming(args[1], truth)
	}
	s.facts = append(slices.Clip(s.facts), fact{e, spell(e), truth})
	return s
}

// binding enters a macro such as all, whose variable hides any other of its name.
func (s scope) binding(name string, item value, list ast.Expr) scope {
	inner := scope{variables: maps.Clone(s.variables)}
	inner.variables[name] = item
	for _, f := range s.facts {
		if !reads(f.expr, name) {
			inner.facts = append(inner.facts, f)
		}
	}
	for _, f := range s.facts {
		function, args := call(f.expr)
		ofEach := function == "all" && f.truth || function == "exists" && !f.truth
		if ofEach && len(args) == 3 && spell(args[0]) == spell(list) && args[1].AsIdent() == name {
			inner = inner.assuming(args[2], f.truth)
		}
	}
	return inner
}

// eval returns what the expression can give, narrowed by the facts.
func (s scope) eval(e ast.Expr) value {
	text := spell(e)
	if truth, known := s.lookup(text); known {
		return constant(truth)
	}
	v := s.compute(e)
	for _, f := range s.facts {
		relation, args := call(f.expr)
		if opposite(relation) == "" || args[1].Kind() != ast.LiteralKind || spell(args[0]) != text {
			continue
		}
		if !f.truth {
			relation = opposite(relation)
		}
		v = narrow(v, relation, s.compute(args[1]))
	}
	return v
}

func (s scope) lookup(text string) (truth, known bool) {
	for _, f := range s.facts {
		if f.text == text {
			return f.truth, true
		}
	}
	return false, false
}

// narrow keeps the part of a value that stands in the relation to a constant.
func narrow(v value, relation string, limit value) value {
	if v.kind == 0 || v.kind != limit.kind {
		return v
	}
	v.safe = true
	if relation == operators.Equals {
		return limit
	}
	if v.kind == apiserver.Integer {
		v.interval = v.interval.within(relation, limit.interval.low)
	}
	left := slices.DeleteFunc(slices.Clone(v.options), func(option any) bool { return relate(relation, constant(option), limit).is(false) })
	if len(left) > 0 {
		v.options = left
	}
	return v
}
