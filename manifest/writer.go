package manifest

import "strings"

// writer walks a tree beside the origins of its nodes. It copies the text of what still has
// the value that was read, shifted to its new depth, and renders the rest in the file's style.
type writer struct {
	out    []byte
	isJSON bool
	// needsMarker is set from a document's start until the next separator.
	needsMarker bool
	// dashes starts the next line: list items whose first entry has yet to come.
	dashes []byte
	// lineIndent is the indentation of the current line of a flow collection.
	lineIndent int
	literal    openLiteral
	layout

	// The rest is about the current document.
	tree *Node
	// anchors holds the value that was last written under each name.
	anchors  map[string]*Node
	anchored map[*origin]bool
	// commented holds the origins in tree that have comments above them.
	commented map[*origin]bool
}

// openLiteral describes a block scalar that was just written, which could swallow the lines that follow.
type openLiteral struct {
	// indent is that of its text, and 0 when there is no such scalar.
	indent      int
	keepsBlanks bool
	isUnknown   bool
}

// layout is how a document is laid out, for new lines to match.
type layout struct {
	newline string
	// mapIndent and listIndent are how far a map's and a list's children stand from their key.
	mapIndent, listIndent int
	// padding indents one level of a flow collection.
	padding string
}

func (w *writer) begin(object *Object) {
	w.tree, w.anchors, w.anchored, w.commented = object.Root, nil, nil, nil
	w.layout = layout{newline: "\n", mapIndent: 2, padding: "  "}
	if object.document == nil {
		return
	}
	w.newline = object.document.file.newline
	if step, found := firstStep(object.read, Map); found {
		w.mapIndent = step
	}
	w.listIndent, _ = firstStep(object.read, List)
	if root := w.usable(object.document.root); root != nil && root.style == flowStyle && len(root.written()) > 0 {
		gap := root.between(root.valueStart, root.written()[0].start)
		if at := strings.LastIndexByte(gap, '\n'); at >= 0 && at+1 < len(gap) {
			w.padding = gap[at+1:]
		}
	}
}

// firstStep finds how far the first block collection of a kind is indented from its key.
func firstStep(o *origin, kind Kind) (step int, found bool) {
	if o.style != blockStyle {
		return 0, false
	}
	if o.place == blockEntry && o.kind == kind {
		return int(o.written()[0].column - o.column), true
	}
	for _, child := range o.written() {
		if step, found = firstStep(child, kind); found {
			break
		}
	}
	return step, found
}

// usable returns the origin if its text may be copied into this output, and else nil.
func (w *writer) usable(o *origin) *origin {
	if o == nil || o.place == nowhere || !o.file.isManifest || o.file.isJSON != w.isJSON {
		return nil
	}
	return o
}

func (w *writer) write(text string) { w.out = append(w.out, text...) }

func (w *writer) endLine() { w.write(w.newline) }

func (w *writer) finishLine() {
	if w.out[len(w.out)-1] != '\n' {
		w.endLine()
	}
}

func (w *writer) spaces(count int) { w.write(strings.Repeat(" ", max(count, 0))) }

func (w *writer) startLine(column int) {
	w.out = append(w.out, w.dashes...)
	w.spaces(column - len(w.dashes))
	w.dashes, w.literal = w.dashes[:0], openLiteral{}
}

// copy writes text of from's file, and moves each line after the first by shift columns.
func (w *writer) copy(from *origin, text string, shift int) {
	if shift == 0 && from.file.newline == w.newline {
		w.write(text)
		return
	}
	isFirst := true
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		if isFirst || content == "" {
			w.write(content)
		} else {
			rest := strings.TrimLeft(content, " ")
			indent := len(content) - len(rest)
			// At the margin, a line could turn into a document marker.
			least := min(indent, 1)
			if rest == "" || rest[0] == ']' || rest[0] == '}' {
				least = 0
			}
			w.spaces(max(indent+shift, least))
			w.write(rest)
		}
		isFirst = false
		if strings.HasSuffix(line, "\n") {
			w.endLine()
		}
	}
}

// trivia writes whole lines of comments, blanks and markers.
func (w *writer) trivia(text string, shift int) {
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		rest := strings.TrimLeft(content, " ")
		indent := len(content) - len(rest)
		if indent > 0 || shift < 0 {
			indent = max(indent+shift, 0)
		}
		switch {
		case isDirective(line), rest == "" && w.literal.keepsBlanks:
			continue
		case rest == "" && w.literal.indent > 0:
			indent = min(indent, w.literal.indent)
		case w.literal.indent > 0:
			indent = min(indent, w.literal.indent-1)
		}
		if rest != "" {
			w.literal = openLiteral{}
		}
		w.needsMarker = w.needsMarker && !isMarker(line, "---")
		w.spaces(indent)
		w.write(rest)
		w.endLine()
	}
}

// above returns the comments and blank lines above an entry or item.
func (o *origin) above() string {
	if !o.inBlock() || o.lead >= o.start-o.column {
		return ""
	}
	return o.between(o.lead, o.start-o.column)
}

func (w *writer) lead(o *origin, column int) {
	if text := o.above(); text != "" {
		w.trivia(text, column-int(o.column))
	}
}

// hasMoved reports whether a commented value that left its parent is elsewhere in the document.
func (w *writer) hasMoved(o *origin) bool {
	if w.commented == nil {
		w.commented = map[*origin]bool{}
		for n := range w.tree.All() {
			if n.origin.above() != "" {
				w.commented[n.origin] = true
			}
		}
	}
	return w.commented[o]
}

// prelude returns the text between a colon or dash and the value, and takes note of an anchor in it.
// A second copy of a value loses the anchor, since some readers refuse a name that is set twice.
func (w *writer) prelude(n *Node, from *origin, end int32) string {
	text, name := from.between(from.rest, end), from.anchor()
	if name == "" {
		return text
	}
	if w.anchors == nil {
		w.anchors, w.anchored = map[string]*Node{}, map[*origin]bool{}
	}
	if !w.anchored[from] {
		w.anchors[name], w.anchored[from] = n, true
		return text
	}
	at := anchorOffset(text)
	return strings.TrimSuffix(text[:at], " ") + text[at+1+len(name):]
}

// anchorOffset finds the first & that is in no comment.
func anchorOffset(text string) int {
	offset := 0
	for line := range strings.Lines(text) {
		if at := strings.IndexAny(line, "&#"); at >= 0 && line[at] == '&' {
			return offset + at
		}
		offset += len(line)
	}
	return offset
}

// stands reports whether the text of a scalar, an alias or an empty collection still says what the node holds.
func (w *writer) stands(n *Node, from *origin) bool {
	switch from.style {
	case aliasStyle:
		return n.Equal(w.anchors[from.links.alias])
	case literalStyle:
		// At the very end of a file, a line break after the text would join it.
		if from.file.text[from.end-1] != '\n' {
			return false
		}
	case plainStyle, quotedStyle, blockStyle, flowStyle:
	}
	return len(from.written()) == 0 && from.holds(n)
}
