package edit

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/admit"
	"github.com/crdpatch/crdpatch/manifest"
)

// defaultRule is the lowering rule that carries a v1beta1 CRD's defaults to v1, or removes them.
const defaultRule = "default"

// excuse leaves out the faults that are not a patch's own: those that the input had in waiting,
// and those that lowering settles, since a patch may ask of a v1beta1 CRD what only v1 can say.
func (r *Run) excuse(faults []fault, crd *subject, oldest compat.Version) []fault {
	isLowered := oldest != 0
	if len(faults) > 0 && isLowered && crd.APIVersion() == manifest.CRDV1beta1 {
		faults = slices.DeleteFunc(faults, func(f fault) bool { return f.Rule == defaultRule })
		if oldest.Serves(compat.V1) && admit.NeverPrunes(crd.Object) {
			// A conversion webhook needs pruning, which the move to v1 turns on.
			pruning := r.faultsWith(crd.Object, "preserveUnknownFields", manifest.NewBool(false))
			faults = slices.DeleteFunc(faults, func(f fault) bool { return !slices.ContainsFunc(pruning, f.same) })
		}
	}
	if len(faults) == 0 {
		return nil
	}
	// An input that only old releases accept has faults on the newest. Validate lists
	// those only when every release has some, so give them all one.
	latent := r.faultsWith(crd.original, "scope", manifest.NewString("Neither"))
	own := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return slices.ContainsFunc(latent, f.same) })
	if len(own) == 0 && !isLowered {
		// The patch has ruled the old releases out, and nothing will mend the rest.
		return faults
	}
	return own
}

// faultsWith returns the faults that a CRD would have with another value in its spec.
func (r *Run) faultsWith(crd *manifest.Object, key string, value *manifest.Node) []fault {
	changed := crd.Clone()
	changed.Root.Ensure("spec").Set(key, value)
	return r.faults(changed)
}
