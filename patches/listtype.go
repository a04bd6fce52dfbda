package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var listTypeRule = rule{
	name: "list-type",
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

var listKeyRule = rule{
	name: "list-key",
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
		if items.Get("properties", name) != nil && !schema.PresenceInNode(items, name).HasValue() {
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

var mapTypeRule = rule{
	name:     "map-type",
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
