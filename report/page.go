package report

import (
	"fmt"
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

// finding adds where, what, and what to do.
func (p *page) finding(f Finding) {
	first, rest, _ := strings.Cut(f.Message, "\n")
	var text string
	for _, part := range []string{p.paint(bold, f.place()), oneLine(f.Path)} {
		if part != "" {
			text += part + ": "
		}
	}
	p.linef("%s%s %s", text, oneLine(first), p.paint(faint, "("+f.Rule+")"))
	p.indented("  ", rest)
	p.indented("  ", f.Hint)
	p.indented("    ", f.Detail)
}

func (f Finding) place() string {
	if f.File != "" && f.Line > 0 {
		return f.File + ":" + strconv.Itoa(f.Line)
	}
	return f.File
}

// Printable spells out the characters that a terminal would obey, such as ESC as \x1b.
// Line ends and tabs stay.
func Printable(text string) string {
	return escapeControls(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

// oneLine is Printable, with line ends and tabs spelt out too.
func oneLine(text string) string { return escapeControls(text, "") }

func escapeControls(text, keep string) string {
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
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
