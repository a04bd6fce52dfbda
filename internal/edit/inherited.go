package edit

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// defaultRule is the lowering rule that carries a v1beta1 CRD's defaults to v1, or removes them.
const defaultRule = "default"

// withoutInherited keeps the defects that are the patches' own. The others are those that lowering
// mends, since a patch may ask of a v1beta1 CRD what only v1 can say, and those that the input had
// on the releases that the patches have left.
func (r *Run) withoutInherited(defects []defect, patched *subject, oldest compat.Version) []defect {
	isLowered := oldest != 0
	if len(defects) > 0 && isLowered && patched.APIVersion() == manifest.CRDV1beta1 {
		defects = slices.DeleteFunc(defects, func(d defect) bool { return d.Rule == defaultRule })
		if oldest.Serves(compat.V1) && !patched.definition().Prunes() {
			// A conversion webhook needs pruning, which the move to v1 turns on.
			pruning := patched.Clone()
			pruning.Root.Ensure("spec").Set("preserveUnknownFields", manifest.NewBool(false))
			left := r.defects(pruning)
			defects = slices.DeleteFunc(defects, func(d defect) bool { return !slices.ContainsFunc(left, d.same) })
		}
	}
	if len(defects) == 0 {
		return nil
	}
	inherited := defectsOf(r.options.Check(patched.original))
	own := slices.DeleteFunc(slices.Clone(defects), func(d defect) bool { return slices.ContainsFunc(inherited, d.same) })
	if len(own) == 0 && !isLowered {
		// The patch has ruled the old releases out, and nothing will mend the rest.
		return defects
	}
	return own
}
