// Package trial tries a set of CRDs on one real server.
//
// A trial installs the CRDs, gives each to the checks, and then tries the upgrades to them:
//
//	result, findings, err := server.Try(ctx, trial.Trial{CRDs: crds, Valid: samples})
//
// A check is a function of the trial, a session and an installed CRD. The session makes every change to the
// server, the package cases says what an answer means, and the results gather what the checks find.
// To add a check, write it in a file of its own and name it in tryAll.
package trial

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Trial is a set of CRDs, and what to try them with. Only CRDs and Generator must be set.
type Trial struct {
	CRDs []*cases.CRD
	// Judge gets its Release from the server.
	Judge          cases.Judge
	Valid, Invalid []*manifest.Object
	// IsElsewhere excuses a sample of a version that these CRDs do not serve.
	IsElsewhere func(*manifest.Object) bool
	Cases       []*suite.Case
	// Generator makes the objects of conversions and upgrades, and with Generate, cases too.
	Generator *cases.Generator
	Generate  bool
	Upgrades  []Upgrade
	// GoClients, if set, read and write back the samples and generated objects.
	GoClients GoClients
	Allow     *finding.AllowList
	// Count is given the samples and cases that did not fail.
	Count             func(passed []cases.Case) error
	Progress          *Progress
	SkipKubectl, Keep bool
}

// check tries one installed CRD. An error is the server's fault, and what is wrong with the CRD goes to the results.
type check func(ctx context.Context, t *Trial, s *session, d installed) error

// Try runs a trial, and unless it says Keep, removes its CRDs again. Trials may run on one server
// side by side when their CRDs have different names. An error is the server's fault, not the CRDs'.
func (s *Server) Try(ctx context.Context, t Trial) (report.Server, []report.Finding, error) {
	own, began := s.newSession(), time.Now()
	t.Judge.Release = s.Minor
	watched, stop := s.Watch(ctx)
	defer stop()
	err := t.tryAll(watched, own)
	if !t.Keep {
		err = cmp.Or(err, own.clear(watched))
	}
	if err == nil && t.Count != nil {
		err = t.Count(own.results.passed)
	}
	if err != nil && ctx.Err() == nil {
		err = own.results.diagnose(err, t.CRDs)
	}
	result, findings := own.results.conclude(t.CRDs, t.Allow)
	if err != nil {
		return report.Server{Version: s.Version, Source: s.Source, Result: report.NotTried, Samples: result.Samples}, findings, err
	}
	result.Took = time.Since(began)
	return result, findings, nil
}

func (t *Trial) tryAll(ctx context.Context, s *session) error {
	all, findings, err := s.install(ctx, t.CRDs, true)
	s.results.add(findings...)
	if err == nil && slices.ContainsFunc(all, func(d installed) bool { return d.HasWebhook() }) {
		err = s.startWebhook(ctx)
	}
	if err != nil {
		return err
	}
	t.Progress.expect(len(t.Cases))
	if err := s.prepare(ctx, t.shareSamples(all, s.results)); err != nil {
		return err
	}
	steps, stepCtx := errgroup.WithContext(ctx)
	if !t.SkipKubectl {
		steps.Go(func() error { return tryKubectl(stepCtx, s, all) })
	}
	steps.Go(func() error {
		return each(stepCtx, all, func(ctx context.Context, d installed) error {
			for _, try := range []check{tryDefinition, trySamples, tryCases, tryGoClient, tryConversions} {
				if err := try(ctx, t, s, d); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err := steps.Wait(); err != nil {
		return err
	}
	for _, upgrade := range t.Upgrades {
		t.Progress.Begin("upgrading from " + upgrade.From)
		if err := upgrade.try(ctx, t, s, all); err != nil {
			return err
		}
	}
	return nil
}

// atOnce bounds the requests that one step has in flight.
const atOnce = 8

// each works on the items side by side, and stops at the first error.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}

// groupBy returns the items of each key, in the order in which the keys first occur.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		if _, seen := index[key(item)]; !seen {
			index[key(item)], groups = len(groups), append(groups, nil)
		}
		groups[index[key(item)]] = append(groups[index[key(item)]], item)
	}
	return groups
}
