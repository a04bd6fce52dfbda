package report

import (
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/excerpt"
)

// longestAnnotation keeps a large witness or diff from flooding the log.
const longestAnnotation = 4000

// annotations writes GitHub Actions workflow commands. Errors come first, since a step shows
// only its first few annotations.
func (p *page) annotations(r *Report) {
	_, current := partition(r.Findings, isBaselined)
	entries := bySeverity(p.foldByGoLine(merge(current)))
	notes, problems := partition(entries, func(e entry) bool { return e.Severity == SeverityInfo })
	for _, e := range problems {
		p.annotation(e, "")
	}
	for _, part := range p.abridge(notes) {
		for at, e := range part.shown {
			if at == len(part.shown)-1 {
				p.annotation(e, part.more)
			} else {
				p.annotation(e, "")
			}
		}
	}
	for _, s := range r.Servers {
		if s.Result == NotTried {
			message := joinWords(": ", "Kubernetes "+s.Version+" was not tried", s.Message)
			p.annotation(entry{Finding: Finding{Rule: string(NotTried), Severity: SeverityWarning, Message: message}}, "")
		}
	}
}

func (p *page) annotation(e entry, more string) {
	level := "notice"
	if e.Severity == SeverityError || e.Severity == SeverityWarning {
		level = string(e.Severity)
	}
	var properties []string
	if file, line := e.position(); file != "" {
		properties = append(properties, "file="+escapeProperty(file))
		if line > 0 {
			properties = append(properties, "line="+strconv.Itoa(line))
		}
	}
	title := joinWords(" ", "crdpatch", string(e.Effect), string(e.Impact), "("+e.Rule+")")
	properties = append(properties, "title="+escapeProperty(title))
	p.linef("::%s %s::%s", level, strings.Join(properties, ","), escapeData(joinWords("\n", excerpt.Start(e.account(), longestAnnotation), more)))
}

// account tells all of an entry but its place and rule, as plain text.
func (e entry) account() string {
	text := joinWords(": ", joinWords(" ", e.CRD, e.Version, e.belowRoot()), e.described())
	if scope := e.scope(); scope != "" {
		text += " (" + scope + ")"
	}
	lines := []string{text, e.fate(), e.advice(), e.because()}
	for _, s := range e.samples() {
		lines = append(lines, s.title+": "+string(s.object))
	}
	return joinWords("\n", append(lines, e.Refusal, strings.TrimRight(e.Detail, "\n"))...)
}

func escapeData(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Printable(text), "%", "%25"), "\n", "%0A")
}

func escapeProperty(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(escapeData(text), ":", "%3A"), ",", "%2C")
}
