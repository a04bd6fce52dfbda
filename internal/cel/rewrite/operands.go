package rewrite

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// allDyn gives the members of a mixed literal one type.
func allDyn(t *compile.Term) []compile.Edit {
	var edits []compile.Edit
	for _, member := range t.Mixed((*types.Type).IsEquivalentType) {
		if !member.IsOfType(types.DynKind) && !member.Optional {
			edits = append(edits, member.Becomes(code.Call("dyn", member.Code())))
		}
	}
	return edits
}

func nullLast(t *compile.Term) []compile.Edit {
	null := t.LeadingNull()
	switch {
	case null == nil:
		return nil
	case t.Calls(operators.Equals, operators.NotEquals):
		return []compile.Edit{null.Becomes(t.Args[1].Code()), t.Args[1].Becomes(null.Code())}
	}
	return replace(null, code.Call("dyn", null.Code()))
}

func escapeReservedWord(t *compile.Term) []compile.Edit {
	if !t.SelectsReservedWord() {
		return nil
	}
	return []compile.Edit{t.Renamed(t.EscapedName())}
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func withoutBackticks(t *compile.Term) []compile.Edit {
	if !t.InBackticks() {
		return nil
	}
	if name := t.EscapedName(); plainName.MatchString(name) && !slices.Contains([]string{"in", "true", "false", "null"}, name) {
		return []compile.Edit{t.Renamed(name)}
	}
	if t.Target.HeldType().Kind() != types.MapKind {
		return nil
	}
	owner, key := t.Target.Code(), code.Quoted(t.Name)
	optional := owner.Index(code.Word("?" + key.Text))
	switch {
	case t.Kind == compile.FieldTerm:
		return replace(t, owner.Index(key))
	case t.Kind == compile.OptFieldTerm:
		return replace(t, optional)
	case t.Target.IsOptional():
		return replace(t, optional.Method("hasValue"))
	}
	return replace(t, code.Compare(key, "in", owner))
}

// convertNumber relies on CEL ordering an integer against a double by converting it to one.
func convertNumber(t *compile.Term) []compile.Edit {
	if t.Kind != compile.CallTerm || compile.CallFeature(t) != compat.CELMixedNumbers {
		return nil
	}
	for side, operand := range t.Args {
		other := t.Args[1-side]
		switch value := operand.Literal().(type) {
		case types.Double:
			// Below this, doubles and integers are the same numbers.
			const exact = 1 << 53
			if whole := int64(value); other.IsOfType(types.IntKind) && float64(whole) == float64(value) && -exact < whole && whole < exact {
				return replace(operand, code.Word(strconv.FormatInt(whole, 10)))
			}
		case types.Int:
			if other.IsOfType(types.DoubleKind) {
				return replace(operand, code.Word(strconv.FormatInt(int64(value), 10)+".0"))
			}
			if value >= 0 {
				return replace(operand, code.Word(strconv.FormatInt(int64(value), 10)+"u"))
			}
		case types.Uint:
			if other.IsOfType(types.IntKind) && int64(value) >= 0 {
				return replace(operand, code.Word(strconv.FormatUint(uint64(value), 10)))
			}
		}
	}
	for side, operand := range t.Args {
		if t.Args[1-side].IsOfType(types.DoubleKind) {
			return replace(operand, code.Call("double", operand.Code()))
		}
	}
	return nil
}

func olderPattern(feature compat.Feature) rewriter {
	return func(t *compile.Term) []compile.Edit {
		if respelled := t.RespelledPattern(feature); respelled != "" {
			return replace(t, code.Quoted(respelled))
		}
		return nil
	}
}

func guardHas(t *compile.Term) []compile.Edit {
	if !t.TestsFieldOfNull() {
		return nil
	}
	return replace(t, code.And(t.Target.NotNull(), t.Code()))
}

func nullAsText(t *compile.Term) []compile.Edit {
	if !t.IsStringOfNull() {
		return nil
	}
	return replace(t, code.Quoted("null"))
}
