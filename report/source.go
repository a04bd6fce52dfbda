package report

import (
	"slices"
	"strconv"
	"strings"
)

// Source is a line of a Go file, whose path starts at the working directory.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Text is that line. Text[From:To] is the part at fault.
	Text     string `json:"-"`
	From, To int    `json:"-"`
	// IsForeign is set where the cause lies inside a dependency's type, and the line only brings that in.
	IsForeign bool `json:"-"`
}

// sourceWidth keeps a long marker from wrapping, which would part it from its underlining.
const sourceWidth = 110

// sourceLine shows a line of Go with the part at fault marked, as a compiler does.
func (p *page) sourceLine(indent string, s *Source) {
	if s == nil || s.From >= s.To || s.To > len(s.Text) {
		return
	}
	shown := func(text string) []rune { return []rune(oneLine(strings.ReplaceAll(text, "\t", " "))) }
	before, part, after := shown(strings.TrimLeft(s.Text[:s.From], " \t")), shown(s.Text[s.From:s.To]), shown(s.Text[s.To:])
	if over := len(before) - sourceWidth*2/3; over > 0 {
		before = append([]rune("..."), before[over:]...)
	}
	line := slices.Concat(before, part, after)
	if len(line) > sourceWidth {
		line = append(line[:sourceWidth], []rune("...")...)
	}
	number := strconv.Itoa(s.Line)
	marks := strings.Repeat("^", min(len(part), sourceWidth-len(before)))
	p.linef("%s%s %s", indent, p.paint(faint, number+" |"), string(line))
	p.linef("%s%s %s%s", indent, p.paint(faint, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", len(before)), p.paint(bold, marks))
}
