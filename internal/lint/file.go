package lint

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// nameClash finds a name that the CRD, or one beside it, already has.
func (r *review) nameClash() {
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
			f := report.Finding{Rule: finding.NameClash, Subject: name.Text, Message: fmt.Sprintf("the %s %s is also the %s of %s, so ", name.Role, name.Text, held.Role, other.Name()), Hint: "Rename one of the two."}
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
}

// emptyStatus finds the status of empty values that older generators write.
func (r *review) emptyStatus() {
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
		Rule:    finding.EmptyStatus,
		Message: "the generator's empty status conflicts under server-side apply, and keeps Argo CD out of sync",
		Hint:    r.patchHint("Delete it by hand, or", removal(r.Written.Root, status)),
	})
}

// ambiguousScalar finds a bare scalar that YAML readers differ on.
func (r *review) ambiguousScalar() {
	for node := range r.Written.Root.All() {
		if literal, difference := node.Ambiguity(); literal != "" {
			what := "Quote it by hand, or"
			if node.Kind != manifest.String || literal != node.Value {
				what = "If it is text, quote it. Else spell it out by hand, or"
			}
			r.warn(node, report.Finding{
				Rule: finding.AmbiguousScalar, Subject: literal,
				Message: fmt.Sprintf("a bare %s: %s", literal, difference), Hint: r.patchHint(what, "respell: true"),
			})
		}
	}
}
