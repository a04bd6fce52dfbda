package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var listTypeRule = Rule{
	Name: "list-type",
	Doc: "x-kubernetes-list-type and its keys are removed where they are unknown, and a set of objects where only scalars may form one. " +
		"The list is then atomic: server-side apply replaces it whole, and duplicates get in.",
	Features: []compat.Feature{compat.ListType, compat.SetOfObjects, compat.UniqueListItems},
	inSchema: func(_ definition, f *manifest.Field) []use {
		uses := keyUse(f.Schema, crd.XListType, compat.ListType)
		if uses == nil {
			return keyUse(f.Schema, crd.XListMapKeys, compat.ListType)
		}
		node := uses[0].node
		if node.Value == "set" && f.Schema.Get("items", "type").Text() == "object" {
			uses = append(uses, use{feature: compat.SetOfObjects, node: node})
		}
		if node.Value == "set" || node.Value == "map" {
			uses = append(uses, use{feature: compat.UniqueListItems, node: node})
		}
		return uses
	},
	lower: each((*lowering).dropListType),
}

var listKeyRule = Rule{
	Name: "list-key",
	Doc: "Each key of a map list must be required or have a default, and no key or item may be nullable. " +
		"Where that does not hold, or a key has lost its default, the list type is removed: requiring the key would refuse valid objects.",
	Features: []compat.Feature{compat.LooseListKey},
	inSchema: func(_ definition, f *manifest.Field) []use {
		if node := f.Schema.Get(crd.XListType); node != nil && hasLooseKey(f.Schema) {
			return []use{{feature: compat.LooseListKey, node: node}}
		}
		return nil
	},
	lower: each((*lowering).dropListType),
}

func hasLooseKey(list *manifest.Node) bool {
	listType, items := list.Get(crd.XListType).Text(), list.Get("items")
	if listType != "set" && listType != "map" {
		return false
	}
	for _, name := range list.Get(crd.XListMapKeys).Texts() {
		key := items.Get("properties", name)
		if key != nil && (key.Get("nullable").IsTrue() || crd.DefaultOf(key) == nil && !crd.Requires(items, name)) {
			return true
		}
	}
	return items.Get("nullable").IsTrue()
}

func (l *lowering) dropListType(u use) {
	listType, keys := u.holder.Delete(crd.XListType), u.holder.Delete(crd.XListMapKeys)
	switch {
	case listType == nil && keys == nil:
		// Another use of the same list has removed them.
	case listType.Text() == "set" || listType.Text() == "map":
		l.weakened(u, report.Merge, "list type "+listType.Text()+" removed, so apply replaces the whole list and duplicates get in")
	default:
		l.lossless(u, "list type removed, as a list is atomic without one")
	}
}

var mapTypeRule = Rule{
	Name:     "map-type",
	Doc:      "x-kubernetes-map-type is removed where it is unknown. Server-side apply then merges an atomic object field by field.",
	Features: []compat.Feature{compat.MapType},
	inSchema: keyword(crd.XMapType, compat.MapType),
	lower: each(func(l *lowering, u use) {
		if u.node.Value == "atomic" {
			l.remove(u, report.Merge, "apply merges the object field by field")
			return
		}
		u.holder.Delete(crd.XMapType)
		l.lossless(u, "map type removed, as an object is granular without one")
	}),
}
