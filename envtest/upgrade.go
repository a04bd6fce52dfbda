package envtest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/envtest/internal/client"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// resident is a sample that was stored under an earlier CRD.
type resident struct {
	sample
	stored *manifest.Node
}

// tryUpgrade installs the earlier CRDs, fills them, applies those that passed a fresh install
// over them, and then reads and updates each object.
func (r *run) tryUpgrade(ctx context.Context, upgrade Upgrade, passed []installation) error {
	if err := r.clear(ctx); err != nil {
		return err
	}
	earlier := slices.DeleteFunc(definitions(upgrade.CRDs), func(old *definition) bool {
		_, ok := installationOf(passed, old.Name())
		return !ok
	})
	installed, err := r.install(ctx, earlier, func(findings ...report.Finding) {
		if report.Failed(findings) {
			finding := asWarning(findings[0])
			finding.Rule, finding.Message = verifyrule.UpgradeNotTried, "the upgrade from "+upgrade.From+" was not tried, as its own install failed: "+finding.Message
			r.add(finding)
		}
	})
	if err != nil {
		return err
	}
	var samples []sample
	for _, old := range installed {
		samples = append(samples, r.samplesForEarlier(old.definition)...)
		if old.HasWebhook() {
			if err := r.client.DisableConversion(ctx, old.Object, ""); err != nil {
				return err
			}
		}
	}
	if err := r.prepare(ctx, samples); err != nil {
		return err
	}
	residents, err := r.moveIn(ctx, samples)
	if err != nil {
		return err
	}
	r.upgrades = append(r.upgrades, report.Upgrade{From: upgrade.From, CRDs: len(installed), Objects: len(residents)})
	refused, err := r.applyOver(ctx, upgrade, installed)
	if err != nil {
		return err
	}
	residents = slices.DeleteFunc(residents, func(object resident) bool { return slices.Contains(refused, object.definition) })
	if len(residents) == 0 {
		return nil
	}
	if err := r.client.Settle(ctx); err != nil {
		return err
	}
	return each(ctx, residents, func(ctx context.Context, object resident) error { return r.revisit(ctx, upgrade, object) })
}

// samplesForEarlier returns the valid samples, fitted to an earlier CRD and to each other.
func (r *run) samplesForEarlier(old *definition) []sample {
	converts := old.HasWebhook() || named(r.crds, old.Name()).HasWebhook()
	var samples []sample
	taken := map[string]int{}
	for _, object := range r.Valid {
		if !old.Defines(object) {
			continue
		}
		s := newSample(old, object, true)
		s.body.Get("metadata").Delete("finalizers") // they would keep the CRD from being removed
		// Without the webhook, only the storage version holds an object whole.
		if converts && s.version != old.Storage() || len(old.Served()) == 0 {
			continue
		}
		if !old.Serves(s.version) {
			s = s.in(old, old.Served()[0])
		}
		key := s.namespace() + "/" + s.name()
		if taken[key]++; taken[key] > 1 && s.name() != "" {
			s.body.Get("metadata").Set("name", manifest.NewString(fmt.Sprintf("%s-copy%d", s.name(), taken[key])))
		}
		samples = append(samples, s)
	}
	return samples
}

// in returns the sample as an object of another CRD or version.
func (s sample) in(d *definition, version string) sample {
	s.definition, s.version = d, version
	s.body = client.Fresh(s.body).Set("apiVersion", manifest.NewString(d.Group()+"/"+version))
	return s
}

// moveIn stores the samples. One that the earlier CRD refuses was in nobody's cluster.
func (r *run) moveIn(ctx context.Context, samples []sample) ([]resident, error) {
	var mu sync.Mutex
	var residents []resident
	err := each(ctx, samples, func(ctx context.Context, s sample) error {
		result, err := r.store(ctx, s)
		if result.stored != nil {
			mu.Lock()
			defer mu.Unlock()
			residents = append(residents, resident{s, result.stored})
		}
		return err
	})
	return residents, err
}

// applyOver applies the trial's CRDs over the earlier ones, and returns those of the earlier that stay.
func (r *run) applyOver(ctx context.Context, upgrade Upgrade, earlier []installation) (refused []*definition, err error) {
	err = each(ctx, earlier, func(ctx context.Context, old installation) error {
		d := named(r.crds, old.Name())
		stored, err := r.client.Fetch(ctx, client.PathOf(d.Object))
		if err != nil {
			return err
		}
		reply, err := r.client.Apply(ctx, old.Object, d.Object, stored)
		switch {
		case err != nil:
			return err
		case reply.Refusal != nil:
			r.add(upgradeRefusals(d, old.definition, upgrade, reply)...)
			r.mu.Lock()
			defer r.mu.Unlock()
			refused = append(refused, old.definition)
		case d.HasWebhook():
			return r.client.DisableConversion(ctx, d.Object, old.Storage())
		}
		return nil
	})
	return refused, err
}

func upgradeRefusals(d, old *definition, upgrade Upgrade, reply client.Reply) []report.Finding {
	findings := refusals(d, verifyrule.UpgradeRefused, "the server refused the CRD as an update of "+upgrade.From, reply.Refusal)
	if stored := old.Storage(); !slices.Contains(d.VersionNames(), stored) {
		for at := range findings {
			findings[at].Hint = fmt.Sprintf("Clusters have stored objects as %s. Keep that version; the patch `addVersion: %[1]s` adds it unserved.", stored)
		}
	}
	return findings
}

// revisit reads and updates an object under the trial's CRD.
func (r *run) revisit(ctx context.Context, upgrade Upgrade, object resident) error {
	d := named(r.crds, object.definition.Name())
	version := object.version
	if !d.Serves(version) {
		if d.HasWebhook() || len(d.Served()) == 0 {
			r.add(asWarning(d.failure(verifyrule.UpgradeNotTried, fmt.Sprintf(
				"objects stored as %s were not read after the upgrade from %s: it is no longer served, and no webhook runs here", version, upgrade.From))))
			return nil
		}
		version = d.Served()[0]
	}
	s := object.in(d, version)
	path := s.pathOf(object.stored)
	reply, err := r.client.Get(ctx, path)
	for _, step := range []string{"read", "updated"} {
		if err != nil {
			return err
		}
		if reply.Refusal != nil {
			what := fmt.Sprintf("%s cannot be %s after the upgrade from %s", s.title, step, upgrade.From)
			r.add(sampleRefusals(s, verifyrule.UpgradeObject, what, reply.Refusal)...)
			return nil
		}
		var now *manifest.Node
		if now, err = reply.Object(); err != nil {
			return err
		}
		if whole, err := r.stillWhole(upgrade, s, object.stored, now); err != nil || !whole || step == "updated" {
			return err
		}
		// An update that changes nothing is never written.
		now.Ensure("metadata", "annotations").Set("crdpatch.invalid/updated", manifest.NewString("true"))
		reply, err = r.client.Replace(ctx, path, now)
	}
	return nil
}

func (r *run) stillWhole(upgrade Upgrade, s sample, before, now *manifest.Node) (bool, error) {
	before = client.Fresh(before).Set("apiVersion", s.body.Get("apiVersion").Clone())
	losses, err := r.lostFields(s, before, now)
	for _, lost := range losses {
		place, _ := crd.Follow(s.body, lost.sent.String())
		finding := s.failureAt(lost.sent, verifyrule.UpgradePruned,
			fmt.Sprintf("%s loses data in the upgrade from %s: %s %s", s.title, upgrade.From, lost.sent, lost.fate("is pruned")))
		finding.File, finding.Line = place.Position()
		r.add(finding)
	}
	return len(losses) == 0, err
}
