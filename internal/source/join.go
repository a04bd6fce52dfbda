package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// join gives the first CRD of each name the versions of the later ones. It edits only copies.
func join(objects []*manifest.Object) ([]*manifest.Object, error) {
	var joined []*manifest.Object
	var faults []error
	places := map[string]int{}
	for _, object := range objects {
		if !object.IsCRD() || object.Name() == "" {
			joined = append(joined, object)
			continue
		}
		at, isTaken := places[object.Name()]
		if !isTaken {
			places[object.Name()] = len(joined)
			joined = append(joined, object)
		} else if err := checkJoin(joined[at], object); err != nil {
			faults = append(faults, err)
		} else {
			joined[at] = withVersions(joined[at].Clone(), object.Clone())
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return joined, nil
}

func checkJoin(first, later *manifest.Object) error {
	for _, name := range later.VersionNames() {
		if slices.Contains(first.VersionNames(), name) {
			fault := errorAt(versionNode(later, name), "version %s of %s is defined twice, first at %s", name, later.Name(), where(versionNode(first, name)))
			fault.Hint = "CRDs of one name are joined only when no version repeats. Leave one of them out."
			return fault
		}
	}
	if len(first.VersionNames()) == 0 || len(later.VersionNames()) == 0 {
		return errorAt(later.Root, "%s is also defined at %s, and one of the two has no version", later.Name(), where(first.Root))
	}
	if first.APIVersion() != later.APIVersion() {
		fault := errorAt(later.Root.Get("apiVersion"), "%s is %s here, and cannot be joined with the %s one at %s",
			later.Name(), later.APIVersion(), first.APIVersion(), where(first.Root))
		fault.Hint = "The two keep different fields. Convert one first, with `crdpatch build --target`."
		return fault
	}
	return nil
}

func where(n *manifest.Node) string {
	file, line := n.Position()
	return fmt.Sprintf("%s:%d", file, line)
}

func versionNode(crd *manifest.Object, name string) *manifest.Node {
	for _, version := range crd.Root.Get("spec", "versions").Items() {
		if version.Get("name").Text() == name {
			return version.Get("name")
		}
	}
	return crd.Root.Get("spec", "version")
}

// sharedKeys maps what a v1beta1 CRD may state for all versions to its key within one.
var sharedKeys = [][2]string{{"validation", "schema"}, {"subresources", "subresources"}, {"additionalPrinterColumns", "additionalPrinterColumns"}}

func withVersions(first, later *manifest.Object) *manifest.Object {
	spec, laterSpec := first.Root.Get("spec"), later.Root.Get("spec")
	versions, added := ownVersions(spec), ownVersions(laterSpec)
	for _, version := range added.Items() {
		version.Set("storage", manifest.NewBool(false))
	}
	versions.Append(added.Items()...)
	if first.APIVersion() == manifest.CRDV1beta1 {
		shareEqualKeys(spec, versions.Items())
	}
	return first
}

// ownVersions returns spec.versions, after moving into each version what v1beta1 states for all.
func ownVersions(spec *manifest.Node) *manifest.Node {
	if len(spec.Get("versions").Items()) == 0 {
		spec.Set("versions", manifest.NewList(manifest.NewMap().Set("name", manifest.NewString(spec.Get("version").Text())).
			Set("served", manifest.NewBool(true)).Set("storage", manifest.NewBool(true))))
	}
	versions := spec.Get("versions")
	for _, keys := range sharedKeys {
		shared := spec.Delete(keys[0])
		for _, version := range versions.Items() {
			if shared != nil && version.Get(keys[1]) == nil {
				version.Set(keys[1], shared.Clone())
			}
		}
	}
	return versions
}

// shareEqualKeys undoes ownVersions where all versions agree, since v1beta1 refuses them otherwise.
func shareEqualKeys(spec *manifest.Node, versions []*manifest.Node) {
	for _, keys := range sharedKeys {
		shared := versions[0].Get(keys[1])
		differs := func(version *manifest.Node) bool { return !shared.Equal(version.Get(keys[1])) }
		if shared == nil || slices.ContainsFunc(versions, differs) {
			continue
		}
		for _, version := range versions {
			version.Delete(keys[1])
		}
		spec.Set(keys[0], shared)
	}
}
