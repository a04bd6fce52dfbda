package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// matrix runs the jobs of one call, and holds what their trials share.
type matrix struct {
	goClients trial.GoClients
	*inputCache
	store     *servers.Store
	engine    *patches.Engine
	generator *cases.Generator
	policy    finding.Policy
	// coverage is nil unless it is asked for.
	coverage *cases.Coverage
}

func newMatrix(ctx context.Context, cache *inputCache, store *servers.Store, variants []variant) *matrix {
	m := &matrix{inputCache: cache, store: store, engine: patches.NewEngine(), generator: cases.NewGenerator(ctx, cache.examples())}
	if m.Coverage || slices.ContainsFunc(variants, func(v variant) bool { return v.inputs.minCoverage != nil }) {
		m.coverage = cases.NewCoverage()
	}
	return m
}

// makeCases has the generator search while the servers start. A trial that needs a suite sooner waits for it, or makes it.
func (m *matrix) makeCases(ctx context.Context, jobs []job) {
	var crds []*cases.CRD
	for _, j := range jobs {
		crds = append(crds, where(crdsOf(where(j.variants, func(v variant) bool { return v.inputs.generate })), func(d *cases.CRD) bool { return !slices.Contains(crds, d) })...)
	}
	// The largest take longest, so they go first.
	slices.SortStableFunc(crds, func(a, b *cases.CRD) int { return b.Root.EncodedSize() - a.Root.EncodedSize() })
	var done atomic.Int32
	_ = parallel.For(ctx, len(crds), func(at int) {
		count := 0
		for _, version := range crds[at].Original.Served() {
			// The trial reports an error.
			if generated, _, err := m.generator.Suite(crds[at], version); err == nil {
				count += len(generated.Cases)
			}
		}
		if ctx.Err() == nil {
			m.Progress(fmt.Sprintf("Made %d cases for %s (%d of %d CRDs)", count, crds[at].Name(), done.Add(1), len(crds)))
		}
	})
}

// run adds the servers and their findings to the report. It lets each job finish: one server's fault says nothing about another.
func (m *matrix) run(ctx context.Context, jobs []job, result *report.Report) error {
	done, errs, steps := make([]report.Report, len(jobs)), make([]error, len(jobs)), make([]*trial.Progress, len(jobs))
	for at, j := range jobs {
		steps[at] = &trial.Progress{Step: trial.Step{Job: at, Jobs: len(jobs), Server: j.spec.String()}, Watch: m.watch}
		steps[at].Begin("waiting")
	}
	var group errgroup.Group
	var finished atomic.Int32
	group.SetLimit(m.Jobs)
	for at, j := range jobs {
		group.Go(func() error {
			began := time.Now()
			if ctx.Err() == nil {
				errs[at] = m.runJob(ctx, j, steps[at], &done[at])
			}
			if results := done[at].Servers; ctx.Err() == nil {
				worst := results[max(slices.IndexFunc(results, func(s report.Server) bool { return s.Result != report.Passed }), 0)]
				steps[at].Change(func(s *trial.Step) {
					s.Server, s.Result, s.Finished, s.Took = worst.Version, worst.Result, int(finished.Add(1)), time.Since(began)
				})
			}
			return nil
		})
	}
	_ = group.Wait()
	for _, own := range done {
		result.Servers, result.Findings = append(result.Servers, own.Servers...), append(result.Findings, own.Findings...)
	}
	return errors.Join(errs...)
}

// watch gives a step to Watch, or else to Progress if it is worth a line.
func (m *matrix) watch(step trial.Step) {
	if m.Watch != nil {
		m.Watch(step)
	} else if line := step.Line(); line != "" {
		m.Progress(line)
	}
}

func (m *matrix) runJob(ctx context.Context, j job, steps *trial.Progress, done *report.Report) (err error) {
	steps.Begin("starting")
	if j.isOptional && !m.store.InstallPrebuilt(ctx, j.spec) {
		j = j.onEmbedded(done)
	}
	if len(j.variants) == 0 {
		return nil
	}
	server, err := trial.Start(ctx, m.store, j.spec)
	if err != nil {
		done.Servers = notTried(j.spec.String(), "", j.variants, err)
		if _, isUnavailable := errors.AsType[*servers.UnavailableError](err); isUnavailable && m.Available {
			return nil
		}
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	server.WebhookCommand, server.WebhookDir = m.WebhookCommand, m.Build.Dir
	if m.Webhook != nil {
		err = server.ServeWebhook(m.Webhook)
	}
	for at, v := range j.variants {
		steps.Change(func(s *trial.Step) { s.Server, s.Doing = server.Version+" ("+server.Source+")", "trying "+v.title() })
		var tooNew []*cases.CRD
		if j.spec.Embedded {
			v.crds, tooNew = m.splitByLinked(v)
		}
		t := m.trialOf(v, server.Minor)
		t.Keep, t.Progress = at == len(j.variants)-1, steps
		result, findings, tryErr := server.Try(ctx, t)
		for _, f := range append(findings, markNotTried(&result, tooNew)...) {
			f.Output = v.output
			f.SetTarget(v.Target)
			done.Findings = append(done.Findings, f)
		}
		if err := cmp.Or(err, tryErr); err != nil {
			done.Servers = append(done.Servers, notTried(server.Version, server.Source, j.variants[at:], err)...)
			return err
		}
		result.Output, result.Target = v.output, v.Target.String()
		done.Servers = append(done.Servers, result)
	}
	return nil
}

// trialOf returns what a server of the release is given for a variant.
func (m *matrix) trialOf(v variant, minor compat.Version) trial.Trial {
	t := trial.Trial{
		CRDs: v.crds, Judge: v.judge(m.engine), Generator: m.generator, Generate: v.inputs.generate, Allow: m.allowList(v),
		Valid: objectsOf(v.inputs.samples, cases.Valid), Invalid: objectsOf(v.inputs.samples, cases.Invalid), IsElsewhere: m.isElsewhere,
		Cases: where(casesOf(v.inputs.suites), func(c *suite.Case) bool { return v.ownerOf(c) != nil }),
	}
	t.Judge.Unpatched, t.GoClients = m.unpatched, m.goClients
	if m.coverage != nil {
		t.Count = func(passed []cases.Case) error { return m.coverage.Count(v.output, v.crds, passed) }
	}
	// A cluster that is upgraded keeps its CRDs until the next variant is applied.
	if v.previous != nil {
		if served := where(v.previous.crds, func(d *cases.CRD) bool { return minor.Serves(d.API()) }); len(served) > 0 {
			t.Upgrades = append(t.Upgrades, trial.Upgrade{From: "the variant for " + v.previous.Target.String(), CRDs: served, IsVariant: true})
		}
	}
	var history []trial.Upgrade
	for _, r := range v.inputs.releases {
		upgrade := trial.Upgrade{From: r.path, History: history, Allow: v.inputs.output.Diff.Allow}
		for _, d := range r.crds {
			upgrade.CRDs = append(upgrade.CRDs, v.asInstalled(m.engine, d, minor))
		}
		history = append(slices.Clip(history), upgrade)
	}
	t.Upgrades = append(t.Upgrades, history[max(len(history)-1, 0):]...)
	return t
}

func (m *matrix) allowList(v variant) *finding.AllowList {
	return m.policy.List(finding.VerifyAllow, v.inputs.output.Verify.Allow, v.Objects)
}

// unusedAllowances warns of each entry of verify.allow that covered nothing, though the checks behind its rules ran.
func (m *matrix) unusedAllowances(variants []variant, result *report.Report) []report.Finding {
	for _, v := range variants {
		list, own := m.allowList(v), where(result.Servers, v.hasResult)
		// An entry may be for a server, an output or a CRD that this run left out.
		isNarrowed := len(m.Build.Only)+len(m.Build.Targets) > 0 || len(m.Servers) > 0 && (len(v.inputs.output.Verify.Servers) > 0 || !v.Target.IsZero())
		if isNarrowed || len(own) == 0 || slices.ContainsFunc(own, func(s report.Server) bool { return s.Result != report.Passed }) {
			list.Skipped()
		}
		if !m.hasWebhook() || !v.inputs.generate {
			list.Skipped(finding.NotGenerated)
		}
		if m.goClients == nil {
			list.Skipped(finding.GoUndecodable, finding.GoRewrite, finding.GoUnstorable)
		}
		if !m.hasWebhook() {
			list.Skipped(finding.ConversionLost)
		}
		if len(v.inputs.releases) == 0 || !m.hasWebhook() && slices.ContainsFunc(v.crds, (*cases.CRD).HasWebhook) {
			list.Skipped(finding.UpgradePruned, finding.UpgradeObject, finding.UpgradeVersion)
		}
	}
	return m.policy.Unused()
}

func notTried(version, source string, variants []variant, cause error) (results []report.Server) {
	message, _, _ := strings.Cut(cause.Error(), "\n")
	for _, v := range variants {
		results = append(results, report.Server{Version: version, Source: source, Result: report.NotTried, Output: v.output, Target: v.Target.String(), Message: message})
	}
	return results
}

func (v variant) hasResult(s report.Server) bool {
	return s.Output == v.output && s.Target == v.Target.String()
}

func (v variant) title() string {
	title := "1 CRD"
	if len(v.crds) != 1 {
		title = fmt.Sprintf("%d CRDs", len(v.crds))
	}
	if v.output != "" {
		title += " of " + v.output
	}
	if !v.Target.IsZero() {
		title += " for " + v.Target.String()
	}
	return title
}
