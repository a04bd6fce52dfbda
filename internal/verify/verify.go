// Package verify is the command of that name. It builds CRDs in memory, and tries them on real API servers.
//
//	crdpatch verify config/crd --target 1.25.. --split --valid config/samples
//
// A variant is what one output gives the servers of one range: here, say, one for 1.25..1.28 and one for 1.29 on.
// Run reads the inputs, that is, the samples, suites and earlier releases. The plan then says which server tries which
// variant, by default those at both of its ends. The matrix starts the servers, and gives each a trial for each of its variants.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the command's flags. The package envtest explains them.
type Options struct {
	Build                              pipeline.Options
	Servers, EmbeddedCommand, Skip     []string
	Valid, Invalid, Tests, UpgradeFrom []string
	Available, Generate, Coverage      bool
	WriteTests, WebhookCommand         string
	MinCoverage                        *float64
	Webhook                            http.Handler
	GoClient                           bool
	Scheme                             *k8sruntime.Scheme
	Jobs                               int
	Progress                           func(string)
	Watch                              func(trial.Step)

	// skip is Skip, parsed.
	skip []manifest.Pattern
}

// A server wants a core and half a gigabyte, and more of them gain little.
const mostJobs = 4

// complete checks the options, and fills in their defaults.
func (o *Options) complete() error {
	paths := slices.Concat(o.Build.Inputs, o.Valid, o.Invalid, o.UpgradeFrom)
	switch {
	case o.Jobs < 0:
		return fmt.Errorf("--jobs is %d; it must be at least 1", o.Jobs)
	case slices.Contains(paths[slices.Index(paths, "-")+1:], "-"):
		return errors.New("standard input (-) can be read only once")
	case o.MinCoverage != nil && !(*o.MinCoverage >= 0 && *o.MinCoverage <= 100):
		return fmt.Errorf("--min-coverage is %v; it must be from 0 to 100", *o.MinCoverage)
	case o.WebhookCommand != "" && o.Webhook != nil:
		return errors.New("give a webhook's command or its handler, not both")
	}
	o.Jobs, o.Build.KeepOriginals = cmp.Or(o.Jobs, min(runtime.GOMAXPROCS(0), mostJobs)), true
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	for _, text := range o.Skip {
		pattern, err := manifest.ParsePattern(text)
		if err != nil {
			return fmt.Errorf("--skip: %w", err)
		}
		o.skip = append(o.skip, pattern)
	}
	_, err := servers.ParseSpecs(o.Servers)
	return err
}

// Run returns what the CRDs do wrong as the report's findings. An error is a fault of the call, the
// input or a server; when only some servers could not be tried, the report comes with it.
func Run(ctx context.Context, options Options) (*report.Report, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	settings, err := pipeline.LoadConfig(options.Build)
	if err != nil {
		return nil, err
	}
	store, storeErr := servers.Open(servers.Options{Progress: options.Progress, EmbeddedCommand: options.EmbeddedCommand})
	build := replayable(options.Build)
	cache := readInputs(ctx, options, settings, build)
	variants, built, buildErr := buildVariants(ctx, build(), cache.byOutput)
	if err := errors.Join(storeErr, buildErr, errors.Join(cache.errs...)); err != nil {
		return nil, err
	}
	result := &report.Report{Command: "verify", Findings: slices.DeleteFunc(slices.Clone(built.Findings), isRoutine)}
	if len(variants) == 0 {
		return result, built.Refused
	}
	jobs, planErr := options.plan(variants)
	if err := errors.Join(planErr, cache.check(variants)); err != nil {
		return nil, errors.Join(built.Refused, err)
	}
	goClients, stopGoClients, err := options.startGoClients(ctx, crdsOf(variants))
	defer stopGoClients()
	if err != nil {
		return nil, err
	}
	report.Sort(cache.warnings)
	var making sync.WaitGroup
	defer making.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := newMatrix(ctx, cache, store, variants)
	m.goClients = goClients
	making.Go(func() { m.makeCases(ctx, jobs) })
	err = errors.Join(built.Refused, m.run(ctx, jobs, result))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result.Findings = slices.Concat(result.Findings, cache.warnings, untried(variants, result.Servers), m.unusedAllowances(variants, result))
	if m.coverage != nil {
		result.Coverage = m.coverage.Entries()
		result.Findings = append(result.Findings, shortfalls(result.Coverage, variants)...)
	}
	if options.WriteTests != "" {
		err = errors.Join(err, writeTests(ctx, options.Build.Dir, options.WriteTests, m.generator, variants, result))
	}
	built.Finish(result, options.Build.FailOn)
	return result, cmp.Or(err, provedNothing(result, cache.releases))
}

// isRoutine is true of the build's changes, which come by the hundred. build lists them.
func isRoutine(f report.Finding) bool {
	return f.Severity == report.SeverityInfo && f.CRD != "" && !f.Allowed || f.Effect != "" && f.Severity != report.SeverityError
}

// shortfalls returns an error for each minimum that the share of CEL rules which were both met and broken falls below.
func shortfalls(coverage []report.Coverage, variants []variant) (findings []report.Finding) {
	crds := map[float64][]*cases.CRD{}
	for _, v := range variants {
		if least := v.inputs.minCoverage; least != nil {
			crds[*least] = append(crds[*least], v.crds...)
		}
	}
	for _, least := range slices.Sorted(maps.Keys(crds)) {
		rules, covered := 0, 0
		for _, entry := range coverage {
			if entry.Rule == "" || cases.Named(crds[least], entry.CRD) == nil {
				continue
			}
			rules++
			if entry.Accepted && entry.Refused {
				covered++
			}
		}
		if float64(100*covered) < least*float64(rules) {
			findings = append(findings, report.Finding{
				Rule: finding.Coverage, Severity: report.SeverityError,
				Message: fmt.Sprintf("%d of %d CEL rules were both met and broken, which is %d%%; the minimum is %v%%", covered, rules, 100*covered/rules, least),
				Hint:    "Add cases for the rules that are listed as not covered, or let --generate make them.",
			})
		}
	}
	return findings
}

// provedNothing keeps a run from passing that never did what it was asked.
func provedNothing(result *report.Report, releases []*release) error {
	hasJudged, hasUpgraded := false, len(releases) == 0
	for _, server := range result.Servers {
		hasJudged = hasJudged || server.Result != report.NotTried
		for _, u := range server.Upgrades {
			hasUpgraded = hasUpgraded || u.CRDs > 0 && slices.ContainsFunc(releases, func(r *release) bool { return r.path == u.From })
		}
	}
	switch {
	case !hasJudged && slices.ContainsFunc(result.Findings, func(f report.Finding) bool { return f.Rule == finding.ServerBuild }):
		return errors.New("no server could judge the CRDs; take another build of it, as from CRDPATCH_SOURCES=download")
	case !hasJudged && slices.ContainsFunc(result.Servers, func(s report.Server) bool { return len(s.CRDs) > 0 }):
		return fmt.Errorf("the embedded server is too old for these CRDs; try them with --server %s", compat.Newest)
	case !hasJudged:
		return errors.New("none of the servers is available; `crdpatch servers list` shows those that are")
	case !hasUpgraded && !report.Failed(result.Findings):
		return &report.InputError{File: releases[len(releases)-1].path, Message: "no upgrade was tried: these CRDs install on none of the servers"}
	}
	return nil
}
