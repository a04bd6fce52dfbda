package schema

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Slicer cuts a schema down. Upstream's code takes time for each field, and most questions concern few.
type Slicer struct {
	// Keeps, if set, chooses the properties that stay, at any depth. Nothing below the others is looked at.
	Keeps func(*manifest.Field) bool
	// KeepsSliced, if set, is then asked again, when the property's own schema has been sliced.
	KeepsSliced func(*manifest.Field) bool
	// Drops chooses the keywords that a field loses.
	Drops func(f *manifest.Field, keyword string) bool
}

// Slice returns the part of a schema that is kept. Branches of junctors are not sliced.
// The result shares its keywords with the schema, so it is only to be read.
func (s Slicer) Slice(node *manifest.Node) *manifest.Node {
	return s.slice(&manifest.Field{Schema: node})
}

func (s Slicer) slice(f *manifest.Field) *manifest.Node {
	if !f.Schema.Is(manifest.Map) {
		return f.Schema
	}
	sliced := *f.Schema
	sliced.Children = nil
	for _, keyword := range f.Schema.Children {
		switch {
		case s.Drops(f, keyword.Key):
			continue
		case keyword.Key == "items":
			keyword = s.slice(f.Child(keyword, manifest.ViaItems, ""))
		case keyword.Key == "additionalProperties":
			keyword = s.slice(f.Child(keyword, manifest.ViaValues, ""))
		case keyword.Key == "properties" && keyword.Is(manifest.Map):
			keyword = s.sliceProperties(f, *keyword)
		}
		sliced.Children = append(sliced.Children, keyword)
	}
	return &sliced
}

func (s Slicer) sliceProperties(owner *manifest.Field, properties manifest.Node) *manifest.Node {
	var kept []*manifest.Node
	for _, property := range properties.Children {
		f := owner.Child(property, manifest.ViaProperty, property.Key)
		if s.Keeps != nil && !s.Keeps(f) {
			continue
		}
		f.Schema = s.slice(f)
		if s.KeepsSliced == nil || s.KeepsSliced(f) {
			kept = append(kept, f.Schema)
		}
	}
	properties.Children = kept
	return &properties
}

// WithoutDescriptions returns the part of a schema that bears on objects, or nil for none.
func WithoutDescriptions(node *manifest.Node) *manifest.Node {
	return Slicer{Drops: func(_ *manifest.Field, keyword string) bool { return keyword == "description" }}.Slice(node)
}

// SliceForRules returns the part of a schema that can matter to the types and costs of some CEL expressions.
// Besides the fields that they name, a required field decides sizes, and a null or an empty object decides comparisons.
func SliceForRules(node *manifest.Node, texts ...string) *manifest.Node {
	isNamed := Mentions(texts...)
	return Slicer{
		Keeps: func(f *manifest.Field) bool {
			owner := f.Parent.Schema
			// The first property keeps the object from looking empty.
			isFirst := owner.Get("properties").Children[0] == f.Schema
			return isFirst || isNamed(f.Name) || crd.Requires(owner, f.Name) || holdsNullOrEmpty(f.Schema)
		},
		Drops: func(_ *manifest.Field, keyword string) bool {
			return keyword == "description" || keyword == crd.XValidations || slices.Contains(crd.Junctors, keyword)
		},
	}.Slice(node)
}

// holdsNullOrEmpty reports whether a schema, or one below it, is nullable or is an object without fields.
func holdsNullOrEmpty(node *manifest.Node) bool {
	if !node.Is(manifest.Map) {
		return false
	}
	properties, values := node.Get("properties"), node.Get("additionalProperties")
	isEmpty := node.Get("type").Text() == "object" && crd.IsZero(properties) && !values.Is(manifest.Map)
	return isEmpty || node.Get("nullable").IsTrue() ||
		holdsNullOrEmpty(node.Get("items")) || holdsNullOrEmpty(values) || slices.ContainsFunc(properties.Entries(), holdsNullOrEmpty)
}

// Mentions returns a test of whether CEL expressions or field paths may be naming a field.
func Mentions(texts ...string) func(field string) bool {
	// CEL spells a-b as a__dash__b, or in backticks, so names are compared word by word.
	split := func(text string) iter.Seq[string] {
		return strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	words := map[string]bool{}
	for _, text := range texts {
		for word := range split(text) {
			words[word] = true
		}
	}
	return func(field string) bool {
		for word := range split(field) {
			if !words[word] {
				return false
			}
		}
		return true
	}
}
