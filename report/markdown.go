package report

import (
	"slices"
	"strings"
)

// markdown lays the report out for a job summary or a comment on a pull request.
func (p *page) markdown(r *Report) {
	p.linef("## crdpatch %s", mdText(r.Command))
	p.gap()
	faults, rest := r.withoutFaults()
	p.mdList("The run could not finish", merge(faults))
	if _, layOut := layoutOf(r.Command); rest != nil {
		p.gap()
		layOut(p, rest)
	}
}

func (p *page) mdHeading(title string) {
	p.gap()
	p.linef("### %s", mdText(title))
	p.gap()
}

// mdTable adds a table of cells that are Markdown already.
func (p *page) mdTable(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.gap()
	for _, row := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		p.linef("| %s |", strings.Join(row, " | "))
	}
}

func (p *page) mdProblems(entries []entry) {
	for _, same := range groupBy(bySeverity(entries), func(e entry) Severity { return e.Severity }) {
		p.mdList(same[0].Severity.title(), same)
	}
}

func (p *page) mdList(title string, entries []entry) {
	if len(entries) == 0 {
		return
	}
	p.mdHeading(title)
	for _, part := range p.abridge(p.foldByGoLine(entries)) {
		for _, e := range part.shown {
			p.linef("- %s (%s) %s", mdFinding(e.Finding), mdCode(e.Rule), mdText(e.scope()))
			for _, text := range []string{e.advice(), e.because()} {
				if text != "" {
					p.linef("  - %s", mdText(text))
				}
			}
			if e.Detail != "" {
				p.mdFence(fenceLanguage(e.Detail), e.Detail)
			}
		}
		if part.more != "" {
			p.linef("- %s", mdText(part.more))
		}
	}
}

func fenceLanguage(text string) string {
	if strings.HasPrefix(text, "--- ") {
		return "diff"
	}
	return "text"
}

func mdFinding(f Finding) string {
	return joinWords(": ", mdCode(f.place()), mdCode(f.subject()), mdText(f.Message))
}

// mdFence adds a code block that no line of the text can close.
func (p *page) mdFence(language, text string) {
	fence := strings.Repeat("`", max(3, longestBackticks(text)+1))
	p.gap()
	p.linef("%s%s", fence, language)
	p.indented("", text)
	p.linef("%s", fence)
	p.gap()
}

// mdText keeps a text from being read as Markdown, HTML or a mention, in a line or a table's cell.
func mdText(text string) string {
	text = oneLine(strings.Join(strings.Fields(text), " "))
	var safe strings.Builder
	for at, r := range text {
		switch {
		case r == '<':
			safe.WriteString("&lt;")
		case r == '>':
			safe.WriteString("&gt;")
		case r == '&':
			safe.WriteString("&amp;")
		case r == '@':
			safe.WriteString("@&#8203;") // GitHub notifies even an escaped mention
		case strings.ContainsRune("\\`*_[]|~$#", r), opensBlock(text, at):
			safe.WriteByte('\\')
			safe.WriteRune(r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// opensBlock reports whether the byte would make the text a list item or a rule, as in "1. x".
func opensBlock(text string, at int) bool {
	if at == 0 {
		return strings.IndexByte("-+=", text[0]) >= 0
	}
	return strings.IndexByte(".)", text[at]) >= 0 && strings.Trim(text[:at], "0123456789") == "" &&
		(at+1 == len(text) || text[at+1] == ' ')
}

// mdCode sets a text as code, in a line or a table's cell.
func mdCode(text string) string {
	if text == "" {
		return ""
	}
	text = oneLine(text)
	// In a code span, a pipe needs a backslash inside a table and shows it outside one.
	if strings.ContainsAny(text, "|`<") {
		return "<code>" + mdText(text) + "</code>"
	}
	return "`" + text + "`"
}

func longestBackticks(text string) int {
	longest := 0
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

// summaryLimit is the size above which GitHub shows nothing of a step's summary.
const summaryLimit = 1 << 20

// fitSummary cuts a page that is too long, outside any block, and says what the whole held.
func (p *page) fitSummary(r *Report) {
	text := p.String()
	if len(text) < summaryLimit {
		return
	}
	const roomForNote = 1 << 10
	end, at, fence, isFolded := 0, 0, "", false
	for line := range strings.Lines(text) {
		at += len(line)
		if at > summaryLimit-roomForNote {
			break
		}
		line = strings.TrimSpace(line)
		switch {
		case fence != "":
			if line == fence {
				fence = ""
			}
		case strings.HasPrefix(line, "```"):
			fence = strings.Repeat("`", longestBackticks(line))
		case strings.HasPrefix(line, "<details>"), line == "</details>":
			isFolded = line != "</details>"
		}
		if fence == "" && !isFolded {
			end = at
		}
	}
	p.Reset()
	p.WriteString(text[:end])
	p.gap()
	errs, others := partition(r.Findings, isError)
	p.linef("**The report is cut here, to fit a job summary's 1 MiB.** It has %s and %s. `--format json` gives them all.",
		counted(len(errs), "error"), counted(len(others), "other finding"))
}
