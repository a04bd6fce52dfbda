package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Upgrade is an earlier set of CRDs.
type Upgrade struct {
	// From names the set in findings.
	From string
	CRDs []*manifest.Object
	// History are the sets before it, the oldest first. The server goes through each, so stored versions pile up.
	History []Upgrade

	// originals are the CRDs before lowering, from which objects are made.
	originals []*definition
	allow     []config.Allowance
	// isVariant is set for the trial's own CRDs, as they were built for older releases.
	isVariant bool
}

// lineage is one CRD on its way through an upgrade.
type lineage struct {
	next *definition
	// now is the CRD that the server has, or nil.
	now       *definition
	residents []resident
	// isLeftOut is set where some objects could not be tried, for want of the webhook.
	isLeftOut bool
}

// resident is an object that was stored under an earlier CRD.
type resident struct {
	sample
	stored *manifest.Node
	// before is the object in each version that could be read before the upgrade.
	before map[string]*manifest.Node
}

// tryUpgrade takes the server through the earlier CRDs and fills them. It then applies those that
// passed a fresh install over them, and reads and updates each object.
func (r *run) tryUpgrade(ctx context.Context, upgrade Upgrade, passed []installation) error {
	if err := r.clear(ctx); err != nil {
		return err
	}
	lineages := make([]*lineage, len(passed))
	for at, d := range passed {
		lineages[at] = &lineage{next: d.definition}
	}
	for _, release := range append(slices.Clip(upgrade.History), upgrade) {
		if err := r.moveTo(ctx, release, lineages); err != nil {
			return err
		}
	}
	lineages = slices.DeleteFunc(lineages, func(l *lineage) bool { return l.now == nil })
	counts := report.Upgrade{From: upgrade.From, CRDs: len(lineages)}
	for _, l := range lineages {
		counts.Objects += len(l.residents)
	}
	r.result.Upgrades = append(r.result.Upgrades, counts)
	return each(ctx, lineages, func(ctx context.Context, l *lineage) error {
		old := l.now
		findings, err := r.finishUpgrade(ctx, upgrade, l)
		if err == nil && len(findings) > 0 && len(upgrade.allow) > 0 {
			err = r.allowChanges(ctx, upgrade, old, findings)
		}
		r.add(findings...)
		return err
	})
}

// moveTo installs an earlier release, or applies it over the one before, and stores its objects.
func (r *run) moveTo(ctx context.Context, release Upgrade, lineages []*lineage) error {
	notTried := func(findings ...report.Finding) {
		if at := slices.IndexFunc(findings, func(f report.Finding) bool { return f.Severity == report.SeverityError }); at >= 0 {
			finding := asWarning(findings[at])
			finding.Rule, finding.Message = verifyrule.UpgradeNotTried, "the upgrade from "+release.From+" was not tried, as its own install failed: "+finding.Message
			r.add(finding)
		}
	}
	crds := definitions(release.CRDs)
	var fresh []*definition
	for _, l := range lineages {
		if d := named(crds, l.next.Name()); d != nil && l.now == nil {
			fresh = append(fresh, d)
		}
	}
	installed, err := r.install(ctx, fresh, notTried)
	if err != nil {
		return err
	}
	return each(ctx, lineages, func(ctx context.Context, l *lineage) error {
		d := named(crds, l.next.Name())
		if _, isFresh := installationOf(installed, l.next.Name()); d == nil || l.now == nil && !isFresh {
			return nil
		} else if !isFresh {
			if findings, err := r.applyOver(ctx, l.now, d, "the release before it"); err != nil || report.Failed(findings) {
				notTried(findings...)
				return err
			}
		}
		l.now = d
		if err := r.rearrange(ctx, d, arrangement{storage: d.Storage(), hook: r.server.webhook}, false); err != nil {
			return err
		}
		return r.moveIn(ctx, l, cmp.Or(named(release.originals, d.Name()), d))
	})
}

// moveIn stores objects made from the earlier schemas, and the valid samples. One that the earlier CRD refuses was in nobody's cluster.
func (r *run) moveIn(ctx context.Context, l *lineage, original *definition) error {
	old := l.now
	var samples []sample
	for _, version := range old.Served() {
		if slices.Contains(original.VersionNames(), version) {
			made := original.specimensOf(version, r.Valid)
			for _, body := range slices.Concat(made.full(), made.smallest()) {
				samples = append(samples, generatedSample(old, body))
			}
		}
	}
	for _, object := range r.Valid {
		if s := newSample(old, object, true); old.Defines(object) && len(old.Served()) > 0 {
			s.body.Get("metadata").Delete("finalizers") // they would keep the CRD from being removed
			if !old.Serves(s.version) && !l.next.HasWebhook() {
				s = s.in(old, old.Served()[0])
			}
			samples = append(samples, s)
		}
	}
	// Without the webhook, only the storage version holds an object whole.
	if r.server.webhook == nil && (old.HasWebhook() || l.next.HasWebhook()) {
		samples = slices.DeleteFunc(samples, func(s sample) bool { return s.version != old.Storage() })
		l.isLeftOut = old.Storage() != l.next.Storage()
	}
	if err := r.prepare(ctx, samples); err != nil {
		return err
	}
	for _, s := range samples {
		// A rule may fix the name. The first such object then keeps it.
		unique := s
		unique.body = client.Fresh(s.body)
		unique.body.Get("metadata").Set("name", manifest.NewString(fmt.Sprintf("%s-%d", cmp.Or(s.name(), "sample"), len(l.residents))))
		tries := []sample{s, unique}
		if s.isGenerated {
			slices.Reverse(tries)
		}
		for _, try := range tries {
			result, err := r.store(ctx, try)
			if err != nil {
				return err
			} else if result.stored != nil {
				l.residents = append(l.residents, resident{sample: try, stored: result.stored})
				break
			}
		}
	}
	return nil
}

// applyOver applies a CRD over an earlier one as kubectl does, and reads its conditions.
func (r *run) applyOver(ctx context.Context, old, d *definition, from string) ([]report.Finding, error) {
	stored, err := r.client.Fetch(ctx, client.PathOf(d.Object))
	if err != nil {
		return nil, err
	}
	// The server must never call the address that the CRD ships with.
	sent := d.Clone()
	arrangement{storage: d.Storage(), hook: r.server.webhook}.applyTo(sent.Root.Get("spec"), d)
	previous := old.Clone()
	if conversion := stored.Get("spec", "conversion"); old.HasWebhook() && conversion != nil {
		previous.Root.Get("spec").Set("conversion", conversion.Clone())
	}
	reply, err := r.client.Apply(ctx, previous, sent, stored)
	if err != nil {
		return nil, err
	} else if reply.Refusal != nil {
		findings := refusals(d, verifyrule.UpgradeRefused, "the server refused the CRD as an update of "+from, reply.Refusal)
		for _, version := range stored.Get("status", "storedVersions").Texts() {
			for at := range findings {
				if !slices.Contains(d.VersionNames(), version) {
					findings[at].Version, findings[at].Hint = version, keepVersion("Clusters have stored objects as %s.", version)
				}
			}
		}
		return findings, nil
	}
	// The controller that accepts names also accepts the marker's, in the order of their changes.
	if err := r.client.Settle(ctx); err != nil {
		return nil, err
	}
	_, obstacle, err := r.client.AwaitEstablished(ctx, d.Object)
	if obstacle == "" {
		return nil, err
	}
	return []report.Finding{withHint(d.failureAt(d.locate("spec.names"), verifyrule.UpgradeRefused, "after the update from "+from+", the server does not accept the CRD's names: "+obstacle),
		"A short name must differ from the plural and the singular, and from those of the group's other CRDs.")}, err
}

func keepVersion(why, version string) string {
	return fmt.Sprintf(why+" Keep that version; the patch `addVersion: %[1]s` adds it unserved.", version)
}

// finishUpgrade applies the trial's CRD, and returns what became of it and of its objects.
func (r *run) finishUpgrade(ctx context.Context, upgrade Upgrade, l *lineage) (findings []report.Finding, err error) {
	old, d := l.now, l.next
	isOff := r.server.webhook == nil && (old.HasWebhook() || d.HasWebhook())
	readable := func(d *definition) []string {
		return slices.DeleteFunc(d.Served(), func(version string) bool { return isOff && version != old.Storage() })
	}
	for at, object := range l.residents {
		l.residents[at].before = map[string]*manifest.Node{}
		for _, version := range readable(old) {
			if l.residents[at].before[version], _, err = r.read(ctx, object.in(old, version).pathOf(object.stored)); err != nil {
				return nil, err
			}
		}
	}
	if findings, err = r.applyOver(ctx, old, d, upgrade.From); err != nil || len(findings) > 0 {
		return findings, err
	}
	for _, version := range old.VersionNames() {
		if len(upgrade.History) == 0 && !upgrade.isVariant && !slices.Contains(d.VersionNames(), version) {
			finding := d.failureAt(d.locate("spec.versions"), verifyrule.UpgradeVersion, fmt.Sprintf("%s lists the version %s, and the CRD no longer does", upgrade.From, version))
			finding.Version, finding.Hint = version, keepVersion("A cluster where an earlier release stored %s refuses this update; repeat --upgrade-from to try that.", version)
			findings = append(findings, asWarning(finding))
		}
	}
	notTried := func(why string) {
		findings = append(findings, asWarning(d.failure(verifyrule.UpgradeNotTried, "the upgrade from "+upgrade.From+" "+why)))
	}
	after := arrangement{storage: d.Storage(), hook: r.server.webhook}
	if isOff {
		after.storage = old.Storage()
	}
	switch {
	case len(readable(d)) == 0:
		notTried("was tried on no object: none can be read in a version that is served, with no webhook running")
		return findings, nil
	case len(l.residents) == 0:
		notTried("was tried on no object: none was found that the earlier CRD stores; give one with --valid")
	case l.isLeftOut:
		notTried(fmt.Sprintf("was not tried in full: objects move from %s to %s through a webhook; give --webhook-command", old.Storage(), d.Storage()))
	}
	if err := r.rearrange(ctx, d, after, false); err != nil {
		return nil, err
	}
	seen := map[[3]string]bool{}
	generated, own := partition(l.residents, func(object resident) bool { return object.isGenerated })
	for _, object := range append(own, generated...) {
		found, err := r.revisit(ctx, upgrade.From, object, d, readable(d))
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			// Many generated objects have each field, and the user's samples, which come first, say it best.
			if key := [3]string{f.Rule, f.Version, strings.TrimPrefix(f.Message, object.title)}; !object.isGenerated || !seen[key] {
				seen[key], findings = true, append(findings, f)
			}
		}
	}
	return findings, nil
}

// revisit reads an object in each version, updates it, and reads it again.
func (r *run) revisit(ctx context.Context, from string, object resident, d *definition, versions []string) (findings []report.Finding, err error) {
	own := object.in(d, versions[0])
	if slices.Contains(versions, object.version) {
		own = object.in(d, object.version)
	}
	refused := func(s sample, step string, refusal *metav1.Status) []report.Finding {
		rule := verifyrule.UpgradeObject
		if strings.Contains(refusal.Message, "conversion webhook") {
			rule = verifyrule.ConversionFailed
		}
		return s.placed(sampleRefusals(s, rule, fmt.Sprintf("%s cannot be %s as %s after the upgrade from %s", s.title, step, s.version, from), refusal))
	}
	for _, isUpdated := range []bool{false, true} {
		for _, version := range versions {
			s, before := object.in(d, version), object.before[version]
			now, refusal, err := r.read(ctx, s.pathOf(object.stored))
			if refusal != nil {
				return refused(s, "read", refusal), nil
			}
			// Where its own version is gone and nothing converts, the object's next home must have room for it.
			if before == nil && version == own.version && !d.HasWebhook() {
				before = object.before[object.version]
			}
			if err == nil && before != nil {
				var lost []report.Finding
				lost, err = r.lostInUpgrade(from, object, s, before, now)
				findings = append(findings, lost...)
			}
			if err != nil {
				return nil, err
			}
		}
		if isUpdated || len(findings) > 0 {
			break
		}
		if refusal, err := r.touch(ctx, own, object.stored); err != nil || refusal != nil {
			if refusal != nil {
				findings = refused(own, "updated", refusal)
			}
			return findings, err
		}
	}
	return findings, nil
}

func (r *run) lostInUpgrade(from string, object resident, s sample, before, now *manifest.Node) (findings []report.Finding, err error) {
	before = client.Fresh(before).Set("apiVersion", s.body.Get("apiVersion").Clone())
	earlier := cmp.Or(object.definition.Schema(s.version), object.definition.Schema(object.version))
	losses, err := r.lostFields(s, before, now)
	for _, lost := range losses {
		if s.definition.HasWebhook() && r.server.webhook != nil && r.isHarmless(s, lost.gap) {
			continue
		}
		place, _ := crd.Follow(s.body, lost.sent.String())
		finding := s.failureAt(lost.sent, verifyrule.UpgradePruned, fmt.Sprintf("%s loses data in the upgrade from %s: %s %s", s.title, from, lost.sent, lost.fate("is pruned")))
		finding.File, finding.Line = place.Position()
		if _, schemas := lost.sent.Field(earlier); s.isGenerated && schemas[len(schemas)-1] == nil {
			finding.Hint = "The earlier CRD kept fields that it did not declare, and this one stands for any of them."
			// Objects seldom have such fields beside spec and status.
			if len(schemas) == 2 && earlier.Get(crd.XPreserve).IsTrue() {
				finding = asWarning(finding)
			}
		}
		findings = append(findings, finding)
	}
	return s.placed(findings), err
}

// placed puts the findings about a generated object, which is in no file, on the CRD's nearest field.
func (s sample) placed(findings []report.Finding) []report.Finding {
	for at, f := range findings {
		if path, _ := manifest.ParsePath(f.Path); s.isGenerated {
			near := s.definition.failureAtField(s.version, path, "", "")
			findings[at].File, findings[at].Line, findings[at].Witness = near.File, near.Line, s.body.JSON()
		}
	}
	return findings
}

// allowChanges excuses the findings that come from a change which diff.allow covers.
func (r *run) allowChanges(ctx context.Context, upgrade Upgrade, old *definition, findings []report.Finding) error {
	pair := []*manifest.Object{cmp.Or(named(upgrade.originals, old.Name()), old).Object, r.originalOf(named(r.crds, old.Name())).Object}
	changes, err := diff.Compare(ctx, patches.NewEngine(), pair[:1], pair[1:])
	entries := config.NewAllowances(upgrade.allow, pair)
	entries.AllowChanges(changes)
	for at := range findings {
		f := &findings[at]
		covering := slices.IndexFunc(changes, func(change report.Finding) bool {
			switch {
			case !change.Allowed || change.Effect != report.Breaking && change.Effect != report.Unknown:
				return false
			case f.Rule == verifyrule.UpgradeVersion || f.Rule == verifyrule.UpgradeRefused:
				return change.Rule == "version-removed" && change.Version == f.Version
			case f.Rule == verifyrule.UpgradePruned && change.Impact == report.Validation && change.Rule != "type":
				return false
			}
			return (f.Rule == verifyrule.UpgradePruned || f.Rule == verifyrule.UpgradeObject) && change.Path != "" && crd.Covers(change.Path, cmp.Or(f.Path, "."))
		})
		if covering >= 0 {
			f.Severity, f.Allowed, f.Reason, f.Hint = report.SeverityInfo, true, changes[covering].Reason, ""
		}
	}
	return err
}
