package report

import "github.com/crdpatch/crdpatch/internal/excerpt"

// Above a screenful of findings, a report shows only the first few of each rule.
const (
	screenful      = 12
	examplesOfRule = 3
)

// layoutOf returns how a command's report is laid out for a terminal, and in Markdown.
func layoutOf(command string) (text, markdown func(*page, *Report)) {
	switch command {
	case "build":
		return (*page).buildText, (*page).buildMarkdown
	case "check":
		return (*page).checkText, (*page).checkMarkdown
	case "cost":
		return (*page).costText, (*page).costMarkdown
	case "verify":
		return (*page).verifyText, (*page).verifyMarkdown
	case "diff":
		return (*page).diffText, (*page).diffMarkdown
	case "impact":
		return (*page).impactText, (*page).impactMarkdown
	}
	return func(p *page, r *Report) { p.problems(merge(r.Findings)) }, func(p *page, r *Report) { p.mdProblems(merge(r.Findings)) }
}

// withoutFaults returns the errors that ended the run, and the rest of the report, which is nil if they are all that it has.
func (r Report) withoutFaults() (faults []Finding, rest *Report) {
	faults, r.Findings = partition(r.Findings, isFault)
	if len(faults) > 0 && len(r.Findings)+len(r.CRDs)+len(r.Servers) == 0 && r.Objects == nil {
		return faults, nil
	}
	return faults, &r
}

// text lays the report out for a terminal. What fails the run comes last, where the eye lands.
func (p *page) text(r *Report) {
	faults, rest := r.withoutFaults()
	if rest != nil && p.style.Quiet && r.Objects == nil {
		failures, _ := partition(rest.Findings, isError)
		p.list("", merge(failures))
	} else if layOut, _ := layoutOf(r.Command); rest != nil {
		layOut(p, rest)
	}
	for _, fault := range faults {
		p.finding("", fault, "")
	}
}

// problems lists notes, then warnings, then errors.
func (p *page) problems(entries []entry) {
	for _, severity := range []Severity{SeverityInfo, SeverityWarning, SeverityError} {
		if own, _ := partition(entries, func(e entry) bool { return e.Severity == severity }); len(own) > 0 {
			p.heading(severity.title())
			p.list("", own)
		}
	}
}

func (s Severity) title() string {
	return map[Severity]string{SeverityError: "Errors", SeverityWarning: "Warnings", SeverityInfo: "Notes"}[s]
}

func (p *page) heading(title string) {
	p.gap()
	p.linef("%s", p.paint(bold, title+":"))
}

func (p *page) list(indent string, entries []entry) {
	for _, part := range p.abridge(p.foldByGoLine(entries)) {
		for at, e := range part.shown {
			if next := at + 1; next < len(part.shown) && part.shown[next].Hint == e.Hint {
				e.Hint = "" // said once, under the last finding that it holds for
			}
			p.finding(indent, e.Finding, e.scope())
			p.proof(indent+"  ", e.Finding)
		}
		if part.more != "" {
			p.linef("%s%s", indent, p.paint(faint, part.more))
		}
	}
}

// proof shows the objects behind a warning of check, each on a line.
func (p *page) proof(indent string, f Finding) {
	if f.Effect != "" || f.Server != "" {
		return
	}
	for _, s := range f.samples() {
		text := string(s.object)
		if !p.style.Verbose {
			text = excerpt.Start(text, longestSample)
		}
		p.linef("%s%s %s", indent, p.paint(faint, s.title+":"), oneLine(text))
	}
}

// selection is some entries, and the words that stand for their kin.
type selection struct {
	shown []entry
	more  string
}

func (p *page) abridge(entries []entry) []selection {
	if p.style.Verbose || len(entries) <= screenful {
		return []selection{{shown: entries}}
	}
	var parts []selection
	for _, kin := range groupBy(entries, func(e entry) [2]string { return [2]string{e.Rule, string(e.Severity)} }) {
		limit := kin[0].examples()
		if len(kin) <= limit+1 {
			parts = append(parts, selection{shown: kin})
			continue
		}
		more := "... and " + counted(len(kin)-limit, "more "+kin[0].Rule+" finding") + "; --verbose lists them"
		parts = append(parts, selection{kin[:limit], more})
	}
	return parts
}

// examples says how many findings of this kind a long report shows.
func (f Finding) examples() int {
	switch {
	case !isError(f):
		return 1
	case f.Effect == Weakened: // these come by the hundred, and one entry of allowLoss can settle them
		return examplesOfRule
	}
	return screenful
}

// conclusion ends a report with its one-line result.
func (p *page) conclusion(failed bool, text string) {
	p.gap()
	if failed {
		p.linef("%s", p.paint(red, text))
	} else {
		p.linef("%s", p.paint(green, text))
	}
}
