package edit

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// perVersion runs edit on a CRD that has spec.versions, with the keys in each entry as v1 has them.
// v1beta1 refuses a key that is equal in all versions, so afterwards those move to the spec.
// edit must look up any node that it changes.
func perVersion(d crd.Definition, keys []string, edit func()) {
	if d.API() != compat.V1beta1 {
		edit()
		return
	}
	spec, wasImplied := d.Root.Ensure("spec"), len(d.Versions()) == 0
	d.Spread()
	implied := spec.Get("versions").Clone()
	d.Spread(keys...)
	edit()
	d.Gather(keys...)
	if versions := d.Versions(); len(versions) == 0 {
		// The server would bring the last version back from spec.version.
		spec.Delete("version")
	} else if spec.Get("version") != nil {
		put(spec, "version", manifest.NewString(versions[0].Get("name").Text()))
	}
	if wasImplied && implied.Equal(spec.Get("versions")) {
		spec.Delete("versions")
	}
}
