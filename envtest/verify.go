package envtest

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/patches"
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
	// UpgradeHistory are the releases before that one, the oldest first.
	UpgradeHistory []string
	// Tests are files or folders of suites.
	Tests []string
	// Generate also runs cases made from the schemas. WriteTests does, and saves them in that folder.
	Generate   bool
	WriteTests string
	// Coverage fills the report's. MinCoverage, if set, is the least share of CEL rules, in percent, that cases must both meet and break.
	Coverage    bool
	MinCoverage *float64
	// WebhookCommand runs the CRDs' conversion webhook, through the shell, once for each server. Webhook is one in this process.
	WebhookCommand string
	Webhook        http.Handler
	// Jobs is the number of servers that run at once. The default follows the number of cores.
	Jobs int
	// Progress receives a line for each step, from any goroutine.
	Progress func(string)
	// Watch, if set, receives each server's steps in place of Progress, from any goroutine.
	Watch func(Step)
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
	read := &shelf{settings: s, lowering: lowering{asIs: s.Build.AsIs, engine: patches.NewEngine()}}
	evidences := map[string]*evidence{}
	outputs, _, _ := pipeline.SelectOutputs(s.config, pipeline.Options(s.Build)) // the build has the same error
	for _, output := range outputs {
		evidences[output.Name] = read.evidenceFor(ctx, output)
	}
	s.Build.KeepOriginals = true
	build := replayable(s.Build)
	variants, built, buildErr := buildVariants(ctx, build())
	if err := errors.Join(storeErr, buildErr, errors.Join(read.errs...)); err != nil {
		return nil, err
	}
	result := &report.Report{Command: "verify", Findings: slices.DeleteFunc(slices.Clone(built.Findings), isRoutine)}
	if len(variants) == 0 {
		return result, built.Refused
	}
	for at := range variants {
		variants[at].evidence = evidences[variants[at].output]
	}
	read.unpatched = sync.OnceValue(func() []*definition { return unpatchedCRDs(ctx, build()) })
	jobs, planErr := s.plan(variants)
	if err := errors.Join(planErr, read.check(variants)); err != nil {
		return nil, errors.Join(built.Refused, err)
	}
	m := &matrix{settings: s, store: store}
	if s.Coverage || slices.ContainsFunc(variants, func(v variant) bool { return v.evidence.minCoverage != nil }) {
		m.tally = &tally{}
	}
	errs := []error{built.Refused}
	result.Findings = append(result.Findings, read.warnings...)
	for _, done := range m.runAll(ctx, jobs) {
		result.Servers, result.Findings, errs = append(result.Servers, done.results...), append(result.Findings, done.findings...), append(errs, done.err)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result.Findings = append(result.Findings, untried(variants, result.Servers)...)
	if m.tally != nil {
		m.tally.report(result, variants)
	}
	if s.WriteTests != "" {
		errs = append(errs, writeTests(ctx, pipeline.Within(s.Build.Dir, s.WriteTests), variants))
	}
	built.Finish(result, s.Build.FailOn)
	if err := errors.Join(errs...); err != nil {
		return result, err
	}
	return result, provedNothing(result, read)
}

// isRoutine is true of the build's changes, which come by the hundred. build lists them.
func isRoutine(f report.Finding) bool {
	return f.Severity == report.SeverityInfo && f.CRD != "" && !f.Allowed || f.Effect != "" && f.Severity != report.SeverityError
}

// unpatchedCRDs returns nothing on a fault: the same inputs have just been built.
func unpatchedCRDs(ctx context.Context, build crdpatch.Options) []*definition {
	build.AsIs, build.KeepOriginals = true, false
	variants, _, _ := buildVariants(ctx, build)
	return crdsOf(variants)
}

// provedNothing keeps a run from passing that never did what it was asked.
func provedNothing(result *report.Report, read *shelf) error {
	if !slices.ContainsFunc(result.Servers, func(s report.Server) bool { return s.Result != report.NotTried }) {
		if slices.ContainsFunc(result.Findings, func(f report.Finding) bool { return f.Rule == verifyrule.ServerBuild }) {
			return errors.New("no server could judge the CRDs; take another build of it, as from CRDPATCH_SOURCES=download")
		}
		return errors.New("none of the servers is available; `crdpatch servers list` shows those that are")
	}
	if len(read.releases) > 0 && !report.Failed(result.Findings) && !slices.ContainsFunc(result.Servers, func(s report.Server) bool {
		return slices.ContainsFunc(s.Upgrades, func(u report.Upgrade) bool {
			return u.CRDs > 0 && slices.ContainsFunc(read.releases, func(r *release) bool { return r.path == u.From })
		})
	}) {
		return &report.InputError{File: read.releases[len(read.releases)-1].path, Message: "no upgrade was tried: these CRDs install on none of the servers"}
	}
	return nil
}
