package edit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// snapshot is a CRD as one patch left it.
type snapshot struct {
	patch *Patch
	crd   *manifest.Object
}

// defect is one reason why a CRD is invalid, and the patch that brought it in: nil for the input.
type defect struct {
	report.Finding
	patch *Patch
}

// blame returns an error finding for each defect that the patches left in a CRD. One patch may
// mend what another broke, so only the end counts. To validate a whole CRD is slow: that waits
// until its changed part has failed, and only then does replay run the patches again, for their history.
func (r *Run) blame(subjects []*subject, oldest compat.Version, replay func() []*subject) []report.Finding {
	if r.options.Validate == nil {
		return nil
	}
	var findings []report.Finding
	var replayed []*subject
	for at, subject := range subjects {
		if !subject.changed || len(r.defects(changedPart(subject.original, subject.Object))) == 0 {
			continue
		}
		if replayed == nil {
			replayed = replay()
		}
		defects := slices.DeleteFunc(r.trace(replayed[at]), func(f defect) bool { return f.patch == nil })
		for _, defect := range r.withoutInherited(defects, subject, oldest) {
			findings = append(findings, defect.asFinding(subject.Object))
		}
	}
	return findings
}

// trace follows the defects of a CRD through its history, and returns those that are left.
func (r *Run) trace(crd *subject) []defect {
	before := r.defects(crd.original)
	for _, snapshot := range crd.history {
		after := r.defects(snapshot.crd)
		// Validation goes in stages, and its messages quote values. So a defect that shows just as
		// another goes may be an old one, and stays with whoever brought that other one in.
		culprit := snapshot.patch
		for _, old := range before {
			if old.patch == nil && !slices.ContainsFunc(after, old.same) {
				culprit = nil
			}
		}
		for at := range after {
			after[at].patch = culprit
			if old := slices.IndexFunc(before, after[at].same); old >= 0 {
				after[at].patch = before[old].patch
			}
		}
		before = after
	}
	return before
}

func (f defect) same(other defect) bool { return f.ID() == other.ID() }

func (r *Run) defects(crd *manifest.Object) []defect { return defectsOf(r.options.Validate(crd)) }

func defectsOf(findings []report.Finding) (defects []defect) {
	for _, f := range findings {
		if f.Severity == report.SeverityError {
			f.CRD = "" // a patch may rename it
			defects = append(defects, defect{Finding: f})
		}
	}
	return defects
}

func (f defect) asFinding(crd *manifest.Object) report.Finding {
	message := fmt.Sprintf("this %s leaves the CRD invalid: %s", f.patch.title(), f.Message)
	blamed := f.patch.finding(report.SeverityError, site{crd, f.Version, f.Path}, message)
	blamed.Hint = "Change the patch, or add one after it that mends this."
	if f.Rule == finding.Input {
		// The hint of a malformed CRD, such as the keyword that was meant, holds for the patch too.
		blamed.Hint = cmp.Or(f.Hint, blamed.Hint)
	}
	return blamed
}

func (p *Patch) title() string {
	switch {
	case p.Path != "":
		return "kustomize patch (" + p.Path + ")"
	case p.Patch != "":
		return "kustomize patch"
	}
	return p.operation.name + " patch"
}
