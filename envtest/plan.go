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
	"github.com/crdpatch/crdpatch/report"
)

// job is one server, and the variants that it tries in turn.
type job struct {
	spec     servers.Spec
	variants []variant
}

// planner decides which server tries which variant.
type planner struct {
	// named are the servers that the user asked for, if any.
	named []servers.Spec
	// lenient passes over a named server that lies outside each target.
	lenient bool
	// everyMinor asks for each release of a variant, and not only its ends.
	everyMinor  bool
	hasEmbedded bool
}

// plan plans apart the outputs that name servers of their own, and gives each server one job.
func (s settings) plan(variants []variant) (jobs []job, err error) {
	var errs []error
	for len(variants) > 0 {
		var own []variant
		section := variants[0].evidence.output.Verify
		own, variants = partition(variants, func(v variant) bool {
			return len(s.Servers) > 0 || slices.Equal(v.evidence.output.Verify.Servers, section.Servers)
		})
		p, err := s.plannerFor(section)
		if err != nil {
			return nil, err
		}
		planned, err := p.plan(own)
		for _, j := range planned {
			for _, v := range j.variants {
				jobs = assign(jobs, j.spec, v)
			}
		}
		errs = append(errs, err)
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(a.spec.Minor, b.spec.Minor) })
	return jobs, errors.Join(errs...)
}

func (p planner) plan(variants []variant) ([]job, error) {
	var jobs []job
	var errs []error
	for _, spec := range p.named {
		suited := slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return !v.suits(spec.Minor) })
		if len(suited) == 0 && !p.lenient {
			errs = append(errs, outsideTarget(spec, variants))
		}
		// An output without a target is not meant for an older server that another output was lowered for.
		isClaimed := slices.ContainsFunc(suited, func(v variant) bool { return !v.Target.IsZero() })
		isOlder := slices.ContainsFunc(p.named, func(other servers.Spec) bool { return other.Minor > spec.Minor }) ||
			len(p.named) == 1 && spec.Minor < compat.Newest // one job of a CI matrix
		for _, v := range suited {
			if !v.Target.IsZero() || !isClaimed || !isOlder {
				jobs = assign(jobs, spec, v)
			}
		}
	}
	if len(jobs) == 0 {
		for _, v := range variants {
			for _, spec := range p.defaults(v.Target) {
				jobs = assign(jobs, spec, v)
			}
		}
	}
	return jobs, errors.Join(errs...)
}

func assign(jobs []job, spec servers.Spec, v variant) []job {
	at := slices.IndexFunc(jobs, func(j job) bool { return j.spec == spec })
	if at < 0 {
		return append(jobs, job{spec, []variant{v}})
	}
	jobs[at].variants = append(jobs[at].variants, v)
	return jobs
}

func (p planner) defaults(target compat.Target) []servers.Spec {
	minors := slices.Compact([]compat.Version{target.From, target.To})
	switch {
	case p.everyMinor:
		minors = cmp.Or(target, compat.All()).Versions()
	case target.IsZero():
		minors = []compat.Version{servers.Embedded().Minor}
	}
	specs := make([]servers.Spec, len(minors))
	for at, minor := range minors {
		specs[at] = servers.Minor(minor)
		// The embedded server is that release, and needs no download.
		if p.hasEmbedded && minor == servers.Embedded().Minor {
			specs[at] = servers.Embedded()
		}
	}
	return specs
}

func outsideTarget(spec servers.Spec, variants []variant) error {
	var targets []string
	for _, v := range variants {
		if !slices.Contains(targets, v.Target.String()) {
			targets = append(targets, v.Target.String())
		}
	}
	name := spec.String()
	if spec.Embedded {
		name += " (Kubernetes " + spec.Minor.String() + ")"
	}
	return &report.InputError{
		Message: fmt.Sprintf("the server %s lies outside the target %s", name, strings.Join(targets, ", ")),
		Hint:    "Name a server within the target, or widen the target.",
	}
}

// untried warns of each variant that no server tried.
func untried(variants []variant, results []report.Server) []report.Finding {
	var findings []report.Finding
	for _, v := range variants {
		tried := slices.ContainsFunc(results, func(s report.Server) bool {
			return s.Result != report.NotTried && s.Output == v.output && s.Target == v.Target.String()
		})
		if tried {
			continue
		}
		finding := report.Finding{
			Rule: verifyrule.VariantNotTried, Severity: report.SeverityWarning, Output: v.output, Target: v.Target.String(),
			Message: "no server tried these CRDs",
		}
		if !v.Target.IsZero() {
			finding.Message = "no server tried the variant for " + v.Target.String()
			finding.Hint = "Name a --server in that range, or add --available."
		}
		findings = append(findings, finding)
	}
	return findings
}
