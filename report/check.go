package report

import (
	"cmp"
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
			return explainsVerdict(f) && (crd.Releases.IsZero() || f.Releases == nil || f.holdsIn(crd.Releases))
		})
		c := checked{CRD: crd}
		c.floor, c.reasons = partition(findings, func(f Finding) bool { return f.Rule == floorRule })
		crds = append(crds, c)
	}
	problems, _ = partition(r.Findings, func(f Finding) bool { return !isNote(f) || !explainsVerdict(f) || !known[key{f.Output, f.CRD}] })
	return crds, problems
}

// explainsVerdict reports whether a finding is about what some release does with the CRD. The grid stands for such notes.
func explainsVerdict(f Finding) bool { return f.Rule == floorRule || f.Releases != nil }

// withoutBaselined leaves what the baseline lists to a verbose report, and returns a sentence that counts it.
func (p *page) withoutBaselined(findings []Finding) (shown []Finding, count string) {
	baselined, current := partition(findings, isBaselined)
	if len(baselined) == 0 || p.style.Verbose {
		return findings, ""
	}
	return current, "The baseline holds " + counted(len(merge(baselined)), "finding") + "."
}

// holdsIn reports whether the finding holds on one of the releases.
func (f Finding) holdsIn(releases compat.Target) bool {
	return slices.ContainsFunc(f.Releases, func(t compat.Target) bool { return t.From <= releases.To && releases.From <= t.To })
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
	problems, baselined := p.withoutBaselined(problems)
	p.fixesText(r)
	p.table("", verdictGrid(crds))
	for _, c := range crds {
		if p.style.Verbose {
			p.verdictsInFull(c)
		}
	}
	if !p.style.Verbose {
		p.highestMinimum(crds)
	}
	entries := merge(problems)
	result := joinWords(" ", checkResult(r.CRDs), problemCount(entries), fixOffer(entries), baselined)
	if !p.style.Verbose {
		entries = foldByCause(p.foldByGoLine(entries))
	}
	full := &page{style: p.style}
	full.problems(entries)
	if p.style.Verbose || Failed(r.Findings) || len(entries) <= examplesOfRule && len(crds) == 1 || strings.Count(p.String()+full.String(), "\n")+3 <= screenLines {
		p.problems(entries)
	} else {
		p.briefProblems(entries)
		result += " --verbose shows each with its proof and its fix."
	}
	p.conclusion(Failed(r.Findings), result)
}

// highestMinimum answers, where no target was given, what keeps the CRDs off older releases.
func (p *page) highestMinimum(crds []checked) {
	var floor []Finding
	var highest compat.Version
	for _, c := range crds {
		if minimum := minorOf(c.MinVersion); c.Asked == "" && minimum > highest {
			highest, floor = minimum, slices.Clone(c.floor)
		} else if c.Asked == "" && minimum == highest {
			floor = append(floor, c.floor...)
		}
	}
	fields := groupBy(floor, func(f Finding) [3]string { return [3]string{f.CRD, f.Path, f.Message} })
	for at, same := range fields {
		if at == 0 {
			p.gap()
		} else if at == examplesOfRule-1 && len(fields) > at+1 {
			p.linef("%s", p.paint(faint, fmt.Sprintf("... and %d more that need %s; --verbose lists them", len(fields)-at, highest)))
			break
		}
		p.linef("%s", oneLine(same[0].sentence()))
	}
}

// screenLines is the height of a small terminal, which a passing check should fit.
const screenLines = 25

// foldByCause keeps the first of the warnings that say the same, and counts the others with it.
func foldByCause(entries []entry) (folded []entry) {
	type cause struct {
		rule, message, reason string
		// alone keeps apart what fails the run.
		alone int
	}
	count := 0
	for _, same := range groupBy(entries, func(e entry) cause {
		count++
		if isError(e.Finding) {
			return cause{alone: count}
		}
		return cause{rule: e.Rule, message: e.Message, reason: e.because()}
	}) {
		folded = append(folded, fold(same))
	}
	return folded
}

// briefProblems gives each rule one line, with its first place.
func (p *page) briefProblems(entries []entry) {
	notes, warnings := partition(entries, func(e entry) bool { return isNote(e.Finding) })
	p.problems(notes)
	var rows [][]cell
	for _, kin := range groupBy(warnings, func(e entry) string { return e.Rule + e.because() }) {
		places := 0
		for _, e := range kin {
			places += 1 + len(e.alike)
		}
		rows = append(rows, []cell{{yellow, kin[0].Rule}, {plain, counted(places, "place")}, {plain, cmp.Or(kin[0].because(), kin[0].sentence())}})
	}
	if len(rows) > 0 {
		p.heading("Warnings")
		p.table("", rows)
	}
}

func (p *page) verdictsInFull(c checked) {
	p.gap()
	p.linef("%s: %s", p.paint(bold, c.title()), oneLine(c.needs()))
	var rows [][]cell
	for _, run := range c.runs() {
		rows = append(rows, []cell{{plain, run.String()}, {run.verdict.colour(), string(run.verdict)}, {faint, c.rulesOn(run)}})
	}
	p.table("  ", rows)
	for _, f := range c.floor {
		f.CRD = "" // it is in the heading
		p.linef("  %s", oneLine(f.sentence()))
	}
	notes, _ := partition(c.reasons, isNote)
	p.list("  ", merge(notes))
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
	problems, baselined := p.withoutBaselined(problems)
	p.linef("%s", joinWords(" ", checkResult(r.CRDs), baselined))
	p.fixesMarkdown(r)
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
