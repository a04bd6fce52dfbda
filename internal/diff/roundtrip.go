package diff

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/report"
)

// compareRoundTrips looks across versions. With no webhook, an object keeps its fields from one
// version to the next, and each version's schema prunes and checks them.
func (p *pair) compareRoundTrips() {
	if p.next.HasWebhook() || !slices.ContainsFunc(p.findings, func(f report.Finding) bool { return f.Effect != report.Docs }) {
		return
	}
	storage := p.next.Storage()
	served := slices.DeleteFunc(p.next.VersionNames(), func(version string) bool { return !p.next.Serves(version) })
	for _, version := range served {
		if p.old.Serves(version) && !p.old.HasWebhook() {
			p.compareStoredFields(version, storage)
		}
		for _, other := range served {
			// Among very many versions, each is compared only with the one that all objects pass through.
			const mostPaired = 8
			if other < version && (len(served) <= mostPaired || other == storage || version == storage) {
				p.compareAgreement(other, version)
			}
		}
	}
}

// conflicts returns what breaks when an object of one version is read as another.
func (p *pair) conflicts(d crd.Definition, from, to string) []change {
	names := d.VersionNames()
	if !slices.Contains(names, from) || !slices.Contains(names, to) || sameSchema(versionOf{d, from}, versionOf{d, to}) {
		return nil
	}
	return slices.DeleteFunc(p.schemaChanges(versionOf{d, from}, versionOf{d, to}), func(ch change) bool { return !ch.breaks() })
}

func pathsOf(changes []change) (paths []string) {
	for _, ch := range changes {
		paths = append(paths, ch.path)
	}
	return paths
}

// compareStoredFields finds the fields that a version could store before, and now loses.
func (p *pair) compareStoredFields(version, storage string) {
	lost := slices.DeleteFunc(p.conflicts(p.next, version, storage), func(ch change) bool { return !ch.altersStored() })
	if len(lost) == 0 {
		return
	}
	known := pathsOf(p.conflicts(p.old, version, p.old.Storage()))
	for _, f := range p.findings {
		if f.Version == version && f.Rule == "field-added" {
			known = append(known, f.Path)
		}
	}
	for _, ch := range lost {
		if !slices.Contains(known, ch.path) {
			impact, message := report.Pruning, "is no longer stored whole: the storage version %s prunes it"
			if ch.impact == report.Defaulting {
				impact, message = ch.impact, "now gets the default of the storage version %s"
			}
			p.add(version, change{
				rule: "round-trip", effect: report.Breaking, impact: impact, path: ch.path, at: ch.at,
				message: fmt.Sprintf(message+", and no webhook converts", storage),
				hint:    fmt.Sprintf("Stop relying on it, unless %s gets the same field or the CRD a conversion webhook.", storage),
			})
		}
	}
}

// compareAgreement warns when two served versions come to differ. No object that works today is
// the worse for it, but one written in either version may not fit the other.
func (p *pair) compareAgreement(a, b string) {
	differences := func(d crd.Definition) []string {
		return union(pathsOf(p.conflicts(d, a, b)), pathsOf(p.conflicts(d, b, a)))
	}
	paths := differences(p.next)
	if len(paths) > 0 && p.old.Serves(a) && p.old.Serves(b) {
		paths = missing(paths, differences(p.old))
	}
	if len(paths) == 0 {
		return
	}
	where := paths[0]
	if len(paths) > 1 {
		where += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	p.add("", change{
		rule: "served-versions", effect: report.Compatible, at: p.next.Version(b),
		message: fmt.Sprintf("the served versions %s and %s now differ at %s, and no webhook converts", a, b, where),
		hint:    "An object written in one version may lose fields, or be refused, in the other.",
	})
}
