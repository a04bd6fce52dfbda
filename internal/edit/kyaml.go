package edit

import (
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/crdpatch/crdpatch/manifest"
)

// toResource hands kustomize a tree with no text in between, so that no value is read twice.
func toResource(root *manifest.Node) *resource.Resource {
	return &resource.Resource{RNode: *kyaml.NewRNode(toYAML(root))}
}

func toYAML(node *manifest.Node) *kyaml.Node {
	converted := &kyaml.Node{Kind: kyaml.ScalarNode, Value: node.Value, Tag: kyaml.NodeTagString}
	switch node.Kind {
	case manifest.Map:
		converted.Kind, converted.Tag = kyaml.MappingNode, kyaml.NodeTagMap
	case manifest.List:
		converted.Kind, converted.Tag = kyaml.SequenceNode, kyaml.NodeTagSeq
	case manifest.Null:
		converted.Tag, converted.Value = kyaml.NodeTagNull, "null"
	case manifest.Bool:
		converted.Tag = kyaml.NodeTagBool
	case manifest.Number:
		converted.Tag = kyaml.NodeTagInt
		if strings.ContainsAny(node.Value, ".eE") {
			converted.Tag = kyaml.NodeTagFloat
		}
	case manifest.String:
	}
	for _, child := range node.Children {
		if node.Is(manifest.Map) {
			converted.Content = append(converted.Content, toYAML(manifest.NewString(child.Key)))
		}
		converted.Content = append(converted.Content, toYAML(child))
	}
	return converted
}

func fromYAML(node *kyaml.Node) (*manifest.Node, error) {
	switch node.Kind {
	case kyaml.AliasNode:
		return fromYAML(node.Alias)
	case kyaml.ScalarNode:
		return fromScalar(node)
	}
	converted, stride := manifest.NewList(), 1
	if node.Kind == kyaml.MappingNode {
		converted, stride = manifest.NewMap(), 2
	}
	for at := stride - 1; at < len(node.Content); at += stride {
		child, err := fromYAML(node.Content[at])
		if err != nil {
			return nil, err
		}
		if stride == 2 {
			child.Key = node.Content[at-1].Value
		}
		converted.Children = append(converted.Children, child)
	}
	return converted, nil
}

func fromScalar(node *kyaml.Node) (*manifest.Node, error) {
	// A node with no line came from toYAML. One from the patch may be spelled 0x10 or True.
	ours := node.Line == 0
	switch tag := node.ShortTag(); {
	case tag == kyaml.NodeTagNull:
		return &manifest.Node{Kind: manifest.Null}, nil
	case tag == kyaml.NodeTagBool:
		return manifest.NewBool(strings.EqualFold(node.Value, "true")), nil
	case tag != kyaml.NodeTagInt && tag != kyaml.NodeTagFloat:
		return manifest.NewString(node.Value), nil
	case ours:
		return &manifest.Node{Kind: manifest.Number, Value: node.Value}, nil
	}
	number, err := manifest.ParseNode("the patch", []byte(node.Value))
	if err != nil {
		return nil, err
	}
	return &manifest.Node{Kind: number.Kind, Value: number.Value}, nil
}
