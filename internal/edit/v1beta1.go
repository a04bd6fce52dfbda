package edit

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// sharedName returns the key of a v1beta1 spec that stands for a key in all of its versions.
func sharedName(key string) string {
	if key == "schema" {
		return "validation"
	}
	return key
}

func shareable() []string { return []string{"schema", "subresources", "additionalPrinterColumns"} }

// perVersion runs edit on a CRD that has spec.versions, with the keys in each entry as v1 has them.
// v1beta1 refuses a key that is equal in all versions, so afterwards those move to the spec.
// edit must look up any node that it changes.
func perVersion(crd *manifest.Object, keys []string, edit func()) {
	if crd.APIVersion() != manifest.CRDV1beta1 {
		edit()
		return
	}
	spec := crd.Root.Ensure("spec")
	var implied *manifest.Node
	if name := spec.Get("version").Text(); name != "" && len(spec.Get("versions").Items()) == 0 {
		implied = manifest.NewList(mapOf(
			entry{"name", manifest.NewString(name)}, entry{"served", manifest.NewBool(true)}, entry{"storage", manifest.NewBool(true)}))
		spec.Set("versions", implied.Clone())
	}
	for _, key := range keys {
		if shared := spec.Get(sharedName(key)); shared != nil && !shared.Is(manifest.Null) {
			for _, version := range spec.Get("versions").Items() {
				if version.Get(key) == nil {
					version.Set(key, shared.Clone())
				}
			}
		}
	}
	edit()
	versions := spec.Get("versions").Items()
	for _, key := range keys {
		share(spec, versions, key)
	}
	if len(versions) == 0 {
		// The server would bring the last version back from spec.version.
		spec.Delete("version")
	} else if spec.Get("version") != nil {
		put(spec, "version", manifest.NewString(versions[0].Get("name").Text()))
	}
	if implied != nil && implied.Equal(spec.Get("versions")) {
		spec.Delete("versions")
	}
}

// share moves a key to the spec when all versions agree on it, and else leaves it to them.
func share(spec *manifest.Node, versions []*manifest.Node, key string) {
	if len(versions) == 0 {
		return
	}
	first := versions[0].Get(key)
	if first == nil || slices.ContainsFunc(versions[1:], func(v *manifest.Node) bool { return !first.Equal(v.Get(key)) }) {
		if !spec.Get(sharedName(key)).Is(manifest.Null) {
			spec.Delete(sharedName(key))
		}
		return
	}
	for _, version := range versions {
		version.Delete(key)
	}
	put(spec, sharedName(key), first)
}
