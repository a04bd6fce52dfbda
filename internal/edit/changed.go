package edit

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/internal/crd"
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
	selectable := words{}
	selectable.collect(after.Root.Get("spec", "selectableFields"))
	for _, version := range after.Root.Get("spec", "versions").Items() {
		selectable.collect(version.Get("selectableFields"))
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
func (c changes) find(old, schema *manifest.Node) reach {
	if old == nil {
		c[schema] = reachesBelow
		return reachesRules
	}
	most := unchanged
	for _, keyword := range old.Entries() {
		if schema.Get(keyword.Key) == nil {
			most = max(most, reachOf(keyword.Key))
		}
	}
	for _, keyword := range schema.Entries() {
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
		c[schema] = most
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
func (c changes) cut(schema *manifest.Node, named words) *manifest.Node {
	if c[schema] == reachesBelow || !schema.Is(manifest.Map) {
		return schema.Clone()
	}
	part := &manifest.Node{Kind: manifest.Map, Key: schema.Key}
	named = maps.Clone(named)
	for _, keyword := range schema.Children {
		skipped := keyword.Key == "description" || keyword.Key == crd.XValidations && c[schema] < reachesRules
		if !skipped && keyword.Key != "properties" && !holdsSchema(keyword) {
			part.Children = append(part.Children, keyword)
			if keyword.Key != "required" {
				named.collect(keyword)
			}
		}
	}
	for _, keyword := range schema.Children {
		switch {
		case holdsSchema(keyword):
			part.Children = append(part.Children, c.cut(keyword, named))
		case keyword.Key == "properties":
			properties := &manifest.Node{Kind: keyword.Kind, Key: keyword.Key}
			for _, property := range keyword.Entries() {
				if c[property] != unchanged || named.mayName(property.Key) {
					properties.Children = append(properties.Children, c.cut(property, named))
				}
			}
			part.Children = append(part.Children, properties)
		}
	}
	return part
}

// words holds the words in some keywords: rules, defaults, list keys and branches all name fields.
type words map[string]bool

func (w words) collect(node *manifest.Node) {
	if node == nil {
		return
	}
	for _, word := range slices.Concat(splitWords(node.Key), splitWords(node.Value)) {
		w[word] = true
	}
	for _, child := range node.Children {
		w.collect(child)
	}
}

// mayName compares word by word, since CEL spells a-b as a__dash__b.
func (w words) mayName(field string) bool {
	return !slices.ContainsFunc(splitWords(field), func(word string) bool { return !w[word] })
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
