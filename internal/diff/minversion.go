package diff

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

const ruleMinVersion = "min-version"

func (p *pair) compareMinVersion(engine *patches.Engine, causes []report.Finding) {
	before, after := p.oldMinimum, p.nextMinimum
	// MinVersion leaves the server's own validation out, which is slow. Only a NEW that fails it has OLD's run too.
	if after != 0 && len(engine.Validate(p.next.Object)) > 0 && len(engine.Validate(p.old.Object)) == 0 {
		after = 0
	}
	breaking := func(cause report.Finding, message, hint string) {
		cause.Rule, cause.Severity, cause.Effect, cause.Impact = ruleMinVersion, report.SeverityError, report.Breaking, report.Serving
		cause.CRD, cause.Message = p.name, message+": "+cause.Message
		cause.SetReleases(nil)
		cause.SetHint(hint)
		p.findings = append(p.findings, cause)
	}
	switch {
	case after == before, before == 0:
	case after == 0:
		causes = engine.Validate(p.next.Object)
		if len(causes) == 0 {
			causes = []report.Finding{{Message: "each refuses or drops a part of it"}}
			causes[0].File, causes[0].Line = p.next.Root.Position()
		}
		for _, cause := range causes {
			breaking(cause, "no Kubernetes release takes the CRD any more", "Do not upgrade until the CRD is mended. `crdpatch check` says more.")
		}
	case after < before:
		ch := change{rule: ruleMinVersion, effect: report.Compatible, message: fmt.Sprintf("the minimum Kubernetes version falls from %s to %s", before, after)}
		if p.old.APIVersion() != p.next.APIVersion() && !compat.Newest.Serves(p.next.API()) {
			ch.hint = "NEW is written as v1beta1, which today's clusters do not serve. Ship a v1 variant beside it."
		}
		p.add("", ch)
	case len(p.targeted) > 0 && after <= p.targeted[0]:
		p.add("", change{
			rule: ruleMinVersion, effect: report.Compatible,
			message: fmt.Sprintf("the minimum Kubernetes version rises from %s to %s, and the target starts at %s", before, after, p.targeted[0]),
		})
	case after == compat.CEL.Since() && p.onlyHarmlessRules(causes):
		p.add("", change{
			rule: ruleMinVersion, effect: report.Compatible,
			message: fmt.Sprintf("the CRD gains its first CEL rules, which servers before %s drop; they refuse nothing that was accepted", after),
			hint:    fmt.Sprintf("An older kubectl may refuse the file. For such a cluster, install what `crdpatch build --target %s..` makes of the CRD.", before),
		})
	default:
		for _, cause := range causes {
			breaking(cause, fmt.Sprintf("the minimum Kubernetes version rises from %s to %s", before, after),
				fmt.Sprintf("Upgrade the cluster to %s first, or install what `crdpatch build --target %s..` makes of the CRD.", after, before))
		}
	}
}

// onlyHarmlessRules reports whether each cause is a CEL rule, and each new rule is proved to refuse nothing.
func (p *pair) onlyHarmlessRules(causes []report.Finding) bool {
	return !slices.ContainsFunc(causes, func(cause report.Finding) bool {
		isAbout := func(f report.Finding) bool { return f.Rule == "cel" && f.Path == cause.Path }
		return cause.Feature != compat.CEL || !slices.ContainsFunc(p.findings, isAbout) ||
			slices.ContainsFunc(p.findings, func(f report.Finding) bool { return isAbout(f) && f.Effect != report.Compatible })
	})
}
