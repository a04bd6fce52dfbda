package envtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the flags of `crdpatch verify`. Each one that is set wins over crdpatch.yaml.
type Options struct {
	// Build names the CRDs and their target.
	Build crdpatch.Options
	// Servers are minors, releases, ranges or "embedded". The default is both ends of each variant.
	Servers []string
	// Available tries each release of the target unless Servers names some, and lets
	// those pass that cannot be had.
	Available bool
	// Valid and Invalid are files or folders of samples.
	Valid, Invalid []string
	// UpgradeFrom is an input that holds an earlier release of the CRDs.
	UpgradeFrom string
	// Jobs is the number of servers that run at once. The default follows the number of cores.
	Jobs int
	// Progress receives a line for each step, from any goroutine.
	Progress func(string)
	// EmbeddedCommand runs the embedded server. The default is `crdpatch embedded`, from PATH.
	EmbeddedCommand []string
}

// Verify builds the CRDs in memory and tries each variant on its servers. What the CRDs do wrong
// is in the report's findings. An error is a fault of the call, the input or a server; when
// only some servers could not be tried, the report comes with it.
func Verify(ctx context.Context, options Options) (*report.Report, error) {
	s, err := settle(options)
	if err != nil {
		return nil, err
	}
	store, storeErr := servers.Open(servers.Options{Progress: s.Progress, EmbeddedCommand: s.EmbeddedCommand})
	proof, readErr := readEvidence(ctx, s)
	s.Build.KeepOriginals = len(proof.sets) > 0
	build := replayable(s.Build)
	variants, findings, buildErr := buildVariants(ctx, build())
	if err := errors.Join(storeErr, buildErr, readErr); err != nil {
		return nil, err
	}
	result := &report.Report{Command: "verify", Findings: slices.DeleteFunc(slices.Clone(findings), isRoutine)}
	if report.Failed(findings) {
		return result, nil
	}
	proof.unpatched = sync.OnceValue(func() []*definition { return unpatchedCRDs(ctx, build()) })
	warnings, checkErr := proof.check(variants)
	jobs, planErr := s.planner.plan(variants)
	if err := errors.Join(planErr, checkErr); err != nil {
		return nil, err
	}

	m := &matrix{settings: s, store: store, proof: proof, size: len(jobs)}
	var errs []error
	for _, done := range m.runAll(ctx, jobs) {
		result.Servers = append(result.Servers, done.results...)
		warnings, errs = append(warnings, done.findings...), append(errs, done.err)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result.Findings = slices.Concat(result.Findings, warnings, untried(variants, result.Servers))
	if err := errors.Join(errs...); err != nil {
		return result, err
	}
	return result, provedNothing(result, proof)
}

// isRoutine is true of the build's changes, which come by the hundred. build lists them.
func isRoutine(f report.Finding) bool {
	return f.Severity == report.SeverityInfo && f.CRD != "" || f.Effect != "" && f.Severity != report.SeverityError
}

// unpatchedCRDs returns nothing on a fault: the same inputs have just been built.
func unpatchedCRDs(ctx context.Context, build crdpatch.Options) []*definition {
	build.AsIs, build.KeepOriginals = true, false
	variants, _, _ := buildVariants(ctx, build)
	var crds []*definition
	for _, v := range variants {
		crds = append(crds, v.crds...)
	}
	return crds
}

// provedNothing keeps a run from passing that never did what it was asked.
func provedNothing(result *report.Report, proof *evidence) error {
	if !slices.ContainsFunc(result.Servers, func(s report.Server) bool { return s.Result != report.NotTried }) {
		return errors.New("none of the servers is available; `crdpatch servers list` shows those that are")
	}
	if proof.earlier.From != "" && !report.Failed(result.Findings) && !slices.ContainsFunc(result.Servers, func(s report.Server) bool {
		return slices.ContainsFunc(s.Upgrades, func(u report.Upgrade) bool { return u.From == proof.earlier.From && u.CRDs > 0 })
	}) {
		return &report.InputError{File: proof.earlier.From, Message: "no upgrade was tried: these CRDs install on none of the servers"}
	}
	return nil
}

// matrix runs the jobs of one call.
type matrix struct {
	settings
	store    *servers.Store
	proof    *evidence
	size     int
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
	var group errgroup.Group
	group.SetLimit(m.Jobs)
	for at, j := range jobs {
		group.Go(func() error {
			if ctx.Err() == nil {
				began := time.Now()
				done[at] = m.run(ctx, j)
				m.announce(ctx, done[at].results, time.Since(began))
			}
			return nil
		})
	}
	_ = group.Wait()
	return done
}

func (m *matrix) run(ctx context.Context, j job) (done jobResult) {
	server, err := start(ctx, m.store, j.spec)
	if err != nil {
		done.results, done.err = notTried(report.Server{Version: j.spec.String()}, j.variants, err), err
		if _, unavailable := errors.AsType[*servers.UnavailableError](err); unavailable && m.Available {
			done.err = nil
		}
		return done
	}
	defer func() { done.err = errors.Join(done.err, server.Stop()) }()
	for at, v := range j.variants {
		m.Progress(fmt.Sprintf("%s (%s): trying %s", server.Version, server.Source, v.title()))
		trial := m.proof.trial(v, server.minor)
		trial.Keep = at == len(j.variants)-1
		result, findings, err := server.Try(ctx, trial)
		for _, finding := range findings {
			finding.Output, finding.Target = v.output, v.Target.String()
			done.findings = append(done.findings, finding)
		}
		if err != nil {
			done.results = append(done.results, notTried(result, j.variants[at:], err)...)
			done.err = withLog(err, server.process.Log())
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

func withLog(err error, log string) error {
	if log = strings.TrimSpace(log); log == "" {
		return err
	}
	return fmt.Errorf("%w\n  The end of its log:\n    %s", err, strings.ReplaceAll(log, "\n", "\n    "))
}

func (m *matrix) announce(ctx context.Context, results []report.Server, took time.Duration) {
	worst := results[0]
	for _, result := range results {
		if result.Result != report.Passed {
			worst = result
		}
	}
	if ctx.Err() == nil {
		m.Progress(fmt.Sprintf("[%d/%d] %s: %s (%.1fs)", m.finished.Add(1), m.size, worst.Version, worst.Result, took.Seconds()))
	}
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
