package rewrite

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// OverBase64 returns an expression for the schema in which each field of format: byte is a plain string, still in base64.
//
//	size(self) > 0                   stays
//	string(self).startsWith('abc')   self.matches('^YWJj')
//
// What only the decoded bytes can tell is left out, and is among the unchecked. The text is "" if nothing is left.
func OverBase64(x *compile.Expression) (text string, unchecked []string) {
	if root := x.Root(); root.Contains(needsDecoding) {
		w := weakener{isLost: func(t *compile.Term) bool { return t.Contains(needsDecoding) }}
		left := w.loosen(root, true)
		if x.IsMessage || left == code.True() {
			return "", []string{x.Excerpt()}
		}
		weaker := x.Respelled(left.Text)
		if x.UsesOldSelf && weaker.Failure == "" && !weaker.UsesOldSelf {
			weaker = OnlyOnUpdate(weaker)
		}
		if weaker.Failure != "" {
			return "", []string{x.Excerpt()}
		}
		x, unchecked = weaker, w.unchecked
	}
	root := x.Root()
	if !root.Contains((*compile.Term).IsBase64) {
		return x.Text, unchecked
	}
	if root.Contains(isDecodedText) && !x.IsMessage {
		unchecked = append(unchecked, "that the bytes which string() reads are UTF-8")
	}
	// Two matches that share a group of four characters count as one, so a value with such a pair passes.
	var tooClose []code.Code
	for t := range root.All() {
		if text, want := counts(t); text != nil && !x.IsMessage {
			tooClose = append(tooClose, encoded(text).Method("matches", code.Quoted(sharingAGroup(want))))
		}
	}
	if tooClose != nil {
		unchecked = append(unchecked, "a value in which two matches of findAll() share a group of base64")
	}
	return root.Edited(root.Becomes(code.Or(append([]code.Code{encoded(root)}, tooClose...)...))), unchecked
}

// counts reads string(field).findAll(constant).size(), where the constant is plain text and no macro binds the field.
func counts(t *compile.Term) (field *compile.Term, want []byte) {
	found := t.Measured()
	if found == nil || !found.Calls("findAll") || len(found.Args) != 1 || !isDecodedText(found.Target) {
		return nil, nil
	}
	field, pattern := found.Target.Args[0], found.Args[0].ConstantText()
	if pattern == "" || regexp.QuoteMeta(pattern) != pattern || !slices.Equal(field.Origins(), []*compile.Term{field}) {
		return nil, nil
	}
	return field, []byte(pattern)
}

func isDecodedText(t *compile.Term) bool {
	return t.Calls(overloads.TypeConvertString) && t.Args[0].IsBase64()
}

// needsDecoding reports whether the term does something with a field's bytes that their base64 cannot stand in for.
func needsDecoding(t *compile.Term) bool {
	operands := t.Operands()
	if _, isTest := testOfEncoded(t); isTest || t.Kind == compile.MacroTerm || isDecodedText(t) && t.Parent != nil {
		return false
	}
	if slices.ContainsFunc(operands, isDecodedText) {
		field, _ := counts(cmp.Or(t.Parent, t))
		return field == nil
	}
	onlyPassesOn := t.Kind == compile.ListTerm ||
		t.Calls(operators.Equals, operators.NotEquals, operators.In, operators.Conditional, "includes", "value", "hasValue", "orValue", "or", "optional.of")
	isOtherBytes := func(operand *compile.Term) bool {
		return operand.Contains(func(inner *compile.Term) bool { return inner.Calls(overloads.TypeConvertBytes) })
	}
	return isDecodedText(t) || slices.ContainsFunc(operands, (*compile.Term).IsBase64) && (!onlyPassesOn || slices.ContainsFunc(operands, isOtherBytes))
}

// encoded spells a term in which nothing needs decoding.
func encoded(t *compile.Term) code.Code {
	if test, ok := testOfEncoded(t); ok {
		return test
	}
	var edits []compile.Edit
	for _, operand := range t.Operands() {
		if constant, isBytes := operand.Literal().(types.Bytes); isBytes && slices.ContainsFunc(t.Operands(), holdsBase64) {
			edits = append(edits, operand.Becomes(code.Quoted(base64.StdEncoding.EncodeToString(constant))))
		} else if operand.Contains((*compile.Term).IsBase64) {
			edits = append(edits, operand.Becomes(encoded(operand)))
		}
	}
	return t.Code(edits...)
}

func holdsBase64(t *compile.Term) bool {
	return slices.ContainsFunc(t.Sources(), compile.SchemaType.IsBase64)
}

// testOfEncoded spells the size of a field's bytes, or a test of them against constants.
func testOfEncoded(t *compile.Term) (_ code.Code, ok bool) {
	if measured := t.Measured(); measured != nil && measured.IsBase64() {
		return decodedSize(t, encoded(measured)), true
	}
	if field, want := counts(t); field != nil {
		return countInBase64(encoded(field), want), true
	}
	operand, operator, other := t.Comparison()
	if t.Calls("startsWith", "endsWith", "contains", operators.In) {
		operand, operator, other = t.Operands()[0], t.Name, t.Operands()[1]
	}
	if operand != nil && isDecodedText(operand) {
		operand = operand.Args[0]
	}
	anchors, isKnown := map[string][2]bool{
		operators.Equals: {true, true}, operators.NotEquals: {true, true}, operators.In: {true, true},
		"startsWith": {true, false}, "endsWith": {false, true}, "contains": {},
	}[operator]
	if !isKnown || !operand.IsBase64() || operand.IsOptional() {
		return code.Code{}, false
	}
	constants := []*compile.Term{other}
	if other.Kind == compile.ListTerm {
		constants = other.Args
	}
	var tests []code.Code
	for _, constant := range constants {
		raw, isBytes := constant.Literal().(types.Bytes)
		if !isBytes && !constant.IsText() {
			return code.Code{}, false
		}
		want := append([]byte(constant.ConstantText()), raw...)
		pattern := base64Pattern(want, anchors[0], anchors[1])
		tests = append(tests, encoded(operand).Method("matches", code.Quoted(pattern)))
	}
	if operator == operators.NotEquals {
		return code.Not(code.Or(tests...)), true
	}
	return code.Or(tests...), true
}

// decodedSize spells a call of size() on bytes. Their base64 is empty just where they are.
func decodedSize(call *compile.Term, text code.Code) code.Code {
	size := code.Call("size", text)
	if call.Parent != nil {
		if _, operator, other := call.Parent.Comparison(); operator != "" && other.Literal() == types.Int(0) {
			return size
		}
	}
	endsIn := func(padding string) code.Code { return text.Method("endsWith", code.Quoted(padding)) }
	padding := code.Choose(endsIn("=="), code.Word("2"), code.Choose(endsIn("="), code.Word("1"), code.Word("0")))
	return code.Chain("-", code.Arithmetic, code.Word(size.Text+" / 4 * 3"), padding)
}
