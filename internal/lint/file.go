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
				f.Fixes = []report.Fix{safeFix("Take the short name out", finding.RemoveNode(d.Root, name.Node))}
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
		Hint:    "Delete it.", Fixes: r.fixInOriginal("Remove the status", status, finding.RemoveNode),
	})
}

// ambiguousScalar finds a bare scalar that YAML readers differ on.
func (r *review) ambiguousScalar() {
	for node := range r.Written.Root.All() {
		if literal, difference := node.Ambiguity(); literal != "" {
			hint := "Quote it."
			if node.Kind != manifest.String || literal != node.Value {
				hint = "If it is text, quote it. Else spell it out."
			}
			r.warn(node, report.Finding{
				Rule: finding.AmbiguousScalar, Subject: placeOf(r.Written.Root, node) + " " + literal,
				Message: fmt.Sprintf("a bare %s: %s", literal, difference), Hint: hint,
				Fixes: r.fixInOriginal("Write it as kubectl reads it", node, finding.RespellNode),
			})
		}
	}
}

// fixInOriginal returns a safe fix for a node of the written CRD. It edits the node that lowering made it from, if there is one.
func (r *review) fixInOriginal(title string, written *manifest.Node, edit func(root, node *manifest.Node) report.Edit) []report.Fix {
	if r.Only != nil {
		return nil
	}
	if finding.KeysTo(r.Original.Root, written) != nil {
		return []report.Fix{safeFix(title, edit(r.Original.Root, written))}
	}
	file, line := written.Position()
	var alike []*manifest.Node
	for node := range r.Original.Root.All() {
		if ownFile, ownLine := node.Position(); ownLine == line && ownFile == file && node.Key == written.Key && node.Equal(written) {
			alike = append(alike, node)
		}
	}
	if len(alike) == 0 {
		return nil
	}
	// One line of flow YAML may hold several that are alike.
	keys := finding.KeysTo(r.Written.Root, written)
	at := slices.IndexFunc(alike, func(node *manifest.Node) bool { return slices.Equal(finding.KeysTo(r.Original.Root, node), keys) })
	if at < 0 && len(alike) > 1 {
		return nil
	}
	return []report.Fix{safeFix(title, edit(r.Original.Root, alike[max(at, 0)]))}
}
