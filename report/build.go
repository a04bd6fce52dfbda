package report

import (
	"cmp"
	"fmt"
	"slices"
)

// change sums up what one rule did, with one effect, in all of a build's variants.
type change struct {
	// example is the first of the findings.
	example Finding
	places  int
	crds    int
	// releases are those of the variants that the rule changed.
	releases string
}

func isChange(f Finding) bool {
	return f.Effect != "" && !isError(f) && (f.Effect == Weakened || f.Severity == SeverityInfo)
}

// exampleWidth keeps a rule's example from wrapping in a wide terminal.
const exampleWidth = 115

func clip(text string, limit int) string {
	lines := wrap(text, limit)
	if len(lines) > 1 {
		return lines[0] + " ..."
	}
	return text
}

// changesOf returns the sums: losses first, and the most frequent first.
func changesOf(findings []Finding) []change {
	var changes []change
	for _, kin := range groupBy(findings, func(f Finding) any {
		if f.Allowed {
			return [...]any{f.Rule, f.Effect, f.Impact, f.Reason}
		}
		return [...]any{f.Rule, f.Effect, f.Impact}
	}) {
		changes = append(changes, change{
			example:  kin[0],
			places:   countPlaces(kin),
			crds:     len(distinct(kin, func(f Finding) string { return f.CRD })),
			releases: releasesOf(kin),
		})
	}
	order := []Effect{Weakened, Lossless, Requested}
	slices.SortStableFunc(changes, func(a, b change) int {
		return cmp.Or(slices.Index(order, a.example.Effect)-slices.Index(order, b.example.Effect), b.places-a.places)
	})
	return changes
}

// countPlaces counts a change once, however many variants have it.
func countPlaces(findings []Finding) int {
	return len(groupBy(findings, func(f Finding) string {
		if f.CRD == "" {
			return fmt.Sprint(f.Rule, 0, f.Subject, 0, f.File, f.Line)
		}
		return fmt.Sprint(f.Rule, 0, f.CRD, 0, f.Version, 0, f.Path, 0, f.File, f.Line)
	}))
}

func (c change) extent() string {
	return joinWords(" in ", counted(c.places, "place"), ifAny(c.crds, "CRD"))
}

func (p *page) buildText(r *Report) {
	if len(r.Findings) == 0 {
		return
	}
	changed, others := partition(r.Findings, isChange)
	entries := merge(changed)
	summed := !p.style.Verbose && len(entries) > screenful
	switch {
	case !p.style.Verbose && Failed(others):
		summed = len(changed) > 0 // nothing is written, so only the errors matter
	case summed:
		p.changeSums(changesOf(changed))
	default:
		p.eachChange(entries)
	}
	p.problems(merge(others))
	result := buildResult(r.Findings)
	if summed {
		result += " --verbose lists each change."
	}
	p.conclusion(Failed(r.Findings), result)
}

func (p *page) changeSums(changes []change) {
	for _, same := range groupBy(changes, func(c change) Effect { return c.example.Effect }) {
		p.heading(same[0].example.Effect.title())
		rows := make([][]cell, len(same))
		for at, c := range same {
			f := c.example
			rows[at] = []cell{{bold, f.Rule}, {yellow, string(f.Impact)}, {plain, c.extent()}, {faint, c.releases}}
			if f.Allowed {
				rows[at] = append(rows[at], cell{green, f.because()})
			}
		}
		for at, line := range p.align(rows) {
			p.linef("  %s", line)
			if f := same[at].example; f.Effect == Weakened && !f.Allowed {
				p.linef("    %s", p.paint(faint, clip("such as "+joinWords(": ", f.subject(), f.Message), exampleWidth)))
			}
		}
	}
}

func (p *page) eachChange(entries []entry) {
	for _, effect := range []Effect{Weakened, Lossless, Requested} {
		own, _ := partition(entries, func(e entry) bool { return e.Effect == effect })
		for _, same := range groupBy(own, func(e entry) Impact { return e.Impact }) {
			p.heading(joinWords(" ", effect.title(), string(same[0].Impact)))
			p.list("", same)
		}
	}
}

func (e Effect) title() string {
	return map[Effect]string{Weakened: "Weakened", Lossless: "Lossless", Requested: "Requested by patches"}[e]
}

// sentence is where and what, on one line.
func (f Finding) sentence() string { return joinWords(": ", f.place(), f.subject(), f.Message) }

func buildResult(findings []Finding) string {
	var counts []string
	for _, effect := range []Effect{Weakened, Lossless, Requested} {
		if own, _ := partition(findings, func(f Finding) bool { return f.Effect == effect }); len(own) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", countPlaces(own), effect))
		}
	}
	changes := joinWords(", ", counts...)
	if changes != "" {
		changes = "Changes: " + changes + "."
	}
	_, others := partition(findings, isChange)
	return cmp.Or(joinWords(" ", changes, problemCount(merge(others))), "No changes.")
}

// problemCount is a sentence such as "2 errors, 1 warning.", or empty.
func problemCount(entries []entry) string {
	of := func(s Severity) int { return tally(entries, func(e entry) bool { return e.Severity == s }) }
	text := joinWords(", ", ifAny(of(SeverityError), "error"), ifAny(of(SeverityWarning), "warning"))
	if text == "" {
		return ""
	}
	return text + "."
}

func (p *page) buildMarkdown(r *Report) {
	p.linef("%s", buildResult(r.Findings))
	changed, others := partition(r.Findings, isChange)
	p.mdProblems(merge(others))
	var rows [][]string
	for _, c := range changesOf(changed) {
		f := c.example
		effect := joinWords(" ", string(f.Effect), string(f.Impact))
		if f.Allowed {
			effect += ". " + f.because()
		}
		rows = append(rows, []string{mdCode(f.Rule), mdText(effect), c.extent(), mdText(c.releases), mdFinding(f)})
	}
	p.mdTable([]string{"Rule", "Effect", "Where", "Kubernetes", "Example"}, rows)
	if p.style.Verbose {
		p.mdList("Each change", merge(changed))
	}
}
