package manifest

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func (s *scanner) startsPlain(at int, inFlow bool) bool {
	switch s.byteAt(at) {
	case '-':
		return !s.isBlankAt(at + 1)
	case '?', ':':
		return !inFlow && !s.isBlankAt(at+1)
	case 0, ' ', '\t', '\r', '\n', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return false
	}
	return true
}

// plainLineEnd returns where unquoted text ends on its line, less trailing blanks.
func (s *scanner) plainLineEnd(start int, inFlow bool) int {
	text, end := s.text, start
	for at := start; at < len(text); at++ {
		switch text[at] {
		case ' ', '\t':
			continue
		case '\n', '\r':
			return end
		case ':':
			if s.isBlankAt(at + 1) {
				return end
			}
		case '#':
			if at == start || end < at {
				return end
			}
		case ',', '[', ']', '{', '}', '?':
			if inFlow {
				return end
			}
		}
		end = at + 1
	}
	return end
}

// plain reads unquoted text, which goes on over the lines that are indented beyond parent.
func (s *scanner) plain(parent int, inFlow bool) string {
	start := s.at
	s.at = s.plainLineEnd(start, inFlow)
	first, folded := s.text[start:s.at], s.buffer[:0]
	for !s.file.isJSON {
		at, breaks, column := s.afterBlanks(s.at), 0, 0
		for ; at < len(s.text) && s.isBreakAt(at); breaks++ {
			line := s.nextLine(at)
			at = s.afterSpaces(line)
			column = at - line
			if s.byteAt(at) == '\t' && column <= max(parent, s.lineIndent) {
				s.stop(at, tabIndented)
			}
			at = s.afterBlanks(at)
		}
		if breaks == 0 || column <= parent {
			break
		}
		end := s.plainLineEnd(at, inFlow)
		if end == at {
			break
		}
		if len(folded) == 0 {
			folded = append(folded, first...)
		}
		folded = append(appendFold(folded, breaks), s.text[at:end]...)
		s.at = end
	}
	s.buffer = folded
	if len(folded) == 0 {
		return first
	}
	return string(folded)
}

// appendFold writes what line breaks within text mean: one is a space, and each further one a line feed.
func appendFold(out []byte, breaks int) []byte {
	if breaks == 1 {
		return append(out, ' ')
	}
	return appendRepeat(out, '\n', breaks-1)
}

func appendRepeat(out []byte, c byte, count int) []byte {
	for range count {
		out = append(out, c)
	}
	return out
}

func (s *scanner) quoted() string {
	if s.file.isJSON {
		return s.jsonString()
	}
	start, quote, out := s.at, s.text[s.at], s.buffer[:0]
	for s.at++; s.byteAt(s.at) != quote || quote == '\'' && s.byteAt(s.at+1) == quote; {
		switch c := s.byteAt(s.at); {
		case c == 0:
			s.stop(start, "this quote is never closed")
		case c == quote:
			out = append(out, c)
			s.at += 2
		case c == '\\' && quote == '"':
			out = s.escape(out)
		case isSpace(c):
			from := s.at
			if breaks := s.skipBreaks(); breaks > 0 {
				out = appendFold(out, breaks)
			} else {
				out = append(out, s.text[from:s.at]...)
			}
		default:
			out = append(out, c)
			s.at++
		}
	}
	s.at++
	s.buffer = out
	if string(out) == s.text[start+1:s.at-1] {
		return s.text[start+1 : s.at-1]
	}
	return string(out)
}

func (s *scanner) skipBreaks() (breaks int) {
	for ; isSpace(s.byteAt(s.at)); s.at++ {
		if s.text[s.at] == '\n' {
			breaks++
		}
	}
	return breaks
}

func (s *scanner) escape(out []byte) []byte {
	s.at++
	if s.isBreakAt(s.at) {
		return appendRepeat(out, '\n', s.skipBreaks()-1)
	}
	c := s.text[s.at]
	s.at++
	if at := strings.IndexByte("0abt\tnvfre \"'\\", c); at >= 0 {
		return append(out, "\x00\a\b\t\t\n\v\f\r\x1b \"'\\"[at])
	}
	if at := strings.IndexByte("N_LP", c); at >= 0 {
		return utf8.AppendRune(out, [...]rune{0x85, 0xa0, 0x2028, 0x2029}[at])
	}
	if at := strings.IndexByte("xuU", c); at >= 0 {
		end := min(s.at+2<<at, len(s.text))
		if code, err := strconv.ParseUint(s.text[s.at:end], 16, 31); err == nil && utf8.ValidRune(rune(code)) {
			s.at = end
			return utf8.AppendRune(out, rune(code))
		}
	}
	s.stop(s.at-1, `a backslash in double quotes starts an unknown escape: write \\, or use single quotes`)
	return nil
}

// blockScalar reads text under | or >.
func (s *scanner) blockScalar(o *origin, parent int) {
	o.kind, o.style, o.valueStart = String, literalStyle, int32(s.at)
	folds := s.text[s.at] == '>'
	chomp, indent := s.blockHeader(parent)
	end, out := s.at, s.buffer[:0]
	breaks, deepest, wasIndented := 0, 0, false
	for s.at < len(s.text) {
		line := s.at
		text, next := s.afterSpaces(line), s.nextLine(line)
		if indent == 0 {
			if s.byteAt(text) == '\t' {
				s.stop(text, tabIndented)
			}
			deepest = max(deepest, text-line)
			if !s.isBreakAt(text) {
				indent = max(deepest, parent+1, 1)
			}
		}
		if indent > 0 {
			text = min(text, line+indent)
		}
		if !s.isBreakAt(text) {
			if text-line < indent {
				break
			}
			isIndented := isSpace(s.text[text])
			if folds && len(out) > 0 && !wasIndented && !isIndented {
				out = appendFold(out, breaks)
			} else {
				out = appendRepeat(out, '\n', breaks)
			}
			out = append(out, strings.TrimRight(s.text[text:next], "\r\n")...)
			breaks, wasIndented, end = 0, isIndented, next
		}
		s.at = next
		if s.text[next-1] == '\n' {
			breaks++
		}
	}
	switch {
	case chomp == '+':
		out, end = appendRepeat(out, '\n', breaks), s.at
	case chomp != '-' && len(out) > 0:
		out = appendRepeat(out, '\n', min(breaks, 1))
	}
	if len(out) == 0 || out[0] == '\n' && len(out) == breaks {
		indent = parent + 1
	}
	s.at, s.buffer = end, out
	o.value, o.valueEnd, o.end = string(out), int32(end), int32(end)
	o.depth, o.keepsBlanks = int32(indent-parent), chomp == '+'
}

// blockHeader reads the line of a block scalar's | or >. The indentation is 0 where the text sets it.
func (s *scanner) blockHeader(parent int) (chomp byte, indent int) {
	for s.at++; !s.isBlankAt(s.at); s.at++ {
		switch c := s.text[s.at]; {
		case (c == '+' || c == '-') && chomp == 0:
			chomp = c
		case c >= '1' && c <= '9' && indent == 0:
			indent = max(parent, 0) + int(c-'0')
		default:
			s.stop(s.at, "")
		}
	}
	if s.at = s.afterBlanks(s.at); !s.isBreakAt(s.at) && s.text[s.at] != '#' {
		s.stop(s.at, "")
	}
	s.at = s.nextLine(s.at)
	return chomp, indent
}
