package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/report"
)

func (p *pair) compareVersions() {
	old, next := p.old.VersionNames(), p.next.VersionNames()
	if before, after := p.old.Storage(), p.next.Storage(); before != after {
		p.add(after, change{
			rule: "storage", effect: report.Compatible, message: fromTo("storage version", before, after), at: p.next.Version(after).Get("storage"),
			hint: fmt.Sprintf("Objects stay stored as %s until they are written again. Rewrite them before a release removes it.", before),
		})
	}
	for _, version := range union(old, next) {
		switch {
		case !slices.Contains(next, version):
			p.removeVersion(version)
		case !slices.Contains(old, version):
			message := "version added"
			if !p.next.Serves(version) {
				message += ", and not served"
			}
			p.add(version, change{rule: "version-added", effect: report.Compatible, message: message, at: p.next.Version(version)})
		default:
			p.compareServing(version)
			p.compareContent(version)
		}
	}
}

func (p *pair) removeVersion(version string) {
	const migrate = "A cluster that ever stored it refuses the update, until its objects are rewritten and it is taken out of status.storedVersions."
	ch := change{
		rule: "version-removed", effect: report.Breaking, impact: report.Serving, at: p.next.Spec("versions"),
		message: "version removed", hint: fmt.Sprintf("Move manifests and clients to %s. %s", p.next.Storage(), migrate),
	}
	if p.old.HasStored(version) {
		ch.message = "version removed, though objects are stored in it"
	} else if !p.old.Serves(version) {
		ch.effect, ch.message, ch.hint = report.Unknown, "version removed; it was not served, but may once have been stored", migrate
	}
	p.add(version, ch)
}

func (p *pair) compareServing(version string) {
	old, next := p.old.Version(version), p.next.Version(version)
	switch before, after := p.old.Serves(version), p.next.Serves(version); {
	case before && !after:
		p.add(version, change{
			rule: "served", effect: report.Breaking, impact: report.Serving, message: "version is no longer served", at: next.Get("served"),
			hint: beforeUpgrading("move manifests and clients to a version that is served"),
		})
	case after && !before:
		p.add(version, change{rule: "served", effect: report.Compatible, message: "version is now served", at: next.Get("served")})
	}
	ch := change{rule: "deprecated", effect: report.Compatible, at: cmp.Or(next.Get("deprecated"), next)}
	switch before, after := old.Get("deprecated").IsTrue(), next.Get("deprecated").IsTrue(); {
	case after && !before:
		ch.message, ch.hint = "version is now deprecated", "Clients that use it get a warning. Plan the move to another version."
	case before && !after:
		ch.message = "version is no longer deprecated"
	case prose(old.Get("deprecationWarning")) != prose(next.Get("deprecationWarning")):
		ch.effect, ch.message = report.Docs, "deprecation warning changed"
	default:
		return
	}
	p.add(version, ch)
}

func (p *pair) compareContent(version string) {
	changes := slices.Concat(p.subresourceChanges(version), p.columnChanges(version), p.selectableChanges(version))
	if !sameSchema(versionOf{p.old, version}, versionOf{p.next, version}) {
		changes = append(changes, p.changesOnReleases(version)...)
	}
	served := p.old.Serves(version) && p.next.Serves(version)
	// The storage version's schema prunes and defaults what is read through any other.
	stores := p.old.HasStored(version) || p.next.Storage() == version
	for _, ch := range changes {
		if p.ctx.Err() != nil {
			return
		}
		if !served {
			ch.goals = nil
		}
		alters := ch.altersStored() || ch.impact == report.Defaulting
		switch {
		case served, !ch.breaks(), stores && alters:
		case p.old.Serves(version):
			continue // That it is no longer served says it all.
		case alters:
			ch.effect, ch.message = report.Unknown, ch.message+"; the version was not served, but may once have been stored"
			ch.hint = "Before upgrading, rewrite any object that is still stored in it."
		default:
			ch.effect, ch.impact, ch.hint, ch.message = report.Compatible, "", "", ch.message+"; the version was not served"
		}
		p.add(version, ch)
	}
}

func sameSchema(a, b versionOf) bool {
	return a.crd.Prunes() == b.crd.Prunes() && a.crd.Schema(a.version).Equal(b.crd.Schema(b.version))
}

func (p *pair) schemaChanges(from, to versionOf) []change {
	old, next := p.validator(from.crd, from.version), p.validator(to.crd, to.version)
	if old == nil || next == nil {
		return nil
	}
	return p.compareSchemas(old.Schema, next.Schema)
}
