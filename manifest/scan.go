package manifest

import (
	"strings"
	"unicode/utf8"

	"github.com/crdpatch/crdpatch/manifest/internal/scalar"
)

// scanner reads the YAML and JSON that people and generators write, and records where each value
// starts and ends, which no YAML library tells. It stops at anything rare or wrong, and leaves that
// document to the library. A fuzz test holds it to kubectl's reader.
type scanner struct {
	*document
	// text is the file's, up to the end of the document.
	text string
	at   int
	// counted and lineNumber are the last offset whose line was asked for, and that line.
	counted, lineNumber int
	// lineIndent is the indentation of the current line of a flow collection.
	lineIndent int
	depth      int
	anchors    map[string]*origin

	// open holds the children of the collections being read. spare and lists are unused memory.
	open, lists []*origin
	spare       []origin
	buffer      []byte
}

// halt is why a scanner stopped.
type halt struct {
	offset int
	// cause is set where the scanner knows better than the library what is wrong.
	cause string
	limit error
}

func (s *scanner) stop(offset int, cause string) { panic(&halt{offset: offset, cause: cause}) }

// scan reads the document, or says where it stopped.
func (d *document) scan() (stop *halt) {
	defer func() {
		if thrown := recover(); thrown != nil {
			var isHalt bool
			if stop, isHalt = thrown.(*halt); !isHalt {
				panic(thrown)
			}
		}
	}()
	s := &scanner{document: d, text: d.file.text[:d.end], at: d.start, counted: d.start, lineNumber: d.line}
	defer func() { d.file.values.Add(int64(-len(s.spare))) }()
	if d.file.isJSON {
		s.skipFlowSpace()
		d.root = s.newOrigin(flowItem, s.at, s.lineIndent)
		s.flowValue(d.root)
		return nil
	}
	s.checkCharacters()
	at, column := s.nextContent()
	if isMarker(s.text[s.at:], "---") {
		s.stop(at, "")
	}
	root := s.newOrigin(blockItem, at, 0)
	root.lead, root.start, root.rest = int32(s.at), int32(s.at), int32(s.at)
	s.nestedValue(root, at, column, -1)
	if at, column = s.nextContent(); column >= 0 {
		s.stop(at, misindented)
	}
	d.root = root
	return nil
}

const (
	misindented = "this line does not fit the indentation of those above it"
	tabIndented = "this line is indented with a tab, but YAML takes only spaces"
)

// checkCharacters stops at control characters, and at line breaks other than LF and CRLF.
func (s *scanner) checkCharacters() {
	text := s.text
	for at := s.at; at < len(text); at++ {
		c := text[at]
		if c-' ' < 0x7f-' ' || c == '\n' || c == '\t' || c == '\r' && s.byteAt(at+1) == '\n' {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if !scalar.IsPrintable(r) {
			s.stop(at, "")
		}
		at += size - 1
	}
}

// byteAt returns 0, which no text holds, past the end.
func (s *scanner) byteAt(at int) byte {
	if at < len(s.text) {
		return s.text[at]
	}
	return 0
}

func (s *scanner) isBlankAt(at int) bool { return at >= len(s.text) || isSpace(s.text[at]) }

func (s *scanner) isBreakAt(at int) bool {
	return at >= len(s.text) || s.text[at] == '\n' || s.text[at] == '\r'
}

func (s *scanner) isDashAt(at int) bool { return s.byteAt(at) == '-' && s.isBlankAt(at+1) }

func (s *scanner) afterSpaces(at int) int {
	for at < len(s.text) && s.text[at] == ' ' {
		at++
	}
	return at
}

func (s *scanner) afterBlanks(at int) int {
	for at < len(s.text) && (s.text[at] == ' ' || s.text[at] == '\t') {
		at++
	}
	return at
}

func (s *scanner) nextLine(at int) int {
	if length := strings.IndexByte(s.text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(s.text)
}

// nextContent looks from the start of a line past blanks and comments. The column is -1 at the end.
func (s *scanner) nextContent() (at, column int) {
	for line := s.at; line < len(s.text); line = s.nextLine(at) {
		at = s.afterSpaces(line)
		if s.byteAt(at) == '\t' {
			s.stop(at, tabIndented)
		}
		if !s.isBreakAt(at) && s.text[at] != '#' {
			return at, at - line
		}
	}
	return len(s.text), -1
}

func (s *scanner) lineOf(offset int) int {
	s.lineNumber += strings.Count(s.text[s.counted:offset], "\n")
	s.counted = offset
	return s.lineNumber
}

func (s *scanner) newOrigin(place place, start, column int) *origin {
	if len(s.spare) == 0 {
		const bytesPerValue = 24
		s.spare = make([]origin, min(256, 4+(len(s.text)-start)/bytesPerValue))
		if s.file.values.Add(int64(len(s.spare))) > maxValues {
			panic(&halt{limit: s.file.tooMany(s.lineOf(start))})
		}
	}
	o := &s.spare[0]
	s.spare = s.spare[1:]
	o.file, o.place, o.line = s.file, place, int32(s.lineOf(start))
	o.lead, o.start, o.rest, o.column = int32(start), int32(start), int32(start), int32(column)
	return o
}

// enter starts a collection, and returns the mark to leave it with.
func (s *scanner) enter(o *origin, kind Kind, style style) int {
	if s.depth++; s.depth > maxDepth {
		panic(&halt{limit: s.file.tooDeep(int(o.line))})
	}
	o.kind, o.style = kind, style
	return len(s.open)
}

func (s *scanner) leave(o *origin, mark int) {
	count := len(s.open) - mark
	if count > len(s.lists) {
		s.lists = make([]*origin, count+len(s.spare))
	}
	o.children, s.lists = s.lists[:count:count], s.lists[count:]
	copy(o.children, s.open[mark:])
	s.open = s.open[:mark]
	s.depth--
	if o.kind == Map {
		s.closeMap(o)
	}
}

// name reads the name of an anchor or alias, after its & or *.
func (s *scanner) name() string {
	start := s.at + 1
	for s.at = start; isNameByte(s.byteAt(s.at)); {
		s.at++
	}
	if s.at == start || !s.isBlankAt(s.at) && strings.IndexByte(",]}", s.text[s.at]) < 0 {
		s.stop(s.at, "")
	}
	return s.text[start:s.at]
}

func isNameByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' || c == '_'
}

// anchor reads the anchor of a value, if it has one.
func (s *scanner) anchor(o *origin) {
	if s.byteAt(s.at) != '&' {
		return
	}
	o.link().anchor = s.name()
	if s.anchors == nil {
		s.anchors = map[string]*origin{}
	}
	s.anchors[o.links.anchor] = o
	s.at = s.afterBlanks(s.at)
}

func (s *scanner) alias(o *origin) {
	name := s.name()
	target := s.anchors[name]
	// A target with no end is still being read, so it holds this alias.
	if target == nil || target.valueEnd == 0 || o.anchor() != "" {
		s.stop(s.at, "")
	}
	o.repeat(name, target)
	s.hasAliases = true
}

func (o *origin) anchor() string {
	if o.links == nil {
		return ""
	}
	return o.links.anchor
}
