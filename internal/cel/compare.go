package cel

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Imply adds to a schema the keywords that its rules imply, and leaves the rules.
func (e *Engine) Imply(schema *manifest.Node, isRoot bool) {
	if !isRoot {
		schema = manifest.NewMap().Set("type", manifest.NewString("object")).Set("properties", manifest.NewMap().Set("field", schema))
	}
	for _, at := range e.rules.Entries(schema, false) {
		if x := at.Rule(); x != nil {
			moved := asKeywords(at, x)
			moved.Apply()
		}
	}
}

// Respells reports whether lowering, for some target, turns the first of a field's rules into the second,
// or the second into the first. Both are then true of the same values.
func (e *Engine) Respells(schema *manifest.Node, isRoot bool, a, b *manifest.Node, same func(a, b string) bool) bool {
	field := &manifest.Field{Schema: withOnly(schema, a, b)}
	if !isRoot {
		field = (&manifest.Field{Schema: manifest.NewMap()}).Child(field.Schema, manifest.ViaItems, "")
	}
	entries := e.rules.EntriesOf(field, false)
	gives := func(from, to compile.Entry) bool {
		x := from.Rule()
		if x != nil && x.Failure == "" && from.OptionalOldSelf() != to.OptionalOldSelf() {
			if !x.OptionalOldSelf || !x.PassesWithoutOldSelf() {
				return false
			}
			x = rewrite.WithPlainOldSelf(x)
		}
		if x == nil || x.Failure != "" {
			return false
		}
		isIt := func(x *compile.Expression) bool {
			return same(x.Text, to.Node.Get(compile.RuleKey).Text()) || same(rewrite.Cheaper(x).Text, to.Node.Get(compile.RuleKey).Text())
		}
		// A spelling that the releases do not take is no result of lowering, and need not mean the same.
		isItOn := func(on compile.Releases) bool {
			lowered := rewrite.For(x, on)
			return len(lowered.Lacking(on)) == 0 && isIt(lowered)
		}
		return isIt(x) || slices.ContainsFunc(compile.EveryRelease().Versions(), func(first compat.Version) bool {
			return isItOn(compile.Release(first)) || isItOn(compile.ReleasesOf(compat.Target{From: first, To: compat.Newest}))
		})
	}
	return gives(entries[0], entries[1]) || gives(entries[1], entries[0])
}

// withOnly returns a schema with other rules. It shares all else.
func withOnly(schema *manifest.Node, rules ...*manifest.Node) *manifest.Node {
	copied := *schema
	copied.Children = slices.Clone(schema.Children)
	return copied.Set(crd.XValidations, &manifest.Node{Kind: manifest.List, Children: rules})
}
