package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// checked is one CRD's verdicts, with the findings that explain them.
type checked struct {
	CRD
	// floor holds the findings that set the minimum version; reasons holds the rest.
	floor, reasons []Finding
}

// floorRule marks a finding whose field sets its CRD's minimum version.
const floorRule = "min-version"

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
		findings, _ := partition(own[key{crd.Output, crd.Name}], func(f Finding) bool {
			return crd.Target == "" || f.Target == "" || slices.ContainsFunc(targetsIn(crd.Target), f.holdsIn)
		})
		c := checked{CRD: crd}
		c.floor, c.reasons = partition(findings, func(f Finding) bool { return f.Rule == floorRule })
		crds = append(crds, c)
	}
	problems, _ = partition(r.Findings, func(f Finding) bool { return !isNote(f) || !known[key{f.Output, f.CRD}] })
	return crds, problems
}

// holdsIn reports whether the finding holds on one of the releases.
func (f Finding) holdsIn(releases compat.Target) bool {
	return slices.ContainsFunc(targetsIn(f.Target), func(t compat.Target) bool { return t.From <= releases.To && releases.From <= t.To })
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
	// Below the minimum, a warning is about something other than the verdict.
	minimum := minorOf(c.MinVersion)
	inRun, _ := partition(c.reasons, func(f Finding) bool {
		return f.holdsIn(run.Target) && (f.Severity != SeverityWarning || run.From > minimum)
	})
	return strings.Join(distinct(inRun, func(f Finding) string { return f.Rule }), ", ")
}

// reasons lists the fields that set the minimum. Errors and warnings follow all the CRDs.
func (p *page) reasons(c checked) {
	var floor []Finding
	for _, same := range groupBy(c.floor, func(f Finding) [2]string { return [2]string{f.Path, f.Message} }) {
		if !p.style.Verbose {
			same = same[:1] // the same field in the CRD's other versions
		}
		floor = append(floor, same...)
	}
	for at, f := range floor {
		if !p.style.Verbose && at == examplesOfRule && len(floor) > at+1 {
			p.linef("  %s", p.paint(faint, fmt.Sprintf("... and %d more that need %s; --verbose lists them", len(floor)-at, c.MinVersion)))
			break
		}
		f.CRD = "" // it is in the heading
		p.linef("  %s", oneLine(f.sentence()))
	}
	if p.style.Verbose {
		notes, _ := partition(c.reasons, isNote)
		p.list("  ", merge(notes))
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
	if len(crds) == 2 {
		subject = "both CRDs as they are"
	} else if len(crds) > 2 {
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
		reasons, _ = partition(reasons, isNote)
		p.mdList("Each reason", merge(reasons))
	}
}
