package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// join gives the first CRD of each name the versions of the later ones. It edits only copies.
func join(objects []*manifest.Object) ([]*manifest.Object, error) {
	var joined []*manifest.Object
	var errs []error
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
			errs = append(errs, err)
		} else {
			joined[at] = withVersions(crd.Of(joined[at].Clone()), crd.Of(object.Clone()))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return joined, nil
}

func checkJoin(first, later *manifest.Object) error {
	for _, name := range later.VersionNames() {
		if slices.Contains(first.VersionNames(), name) {
			fault := manifest.ErrorAt(versionNode(later, name), "version %s of %s is defined twice, first at %s", name, later.Name(), where(versionNode(first, name)))
			fault.Hint = "CRDs of one name are joined only when no version repeats. Leave one of them out."
			return fault
		}
	}
	if len(first.VersionNames()) == 0 || len(later.VersionNames()) == 0 {
		return manifest.ErrorAt(later.Root, "%s is also defined at %s, and one of the two has no version", later.Name(), where(first.Root))
	}
	if first.APIVersion() != later.APIVersion() {
		fault := manifest.ErrorAt(later.Root.Get("apiVersion"), "%s is %s here, and cannot be joined with the %s one at %s",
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

func versionNode(object *manifest.Object, name string) *manifest.Node {
	d := crd.Of(object)
	return cmp.Or(d.Version(name).Get("name"), d.Spec("version"))
}

func withVersions(first, later crd.Definition) *manifest.Object {
	first.Spread(crd.SharedKeys()...)
	later.Spread(crd.SharedKeys()...)
	for _, version := range later.Versions() {
		first.Spec("versions").Append(version.Set("storage", manifest.NewBool(false)))
	}
	if first.API() == compat.V1beta1 {
		first.Gather(crd.SharedKeys()...)
	}
	return first.Object
}
