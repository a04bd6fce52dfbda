package suite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
)

// Patched returns a CRD after the case's initialCRDPatches. As in OpenShift's runner, a step
// of a path may pick a list's item by one of its fields: /spec/versions/name=v1/served.
func (c *Case) Patched(crd *manifest.Object) (_ *manifest.Object, err error) {
	for _, operation := range c.CRDPatches.Items() {
		operation = operation.Clone()
		for _, key := range []string{"path", "from"} {
			if pointer := operation.Get(key); pointer.Is(manifest.String) {
				operation.Set(key, manifest.NewString(withIndexes(crd.Root, pointer.Value)))
			}
		}
		if crd, err = edit.ApplyJSONPatch(crd, manifest.NewList(operation)); err != nil {
			return nil, err
		}
	}
	return crd, nil
}

// withIndexes returns a JSON pointer with the item's index for each key=value.
func withIndexes(node *manifest.Node, pointer string) string {
	steps := strings.Split(pointer, "/")
	for at := 1; at < len(steps); at++ {
		step := strings.NewReplacer("~1", "/", "~0", "~").Replace(steps[at])
		if !node.Is(manifest.List) {
			node = node.Get(step)
			continue
		}
		key, value, _ := strings.Cut(step, "=")
		index, err := strconv.Atoi(step)
		if err != nil {
			index = slices.IndexFunc(node.Children, func(item *manifest.Node) bool { return item.Get(key) != nil && item.Get(key).Value == value })
		}
		if index < 0 || index >= len(node.Children) {
			break
		}
		steps[at], node = strconv.Itoa(index), node.Children[index]
	}
	return strings.Join(steps, "/")
}
