package rewrite

import (
	"slices"
	"strconv"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// parserTests names, for each function that parses a string, the one that says whether it can.
var parserTests = map[string]string{"ip": "isIP", "cidr": "isCIDR", "url": "isURL", "quantity": "isQuantity", "semver": "isSemver"}

// convertible has, for each conversion of a string, a pattern that misses no string which converts.
var convertible = map[string]string{
	"int":       `^[-+]?0*[0-9]{1,19}$`,
	"uint":      `^0*[0-9]{1,20}$`,
	"double":    `(?i)^[-+]?(([0-9][0-9_]*[.]?|[.][0-9])[0-9_]*(e[-+]?[0-9_]+)?|0x[0-9a-f_.]+p[-+]?[0-9_]+|inf|infinity|nan)$`,
	"bool":      `^(1|0|t|f|true|false|TRUE|FALSE|True|False|T|F)$`,
	"duration":  regular.GoDurationSyntax,
	"timestamp": `^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{1,2}(:[0-9]{2}){2}([.,][0-9]+)?([Zz]|[-+][0-9]{2}:[0-9]{2})$`,
}

// preconditions returns tests without which one step has no value, though its operands have.
func preconditions(t *compile.Term) []code.Code {
	var tests []code.Code
	for _, operand := range t.Operands() {
		if typ := soleType(t, operand); typ != "" {
			tests = append(tests, code.Compare(code.Call("type", operand.Code()), "==", code.Word(typ)))
		}
	}
	if t.Kind == compile.FieldTerm && !t.Target.IsOptional() && !isAlwaysThere(t) {
		return append(tests, code.Call("has", t.Code()))
	}
	if t.Kind == compile.CallTerm && t.Target != nil {
		return append(tests, methodPrecondition(t))
	}
	if t.Kind == compile.CallTerm && len(t.Args) > 0 {
		return append(tests, callPreconditions(t)...)
	}
	return tests
}

func methodPrecondition(t *compile.Term) code.Code {
	size := code.Call("size", t.Target.Code())
	switch {
	case t.Calls("value") && t.Target.IsOptional():
		return t.Target.Code().Method("hasValue")
	case t.Calls("min", "max") && t.Target.IsOfType(types.ListKind):
		return code.Compare(size, ">", code.Word("0"))
	case t.Calls("substring", "charAt") && t.Target.IsOfType(types.StringKind):
		return code.Compare(size, ">=", t.Args[len(t.Args)-1].Code())
	case t.Calls("asInteger"):
		return t.Target.Code().Method("isInteger")
	}
	return code.True()
}

func callPreconditions(t *compile.Term) []code.Code {
	first, last := t.Args[0], t.Args[len(t.Args)-1]
	switch {
	case t.Calls(operators.Index) && first.IsOfType(types.MapKind):
		return []code.Code{code.Compare(last.Code(), "in", first.Code())}
	case t.Calls(operators.Index) && first.IsOfType(types.ListKind) && last.IsOfType(types.IntKind):
		return inRange(first, last)
	case last.Literal() != nil && len(t.Args) == 1:
	case t.Calls(operators.Divide, operators.Modulo) && last.IsOfType(types.IntKind) && last.Literal() == nil:
		return []code.Code{code.Compare(last.Code(), "!=", code.Word("0"))}
	case parserTests[t.Name] != "":
		return []code.Code{code.Call(parserTests[t.Name], compile.Codes(t.Args)...)}
	case convertible[t.Name] != "" && first.IsOfType(types.StringKind):
		return []code.Code{first.Code().Method("matches", code.Quoted(convertible[t.Name]))}
	case convertible[t.Name] != "" && isIntOrString(first):
		isInt := code.Compare(code.Call("type", first.Code()), "==", code.Word("int"))
		return []code.Code{code.Or(isInt, first.Code().Method("matches", code.Quoted(convertible[t.Name])))}
	}
	return nil
}

func inRange(list, index *compile.Term) []code.Code {
	tests := []code.Code{code.Compare(code.Call("size", list.Code()), ">", index.Code())}
	at, err := strconv.ParseInt(index.Code().Text, 10, 64)
	if err != nil {
		return append(tests, code.Compare(index.Code(), ">=", code.Word("0")))
	}
	if declared, ok := list.SchemaType(); ok && declared.Schema.ValueValidation != nil {
		if least := declared.Schema.ValueValidation.MinItems; least != nil && *least > at {
			return nil
		}
	}
	if at == 0 && list.Calls("split") && len(list.Args) == 1 && list.Args[0].ConstantText() != "" {
		return nil
	}
	return tests
}

func isIntOrString(t *compile.Term) bool {
	declared, ok := t.SchemaType()
	return ok && t.IsOfType(types.DynKind) && declared.Schema != nil && declared.Schema.XIntOrString
}

// soleType returns the one type of an int-or-string on which a step has a value, or "".
func soleType(step, operand *compile.Term) string {
	isBeside := func(kind types.Kind) bool {
		return slices.ContainsFunc(step.Args, func(arg *compile.Term) bool { return arg.IsOfType(kind) })
	}
	ordersOrAdds := step.Calls(operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals, operators.Add)
	switch {
	case !isIntOrString(operand):
		return ""
	case ordersOrAdds && isBeside(types.IntKind), step.Calls(operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo):
		return "int"
	case ordersOrAdds && isBeside(types.StringKind), parserTests[step.Name] != "" && step.Kind == compile.CallTerm,
		step.Calls("matches", "startsWith", "endsWith", "contains", "size", "split", "isIP", "isCIDR", "isURL", "isQuantity", "isSemver"):
		return "string"
	}
	return ""
}

// isAlwaysThere reports whether the schema shows that a selected field has a value.
func isAlwaysThere(field *compile.Term) bool {
	owner, ok := field.Target.SchemaType()
	if !ok || !field.Target.IsOfType(types.StructKind) {
		return false
	}
	name := compile.PropertyName(owner.Schema.Properties, field.EscapedName())
	isOwn := owner.IsRoot && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) ||
		name == "name" && field.Target.Name == "metadata" && field.Source.Scope.IsRoot && field.Target.Target != nil && field.Target.Target.IsName()
	return isOwn || schema.PresenceInStructural(owner.Schema, name).HasValue()
}
