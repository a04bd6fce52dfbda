package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Upgrade is an earlier set of CRDs.
type Upgrade struct {
	// From names the set in findings.
	From string
	CRDs []*cases.CRD
	// History are the sets before it, the oldest first. The server goes through each, so stored versions pile up.
	History []Upgrade
	// Allow are the entries of diff.allow.
	Allow []finding.Allowance
	// IsVariant is set for the trial's own CRDs, as they were built for older releases.
	IsVariant bool
}

// crdUpgrade is one CRD on its way through an upgrade.
type crdUpgrade struct {
	trial   *Trial
	session *session
	from    string
	// old is the CRD that the server has, or nil, and next the trial's.
	old, next   *cases.CRD
	objects     []storedObject
	readability readability
	// untried has a warning for each change that no stored object shows.
	untried []report.Finding
	// isPartial is set where some objects could not be tried, for want of the webhook.
	isPartial bool
}

// try takes the server through the earlier CRDs and fills them. It then applies those that
// passed a fresh install over them, and reads and updates each object.
func (u Upgrade) try(ctx context.Context, t *Trial, s *session, passed []installed) error {
	if err := s.clear(ctx); err != nil {
		return err
	}
	var all []*crdUpgrade
	for _, d := range passed {
		all = append(all, &crdUpgrade{trial: t, session: s, from: u.From, next: d.CRD, readability: d.readability})
	}
	for _, release := range append(slices.Clip(u.History), u) {
		if err := release.install(ctx, s, all); err != nil {
			return err
		}
	}
	all = slices.DeleteFunc(all, func(c *crdUpgrade) bool { return c.old == nil })
	counts := report.Upgrade{From: u.From, CRDs: len(all)}
	for _, c := range all {
		counts.Objects += len(c.objects)
	}
	s.results.counts.Upgrades = append(s.results.counts.Upgrades, counts)
	return each(ctx, all, func(ctx context.Context, c *crdUpgrade) error {
		findings, err := c.finish(ctx, len(u.History) == 0 && !u.IsVariant)
		if err == nil && len(findings) > 0 && len(u.Allow) > 0 {
			err = c.allowChanges(u.Allow, findings)
		}
		s.results.add(findings...)
		return err
	})
}

// install creates the CRDs of an earlier release, or applies them over the one before, and stores their objects.
func (u Upgrade) install(ctx context.Context, s *session, all []*crdUpgrade) error {
	notTried := func(findings []report.Finding) {
		errors := slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Severity != report.SeverityError })
		for _, own := range groupBy(errors, func(f report.Finding) string { return f.CRD }) {
			own[0].Rule, own[0].Message = finding.UpgradeNotTried, "the upgrade from "+u.From+" was not tried, as its own install failed: "+own[0].Message
			s.results.add(cases.Warning(own[0], ""))
		}
	}
	var fresh []*cases.CRD
	for _, c := range all {
		if d := cases.Named(u.CRDs, c.next.Name()); d != nil && c.old == nil {
			fresh = append(fresh, d)
		}
	}
	created, findings, err := s.install(ctx, fresh, false)
	notTried(findings)
	if err != nil {
		return err
	}
	return each(ctx, all, func(ctx context.Context, c *crdUpgrade) error {
		d := cases.Named(u.CRDs, c.next.Name())
		if d == nil || c.old == nil && !slices.ContainsFunc(created, func(own installed) bool { return own.CRD == d }) {
			return nil
		}
		if c.old != nil {
			if findings, err := c.apply(ctx, d, "the release before it"); err != nil || len(findings) > 0 {
				notTried(findings)
				return err
			}
		}
		c.old = d
		if err := s.arrange(ctx, d, s.asBuilt(d)); err != nil {
			return err
		}
		return c.fill(ctx)
	})
}

// lacksWebhook reports whether only the storage version holds an object whole.
func (c *crdUpgrade) lacksWebhook() bool {
	return c.session.webhook == nil && (c.old.HasWebhook() || c.next.HasWebhook())
}

// readable returns the versions of a CRD in which the stored objects can be read.
func (c *crdUpgrade) readable(d *cases.CRD) []string {
	return slices.DeleteFunc(d.Served(), func(version string) bool { return c.lacksWebhook() && version != c.old.Storage() })
}

// apply applies a CRD over the one that the server has, as kubectl does, and reads its conditions.
func (c *crdUpgrade) apply(ctx context.Context, d *cases.CRD, from string) ([]report.Finding, error) {
	api := c.session.Client
	stored, err := api.Fetch(ctx, client.PathOf(d.Object))
	if err != nil {
		return nil, err
	}
	// The server must never call the address that the CRD ships with.
	previous, sent := c.old.Clone(), d.Clone()
	c.session.asBuilt(d).applyTo(sent.Root.Get("spec"), d)
	if conversion := stored.Get("spec", "conversion"); c.old.HasWebhook() && conversion != nil {
		previous.Root.Get("spec").Set("conversion", conversion.Clone())
	}
	reply, err := api.Apply(ctx, previous, sent, stored)
	if err != nil {
		return nil, err
	}
	if reply.Refusal != nil {
		findings := refusals(d, finding.UpgradeRefused, "the server refused the CRD as an update of "+from, reply.Refusal)
		for _, version := range stored.Get("status", "storedVersions").Texts() {
			for at := range findings {
				if !slices.Contains(d.VersionNames(), version) {
					findings[at].Version, findings[at].Hint = version, keepVersion("Clusters have stored objects as %s.", version)
				}
			}
		}
		return findings, nil
	}
	c.session.note(d, true)
	// The controller that accepts names also accepts the marker's, in the order of their changes.
	if err := api.Settle(ctx); err != nil {
		return nil, err
	}
	_, obstacle, err := api.AwaitEstablished(ctx, d.Object)
	if obstacle == "" {
		return nil, err
	}
	return []report.Finding{cases.WithHint(d.Failure("spec.names", finding.UpgradeRefused, "after the update from "+from+", the server does not accept the CRD's names: "+obstacle),
		"A short name must differ from the plural and the singular, and from those of the group's other CRDs.")}, err
}

func keepVersion(why, version string) string {
	return fmt.Sprintf(why+" Keep that version; the patch `addVersion: %[1]s` adds it unserved.", version)
}

// finish applies the trial's CRD, and returns what became of it and of its objects.
// With isOnlyRelease, a release before the old one may have stored any of its versions.
func (c *crdUpgrade) finish(ctx context.Context, isOnlyRelease bool) ([]report.Finding, error) {
	old, d := c.old, c.next
	for _, o := range c.objects {
		for _, version := range c.readable(old) {
			got, err := c.session.read(ctx, o.In(old, version), o.stored)
			if err != nil {
				return nil, err
			}
			o.before[version] = got.Stored
		}
	}
	findings, err := c.apply(ctx, d, c.from)
	if err != nil || len(findings) > 0 {
		return findings, err
	}
	for _, version := range old.VersionNames() {
		if isOnlyRelease && !slices.Contains(d.VersionNames(), version) {
			f := d.Failure("spec.versions", finding.UpgradeVersion, fmt.Sprintf("%s lists the version %s, and the CRD no longer does", c.from, version))
			f.Version = version
			findings = append(findings, cases.Warning(f, keepVersion("A cluster where an earlier release stored %s refuses this update; repeat --upgrade-from to try that.", version)))
		}
	}
	findings = append(findings, c.untried...)
	notTried := func(why string) []report.Finding {
		return append(findings, cases.Warning(d.Failure("", finding.UpgradeNotTried, "the upgrade from "+c.from+" "+why), ""))
	}
	switch {
	case len(c.readable(d)) == 0:
		return notTried("was tried on no object: none can be read in a version that is served, with no webhook running"), nil
	case len(c.objects) == 0:
		return notTried("was tried on no object: none was found that the earlier CRD stores; give one with --valid"), nil
	case c.isPartial:
		findings = notTried(fmt.Sprintf("was not tried in full: objects move from %s to %s through a webhook; give --webhook-command", old.Storage(), d.Storage()))
	}
	after := c.session.asBuilt(d)
	if c.lacksWebhook() {
		after.storage = old.Storage()
	}
	if err := c.session.arrange(ctx, d, after); err != nil {
		return nil, err
	}
	found, err := c.revisitAll(ctx)
	return append(findings, found...), err
}

// allowChanges excuses the findings that come from a change which diff.allow covers.
func (c *crdUpgrade) allowChanges(entries []finding.Allowance, findings []report.Finding) error {
	changes, err := c.trial.Generator.Changes(c.old, c.next)
	changes, pair := slices.Clone(changes), []*manifest.Object{c.old.Original.Object, c.next.Original.Object}
	// It is for diff to say which of its entries are unused.
	new(finding.Policy).List(finding.DiffAllow, entries, pair).AllowEach(changes)
	for at := range findings {
		f := &findings[at]
		if covering := slices.IndexFunc(changes, func(change report.Finding) bool { return change.Allowed && comesFrom(*f, change) }); covering >= 0 {
			f.Severity, f.Allowed, f.Reason, f.Hint = report.SeverityInfo, true, changes[covering].Reason, ""
		}
	}
	return err
}

// comesFrom reports whether a change that diff found accounts for a finding of an upgrade.
func comesFrom(f, change report.Finding) bool {
	switch {
	case change.Effect != report.Breaking && change.Effect != report.Unknown:
		return false
	case f.Rule == finding.UpgradeVersion || f.Rule == finding.UpgradeRefused:
		return change.Rule == "version-removed" && change.Version == f.Version
	case f.Rule == finding.UpgradePruned && change.Impact == report.Validation && change.Rule != "type":
		return false
	}
	changed, err := manifest.ParsePath(change.Path)
	path, _ := manifest.ParsePath(f.Path) // a finding with no path is about the root
	return (f.Rule == finding.UpgradePruned || f.Rule == finding.UpgradeObject) && change.Path != "" && err == nil && changed.Covers(path)
}
