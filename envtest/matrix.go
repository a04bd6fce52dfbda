package envtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

// matrix runs the jobs of one call.
type matrix struct {
	settings
	store *servers.Store
	// tally is nil unless coverage is asked for.
	tally    *tally
	finished atomic.Int32
}

type jobResult struct {
	results  []report.Server
	findings []report.Finding
	err      error
}

// runAll lets each job finish: one server's fault says nothing about another.
func (m *matrix) runAll(ctx context.Context, jobs []job) []jobResult {
	done := make([]jobResult, len(jobs))
	steps := make([]*progress, len(jobs))
	for at, j := range jobs {
		steps[at] = &progress{step: Step{Job: at, Jobs: len(jobs), Server: j.spec.String()}, watch: m.Watch}
		steps[at].begin("waiting")
	}
	var group errgroup.Group
	group.SetLimit(m.Jobs)
	for at, j := range jobs {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			began := time.Now()
			if done[at] = m.run(ctx, j, steps[at]); ctx.Err() == nil {
				worst := done[at].results[max(slices.IndexFunc(done[at].results, func(s report.Server) bool { return s.Result != report.Passed }), 0)]
				steps[at].change(func(s *Step) {
					s.Server, s.Result, s.Finished, s.Took = worst.Version, worst.Result, int(m.finished.Add(1)), time.Since(began)
				})
			}
			return nil
		})
	}
	_ = group.Wait()
	return done
}

func (m *matrix) run(ctx context.Context, j job, steps *progress) (done jobResult) {
	steps.begin("starting")
	server, err := start(ctx, m.store, j.spec)
	if err != nil {
		done.results, done.err = notTried(report.Server{Version: j.spec.String()}, j.variants, err), err
		if _, unavailable := errors.AsType[*servers.UnavailableError](err); unavailable && m.Available {
			done.err = nil
		}
		return done
	}
	defer func() { done.err = errors.Join(done.err, server.Stop()) }()
	if server.webhookCommand, server.webhookDir = m.WebhookCommand, m.Build.Dir; m.Webhook != nil {
		err = server.ServeWebhook(m.Webhook)
	}
	for at, v := range j.variants {
		steps.change(func(s *Step) {
			s.Server, s.Doing = fmt.Sprintf("%s (%s)", server.Version, server.Source), "trying "+v.title()
		})
		trial := v.trial(server.minor)
		trial.Keep, trial.progress, trial.tally = at == len(j.variants)-1, steps, m.tally
		result, findings := report.Server{Version: server.Version, Source: server.Source}, []report.Finding(nil)
		if err == nil {
			result, findings, err = server.Try(ctx, trial)
		}
		for _, finding := range findings {
			finding.Output, finding.Target = v.output, v.Target.String()
			done.findings = append(done.findings, finding)
		}
		if err != nil {
			done.results, done.err = append(done.results, notTried(result, j.variants[at:], err)...), err
			break
		}
		result.Output, result.Target = v.output, v.Target.String()
		done.results = append(done.results, result)
	}
	return done
}

func notTried(server report.Server, variants []variant, cause error) []report.Server {
	message, _, _ := strings.Cut(cause.Error(), "\n")
	results := make([]report.Server, len(variants))
	for at, v := range variants {
		results[at] = report.Server{
			Version: server.Version, Source: server.Source, Result: report.NotTried,
			Output: v.output, Target: v.Target.String(), Message: message,
		}
	}
	return results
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
