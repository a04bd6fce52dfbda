package gosource

import (
	"encoding/json"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdgen "sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// family is equal for the markers that set one thing, such as +k8s:maximum and +kubebuilder:validation:Maximum.
// It is "" for a marker that may repeat.
func family(name string) string {
	last := lastPart(name)
	switch last {
	case "xvalidation", "printcolumn", "selectablefield", "listmapkey", "metadata", "exactlyoneof", "atmostoneof", "atleastoneof":
		return ""
	case "optional":
		return "required"
	}
	if strings.HasPrefix(name, crdmarkers.ValidationItemsPrefix) {
		return "items:" + last
	}
	return last
}

func lastPart(name string) string { return strings.ToLower(name[strings.LastIndex(name, ":")+1:]) }

// replacementOf returns the marker beside m that takes its place, or nil. A gated marker replaces an ungated one of its
// family, and an earlier gated one. Of two ungated twins controller-gen takes either at random, so the +k8s: tag gives way.
func (c *channel) replacementOf(m *marker, beside []*marker) *marker {
	own := family(m.name())
	for _, other := range beside {
		if other == m || own == "" || family(other.name()) != own || !c.meets(other.conditions...) {
			continue
		}
		if isGated := len(m.conditions) > 0; len(other.conditions) > 0 && (!isGated || other.comment.Pos() > m.comment.Pos()) ||
			!isGated && m.isK8sTag() && !other.isK8sTag() && own != "required" {
			return other
		}
	}
	return nil
}

func (m *marker) isK8sTag() bool { return strings.HasPrefix(m.text, "+k8s:") }

// noteOverrides takes a schema's markers, the field's own before those of its named types.
func (ix *index) noteOverrides(node *manifest.Node, given []*marker) {
	seen := map[string]bool{"": true, "type": true}
	for _, m := range given {
		own := strings.TrimPrefix(family(m.name()), "items:")
		if !seen[own] && len(m.conditions) > 0 {
			ix.overrides[node] = append(ix.overrides[node], m)
		}
		seen[own] = true
	}
}

// overrideNamedTypes gives each keyword the value of its field's gated marker, and reports whether that changed one.
// controller-gen lets a named type's enum win over the field's, and keeps both of two bounds under allOf.
// Other fields may share the type, so this cannot be done in the syntax tree.
func (ix *index) overrideNamedTypes() (changed bool) {
	for node, gated := range ix.overrides {
		before := node.Clone()
		for _, m := range gated {
			for _, keyword := range keywordsOf(m, node) {
				for _, branch := range node.Get("allOf").Items() {
					branch.Delete(keyword.Key)
				}
				if !keyword.Equal(node.Get(keyword.Key)) {
					node.Set(keyword.Key, keyword)
				}
			}
		}
		if branches := node.Get("allOf"); branches != nil {
			branches.DeleteFunc(func(branch *manifest.Node) bool { return len(branch.Children) == 0 })
			if len(branches.Children) == 0 {
				node.Delete("allOf")
			}
		}
		changed = changed || !node.Equal(before)
	}
	return changed
}

// keywordsOf returns what a marker adds to a schema of the given one's type.
func keywordsOf(m *marker, like *manifest.Node) []*manifest.Node {
	applier, ok := m.value().(crdgen.SchemaMarker)
	props := apiextensionsv1.JSONSchemaProps{Type: like.Get("type").Text(), XIntOrString: like.Get(crd.XIntOrString).IsTrue()}
	if !ok || applier.ApplyToSchema(nil, &props) != nil {
		return nil
	}
	props.Type, props.XIntOrString = "", false
	text, _ := json.Marshal(props) // a schema always encodes
	keywords, _ := manifest.ParseNode("", text)
	return keywords.Entries()
}
