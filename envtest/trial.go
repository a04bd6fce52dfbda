package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/envtest/internal/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Trial is a set of CRDs and samples in memory. Server.Try only reads it.
type Trial struct {
	// CRDs are installed as they are. Other objects among them are ignored.
	CRDs []*manifest.Object
	// Valid samples must be stored whole, and Invalid ones refused.
	Valid, Invalid []*manifest.Object
	// Originals are the CRDs before lowering, and Losses what lowering reported. With them, an
	// invalid sample that gets through because of a loss is a warning, and not a failure.
	Originals []*manifest.Object
	Losses    []report.Finding
	// Upgrades are earlier sets of CRDs, each to be installed, filled and replaced by CRDs.
	Upgrades []Upgrade
	// SkipKubectl saves the time that the release's kubectl takes.
	SkipKubectl bool
	// Keep leaves the CRDs on the server. Removing them can take as long as the trial.
	Keep bool

	// isElsewhere excuses a sample of a version that these CRDs do not serve.
	isElsewhere func(*manifest.Object) bool
}

// Upgrade is an earlier set of CRDs.
type Upgrade struct {
	// From names the set in findings.
	From string
	CRDs []*manifest.Object
}

// atOnce bounds the requests that one step has in flight.
const atOnce = 8

// run is one trial on one server.
type run struct {
	Trial
	server          *Server
	client          *client.Client
	crds, originals []*definition

	mu       sync.Mutex
	findings []report.Finding
	// present are the CRDs that the run has on the server now.
	present  []*definition
	upgrades []report.Upgrade
}

func (s *Server) newRun(trial Trial) *run {
	return &run{Trial: trial, server: s, client: s.client, crds: definitions(trial.CRDs), originals: definitions(trial.Originals)}
}

// Try runs a trial, and removes its CRDs again. Trials may run on one server side by side
// when their CRDs have different names. An error is the server's fault, not the CRDs'.
func (s *Server) Try(ctx context.Context, trial Trial) (report.Server, []report.Finding, error) {
	r := s.newRun(trial)
	result := report.Server{Version: s.Version, Source: s.Source, Result: report.NotTried}
	var err error
	result.Samples, err = r.tryAll(ctx)
	if !trial.Keep {
		err = cmp.Or(err, r.clear(ctx))
	}
	for at := range r.findings {
		r.findings[at].Server = s.Version
	}
	report.Sort(r.findings)
	findings := slices.CompactFunc(r.findings, func(a, b report.Finding) bool {
		return a.CRD == b.CRD && a.File == b.File && a.Line == b.Line && a.Version == b.Version && a.Path == b.Path && a.Message == b.Message
	})
	if err != nil {
		return result, findings, fmt.Errorf("the trial on server %s broke off: %w", s.Version, err)
	}
	result.Result, result.CRDs, result.Upgrades = report.Passed, map[string]report.Result{}, r.upgrades
	for _, d := range r.crds {
		result.CRDs[d.Name()] = report.Passed
	}
	for _, finding := range findings {
		if finding.Severity == report.SeverityError {
			result.Result, result.CRDs[finding.CRD] = report.FailedResult, report.FailedResult
		}
	}
	return result, findings, nil
}

func (r *run) tryAll(ctx context.Context) (report.Samples, error) {
	installed, err := r.install(ctx, r.crds, r.add)
	if err != nil {
		return report.Samples{}, err
	}
	samples, counts := r.chooseSamples(installed)
	if err := r.prepare(ctx, samples); err != nil {
		return counts, err
	}
	steps, stepCtx := errgroup.WithContext(ctx)
	steps.Go(func() error { return r.tryKubectl(stepCtx, installed) })
	steps.Go(func() error {
		return each(stepCtx, installed, func(ctx context.Context, d installation) error {
			if err := r.readBack(d); err != nil {
				return err
			}
			if err := r.applyAgain(ctx, d); err != nil {
				return err
			}
			return r.trySamples(ctx, d.definition, samples)
		})
	})
	if err := steps.Wait(); err != nil {
		return counts, err
	}
	for _, upgrade := range r.Upgrades {
		if err := r.tryUpgrade(ctx, upgrade, installed); err != nil {
			return counts, err
		}
	}
	return counts, nil
}

func (r *run) add(findings ...report.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = append(r.findings, findings...)
}

// clear removes the run's CRDs, and with them their objects.
func (r *run) clear(ctx context.Context) error {
	present := r.present
	r.present = nil
	return each(ctx, present, func(ctx context.Context, d *definition) error {
		return r.client.RemoveCRD(ctx, d.Object)
	})
}

// each works on the items side by side, and stops at the first error.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}

func asWarning(finding report.Finding) report.Finding {
	finding.Severity = report.SeverityWarning
	return finding
}

func withHint(finding report.Finding, hint string) report.Finding {
	finding.Hint = hint
	return finding
}

// Rules explains each rule that a trial can name in a finding.
func Rules() []report.Rule { return verifyrule.All() }
