package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

// job is one server, and the variants that it tries in turn.
type job struct {
	spec     servers.Spec
	variants []variant
	// isOptional marks the newest release where nobody named it. The embedded server runs if it cannot be downloaded.
	isOptional bool
}

// plan says which server tries which variant. Outputs that name servers of their own are planned apart.
func (o Options) plan(variants []variant) (jobs []job, err error) {
	assign := func(spec servers.Spec, v variant) {
		at := slices.IndexFunc(jobs, func(j job) bool { return j.spec == spec })
		if at < 0 {
			at, jobs = len(jobs), append(jobs, job{spec: spec, isOptional: spec.Minor > compat.Linked && len(o.EmbeddedCommand) > 0 && !o.Available})
		}
		named, _ := servers.ParseSpecs(o.serversOf(v)) // planFor reports the error
		jobs[at].isOptional = jobs[at].isOptional && !slices.Contains(named, spec)
		jobs[at].variants = append(jobs[at].variants, v)
	}
	for len(variants) > 0 {
		names := o.serversOf(variants[0])
		isOwn := func(v variant) bool { return slices.Equal(o.serversOf(v), names) }
		err = errors.Join(err, o.planFor(names, where(variants, isOwn), assign))
		variants = slices.DeleteFunc(slices.Clone(variants), isOwn)
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(a.spec.Minor, b.spec.Minor) })
	return jobs, err
}

func (o Options) serversOf(v variant) []string {
	if len(o.Servers) > 0 {
		return o.Servers
	}
	return v.inputs.output.Verify.Servers
}

// planFor gives the variants to the named servers, or where none of those suits any, to their default ones.
func (o Options) planFor(names []string, variants []variant, assign func(servers.Spec, variant)) error {
	named, err := servers.ParseSpecs(names)
	// The config's servers are for all of its outputs, which flags can set aside.
	isLenient, isAssigned := len(o.Servers) == 0 && len(o.Build.Only)+len(o.Build.Targets)+len(o.Build.Inputs) > 0, false
	for _, spec := range named {
		// The embedded server counts as the newest release, though it may be older.
		suited := where(variants, func(v variant) bool { return v.suits(spec.Minor) || spec.Embedded && v.Target.From > spec.Minor })
		if len(suited) == 0 && !isLenient {
			err = errors.Join(err, outsideTarget(spec, variants))
		}
		// An output without a target is not meant for an older server that another output was lowered for.
		lowered := where(suited, func(v variant) bool { return !v.Target.IsZero() })
		isOlder := slices.ContainsFunc(named, func(other servers.Spec) bool { return other.Minor > spec.Minor }) ||
			len(named) == 1 && spec.Minor < compat.Linked // one job of a CI matrix
		if len(lowered) > 0 && isOlder {
			suited = lowered
		}
		for _, v := range suited {
			assign(spec, v)
			isAssigned = true
		}
	}
	if isAssigned {
		return err
	}
	for _, v := range variants {
		for _, spec := range o.defaultServers(v.Target) {
			assign(spec, v)
		}
	}
	return err
}

// defaultServers returns those at both ends of a target, or with Available, all of it.
func (o Options) defaultServers(target compat.Target) (specs []servers.Spec) {
	minors := slices.Compact([]compat.Version{target.From, target.To})
	if o.Available {
		minors = cmp.Or(target, compat.All()).Versions()
	} else if target.IsZero() {
		minors = []compat.Version{servers.Embedded().Minor}
	}
	for _, minor := range minors {
		spec := servers.Minor(minor)
		// The embedded server is that release, and needs no download.
		if len(o.EmbeddedCommand) > 0 && minor == servers.Embedded().Minor {
			spec = servers.Embedded()
		}
		specs = append(specs, spec)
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
func untried(variants []variant, results []report.Server) (findings []report.Finding) {
	for _, v := range variants {
		f := report.Finding{Rule: finding.VariantNotTried, Severity: report.SeverityWarning, Output: v.output, Message: "no server tried these CRDs"}
		f.SetTarget(v.Target)
		if !v.Target.IsZero() {
			f.Message, f.Hint = "no server tried the variant for "+v.Target.String(), "Name a --server in that range, or add --available."
		}
		if !slices.ContainsFunc(results, func(s report.Server) bool { return s.Result != report.NotTried && v.hasResult(s) }) {
			findings = append(findings, f)
		}
	}
	return findings
}
