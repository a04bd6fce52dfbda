package manifest

import "strings"

// nestedValue reads a value that starts a line, or follows a dash. parent is the column of its key or dash.
func (s *scanner) nestedValue(o *origin, at, column, parent int) {
	switch {
	case s.isDashAt(at):
		s.blockCollection(o, List, at, column)
	case s.colonOf(at, false) > 0:
		s.blockCollection(o, Map, at, column)
	default:
		if s.at != at {
			s.lineIndent = column
		}
		s.at = at
		s.inlineValue(o, parent)
	}
}

func (s *scanner) blockCollection(o *origin, kind Kind, at, column int) {
	mark := s.enter(o, kind, blockStyle)
	o.valueStart = int32(at)
	for {
		child := s.newOrigin(blockItem, at, column)
		child.lead = int32(s.at)
		s.at = at + 1
		if kind == Map {
			child.place = blockEntry
			s.key(child, false)
		}
		s.blockValue(child, column)
		s.open = append(s.open, child)

		var next int
		if at, next = s.nextContent(); next > column {
			s.stop(at, misindented)
		}
		if next < column || kind == List && !s.isDashAt(at) {
			break
		}
	}
	o.valueEnd, o.end = int32(s.at), int32(s.at)
	s.leave(o, mark)
}

// blockValue reads what follows a colon or dash, through the end of its last line.
func (s *scanner) blockValue(o *origin, column int) {
	o.rest, s.lineIndent = int32(s.at), column
	s.at = s.afterSpaces(s.at)
	if o.place == blockEntry {
		s.at = s.afterBlanks(s.at)
	}
	s.anchor(o)
	if !s.isBreakAt(s.at) && s.text[s.at] != '#' {
		if o.place == blockItem && o.anchor() == "" {
			s.nestedValue(o, s.at, column+s.at-int(o.start), column)
		} else {
			s.inlineValue(o, column)
		}
		return
	}
	lineEnd := s.at
	s.at = s.nextLine(s.at)
	if at, next := s.nextContent(); next > column || next == column && o.place == blockEntry && s.isDashAt(at) {
		s.nestedValue(o, at, next, column)
		return
	}
	for lineEnd > int(o.rest) && isSpace(s.text[lineEnd-1]) {
		lineEnd--
	}
	o.valueStart, o.valueEnd, o.end = int32(lineEnd), int32(lineEnd), int32(s.at)
}

// inlineValue reads a scalar, an alias or a flow collection, and the rest of its last line.
func (s *scanner) inlineValue(o *origin, parent int) {
	if c := s.text[s.at]; c == '|' || c == '>' {
		s.blockScalar(o, parent)
		return
	}
	s.value(o, parent, false)
	after := s.afterBlanks(s.at)
	switch {
	case s.isBreakAt(after), s.text[after] == '#' && after > s.at:
		s.at = s.nextLine(after)
		o.end = int32(s.at)
	case s.text[after] == ':' && o.style == plainStyle:
		s.stop(after, `a key cannot start here: check the indentation, or quote the text if ": " is part of it`)
	default:
		s.stop(after, "")
	}
}

// maxKeyLength is within how far YAML looks for a key's colon.
const maxKeyLength = 1000

// colonOf returns the offset of the colon after a key that starts at the offset, and 0 if none starts there.
func (s *scanner) colonOf(start int, inFlow bool) int {
	end := start
	switch quote := s.byteAt(start); {
	case quote == '"' || quote == '\'':
		for end++; s.byteAt(end) != quote || quote == '\'' && s.byteAt(end+1) == quote; end++ {
			if c := s.byteAt(end); c == quote || c == '\\' && quote == '"' {
				end++
			}
			if s.isBreakAt(end) {
				return 0
			}
		}
		end++
	case s.startsPlain(start, inFlow):
		end = s.plainLineEnd(start, inFlow)
	default:
		return 0
	}
	end = s.afterBlanks(end)
	if s.byteAt(end) != ':' || !inFlow && !s.isBlankAt(end+1) || end-start > maxKeyLength {
		return 0
	}
	return end
}

// key reads the key at the entry's start, and its colon.
func (s *scanner) key(o *origin, inFlow bool) {
	start := int(o.start)
	colon := s.colonOf(start, inFlow)
	if colon == 0 && strings.IndexByte("?&!*", s.text[start]) >= 0 {
		s.stop(start, "")
	} else if colon == 0 {
		s.stop(start, `expected "key: value" here`)
	}
	if c := s.text[start]; c == '"' || c == '\'' {
		s.at = start
		o.key = s.quoted()
	} else {
		end := colon
		for isSpace(s.text[end-1]) {
			end--
		}
		if s.text[start:end] == "<<" {
			o.link().isMerge = true
		}
		s.setPlain(o, s.text[start:end])
		s.setKey(o, o.kind, o.value)
		o.kind, o.value = Null, ""
	}
	s.at = colon + 1
}
