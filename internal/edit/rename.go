package edit

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// labelUse is one place where an object names a label key.
type labelUse struct {
	// node is an entry of labels when that is set, and else a string that holds the key.
	node, labels *manifest.Node
	// ofNodes is set where the label is looked up on the cluster's nodes.
	ofNodes bool
}

func (u labelUse) key() string {
	if u.labels != nil {
		return u.node.Key
	}
	return u.node.Value
}

func (s *step) renameLabels(target *subject) {
	s.guardSelector(target, func() {
		for _, rename := range s.RenameLabel {
			s.renameLabel(target, rename)
		}
	})
}

func (s *step) renameLabel(target *subject, rename Entry[string, string]) {
	from, to := rename.Key, rename.Value
	need := s.need(rename.Source, from, "renameLabel: %q matches no label key", from)
	count, ofNodes := 0, false
	for _, use := range labelUses(target.Object) {
		if key := use.key(); !need.try(key == from || key == to, key) || key == to {
			continue
		}
		switch other := use.labels.Get(to); {
		case use.labels == nil:
			use.node.Value = to
		case other == nil:
			use.node.Key = to
		case other.Equal(use.node):
			use.labels.Delete(from)
		default:
			s.fail(rename.Source, "Remove one of them first, with labels.", "renameLabel: %s has both %s: %q and %s: %q",
				kindAndName(target.Object), from, use.node.Value, to, other.Value)
			continue
		}
		count, ofNodes = count+1, ofNodes || use.ofNodes
	}
	for at, conditional := range target.conditionals {
		if conditional.Key == from && conditional.Map[len(conditional.Map)-1] != "annotations" {
			target.conditionals[at].Key = to
			need.try(true)
		}
	}
	at := site{object: target.Object}
	if count > 0 {
		s.did(at, "renamed the label %s to %s in %s", from, to, counted(count, "place"))
	}
	if ofNodes {
		s.warn(at, "Pods that ask for a label that no node has are not scheduled.", "nodes must carry the label %s before the rollout", to)
	}
}

// labelUses finds label keys by the names that Kubernetes gives their places, so it also
// finds them in custom resources that embed its types.
func labelUses(object *manifest.Object) []labelUse {
	var uses []labelUse
	var visit func(node, parent *manifest.Node, ofNodes bool)
	visit = func(node, parent *manifest.Node, ofNodes bool) {
		ofNodes = ofNodes || slices.Contains([]string{"nodeSelector", "nodeAffinity", "topologyKey", "topologyKeys", "allowedTopologies"}, node.Key)
		add := func(key, labels *manifest.Node) {
			if labels != nil || key.Is(manifest.String) {
				uses = append(uses, labelUse{key, labels, ofNodes})
			}
		}
		switch node.Key {
		case "annotations", "data", "stringData", "binaryData", "openAPIV3Schema", "managedFields":
			return
		case "labels", "matchLabels", "nodeSelector", "selector":
			if (node.Key != "labels" || parent.Key == "metadata") && isLabelMap(node) {
				for _, label := range node.Entries() {
					add(label, node)
				}
				return
			}
		case "matchExpressions", "matchLabelExpressions":
			for _, expression := range node.Items() {
				add(expression.Get("key"), nil)
			}
		case "topologyKey":
			add(node, nil)
		case "matchLabelKeys", "mismatchLabelKeys", "topologyKeys":
			for _, key := range node.Items() {
				add(key, nil)
			}
		}
		for _, child := range node.Children {
			visit(child, node, ofNodes)
		}
	}
	visit(object.Root, nil, false)
	return uses
}

func isLabelMap(node *manifest.Node) bool {
	return node.Is(manifest.Map) && !slices.ContainsFunc(node.Children, func(value *manifest.Node) bool {
		return value.Is(manifest.Map) || value.Is(manifest.List)
	})
}
