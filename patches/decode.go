package patches

import (
	"slices"
	"strconv"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// decode returns the CRD as the server holds it when it validates a create, less the hidden nodes.
func decode(c crd, hidden map[*manifest.Node]bool, slimmed bool) (*apiextensions.CustomResourceDefinition, error) {
	view := crd{&manifest.Object{Root: copyWithout(c.Root, hidden)}}
	view.Root.Delete("status")
	view.Root.Get("metadata").DeleteFunc(func(entry *manifest.Node) bool {
		return !slices.Contains([]string{"name", "labels", "annotations", "finalizers"}, entry.Key)
	})
	var definition apiextensions.CustomResourceDefinition
	if c.api() == compat.V1beta1 {
		var versioned apiextensionsv1beta1.CustomResourceDefinition
		if err := json.Unmarshal(view.Root.JSON(), &versioned); err != nil {
			return nil, err
		}
		apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(&versioned)
		err := apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&versioned, &definition, nil)
		return &definition, err
	}
	if slimmed {
		slim(view)
	}
	var versioned apiextensionsv1.CustomResourceDefinition
	if err := json.Unmarshal(view.Root.JSON(), &versioned); err != nil {
		return nil, err
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&versioned)
	err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&versioned, &definition, nil)
	return &definition, err
}

// copyWithout copies the maps and lists of a tree, and shares its scalars.
func copyWithout(node *manifest.Node, hidden map[*manifest.Node]bool) *manifest.Node {
	if len(node.Children) == 0 {
		return node
	}
	copied := &manifest.Node{Kind: node.Kind, Key: node.Key, Children: make([]*manifest.Node, 0, len(node.Children))}
	for _, child := range node.Children {
		if !hidden[child] {
			copied.Children = append(copied.Children, copyWithout(child, hidden))
		}
	}
	return copied
}

// locateField follows a path from the server's validation as far as the file has it. It returns
// the last node reached, the field that it belongs to if any, and the path from that field on.
func locateField(c crd, path string) (node *manifest.Node, f *manifest.Field, rest string) {
	node, rest = c.Root, path
	// The server moves what all versions share to the top.
	for _, keys := range shareable() {
		if after, ok := strings.CutPrefix(path, "spec."+keys[1]); ok && c.spec().Get(keys[1]) == nil {
			path = "spec.versions[0]." + keys[0] + after
		}
	}
	fields := map[*manifest.Node]*manifest.Field{}
	c.walk(func(_ string, f *manifest.Field) bool {
		fields[f.Schema] = f
		return true
	})
	for left := "." + path; ; {
		var next *manifest.Node
		if next, left = stepInto(node, left); next == nil {
			return node, f, rest
		}
		if node = next; fields[node] != nil {
			f, rest = fields[node], strings.TrimPrefix(left, ".")
		}
	}
}

// stepInto returns the child that a path starts with, and the rest of the path.
// Keys may hold dots and brackets, so the longest that fits is taken.
func stepInto(node *manifest.Node, path string) (found *manifest.Node, rest string) {
	for at, child := range node.Children {
		key := child.Key
		if node.Kind == manifest.List {
			key = strconv.Itoa(at)
		}
		for _, step := range []string{"." + key, "[" + key + "]"} {
			after, ok := strings.CutPrefix(path, step)
			if ok && (after == "" || after[0] == '.' || after[0] == '[') && (found == nil || len(after) < len(rest)) {
				found, rest = child, after
			}
		}
	}
	return found, rest
}

// versionHolding returns the one version whose schema has the field, or "".
func versionHolding(c crd, f *manifest.Field) string {
	for _, schema := range c.Schemas() {
		if f != nil && schema.Root == rootOf(f).Schema {
			return versionOf(schema)
		}
	}
	return ""
}
