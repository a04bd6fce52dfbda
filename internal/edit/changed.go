package edit

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// changedPart returns a small CRD that is invalid if the patches made the real one invalid.
// Its schemas hold what changed, the way there, and the fields that keywords on that way name.
// It shares nodes with after, and is only to be read.
func changedPart(before, after *manifest.Object) *manifest.Object {
	earlier := map[string]*manifest.Node{}
	// A CRD that starts to prune, or changes its apiVersion, meets new demands everywhere.
	if before.IsCRD() && before.APIVersion() == after.APIVersion() && crd.Of(before).Prunes() == crd.Of(after).Prunes() {
		for _, each := range before.Schemas() {
			for _, version := range each.Versions {
				earlier[version] = each.Root
			}
		}
	}
	selectable := appendTexts(nil, after.Root.Get("spec", "selectableFields"))
	for _, version := range after.Root.Get("spec", "versions").Items() {
		selectable = appendTexts(selectable, version.Get("selectableFields"))
	}
	parts := map[*manifest.Node]*manifest.Node{}
	for _, each := range after.Schemas() {
		var old *manifest.Node
		if len(each.Versions) > 0 {
			old = earlier[each.Versions[0]]
		}
		changes := changes{}
		changes.find(old, each.Root)
		if !crd.Of(after).Prunes() && len(changes) > 0 {
			// Here one new x-kubernetes keyword demands that every schema be structural.
			return after
		}
		part := changes.cut(each.Root, selectable)
		if after.APIVersion() == manifest.CRDV1beta1 {
			// v1beta1 refuses versions with equal schemas, as two cut-down ones may well be.
			part.Set("title", manifest.NewString(strings.Join(each.Versions, " ")))
		} else if changes[each.Root] >= reachesRules && part.Get(crd.XValidations) == nil {
			// The first v1 releases let more through, but a rule that was cut may rule them out.
			part.Set(crd.XValidations, manifest.NewList(Rule{Rule: "true"}.node()))
		}
		parts[each.Root] = part
	}
	part := *after
	part.Root = substitute(after.Root, parts)
	return &part
}

func substitute(node *manifest.Node, parts map[*manifest.Node]*manifest.Node) *manifest.Node {
	if part := parts[node]; part != nil {
		return part
	}
	copied := *node
	copied.Children = nil
	for _, child := range node.Children {
		copied.Children = append(copied.Children, substitute(child, parts))
	}
	return &copied
}

// reach is how far the effect of a change goes. Each includes those before it.
type reach uint8

const (
	unchanged reach = iota
	// reachesValues can break the schema itself, and the defaults at and above it.
	reachesValues
	// reachesRules can also break the CEL rules at and above it: their types, or their cost.
	reachesRules
	// reachesBelow can also break all below it.
	reachesBelow
)

func reachOf(keyword string) reach {
	switch keyword {
	case "description":
		return unchanged
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern", "title", "example", "externalDocs":
		return reachesValues
	case "type", "maxItems", "maxProperties", "x-kubernetes-list-type", "x-kubernetes-embedded-resource", crd.XPreserve:
		return reachesBelow
	}
	return reachesRules
}

// changes holds, for each schema with a change at or below it, how far that reaches.
type changes map[*manifest.Node]reach

// find returns the reach of a schema's changes, as the schemas above it see it.
func (c changes) find(old, next *manifest.Node) reach {
	if old == nil {
		c[next] = reachesBelow
		return reachesRules
	}
	most := unchanged
	for _, keyword := range old.Entries() {
		if next.Get(keyword.Key) == nil {
			most = max(most, reachOf(keyword.Key))
		}
	}
	for _, keyword := range next.Entries() {
		was := old.Get(keyword.Key)
		switch {
		case keyword.Key == "properties":
			for at, property := range keyword.Entries() {
				most = max(most, c.find(entryAt(was, at, property.Key), property))
			}
			if len(was.Entries()) > len(keyword.Entries()) {
				most = max(most, reachesRules)
			}
		case holdsSchema(keyword):
			most = max(most, c.find(was, keyword))
		case keyword.Key != "description" && !keyword.Equal(was):
			most = max(most, reachOf(keyword.Key))
		}
	}
	if most != unchanged {
		c[next] = most
	}
	return min(most, reachesRules)
}

// entryAt is Get, for a key that is most likely still in its old place.
func entryAt(node *manifest.Node, at int, key string) *manifest.Node {
	if entries := node.Entries(); at < len(entries) && entries[at].Key == key {
		return entries[at]
	}
	return node.Get(key)
}

func holdsSchema(keyword *manifest.Node) bool {
	return (keyword.Key == "items" || keyword.Key == "additionalProperties") && keyword.Is(manifest.Map)
}

// cut returns a schema without the properties that neither changed nor are named at or above it.
func (c changes) cut(root *manifest.Node, selectable []string) *manifest.Node {
	isWhole := func(f *manifest.Field) bool {
		for f != nil && c[f.Schema] != reachesBelow {
			f = f.Parent
		}
		return f != nil
	}
	drops := func(f *manifest.Field, keyword string) bool {
		return keyword == "description" && !isWhole(f) || keyword == crd.XValidations && c[f.Schema] < reachesRules && !isWhole(f)
	}
	// Rules, defaults, list keys and branches all name fields.
	mentions := map[*manifest.Field]func(string) bool{}
	keeps := func(f *manifest.Field) bool {
		if c[f.Schema] != unchanged || isWhole(f) {
			return true
		}
		if mentions[f.Parent] == nil {
			texts := slices.Clone(selectable)
			for above := f.Parent; above != nil; above = above.Parent {
				for _, keyword := range above.Schema.Children {
					if !drops(above, keyword.Key) && keyword.Key != "properties" && keyword.Key != "required" && !holdsSchema(keyword) {
						texts = appendTexts(texts, keyword)
					}
				}
			}
			mentions[f.Parent] = schema.Mentions(texts...)
		}
		return mentions[f.Parent](f.Name)
	}
	return schema.Slicer{Keeps: keeps, Drops: drops}.Slice(root)
}

// appendTexts adds each key and value in a tree, which may be nil.
func appendTexts(texts []string, tree *manifest.Node) []string {
	if tree != nil {
		for node := range tree.All() {
			texts = append(texts, node.Key, node.Value)
		}
	}
	return texts
}
