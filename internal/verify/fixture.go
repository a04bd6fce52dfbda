package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Fixture is a server on which CRDs stay installed, for a project's own tests.
type Fixture struct {
	*trial.Server
	// installed has the latest first.
	installed []variant
}

// Install builds CRDs, and installs their variant for the server. With no target, it lowers them for the server's release.
func (f *Fixture) Install(ctx context.Context, build pipeline.Options) error {
	build.KeepOriginals = true
	rebuild := replayable(build)
	variants, built, err := buildVariants(ctx, rebuild(), nil)
	if err == nil {
		err = errors.Join(built.Refused, failures(built.Findings))
	}
	if err != nil {
		return err
	}
	at := slices.IndexFunc(variants, func(v variant) bool { return v.suits(f.Minor) })
	if at < 0 {
		return outsideTarget(servers.Minor(f.Minor), variants)
	}
	v := variants[at]
	if v.Target.IsZero() && !build.AsIs && len(build.Targets) == 0 {
		build = rebuild()
		build.Targets = []string{f.Minor.String()}
		if v.output != "" {
			build.Only = []string{v.output}
		}
		return f.Install(ctx, build)
	}
	findings, err := f.Server.Install(ctx, v.crds)
	if report.Failed(findings) {
		return fmt.Errorf("the CRDs do not install on Kubernetes %s:\n%w", f.Version, failures(findings))
	}
	f.installed = slices.Insert(f.installed, 0, v)
	return err
}

// failures turns the error findings into a Go error.
func failures(findings []report.Finding) error {
	var errs []error
	for _, f := range findings {
		if f.Severity == report.SeverityError {
			errs = append(errs, &report.InputError{File: f.File, Line: f.Line, Message: f.CRD + ": " + f.Message, Hint: f.Hint})
		}
	}
	return errors.Join(errs...)
}

// Run runs a case on the installed CRDs. A case that is excused, or is for other gates, gets a warning.
func (f *Fixture) Run(ctx context.Context, c *suite.Case) ([]report.Finding, error) {
	if err := checkCase(c, f.installed); err != nil {
		if slices.ContainsFunc(f.installed, func(v variant) bool { return !c.Suite.RunsWith(v.gates) }) {
			return []report.Finding{{Severity: report.SeverityWarning, Message: "the suite is for the gates " + strings.Join(c.Suite.FeatureGates, ", ")}}, nil
		}
		return nil, err
	}
	v := where(f.installed, func(v variant) bool { return v.ownerOf(c) != nil })[0]
	return f.RunCase(ctx, v.judge(patches.NewEngine()), v.ownerOf(c), c)
}
