package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/olm"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// resolveBundle returns no target for a bundle that claims nothing.
func (r *resolver) resolveBundle(ctx context.Context, text, dir string) ([]compat.Target, error) {
	bundle, err := olm.Read(ctx, dir)
	if err != nil {
		return nil, err
	}
	target, warnings, err := bundle.Target()
	if err != nil {
		return nil, err
	}
	r.bundles[dir] = bundle
	if target.IsZero() {
		file, line := bundle.Position()
		r.findings = append(r.findings, report.Finding{
			Rule: finding.BundleClaim, Severity: report.SeverityWarning, File: file, Line: line,
			Message: "the bundle claims no releases, so OLM offers it to every cluster, and " + text + " gives no target",
			Hint:    "Set spec.minKubeVersion here, and com.redhat.openshift.versions in metadata/annotations.yaml. `crdpatch check` names their values.",
		})
		return nil, nil
	}
	var claims []string
	for _, claim := range bundle.Claims {
		claims = append(claims, claim.String())
	}
	r.say(report.SeverityInfo, fmt.Sprintf("the target %s is %s, from %s", text, target, strings.Join(claims, " and ")))
	for _, warning := range warnings {
		warning.Rule = finding.Target
		r.findings = append(r.findings, warning)
	}
	return []compat.Target{target}, nil
}

// claimFindings says what each bundle among the targets should claim, by the verdicts of a check.
func (p *project) claimFindings(options Options, r *report.Report) (findings []report.Finding) {
	if p.refused != nil {
		return nil // the CRDs that were left out may need more
	}
	chosen, _, _ := SelectOutputs(p.config, options) // the check has met its error
	for _, out := range chosen {
		plan := newPlan(out, p.config.Dir, options)
		crds := slices.DeleteFunc(slices.Clone(r.CRDs), func(c report.CRD) bool { return c.Output != out.Name })
		failed := slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Output == out.Name && f.Severity == report.SeverityError })
		for _, dir := range plan.targetFolders(bundlePrefix) {
			bundle := p.resolver.bundles[Within(plan.targetDir, dir)]
			if bundle == nil || len(crds) == 0 {
				continue
			}
			if f, ok := adviseClaims(bundle, dir, takingWhole(crds), failed); ok {
				f.Output = out.Name
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// claimsAlone returns the report of a check that could not read its CRDs: what is wrong with a bundle's claims, or nil.
func (c *checking) claimsAlone() *report.Report {
	if c == nil || len(c.resolver.bundles) == 0 || !slices.ContainsFunc(c.resolver.findings, func(f report.Finding) bool { return f.Severity == report.SeverityWarning }) {
		return nil
	}
	return &report.Report{Command: "check", Findings: c.resolver.findings}
}

// takingWhole returns the releases that accept some variant of each CRD.
func takingWhole(crds []report.CRD) []compat.Version {
	return slices.DeleteFunc(compat.All().Versions(), func(v compat.Version) bool {
		accepted := map[string]bool{}
		for _, c := range crds {
			accepted[c.Name] = accepted[c.Name] || c.Versions[v.String()] == report.Accepted
		}
		return slices.Contains(slices.Collect(maps.Values(accepted)), false)
	})
}

// lastRun returns the newest run of the releases up to a target's end, or of all where none is that old.
func lastRun(releases []compat.Version, within compat.Target) compat.Target {
	if within.IsZero() || releases[0] > within.To {
		within = compat.All()
	}
	var run compat.Target
	for _, v := range releases {
		if v > within.To {
			break
		}
		if v != run.To+1 {
			run.From = v
		}
		run.To, run.Open = v, within.Open && v == within.To
	}
	return run
}

// adviseClaims has nothing to say where no release takes the CRDs.
func adviseClaims(bundle *olm.Bundle, dir string, whole []compat.Version, failed bool) (f report.Finding, ok bool) {
	if len(whole) == 0 {
		return f, false
	}
	target, _, _ := bundle.Target() // resolveBundle has met its error
	right := lastRun(whole, target)
	short := slices.DeleteFunc(target.Versions(), func(v compat.Version) bool { return slices.Contains(whole, v) })
	f = report.Finding{Rule: finding.BundleClaim, Severity: report.SeverityInfo}
	f.File, f.Line = bundle.Position()
	if len(bundle.Claims) > 0 {
		f.File, f.Line = bundle.Claims[0].Node.Position()
	}
	if len(short) == 0 || !failed {
		f.Message = fmt.Sprintf("Kubernetes %s takes the CRDs whole, so they allow %s", right, bundle.ClaimsFor(right))
		return f, true
	}
	// The operator may need more than its CRDs do, so a claim is narrowed where that is enough.
	if right.To >= target.From {
		right.From = max(right.From, target.From)
	}
	f.Severity = report.SeverityError
	f.Message = fmt.Sprintf("the bundle claims Kubernetes %s, which does not take its CRDs whole; it should claim %s", compat.Spell(short), bundle.ClaimsFor(right))
	if len(target.Manifests()) == 1 {
		f.Hint = fmt.Sprintf("Or keep the claims, and lower the CRDs: crdpatch build --target %s%s -o %s", bundlePrefix, dir, olm.Manifests(dir))
	}
	return f, true
}

// writesBundle reports whether the output is the manifests folder of a bundle among its targets.
func (p *plan) writesBundle() bool {
	return p.Path != "" && slices.ContainsFunc(p.targetFolders(bundlePrefix), func(dir string) bool {
		return output.Identity(olm.Manifests(Within(p.targetDir, dir))) == output.Identity(Within(p.pathDir, p.Path))
	})
}

// bundleDrafts leaves out the bundle's own files that hold no CRD, unless a patch has changed them.
func (o Output) bundleDrafts() ([]draft, error) {
	switch {
	case o.plan.template != nil:
		return nil, errors.New("a bundle's manifests are not templated; take helm off this output")
	case len(o.Variants) > 1:
		return nil, &report.InputError{
			Message: fmt.Sprintf("a bundle holds one manifest of each CRD, but the target needs %d: %s", len(o.Variants), spell(o.ranges())),
			Hint:    "Build without split, and narrow the claims to releases that serve one CRD apiVersion. `crdpatch check` names such claims.",
		}
	}
	drafts, err := o.plainDrafts(o.plan.path)
	return slices.DeleteFunc(drafts, func(d draft) bool {
		read := slices.DeleteFunc(slices.Clone(o.plan.read), func(object *manifest.Object) bool {
			return object.File() != d.objects[0][0].File()
		})
		return len(read) > 0 && output.Identity(read[0].File()) == output.Identity(d.path) &&
			slices.EqualFunc(read, d.objects[0], func(a, b *manifest.Object) bool { return !a.IsCRD() && a.Root.Equal(b.Root) })
	}), err
}

// BundleExamples returns the alm-examples of each bundle among an output's targets.
func BundleExamples(ctx context.Context, cfg *config.Config, out config.Output, options Options) (objects []*manifest.Object, err error) {
	plan := newPlan(out, cfg.Dir, options)
	for _, dir := range plan.targetFolders(bundlePrefix) {
		// The build reports a bundle that cannot be read.
		if bundle, unread := olm.Read(ctx, Within(plan.targetDir, dir)); unread == nil {
			examples, examplesErr := bundle.Examples()
			objects, err = append(objects, examples...), errors.Join(err, examplesErr)
		}
	}
	return objects, err
}
