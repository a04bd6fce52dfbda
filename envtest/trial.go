package envtest

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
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
	// originals stands in for Originals, so that servers share what has been compiled.
	originals []*definition
	// unpatched, if set, returns the CRDs as they were read.
	unpatched func() []*definition
	cases     []*suite.Case
	// generate is nil unless cases are to be made.
	generate func(original *definition, version string) (*suite.Suite, error)
	// lower does to a CRD what was done to the originals.
	lower func(*manifest.Object) *manifest.Object
	// origin returns the Go field behind a line of a CRD, where there is one.
	origin   func(file string, line int) (gosource.Origin, bool)
	output   string
	allow    *config.Allowances
	progress *progress
	tally    *tally
}

// atOnce bounds the requests that one step has in flight.
const atOnce = 8

// run is one trial on one server.
type run struct {
	Trial
	server *Server
	client *client.Client
	crds   []*definition

	mu       sync.Mutex
	findings []report.Finding
	// present are the CRDs that the run has on the server now.
	present  []*definition
	arranged map[string]arrangement
	result   report.Server
	// notTried marks the CRDs that get no tick, though they have no error.
	notTried map[string]bool
	// notApplied has, for each CRD that came back whole, what is wrong with its server-side apply as a new one.
	notApplied map[*definition][]report.Finding
	// isSetup is set where CRDs are only installed.
	isSetup bool
	// held are the cases and samples that did not fail.
	held []test
}

func (s *Server) newRun(trial Trial) *run {
	if trial.originals == nil {
		trial.originals = definitions(trial.Originals)
	}
	if trial.origin == nil {
		trial.origin = func(string, int) (gosource.Origin, bool) { return gosource.Origin{}, false }
	}
	return &run{
		Trial: trial, server: s, client: s.client, crds: definitions(trial.CRDs), arranged: map[string]arrangement{}, notTried: map[string]bool{},
		notApplied: map[*definition][]report.Finding{},
		result:     report.Server{Version: s.Version, Source: s.Source, Result: report.NotTried},
	}
}

// Try runs a trial, and removes its CRDs again. Trials may run on one server side by side
// when their CRDs have different names. An error is the server's fault, not the CRDs'.
func (s *Server) Try(ctx context.Context, trial Trial) (report.Server, []report.Finding, error) {
	r, began := s.newRun(trial), time.Now()
	watched, stop := s.process.Watch(ctx)
	defer stop()
	err := r.tryAll(watched)
	if !trial.Keep {
		err = cmp.Or(err, r.clear(watched))
	}
	if err == nil && r.tally != nil {
		err = r.tally.count(r.output, r.originals, r.held)
	}
	if err != nil && ctx.Err() == nil {
		err = r.diagnose(err)
	}
	findings := r.conclude()
	if r.result.Took = time.Since(began); err != nil {
		return report.Server{Version: s.Version, Source: s.Source, Result: report.NotTried, Samples: r.result.Samples}, findings, err
	}
	return r.result, findings, nil
}

// conclude puts the findings in order, and gives the trial and each CRD its result.
func (r *run) conclude() []report.Finding {
	for at, f := range r.findings {
		f = r.excuseBuild(f)
		isAllowable := slices.Contains([]string{verifyrule.ConversionLost, verifyrule.ApplyRefused, verifyrule.UpgradeVersion, verifyrule.UpgradePruned, verifyrule.UpgradeObject}, f.Rule)
		if isAllowable && r.allow != nil && r.allow.Allow(&f) {
			f.Severity, f.Hint = report.SeverityInfo, ""
		}
		r.notTried[f.CRD] = r.notTried[f.CRD] || f.Rule == verifyrule.UpgradeNotTried
		f.Server = r.server.Version
		r.findings[at] = f
	}
	report.Sort(r.findings)
	findings := slices.CompactFunc(r.findings, func(a, b report.Finding) bool {
		return a.CRD == b.CRD && a.File == b.File && a.Line == b.Line && a.Version == b.Version && a.Path == b.Path && a.Message == b.Message
	})
	slices.SortStableFunc(r.result.Cases, func(a, b report.Case) int {
		return cmp.Or(cmp.Compare(a.CRD, b.CRD), cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(r.result.Refusals, func(a, b report.Refusal) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	r.result.Result, r.result.CRDs = report.Passed, map[string]report.Result{}
	for _, d := range r.crds {
		if r.result.CRDs[d.Name()] = report.Passed; r.notTried[d.Name()] {
			r.result.CRDs[d.Name()] = report.NotTried
		}
	}
	for _, finding := range findings {
		if finding.Severity == report.SeverityError {
			r.result.Result, r.result.CRDs[finding.CRD] = report.FailedResult, report.FailedResult
		}
	}
	r.withholdPass(findings)
	return findings
}

func (r *run) tryAll(ctx context.Context) error {
	installed, err := r.install(ctx, r.crds, r.add)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(installed, func(d installation) bool { return d.HasWebhook() }) {
		if err := r.server.startWebhook(ctx); err != nil {
			return err
		}
	}
	var samples []sample
	samples, r.result.Samples = r.chooseSamples(installed)
	r.progress.expect(len(r.cases))
	if err := r.prepare(ctx, samples); err != nil {
		return err
	}
	steps, stepCtx := errgroup.WithContext(ctx)
	steps.Go(func() error { return r.tryKubectl(stepCtx, installed) })
	steps.Go(func() error {
		return each(stepCtx, installed, func(ctx context.Context, d installation) error { return r.tryCRD(ctx, d, samples) })
	})
	if err := steps.Wait(); err != nil {
		return err
	}
	for _, upgrade := range r.Upgrades {
		r.progress.begin("upgrading from " + upgrade.From)
		if err := r.tryUpgrade(ctx, upgrade, installed); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) tryCRD(ctx context.Context, d installation, samples []sample) error {
	if err := r.readBack(d); err != nil {
		return err
	}
	if err := r.applyAgain(ctx, d); err != nil {
		return err
	}
	if err := r.trySamples(ctx, d.definition, samples); err != nil {
		return err
	}
	if err := r.tryCases(ctx, d.definition); err != nil {
		return err
	}
	return r.tryConversions(ctx, d.definition, samples)
}

func (r *run) add(findings ...report.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = append(r.findings, findings...)
}

// clear removes the run's CRDs, and with them their objects.
func (r *run) clear(ctx context.Context) error {
	present := r.present
	arranged := r.arranged
	r.present, r.arranged = nil, map[string]arrangement{}
	return each(ctx, present, func(ctx context.Context, d *definition) error {
		// The server reads each object to delete it, which a broken webhook would stop.
		if arranged[d.Name()].hook != nil {
			if err := r.client.DisableConversion(ctx, d.Object); err != nil {
				return err
			}
		}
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

// inTurns is each, where the items of one key wait for each other.
func inTurns[T any](ctx context.Context, items []T, key func(T) string, work func(context.Context, T) error) error {
	var queues [][]T
	index := map[string]int{}
	for _, item := range items {
		if _, seen := index[key(item)]; !seen {
			index[key(item)], queues = len(queues), append(queues, nil)
		}
		queues[index[key(item)]] = append(queues[index[key(item)]], item)
	}
	return each(ctx, queues, func(ctx context.Context, queue []T) error {
		for _, item := range queue {
			if err := work(ctx, item); err != nil {
				return err
			}
		}
		return nil
	})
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
