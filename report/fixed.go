package report

import (
	"fmt"
	"slices"
	"strings"
)

// Fixed is a fix that `check --fix` was asked to make.
type Fixed struct {
	Rule    string `json:"rule"`
	CRD     string `json:"crd,omitempty"`
	Version string `json:"version,omitempty"`
	Path    string `json:"path,omitempty"`
	Title   string `json:"title"`
	Safe    bool   `json:"safe"`
	Changes string `json:"changes,omitempty"`
	// Files are those that it is in, and Why says what kept it from being made.
	Files []string `json:"files,omitempty"`
	Why   string   `json:"why,omitempty"`
}

// Advice spells the fix for a hint, after a word such as "Fix".
func (f Fix) Advice(lead string) string {
	if f.Safe {
		lead += " (safe)"
	}
	text := joinWords(" ", lead+": "+f.Title+".", f.Changes)
	for line := range strings.Lines(f.Paste) {
		text += "\n  " + strings.TrimSuffix(line, "\n")
	}
	return text
}

// advice is the hint, which ends in the best fix, and then the other fixes.
func (f Finding) advice() string {
	text := f.Hint
	for at, other := range f.Fixes {
		if at > 0 && f.Hint != "" {
			text += "\n" + other.Advice("Or")
		}
	}
	return text
}

// fixedLines has a line for each fix, or for all that read the same. Its parts have passed through spell.
func fixedLines(list []Fixed, spell func(string) string) (lines []string) {
	for _, same := range groupBy(list, func(f Fixed) [5]string {
		return [5]string{f.Rule, f.Path, f.Title, f.Changes + f.Why, strings.Join(f.Files, ", ")}
	}) {
		f := same[0]
		where := joinWords(" ", f.CRD, Finding{Path: f.Path}.belowRoot())
		line := joinWords(": ", strings.Join(f.Files, ", "), where, f.Title) + " (" + f.Rule + ")"
		if len(same) > 1 {
			line += ", and at " + counted(len(same)-1, "more place")
		}
		if f.Why != "" {
			line += ". Why not: " + f.Why
		} else {
			line = joinWords(". ", line, f.Changes)
		}
		lines = append(lines, spell(line))
	}
	return lines
}

func (r *Report) fixedTitle() string {
	if r.DryRun {
		return "Would fix"
	}
	return "Fixed"
}

// fixesText puts the diff first and as it is, so that `git apply` can read the report.
func (p *page) fixesText(r *Report) {
	p.WriteString(escapeControls(r.Diff, "\r\n\t", goEscape))
	for at, list := range [][]Fixed{r.Fixed, r.NotFixed} {
		if len(list) > 0 {
			p.heading([]string{r.fixedTitle(), "Not fixed"}[at])
			p.indented("  ", strings.Join(fixedLines(list, oneLine), "\n"))
			p.gap()
		}
	}
}

func (p *page) fixesMarkdown(r *Report) {
	for at, list := range [][]Fixed{r.Fixed, r.NotFixed} {
		if len(list) > 0 {
			p.mdHeading([]string{r.fixedTitle(), "Not fixed"}[at])
			p.linef("- %s", strings.Join(fixedLines(list, mdText), "\n- "))
		}
	}
	if r.Diff != "" {
		p.mdFence("diff", r.Diff)
	}
}

// fixOffer says what --fix would do about the warnings and errors, or is empty.
func fixOffer(entries []entry) string {
	open, _ := partition(entries, func(e entry) bool { return len(e.Fixes) > 0 && !e.Allowed && e.Severity != SeverityInfo })
	safe := tally(open, func(e entry) bool { return slices.ContainsFunc(e.Fixes, func(f Fix) bool { return f.Safe }) })
	switch {
	case len(open) == 0:
		return ""
	case safe == 0:
		return fmt.Sprintf("--fix=all mends %d.", len(open))
	case safe == len(open):
		return fmt.Sprintf("--fix mends %d safely.", safe)
	}
	return fmt.Sprintf("--fix mends %d safely, and --fix=all %d more.", safe, len(open)-safe)
}
