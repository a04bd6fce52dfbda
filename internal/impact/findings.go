package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// findingsOn returns a finding for each rule and field among the outcomes, which come worst first.
func (s *Survey) findingsOn(k *kind, object *manifest.Object, outcomes []upgrade.Outcome, isStored bool) (findings []report.Finding) {
	if len(outcomes) == 0 {
		return nil
	}
	metadata := object.Root.Get("metadata")
	// Any text of the object would keep its whole part in memory.
	reference := &report.Object{
		APIVersion: shared(object.APIVersion()), Kind: shared(object.Kind()), Namespace: shared(metadata.Get("namespace").Text()),
		Name: strings.Clone(cmp.Or(object.Name(), metadata.Get("generateName").Text())),
	}
	for _, o := range outcomes {
		f := report.Finding{CRD: k.name, Version: shared(o.Version), Object: reference}
		f.Rule, f.Severity = ruleOf(o.Verdict)
		// A fault of the root has the path ".". A verdict on the object's version has none.
		if len(o.Path) > 0 || o.Verdict.IsFault() {
			f.Path = shared(o.Path.String())
		}
		if slices.ContainsFunc(findings, func(other report.Finding) bool { return other.Rule == f.Rule && other.Path == f.Path }) {
			continue
		}
		f.SetReleases(o.Releases)
		message, hint := describe(k, o)
		f.Message, f.Hint = shared(message), shared(hint)
		if o.Constraint != nil {
			f.Keyword = o.Constraint.Keyword
		}
		place, _ := crd.At(object.Root, o.At)
		if !isStored {
			f.File, f.Line = place.Position()
		} else if o.Constraint != nil {
			f.File, f.Line = o.Constraint.Node.Position()
		}
		if s.ShowValues {
			f.Refusal, f.Detail = quote(o, place)
		}
		if o.Existing {
			f.Severity = report.SeverityInfo
		}
		s.allow(&f, o.Change)
		findings = append(findings, f)
	}
	return findings
}

// shared returns one copy of a text that thousands of findings have.
func shared(text string) string { return unique.Make(text).Value() }

func ruleOf(verdict upgrade.Verdict) (string, report.Severity) {
	rule := "object-" + string(verdict)
	switch rule {
	case finding.ObjectInvalid, finding.ObjectManagers, finding.ObjectNotJudged:
		return rule, report.SeverityWarning
	case finding.ObjectDefaulted:
		return rule, report.SeverityInfo
	}
	return rule, report.SeverityError
}

// allow applies diff.allow. An entry may name the finding's own rule, or diff's rule for the change behind it.
func (s *Survey) allow(f *report.Finding, change string) {
	if f.Severity == report.SeverityInfo {
		return
	}
	for _, rule := range []string{f.Rule, change} {
		asChange := *f
		asChange.Rule, asChange.Effect = rule, report.Breaking
		if s.Allow.Allow(&asChange) {
			f.Allowed, f.Reason, f.Severity = true, asChange.Reason, asChange.Severity
		}
	}
}

// quote returns the server's words, or else the value that is lost. Both may be secret.
func quote(o upgrade.Outcome, place crd.Place) (refusal, detail string) {
	const longest = 200
	if o.Verdict == upgrade.Pruned && len(place) == len(o.At)+1 {
		return "", fmt.Sprintf("%s: %s", o.At, excerpt.Start(string(place.End().JSON()), longest))
	}
	return strings.Clone(o.Refusal()), ""
}

// refusalsOfCRD returns why a cluster that has OLD would not take NEW at all.
func (s *Survey) refusalsOfCRD(k *kind) (findings []report.Finding) {
	if k.old.Object == nil || k.next.Object == nil {
		return nil
	}
	add := func(f report.Finding, at *manifest.Node, change string) {
		f.Severity, f.CRD = report.SeverityError, k.name
		f.File, f.Line = at.Position()
		s.allow(&f, change)
		findings = append(findings, f)
	}
	for _, version := range k.old.VersionNames() {
		if k.old.HasStored(version) && !slices.Contains(k.next.VersionNames(), version) {
			add(report.Finding{
				Rule: finding.StoredVersion, Version: version,
				Message: fmt.Sprintf("NEW drops %s, which the installed CRD lists as stored, so the cluster refuses NEW", version),
				Hint: fmt.Sprintf("Under a CRD that has %s and stores another version, write each object again, and then take %[1]s out of status.storedVersions. "+
					"Or keep %[1]s in NEW, with served: false.", version),
			}, cmp.Or(k.next.Spec("versions"), k.next.Spec()), "version-removed")
		}
	}
	if k.old.Scope() != k.next.Scope() {
		add(report.Finding{
			Rule:    "scope",
			Message: fmt.Sprintf("the scope changes from %s to %s, so the cluster refuses NEW", k.old.Scope(), k.next.Scope()),
			Hint:    "It takes deleting the CRD, which deletes its objects. Back them up first.",
		}, cmp.Or(k.next.Spec("scope"), k.next.Spec()), "scope")
	}
	return findings
}

func passedOver(files []string) report.Finding {
	const mostNamed = 3
	names := strings.Join(files[:min(len(files), mostNamed)], ", ")
	if len(files) > mostNamed {
		names += fmt.Sprintf(" and %d more", len(files)-mostNamed)
	}
	return report.Finding{Rule: finding.PassedOver, Severity: report.SeverityInfo, Message: "no Kubernetes object is in " + names}
}
