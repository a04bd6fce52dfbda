package manifest

import (
	"encoding/json"
	"strings"
)

// value reads any value but a block collection or a block scalar.
func (s *scanner) value(o *origin, parent int, inFlow bool) {
	isText := strings.HasPrefix(s.text[s.at:], "!!str ")
	if isText {
		s.at = s.afterSpaces(s.at + len("!!str"))
	}
	o.valueStart = int32(s.at)
	switch c := s.byteAt(s.at); {
	case c == '"' || c == '\'':
		o.kind, o.style, o.value = String, quotedStyle, s.quoted()
	case s.startsPlain(s.at, inFlow) && isText:
		o.kind, o.value = String, s.plain(parent, inFlow)
	case s.startsPlain(s.at, inFlow):
		s.setPlain(o, s.plain(parent, inFlow))
	case isText:
		s.stop(s.at, "")
	case c == '{':
		s.flowCollection(o, Map)
	case c == '[':
		s.flowCollection(o, List)
	case c == '*':
		s.alias(o)
	default:
		s.stop(s.at, "")
	}
	o.valueEnd = int32(s.at)
}

func (s *scanner) flowValue(o *origin) {
	o.rest = int32(s.at)
	s.skipFlowSpace()
	s.anchor(o)
	s.skipFlowSpace()
	s.value(o, -1, true)
	if s.file.isJSON && o.kind == String && o.style == plainStyle {
		s.fault(s.file.errorf(int(o.line), "%s is a number that Kubernetes cannot hold", o.value))
	}
}

func (s *scanner) flowCollection(o *origin, kind Kind) {
	mark, start := s.enter(o, kind, flowStyle), s.at
	opening, closing := kind.brackets()
	s.at++
	for s.skipFlowSpace(); s.byteAt(s.at) != closing; s.skipFlowSpace() {
		if s.at == len(s.text) {
			s.stop(start, "this "+string(opening)+" is never closed")
		}
		child := s.newOrigin(flowItem, s.at, s.lineIndent)
		if kind == Map {
			s.flowKey(child)
		}
		s.flowValue(child)
		s.open = append(s.open, child)
		s.skipFlowSpace()
		if s.byteAt(s.at) == ',' {
			s.at++
		} else if s.byteAt(s.at) != closing {
			s.stop(int(child.start), "expected a comma or "+string(closing)+" after this value")
		}
	}
	s.at++
	s.leave(o, mark)
}

func (s *scanner) flowKey(o *origin) {
	o.place = flowEntry
	if !s.file.isJSON {
		s.key(o, true)
		return
	}
	o.key = s.quoted()
	s.skipFlowSpace()
	s.at++
}

func (s *scanner) skipFlowSpace() {
	for {
		switch c := s.byteAt(s.at); {
		case c == '\n':
			line := s.at + 1
			s.at = s.afterSpaces(line)
			s.lineIndent = s.at - line
		case isSpace(c):
			s.at++
		case c == '#' && isSpace(s.text[s.at-1]):
			for !s.isBreakAt(s.at) {
				s.at++
			}
		default:
			return
		}
	}
}

// jsonString reads a string of a text that is known to be valid JSON.
func (s *scanner) jsonString() string {
	start, isEscaped := s.at, false
	for s.at++; s.text[s.at] != '"'; s.at++ {
		if s.text[s.at] == '\\' {
			isEscaped = true
			s.at++
		}
	}
	s.at++
	text := s.text[start+1 : s.at-1]
	if isEscaped {
		var decoded string
		if err := json.Unmarshal([]byte(s.text[start:s.at]), &decoded); err != nil {
			s.stop(start, err.Error())
		}
		return decoded
	}
	return text
}
