package manifest

import (
	"bytes"
	"strings"
)

// flow writes a value in flow context, which JSON always is. from's lines move by shift.
// isSpread says whether a new collection gets a line for each child.
func (w *writer) flow(n *Node, from *origin, shift int, isSpread bool) {
	switch {
	case len(n.Children) == 0:
		w.scalar(n, from, true)
	case from != nil && from.style == flowStyle && from.kind == n.Kind && len(from.written()) > 0:
		w.editFlow(n, from, shift)
	default:
		w.newFlow(n, isSpread)
	}
}

// editFlow keeps the brackets, commas, line breaks and comments that stood around each child.
func (w *writer) editFlow(n *Node, from *origin, shift int) {
	p := w.pair(n, from)
	last := len(p.old) - 1
	opening, closing := from.between(from.valueStart, p.old[0].start), from.between(p.old[last].valueEnd, from.valueEnd)
	after := func(twin int) string { return from.between(p.old[twin].valueEnd, p.old[twin+1].start) }
	lineBreak := strings.LastIndexByte(opening, '\n')
	w.gap(from, opening, shift)
	for at, child := range p.nodes {
		w.flowChild(child, w.model(&p, at), n.Kind == Map, lineBreak >= 0)
		twin := p.twin(at)
		wasFollowed := twin >= 0 && twin < last
		switch {
		case at < len(p.nodes)-1 && wasFollowed:
			w.gap(from, after(twin), shift)
		case at < len(p.nodes)-1 && lineBreak >= 0:
			w.write(",")
			w.gap(from, from.file.newline+opening[lineBreak+1:], shift)
		case at < len(p.nodes)-1:
			w.write(", ")
		case wasFollowed && strings.Contains(after(twin), "#"):
			comment := after(twin)
			bracket := closing[strings.LastIndexAny(closing, ",\n")+1:]
			w.gap(from, comment[:strings.LastIndexByte(comment, '\n')+1]+bracket, shift)
		default:
			w.gap(from, closing, shift)
		}
	}
}

func (w *writer) newFlow(n *Node, isSpread bool) {
	opening, closing := n.Kind.brackets()
	margin := ""
	if isSpread {
		margin = w.margin()
	}
	w.out = append(w.out, opening)
	for at, child := range n.Children {
		if at > 0 {
			w.write(",")
		}
		if isSpread {
			w.breakLine(margin + w.padding)
		} else if at > 0 {
			w.write(" ")
		}
		w.flowChild(child, w.usable(child.origin), n.Kind == Map, isSpread)
	}
	if isSpread {
		w.breakLine(margin)
	}
	w.out = append(w.out, closing)
}

// margin returns the blanks that start the current line. JSON is often indented with tabs.
func (w *writer) margin() string {
	if !w.isJSON {
		return strings.Repeat(" ", w.lineIndent)
	}
	line := w.out[bytes.LastIndexByte(w.out, '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (w *writer) breakLine(margin string) {
	w.endLine()
	w.write(margin)
	w.lineIndent = len(margin) - len(strings.TrimLeft(margin, " "))
}

func (w *writer) flowChild(n *Node, from *origin, isEntry, isSpread bool) {
	shift := 0
	if from != nil {
		shift = w.lineIndent - int(from.column)
	}
	keepsLabel := from != nil && (isEntry && from.place == flowEntry || !isEntry && from.place == flowItem)
	isSameKey := keepsLabel && isEntry && from.spellsKeyOf(n)
	if isSameKey {
		w.gap(from, from.between(from.start, from.rest), shift)
	} else if isEntry {
		w.newKey(n, from, true)
		w.write(":")
	}
	stands := keepsLabel && w.stands(n, from)
	prelude := ""
	if keepsLabel && (stands || from.style == flowStyle || w.isJSON) {
		prelude = w.prelude(n, from, from.valueStart)
	}
	// Only a value that is copied whole after its own key is sure to need no space.
	if isEntry && (prelude == "" || !isSpace(prelude[0])) && (!isSameKey || !stands && !w.isJSON && from.style != flowStyle) {
		w.write(" ")
	}
	if prelude != "" {
		w.gap(from, prelude, shift)
	}
	if stands {
		w.copy(from, from.between(from.valueStart, from.valueEnd), shift)
	} else {
		w.flow(n, from, shift, isSpread)
	}
}

// gap copies the text between two values, and follows the indentation of its last line.
func (w *writer) gap(from *origin, text string, shift int) {
	start := len(w.out)
	w.copy(from, text, shift)
	if at := bytes.LastIndexByte(w.out[start:], '\n'); at >= 0 {
		line := w.out[start+at+1:]
		w.lineIndent = len(line) - len(bytes.TrimLeft(line, " "))
		if len(line) == 0 && shift > 0 {
			w.spaces(shift)
			w.lineIndent = shift
		}
	}
}
