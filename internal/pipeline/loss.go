package pipeline

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/report"
)

// lossPolicy decides which weakened findings fail a build.
type lossPolicy struct {
	// strict is --fail-on-loss.
	strict bool
	// entries are those of each allowLoss and leave met so far. Outputs inherit entries,
	// and one is unused only if no output needs it.
	entries []lossEntry
}

type lossEntry struct {
	config.Allowance
	isUsed bool
}

func (l *lossPolicy) judge(built Output) {
	allowances := built.plan.AllowLoss
	if allowances == nil && !l.strict {
		return
	}
	for _, variant := range built.Variants {
		// A variant that stopped early never met all of its losses.
		stopped := report.Failed(variant.Findings)
		entries := config.NewAllowances(allowances, variant.Objects)
		entries.AllowChanges(variant.Findings)
		l.record(entries, stopped)
		for at := range variant.Findings {
			if f := &variant.Findings[at]; f.Effect == report.Weakened && !f.Allowed && f.Severity != report.SeverityError {
				f.Severity = report.SeverityError
				f.Hint = "Raise the target, or accept the loss under allowLoss in crdpatch.yaml: " + config.EntryFor(*f)
			}
		}
	}
}

// record notes which entries were needed. With mayBeNeeded, all count.
func (l *lossPolicy) record(entries *config.Allowances, mayBeNeeded bool) {
	for allowance, isUsed := range entries.All() {
		at := slices.IndexFunc(l.entries, func(e lossEntry) bool { return e.Source == allowance.Source })
		if at < 0 {
			at, l.entries = len(l.entries), append(l.entries, lossEntry{Allowance: allowance})
		}
		l.entries[at].isUsed = l.entries[at].isUsed || isUsed || mayBeNeeded
	}
}

// unused warns of the entries that covered nothing, but for those that a skipped output may need.
func (l *lossPolicy) unused(skipped []config.Output) []report.Finding {
	for _, out := range skipped {
		l.record(config.NewAllowances(slices.Concat(out.AllowLoss, out.Leave), nil), true)
	}
	var findings []report.Finding
	for _, entry := range l.entries {
		if !entry.isUsed {
			findings = append(findings, config.Unused(entry.Allowance))
		}
	}
	return findings
}
