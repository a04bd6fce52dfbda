package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

var intOrStringRule = rule{
	name: "int-or-string",
	inSchema: func(_ definition, f *manifest.Field) []use {
		uses := keyUse(f.Schema, crd.XIntOrString, compat.IntOrString)
		if uses != nil && !uses[0].isZero && !spellsIntOrString(f.Schema) {
			uses = append(uses, use{feature: compat.BareIntOrString, node: uses[0].node})
		}
		return uses
	},
	lower: each(func(l *lowering, u use) {
		schema := u.holder
		schema.Delete(crd.XIntOrString)
		if u.isZero {
			l.lossless(u, crd.XIntOrString+" removed")
			return
		}
		// The extension overrides a type beside it.
		schema.Delete("type")
		switch {
		case spellsIntOrString(schema):
		case crd.IsZero(schema.Get("anyOf")):
			schema.Set("anyOf", integerOrString())
		default:
			crd.AppendTo(schema, "allOf", manifest.NewMap().Set("anyOf", integerOrString()))
		}
		l.lossless(u, "int-or-string spelt as anyOf")
	}),
}

func integerOrString() *manifest.Node {
	return manifest.NewList(typed("integer"), typed("string"))
}

func typed(name string) *manifest.Node {
	return manifest.NewMap().Set("type", manifest.NewString(name))
}

// spellsIntOrString reports whether anyOf already holds the field to those two types.
func spellsIntOrString(schema *manifest.Node) bool {
	both := integerOrString()
	says := func(s *manifest.Node) bool { return s.Get("anyOf").Equal(both) }
	return says(schema) || slices.ContainsFunc(schema.Get("allOf").Items(), says)
}

var nullableRule = rule{
	name:     "nullable",
	inSchema: keyword("nullable", compat.Nullable),
	lower: each(func(l *lowering, u use) {
		schema := u.holder
		schema.Delete("nullable")
		if u.isZero || schema.Get("type") == nil {
			l.lossless(u, "nullable removed")
			return
		}
		branch := manifest.NewMap()
		if schema.Get("type").Text() != "string" {
			// Parted from its type, a format refuses all but strings.
			move(schema, "format", branch, "format")
		}
		move(schema, "type", branch, "type")
		crd.AppendTo(schema, "allOf", branch)
		l.lossless(u, "nullable spelt as a type under allOf")
	}),
}

var nullInEnumRule = rule{
	name: "null-in-enum",
	inSchema: func(_ definition, f *manifest.Field) []use {
		enum := f.Schema.Get("enum")
		if at := slices.IndexFunc(enum.Items(), isNull); at >= 0 {
			return []use{{feature: compat.NullInEnum, node: enum.Children[at]}}
		}
		return nil
	},
	lower: each(func(l *lowering, u use) {
		enum := u.holder.Get("enum")
		enum.DeleteFunc(isNull)
		if len(enum.Children) == 0 {
			// An empty enum would allow anything, where this one allowed nothing.
			u.holder.Delete("enum")
			u.holder.Set("not", manifest.NewMap())
		}
		l.lossless(u, "null taken out of the enum, where it matched nothing")
	}),
}

var compoundEnumRule = rule{
	name: "compound-enum",
	inSchema: func(_ definition, f *manifest.Field) []use {
		if !slices.ContainsFunc(f.Schema.Get("enum").Items(), holdsWholeNumber) {
			return nil
		}
		return keyUse(f.Schema, "enum", compat.IntegerInEnumValue)
	},
	lower: each(func(l *lowering, u use) { l.loosen(u, "enum") }),
}

func holdsWholeNumber(value *manifest.Node) bool {
	return slices.ContainsFunc(value.Children, func(inner *manifest.Node) bool {
		return inner.Is(manifest.Number) && !isFractional(inner) || holdsWholeNumber(inner)
	})
}

func isNull(node *manifest.Node) bool { return node.Is(manifest.Null) }
