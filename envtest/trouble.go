package envtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// diagnose says why a trial broke off. Where a CRD crashed the server, that is a finding and no error.
func (r *run) diagnose(err error) error {
	if _, isWebhook := errors.AsType[webhookError](err); isWebhook {
		return err
	}
	trouble := r.server.process.Trouble()
	if errors.Is(trouble, servers.ErrCrashed) && r.blameCrash(trouble) {
		return nil
	}
	err = fmt.Errorf("the trial on server %s broke off: %w", r.server.Version, cmp.Or(trouble, err))
	if log := strings.TrimSpace(r.server.process.Log()); log != "" && (trouble == nil || errors.Is(trouble, servers.ErrCrashed)) {
		return fmt.Errorf("%w\n  The end of its log:\n    %s", err, strings.ReplaceAll(log, "\n", "\n    "))
	}
	return err
}

// blameCrash fails the CRDs that this release is known not to take, or else the only one. The others were not tried.
func (r *run) blameCrash(crash error) bool {
	suspects, engine := r.crds, patches.NewEngine()
	if len(suspects) > 1 {
		suspects, _ = partition(suspects, func(d *definition) bool {
			verdicts, _ := engine.Check(d.Object, compat.Target{})
			return verdicts.Versions[r.server.minor.String()] == report.Rejected
		})
	}
	r.findings = nil
	for _, d := range r.crds {
		if r.notTried[d.Name()] = !slices.Contains(suspects, d); !r.notTried[d.Name()] {
			r.add(withHint(d.failure(verifyrule.Refused, "with this CRD installed, "+shorten(crash.Error())), "`crdpatch check` may know why."))
		}
	}
	return len(suspects) > 0
}

// excuseBuild keeps a known fault of the server's build or patch release from being blamed on a CRD.
func (r *run) excuseBuild(f report.Finding) report.Finding {
	if f.Severity != report.SeverityError {
		return f
	}
	said := f.Message + f.Detail
	if r.server.minor.TakesEmptyStringForNull(r.server.process.GoVersion) && strings.Contains(strings.ReplaceAll(said, `\"`, `"`), `: "null"`) {
		f.Rule, f.Severity, r.notTried[f.CRD] = verifyrule.ServerBuild, report.SeverityWarning, true
		f.Hint = fmt.Sprintf(`This server was compiled with %s, under which it takes "" for null. Kubernetes' own %s does not.`, r.server.process.GoVersion, r.server.minor)
	} else if fault := compat.EarlyPatchFault(r.server.Version, said); fault != "" {
		f.Hint = strings.TrimSpace(f.Hint + " " + fault)
	}
	return f
}

// withholdPass keeps a server from passing where a fault of its build left it no CRD to judge.
func (r *run) withholdPass(findings []report.Finding) {
	isOfBuild := func(f report.Finding) bool { return f.Rule == verifyrule.ServerBuild }
	isJudged := func(d *definition) bool { return !r.notTried[d.Name()] }
	if r.result.Result == report.Passed && slices.ContainsFunc(findings, isOfBuild) && !slices.ContainsFunc(r.crds, isJudged) {
		r.result.Result, r.result.Message = report.NotTried, "a fault of this build kept it from judging any of the CRDs"
	}
}
