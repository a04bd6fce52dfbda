package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// page gathers the lines of a report.
type page struct {
	strings.Builder
	style Style
}

// colour is the parameter of an ANSI escape.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// linef adds a line. Pass users' text through oneLine or paint first.
func (p *page) linef(format string, args ...any) {
	p.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " "))
	p.WriteByte('\n')
}

// gap ends a paragraph.
func (p *page) gap() {
	if p.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.WriteByte('\n')
	}
}

// paint makes the text one safe line, in the colour where the style has colours.
func (p *page) paint(c colour, text string) string {
	text = oneLine(text)
	if !p.style.Colour || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// indented adds a text of several lines.
func (p *page) indented(indent, text string) {
	for line := range strings.Lines(Printable(text)) {
		p.linef("%s%s", indent, strings.TrimSuffix(line, "\n"))
	}
}

// table adds rows in aligned columns.
func (p *page) table(indent string, rows [][]cell) {
	for _, line := range p.align(rows) {
		p.linef("%s%s", indent, line)
	}
}

// align pads each row's cells to their columns. A column with nothing in it takes no room.
func (p *page) align(rows [][]cell) []string {
	var widths []int
	for _, row := range rows {
		for at, c := range row {
			if at == len(widths) {
				widths = append(widths, 0)
			}
			widths[at] = max(widths[at], width(c.text))
		}
	}
	lines := make([]string, len(rows))
	for number, row := range rows {
		for at, c := range row {
			if widths[at] > 0 {
				lines[number] += p.paint(c.colour, c.text) + strings.Repeat(" ", widths[at]-width(c.text)+2)
			}
		}
	}
	return lines
}

type cell struct {
	colour colour
	text   string
}

func width(text string) int { return utf8.RuneCountInString(oneLine(text)) }

// finding adds where, what, and what to do, with a note after the rule's name.
func (p *page) finding(indent string, f Finding, note string) {
	first, rest, _ := strings.Cut(f.Message, "\n")
	line := indent
	if place := f.place(); place != "" {
		line += p.paint(bold, place) + ": "
	}
	if subject := f.subject(); subject != "" {
		line += oneLine(subject) + ": "
	}
	line += p.paint(f.Severity.colour(), first) + " " + p.paint(faint, "("+f.Rule+")")
	p.linef("%s %s", line, p.paint(faint, note))
	indent += "  "
	p.sourceLine(indent, f.Source)
	p.indented(indent, rest)
	p.indented(indent, f.advice())
	p.indented(indent, f.because())
	p.indented(indent+"  ", f.Detail)
}

func (s Severity) colour() colour {
	switch s {
	case SeverityError:
		return red
	case SeverityWarning:
		return yellow
	default:
		return plain
	}
}

// patchRule marks a finding whose line is the config's, not the CRD's.
const patchRule = "patch"

// subject names the field, and the CRD where no line of a file does.
func (f Finding) subject() string {
	var words []string
	if f.Line == 0 || f.belowRoot() == "" || f.Rule == patchRule {
		words = append(words, f.CRD, f.Version)
	}
	return joinWords(" ", append(words, f.belowRoot())...)
}

func (f Finding) belowRoot() string {
	if f.Path == "." {
		return ""
	}
	return f.Path
}

func (f Finding) because() string {
	switch {
	case f.Allowed:
		return joinWords(": ", "Allowed", f.Reason)
	case f.Reason != "":
		return "Reason: " + f.Reason
	}
	return ""
}

// joinWords joins those words that are not empty.
func joinWords(separator string, words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w == "" }), separator)
}

// position is the line that a person would edit.
func (f Finding) position() (file string, line int) {
	if f.Source != nil {
		return f.Source.File, f.Source.Line
	}
	return f.File, f.Line
}

func (f Finding) place() string {
	file, line := f.position()
	if file != "" && line > 0 {
		return file + ":" + strconv.Itoa(line)
	}
	return file
}

// Printable spells out the characters that a terminal would obey, such as ESC as \x1b.
// Line ends and tabs stay.
func Printable(text string) string {
	return escapeControls(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t", goEscape)
}

// oneLine is Printable, with line ends and tabs spelt out too.
func oneLine(text string) string { return escapeControls(text, "", goEscape) }

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func escapeControls(text, keep string, escape func(rune) string) string {
	obeyed := func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune(keep, r) ||
			r >= utf8.RuneSelf && (unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF)
	}
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	if !strings.ContainsFunc(text, obeyed) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if obeyed(r) {
			safe.WriteString(escape(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
