package schema

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Slice returns a copy of a schema with only the properties that keep accepts, at any depth, and
// without some keywords. Upstream's code takes time for each field, and most questions concern few.
//
// keep is asked of inner properties first. It sees the property already sliced, and its parents whole.
// Branches of junctors are not sliced. The copy shares its keywords with the schema, so it is only to be read.
func Slice(node *manifest.Node, keep func(*manifest.Field) bool, without ...string) *manifest.Node {
	var slice func(f *manifest.Field) *manifest.Node
	slice = func(f *manifest.Field) *manifest.Node {
		if !f.Schema.Is(manifest.Map) {
			return f.Schema
		}
		sliced := &manifest.Node{Kind: manifest.Map, Key: f.Schema.Key}
		for _, keyword := range f.Schema.Children {
			switch {
			case slices.Contains(without, keyword.Key):
				continue
			case keyword.Key == "items":
				keyword = slice(f.Child(keyword, manifest.ViaItems, ""))
			case keyword.Key == "additionalProperties":
				keyword = slice(f.Child(keyword, manifest.ViaValues, ""))
			case keyword.Key == "properties" && keyword.Is(manifest.Map):
				kept := &manifest.Node{Kind: manifest.Map, Key: keyword.Key}
				for _, property := range keyword.Children {
					field := f.Child(property, manifest.ViaProperty, property.Key)
					field.Schema = slice(field)
					if keep(field) {
						kept.Children = append(kept.Children, field.Schema)
					}
				}
				keyword = kept
			}
			sliced.Children = append(sliced.Children, keyword)
		}
		return sliced
	}
	return slice(&manifest.Field{Schema: node})
}

// SliceForRules returns the part of a schema that can matter to the types and costs of some CEL expressions.
// Besides the fields that they name, a required field decides sizes, and a null or an empty object decides comparisons.
func SliceForRules(node *manifest.Node, texts ...string) *manifest.Node {
	isNamed := Mentions(texts...)
	return Slice(node, func(f *manifest.Field) bool {
		owner := f.Parent.Schema
		// The first property keeps the object from looking empty.
		isFirst := owner.Get("properties").Children[0].Key == f.Name
		return isFirst || isNamed(f.Name) || crd.Requires(owner, f.Name) || holdsNullOrEmpty(f.Schema)
	}, "description", crd.XValidations, "allOf", "anyOf", "oneOf", "not")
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
