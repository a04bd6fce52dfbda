package report

import (
	"fmt"
	"slices"
	"strings"
)

// checked is one CRD's verdicts, with the findings that explain them.
type checked struct {
	CRD
	// floor holds the findings that set the minimum version; reasons holds the rest.
	floor, reasons []Finding
}

// explainVerdicts gives each CRD its findings, and returns the errors and warnings apart.
func explainVerdicts(r *Report) (crds []checked, problems []Finding) {
	type key struct{ output, name string }
	own := map[key][]Finding{}
	for _, f := range r.Findings {
		own[key{f.Output, f.CRD}] = append(own[key{f.Output, f.CRD}], f)
	}
	known := map[key]bool{}
	for _, crd := range r.CRDs {
		known[key{crd.Output, crd.Name}] = true
		c := checked{CRD: crd}
		reasons, _ := partition(own[key{crd.Output, crd.Name}], isReason)
		c.floor, c.reasons = partition(reasons, crd.isFloor)
		crds = append(crds, c)
	}
	problems, _ = partition(r.Findings, func(f Finding) bool {
		return isError(f) || !isReason(f) || !known[key{f.Output, f.CRD}]
	})
	return crds, problems
}

// isReason is true of a finding that says why some releases do not take a CRD as it is.
func isReason(f Finding) bool { return f.Target != "" && f.Severity != SeverityWarning }

// isFloor reports whether the finding holds on the release just below the CRD's minimum.
func (c CRD) isFloor(f Finding) bool {
	minimum, ok := minorOf(c.MinVersion)
	return ok && slices.ContainsFunc(strings.Split(f.Target, ","), func(text string) bool {
		s, ok := parseSpan(strings.TrimSpace(text))
		return ok && s.last == minimum-1
	})
}

func (c CRD) title() string {
	if variant := joinWords(", ", c.Output, c.Target); variant != "" {
		return c.Name + " (" + variant + ")"
	}
	return c.Name
}

func (c CRD) needs() string {
	if c.MinVersion == "" {
		return "no release accepts it"
	}
	return "needs Kubernetes " + c.MinVersion
}

func (v Verdict) colour() colour {
	switch v {
	case Accepted:
		return green
	case Dropped:
		return yellow
	default:
		return red
	}
}

func (p *page) checkText(r *Report) {
	crds, problems := explainVerdicts(r)
	for _, c := range crds {
		p.gap()
		p.linef("%s: %s", p.paint(bold, c.title()), oneLine(c.needs()))
		var rows [][]cell
		for _, run := range c.runs() {
			rows = append(rows, []cell{{plain, run.String()}, {run.verdict.colour(), string(run.verdict)}, {faint, c.rulesOn(run)}})
		}
		p.table("  ", rows)
		p.reasons(c)
	}
	entries := merge(problems)
	p.problems(entries)
	p.conclusion(Failed(r.Findings), joinWords(" ", checkResult(r.CRDs), problemCount(entries)))
}

// rulesOn names the rules whose findings hold on some release of the run.
func (c checked) rulesOn(run verdictRun) string {
	if run.verdict == Accepted || run.verdict == NotServed {
		return ""
	}
	inRun, _ := partition(slices.Concat(c.floor, c.reasons), func(f Finding) bool {
		return slices.ContainsFunc(strings.Split(f.Target, ","), func(text string) bool {
			s, ok := parseSpan(strings.TrimSpace(text))
			return ok && s.first <= run.last && run.first <= s.last
		})
	})
	return strings.Join(distinct(inRun, func(f Finding) string { return f.Rule }), ", ")
}

// reasons lists the fields that set the minimum, but not the errors, which follow in full.
func (p *page) reasons(c checked) {
	shown := c.floor
	if p.style.Verbose {
		shown = slices.Concat(c.floor, c.reasons)
	}
	_, shown = partition(shown, isError)
	entries := merge(shown)
	for at, e := range entries {
		if !p.style.Verbose {
			if at == examplesOfRule && len(entries) > at+1 {
				p.linef("  %s", p.paint(faint, fmt.Sprintf("... and %d more that need %s; --verbose lists them", len(entries)-at, c.MinVersion)))
				return
			}
			e.Hint = "" // with no target missed, there is nothing to do
		}
		p.findingAt("  ", e.Finding, "")
	}
}

// checkResult names the releases that accept all the CRDs.
func checkResult(crds []CRD) string {
	switch {
	case len(crds) == 0:
		return "No CRDs."
	case len(distinct(crds, func(c CRD) string { return "/" + c.Output + "/" + c.Target })) > 1:
		return "Checked " + counted(len(crds), "built CRD") + "."
	}
	all := CRD{Versions: map[string]Verdict{}}
	for version := range crds[0].Versions {
		all.Versions[version] = Accepted
		if slices.ContainsFunc(crds, func(c CRD) bool { return c.Versions[version] != Accepted }) {
			all.Versions[version] = Rejected
		}
	}
	subject := "the CRD as it is"
	if len(crds) > 1 {
		subject = fmt.Sprintf("all %d CRDs as they are", len(crds))
	}
	if releases := all.releases(Accepted); releases != "" {
		return "Kubernetes " + releases + " accepts " + subject + "."
	}
	return "No release accepts " + subject + "."
}

func (p *page) checkMarkdown(r *Report) {
	crds, problems := explainVerdicts(r)
	p.linef("%s", checkResult(r.CRDs))
	var rows [][]string
	var reasons []Finding
	for _, c := range crds {
		row := []string{mdText(c.title()), mdText(c.MinVersion)}
		for _, verdict := range []Verdict{Accepted, Dropped, Rejected, NotServed} {
			row = append(row, c.releases(verdict))
		}
		setBy := ""
		if len(c.floor) > 0 {
			setBy = mdFinding(c.floor[0])
		}
		if len(c.floor) > 1 {
			setBy += fmt.Sprintf(", and %d more", len(c.floor)-1)
		}
		rows = append(rows, append(row, setBy))
		reasons = slices.Concat(reasons, c.floor, c.reasons)
	}
	p.mdTable([]string{"CRD", "Minimum", "Accepted", "Dropped", "Rejected", "Not served", "What sets the minimum"}, rows)
	p.mdProblems(merge(problems))
	if p.style.Verbose {
		_, reasons = partition(reasons, isError)
		p.mdList("Each reason", merge(reasons))
	}
}
