package compile

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/manifest"
)

// IsBase64 reports whether the type is a string of format: byte, which a rule sees as bytes. Older releases decode it with
// the alphabet for URLs, though they validate it with the standard one, so a rule fails on a value with + or /.
func (s SchemaType) IsBase64() bool { return s.Decl.CelType().Kind() == types.BytesKind }

// IsBase64 reports whether the term's value may be that of such a field.
func (t *Term) IsBase64() bool {
	return t.HeldType().Kind() == types.BytesKind && slices.ContainsFunc(t.Sources(), SchemaType.IsBase64)
}

// Base64Fields returns the fields of format: byte that evaluating the term itself decodes.
func (t *Term) Base64Fields() []SchemaType {
	var decoded []SchemaType
	switch {
	case t.Kind == HasTerm, t.HeldType().Kind() == types.BytesKind:
		decoded = t.Sources()
	case t.Calls(operators.In) && t.Args[1].IsOfType(types.MapKind):
		decoded = t.Args[1].memberSources()
	case t.Compared() != nil && t.compares(SchemaType.IsBase64):
		for _, operand := range t.Operands() {
			for _, source := range operand.Sources() {
				source.Holds(func(inner SchemaType) bool {
					decoded = append(decoded, inner)
					return false
				})
			}
		}
	}
	return slices.DeleteFunc(decoded, func(s SchemaType) bool { return !s.IsBase64() })
}

// inURLAlphabet edits a value so that the linked libraries, which have that fault, can decode its base64.
func (s SchemaType) inURLAlphabet(value *manifest.Node) *manifest.Node {
	if s.IsBase64() {
		value.Value = strings.NewReplacer("+", "-", "/", "_").Replace(value.Value)
	}
	for _, child := range value.Children {
		if inner, isDeclared := s.Of(child); isDeclared {
			inner.inURLAlphabet(child)
		}
	}
	return value
}
