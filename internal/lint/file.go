package lint

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var nameClash = rule{
	name: "name-clash",
	doc: "A short name equals its CRD's own plural or singular, which a fresh install takes and an update that adds it does not; or two CRDs of one group " +
		"ask for one name, and the later is never established; or a short name is another group's name too, and kubectl reaches only one of them.",
	inFile: func(r *run) {
		d := r.Original
		own := slices.IndexFunc(r.Neighbours, func(other crd.Definition) bool { return other.Name() == d.Name() })
		for _, name := range d.Names() {
			for at, other := range r.Neighbours {
				if at == own {
					other = d
				}
				held, ok := other.Holds(name)
				// Of two that clash, the short name is the one to change, and else the later.
				isAtFault := name.IsShort && !held.IsShort || name.IsShort == held.IsShort && at < own
				if !ok || !isAtFault || at != own && other.Name() == d.Name() || other.Group() != d.Group() && !name.IsShort {
					continue
				}
				f := report.Finding{Message: fmt.Sprintf("the %s %s is also the %s of %s, so ", name.Role, name.Text, held.Role, other.Name()), Hint: "Rename one of the two."}
				switch {
				case at == own:
					f.Message = fmt.Sprintf("the short name %s is the CRD's own %s, so an update that adds it leaves NamesAccepted=False", name.Text, held.Role)
				case other.Group() == d.Group():
					f.Message += "the one that is installed later is never established"
				default:
					f.Message += "kubectl reaches only one of them by it"
				}
				if name.IsShort {
					f.Hint = r.removalHint("Take the short name out", name.Node)
				}
				r.warn(name.Node, f)
				break
			}
		}
	},
}

var emptyStatus = rule{
	name: "empty-status",
	doc: "Older generators leave a status of empty values in the CRD. The server fills in its own, so Argo CD shows the CRD out of sync, " +
		"and on some releases a server-side apply conflicts with it. build leaves a file that needs nothing byte for byte, so it takes a patch.",
	inFile: func(r *run) {
		status := r.Written.Root.Get("status")
		if len(status.Entries()) == 0 {
			return
		}
		for node := range status.All() {
			if node.Value != "" {
				return
			}
		}
		r.warn(status, report.Finding{
			Message: "the generator's empty status conflicts under server-side apply, and keeps Argo CD out of sync",
			Hint:    r.patchHint("Delete it by hand, or", removal(r.Written.Root, status)),
		})
	},
}

var ambiguousScalar = rule{
	name: "ambiguous-scalar",
	doc: "A bare scalar that YAML readers differ on: PyYAML refuses = and <<, and retypes 2024-01-01 and 12:30; kubectl reads on, no and y as booleans, " +
		"and 010 as 8. The patch respell: true writes each so that every reader takes it as kubectl does.",
	inFile: func(r *run) {
		for node := range r.Written.Root.All() {
			if literal, difference := node.Ambiguity(); literal != "" {
				what := "Quote it by hand, or"
				if node.Kind != manifest.String || literal != node.Value {
					what = "If it is text, quote it. Else spell it out by hand, or"
				}
				r.warn(node, report.Finding{Message: fmt.Sprintf("a bare %s: %s", literal, difference), Hint: r.patchHint(what, "respell: true")})
			}
		}
	},
}
