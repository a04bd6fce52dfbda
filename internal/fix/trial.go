package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Verdict is what the target makes of a CRD.
type Verdict struct {
	// Errors keep it from installing on the target.
	Errors []report.Finding
	// Oldest and Newest are the ends of the releases that accept it. They are set only where there is no target.
	Oldest, Newest compat.Version
}

// Trial tries fixes on copies of one CRD.
type Trial struct {
	CRD crd.Definition
	// Before is the verdict on the CRD as it is, and Judge gives that on a copy.
	Before Verdict
	Judge  func(crd.Definition) Verdict
	// Find looks again for a finding's kin in a copy: those of its rule, in its version, at its field.
	Find func(crd.Definition, report.Finding) []report.Finding

	// verdicts are by the edits that gave them, since many findings share a fix.
	verdicts map[string]Verdict
}

// Sift leaves each finding with those of its fixes that pass, completed where they needed a bound.
func (t *Trial) Sift(findings []report.Finding) {
	// Several errors may have to go at once, as when rules share a cost budget.
	var ofErrors []report.Edit
	for at := range findings {
		findings[at].Fixes = withVersions(findings[at])
		if f := findings[at]; f.Severity == report.SeverityError && len(f.Fixes) > 0 {
			ofErrors, _ = Joined(ofErrors, f.Fixes[0].Edits)
		}
	}
	together := t.passTogether(findings)
	for at, f := range findings {
		if twin := slices.IndexFunc(findings[:at], func(other report.Finding) bool { return t.areTwins(f, other) }); twin >= 0 {
			findings[at].Fixes = movedTo(f.Version, findings[twin].Fixes)
			continue
		}
		var passed []report.Fix
		for _, proposed := range f.Fixes {
			if slices.ContainsFunc(passed, func(other report.Fix) bool { return other.Title == proposed.Title }) {
				continue
			}
			if together[batchOf(f, proposed)] {
				passed = append(passed, proposed)
			} else if tried, ok := t.try(f, proposed, findings, ofErrors); ok {
				passed = append(passed, tried)
			}
		}
		findings[at].Fixes = passed
	}
}

// areTwins reports whether two warnings are the same one in versions with equal schemas, so that one trial serves both.
func (t *Trial) areTwins(f, other report.Finding) bool {
	if f.Severity != report.SeverityWarning || f.Path != other.Path || f.Version == other.Version || len(f.Fixes) == 0 {
		return false
	}
	leavesSchema := slices.ContainsFunc(f.Fixes, func(proposed report.Fix) bool {
		return proposed.Go != nil || slices.ContainsFunc(proposed.Edits, func(e report.Edit) bool { return e.Version != f.Version })
	})
	id := other.ID()
	id.Version = f.Version
	return id == f.ID() && !leavesSchema && t.CRD.HasStatus(f.Version) == t.CRD.HasStatus(other.Version) && t.CRD.Schema(f.Version).Equal(t.CRD.Schema(other.Version))
}

func movedTo(version string, fixes []report.Fix) []report.Fix {
	fixes = slices.Clone(fixes)
	for n := range fixes {
		fixes[n].Edits = slices.Clone(fixes[n].Edits)
		for at := range fixes[n].Edits {
			fixes[n].Edits[at].Version = version
		}
	}
	return fixes
}

// batch names the fixes of one title, for the findings of one rule at one field.
type batch struct{ rule, version, path, title string }

func batchOf(f report.Finding, proposed report.Fix) batch {
	return batch{f.Rule, f.Version, f.Path, proposed.Title}
}

// passTogether tries on one copy each batch of fixes that only rewrite their own CEL rule, and returns those that pass.
// A trial judges all the rules of the field, so one for each of hundreds would take time by the square of their number.
func (t *Trial) passTogether(findings []report.Finding) map[batch]bool {
	const fewest = 4
	members, edits, passes := map[batch][]report.Finding{}, map[batch][]report.Edit{}, map[batch]bool{}
	for _, f := range findings {
		for _, proposed := range f.Fixes {
			b := batchOf(f, proposed)
			_, isKnown := passes[b]
			rewritesRule := f.Severity != report.SeverityError && len(proposed.Edits) == 1 && slices.Index(proposed.Edits[0].Keys, "rule") == 2
			passes[b] = rewritesRule && (passes[b] || !isKnown)
			members[b], edits[b] = append(members[b], f), append(edits[b], proposed.Edits...)
		}
	}
	for b, group := range members {
		passes[b] = passes[b] && len(group) >= fewest && t.Installs(edits[b]) && t.verdict(edits[b]).Oldest <= t.Before.Oldest
		if !passes[b] {
			continue
		}
		fixed, err := Applied(t.CRD, edits[b])
		// No finding may be left on a rule of the batch, in its old text or its new one.
		passes[b] = err == nil && !slices.ContainsFunc(t.Find(fixed, group[0]), func(left report.Finding) bool {
			subject := manifest.NewString(left.Subject).JSON()
			isOld := slices.ContainsFunc(group, func(f report.Finding) bool { return f.Subject == left.Subject })
			isNew := slices.ContainsFunc(edits[b], func(e report.Edit) bool { return bytes.Equal(e.Value, subject) })
			return left.Rule == b.rule && left.Version == b.version && left.Path == b.path && (isOld || isNew)
		})
	}
	return passes
}

// withVersions returns a finding's fixes with a version on each edit, so that they can be joined with those of others.
func withVersions(f report.Finding) []report.Fix {
	fixes := slices.Clone(f.Fixes)
	for n := range fixes {
		fixes[n].Edits = slices.Clone(fixes[n].Edits)
		for at, e := range fixes[n].Edits {
			if e.Path != "" {
				fixes[n].Edits[at].Version = cmp.Or(e.Version, f.Version)
			}
		}
	}
	return fixes
}

func (t *Trial) try(f report.Finding, proposed report.Fix, all []report.Finding, ofErrors []report.Edit) (_ report.Fix, ok bool) {
	if len(proposed.Edits) == 0 {
		// Only its author can try a change to a Go type.
		return proposed, len(proposed.Go) > 0
	}
	edits := proposed.Edits
	if f.Severity == report.SeverityError && !t.Installs(edits) {
		for _, e := range ofErrors {
			edits, _ = Joined(edits, []report.Edit{e})
		}
	} else {
		proposed = t.completed(proposed)
		edits = proposed.Edits
	}
	fixed, err := Applied(t.CRD, edits)
	if err != nil || !t.Installs(edits) || !isGone(f, all, t.Find(fixed, f)) {
		return proposed, false
	}
	if before, after := t.Before, t.verdict(edits); before.Oldest != 0 && after.Oldest > before.Oldest {
		proposed = withChange(proposed, fmt.Sprintf("The CRD then needs Kubernetes %s.", after.Oldest))
	}
	return proposed, true
}

// isGone counts the finding's kin, since one about a rule has another subject once that rule is rewritten.
func isGone(f report.Finding, before, after []report.Finding) bool {
	kin := func(findings []report.Finding) map[report.ID]bool {
		ids := map[report.ID]bool{}
		for _, other := range findings {
			if other.Rule == f.Rule && other.Version == f.Version && other.Path == f.Path {
				ids[other.ID()] = true
			}
		}
		return ids
	}
	left := kin(after)
	return !left[f.ID()] && len(left) < len(kin(before))
}

// completed adds to a fix the bounds without which its rules cost too much.
func (t *Trial) completed(proposed report.Fix) report.Fix {
	setsKeywords := func(remedy report.Fix) bool {
		return !slices.ContainsFunc(remedy.Edits, func(e report.Edit) bool { return e.Op != report.Set || e.Path == "" || len(e.Keys) != 1 })
	}
	for _, obstacle := range t.newErrors(proposed.Edits) {
		remedies := withVersions(obstacle)
		if at := slices.IndexFunc(remedies, setsKeywords); at >= 0 {
			if edits, ok := Joined(proposed.Edits, remedies[at].Edits); ok && len(edits) > len(proposed.Edits) {
				proposed.Edits = edits
				if !remedies[at].Safe {
					proposed = withChange(proposed, remedies[at].Changes)
				}
			}
		}
	}
	return proposed
}

func withChange(f report.Fix, change string) report.Fix {
	f.Safe, f.Changes = false, strings.TrimSpace(f.Changes+" "+change)
	return f
}

// Installs reports whether the edits leave the CRD with no error that it did not have, and on the newest release that took it.
func (t *Trial) Installs(edits []report.Edit) bool {
	return len(t.newErrors(edits)) == 0 && t.verdict(edits).Newest >= t.Before.Newest
}

func (t *Trial) newErrors(edits []report.Edit) []report.Finding {
	return NewErrors(t.Before.Errors, t.verdict(edits).Errors)
}

// NewErrors returns the errors that are among the later findings and not among the earlier ones.
func NewErrors(before, after []report.Finding) []report.Finding {
	known := map[report.ID]bool{}
	for _, f := range before {
		known[f.ID()] = known[f.ID()] || f.Severity == report.SeverityError
	}
	return slices.DeleteFunc(slices.Clone(after), func(f report.Finding) bool { return f.Severity != report.SeverityError || known[f.ID()] })
}

func (t *Trial) verdict(edits []report.Edit) Verdict {
	key := fmt.Sprint(edits)
	if verdict, isKnown := t.verdicts[key]; isKnown {
		return verdict
	}
	if t.verdicts == nil {
		t.verdicts = map[string]Verdict{}
	}
	if fixed, err := Applied(t.CRD, edits); err != nil {
		t.verdicts[key] = Verdict{Errors: report.FromErrors([]error{err})}
	} else {
		t.verdicts[key] = t.Judge(fixed)
	}
	return t.verdicts[key]
}

// Fit returns as many of the items as pass the test together, in order. It tries all at once, and then by halves.
func Fit[T any](items []T, pass func([]T) bool) (kept []T) {
	var add func([]T)
	add = func(more []T) {
		switch both := slices.Concat(kept, more); {
		case len(more) == 0:
		case pass(both):
			kept = both
		case len(more) > 1:
			add(more[:len(more)/2])
			add(more[len(more)/2:])
		}
	}
	add(items)
	return kept
}
