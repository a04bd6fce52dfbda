package trial

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// results gathers what the checks of one trial find, from any goroutine.
type results struct {
	server *servers.Server

	mu       sync.Mutex
	findings []report.Finding
	counts   report.Server
	// passed are the cases and samples that did not fail.
	passed []cases.Case
	// notTried marks the CRDs that get no tick, though they have no error.
	notTried map[string]bool
}

func newResults(server *servers.Server) *results {
	return &results{server: server, counts: report.Server{Version: server.Version, Source: server.Source}, notTried: map[string]bool{}}
}

func (r *results) change(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *results) add(findings ...report.Finding) {
	r.change(func() { r.findings = append(r.findings, findings...) })
}

// conclude puts the findings in order, and gives the trial and each CRD its result.
func (r *results) conclude(crds []*cases.CRD, allow *finding.AllowList) (report.Server, []report.Finding) {
	result, isSpoilt := r.counts, false
	for at := range r.findings {
		f := &r.findings[at]
		f.Server = r.server.Version
		r.noteServerFault(f)
		if allow != nil {
			allow.Allow(f)
		}
		isSpoilt = isSpoilt || f.Rule == finding.ServerBuild
		r.notTried[f.CRD] = r.notTried[f.CRD] || f.Rule == finding.UpgradeNotTried || f.Rule == finding.ServerBuild
	}
	report.Sort(r.findings)
	slices.SortStableFunc(result.Cases, func(a, b report.Case) int {
		return cmp.Or(cmp.Compare(a.CRD, b.CRD), cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(result.Refusals, func(a, b report.Refusal) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	result.Result, result.CRDs = report.Passed, map[string]report.Result{}
	for _, d := range crds {
		result.CRDs[d.Name()] = report.NotTried
		if !r.notTried[d.Name()] {
			result.CRDs[d.Name()], isSpoilt = report.Passed, false
		}
	}
	if isSpoilt {
		result.Result, result.Message = report.NotTried, "a fault of this build kept it from judging any of the CRDs"
	}
	for _, f := range r.findings {
		if f.Severity == report.SeverityError {
			result.Result, result.Message, result.CRDs[f.CRD] = report.FailedResult, "", report.FailedResult
		}
	}
	return result, slices.CompactFunc(r.findings, func(a, b report.Finding) bool { return reflect.DeepEqual(a, b) })
}

// noteServerFault keeps a known fault of the server's build or patch release from being blamed on a CRD.
// It goes by the finding's Subject, which holds what the server said.
func (r *results) noteServerFault(f *report.Finding) {
	switch minor, goVersion := r.server.Minor, r.server.GoVersion; {
	case f.Severity != report.SeverityError:
	case minor.TakesEmptyStringForNull(goVersion) && strings.Contains(strings.ReplaceAll(f.Subject, `\"`, `"`), `: "null"`):
		f.Rule, f.Severity = finding.ServerBuild, report.SeverityWarning
		f.Hint = fmt.Sprintf(`This server was compiled with %s, under which it takes "" for null. Kubernetes' own %s does not.`, goVersion, minor)
	default:
		f.Hint = strings.TrimSpace(f.Hint + " " + compat.EarlyPatchFault(r.server.Version, f.Subject))
	}
}

// diagnose says why a trial broke off. Where a CRD crashed the server, that is a finding and no error.
func (r *results) diagnose(err error, crds []*cases.CRD) error {
	if _, isWebhook := errors.AsType[webhookError](err); isWebhook {
		return err
	}
	trouble := r.server.Trouble()
	hasCrashed := errors.Is(trouble, servers.ErrCrashed)
	if hasCrashed && r.blameCrash(trouble, crds) {
		return nil
	}
	err = fmt.Errorf("the trial on server %s broke off: %w", r.server.Version, cmp.Or(trouble, err))
	if log := strings.TrimSpace(r.server.Log()); log != "" && (trouble == nil || hasCrashed) {
		return fmt.Errorf("%w\n  The end of its log:\n    %s", err, strings.ReplaceAll(log, "\n", "\n    "))
	}
	return err
}

// blameCrash fails the CRDs that this release is known not to take, or else the only one. The others were not tried.
func (r *results) blameCrash(crash error, crds []*cases.CRD) bool {
	r.findings = nil
	for _, d := range crds {
		verdicts, _ := patches.NewEngine().Check(d.Object, compat.Target{})
		r.notTried[d.Name()] = len(crds) > 1 && verdicts.Versions[r.server.Minor.String()] != report.Rejected
		if !r.notTried[d.Name()] {
			r.add(cases.WithHint(refused(d, "", finding.CRDRefused, "with this CRD installed, ", crash.Error()), "`crdpatch check` may know why."))
		}
	}
	return len(r.findings) > 0
}

// refused returns an error finding about a place in a CRD, which ends in the server's words.
func refused(d *cases.CRD, place, rule, what, said string) report.Finding {
	f := d.Failure(place, rule, what+cases.Shorten(said))
	f.Subject = said
	return f
}
