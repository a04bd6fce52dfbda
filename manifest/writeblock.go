package manifest

import (
	"strings"

	"github.com/crdpatch/crdpatch/manifest/internal/scalar"
)

// block writes the children of a map or list, each on its own lines, at a column.
func (w *writer) block(n *Node, from *origin, column int) {
	p := w.pair(n, from)
	next := 0
	// The comments above a removed child stay: no edit touched them.
	keepComments := func(until int) {
		for ; p.twins != nil && next < until; next++ {
			if o := p.old[next]; !p.taken[next] && o.above() != "" && !w.hasMoved(o) {
				w.lead(o, column)
			}
		}
	}
	for at, child := range p.nodes {
		model := w.model(&p, at)
		if twin := p.twin(at); twin >= 0 {
			keepComments(twin)
			if p.old[twin] != model {
				w.lead(p.old[twin], column)
			}
		}
		w.lead(model, column)
		w.blockChild(child, model, n.Kind == Map, column)
	}
	keepComments(len(p.old))
}

func (w *writer) blockChild(n *Node, from *origin, isEntry bool, column int) {
	isRoot := from.inBlock() && from.start == from.rest
	if !from.inBlock() || isRoot {
		w.newChild(n, from, isEntry, column, "")
		return
	}
	shift := column - int(from.column)
	isFilled := from.kind == n.Kind && len(n.Children) > 0 && len(from.written()) > 0
	switch {
	case from.style == blockStyle && isFilled:
		first := from.written()[0]
		step := int(first.column - from.column)
		switch {
		case first.line > from.line:
			w.label(n, from, isEntry, column)
			w.copy(from, afterLabel(w.prelude(n, from, first.lead), isEntry), 0)
			if step == 0 && !isEntry {
				step = len("- ")
			}
		case isEntry:
			w.newChild(n, from, isEntry, column, "")
			return
		default:
			w.holdDash(column)
		}
		w.block(n, from, column+step)
	case from.style == flowStyle && isFilled:
		w.label(n, from, isEntry, column)
		w.lineIndent = column
		w.gap(from, afterLabel(w.prelude(n, from, from.valueStart), isEntry), shift)
		w.flow(n, from, shift, false)
		w.copy(from, from.between(from.valueEnd, from.end), 0)
		w.finishLine()
	case w.stands(n, from):
		w.label(n, from, isEntry, column)
		w.copy(from, afterLabel(w.prelude(n, from, from.valueStart), isEntry), shift)
		if from.valueStart == from.valueEnd {
			w.copy(from, afterLabel(from.between(from.valueEnd, from.end), isEntry), 0)
		} else {
			w.copy(from, from.between(from.valueStart, from.end), shift)
		}
		w.finishLine()
		if from.style == literalStyle {
			w.literal = openLiteral{indent: column + int(from.depth), keepsBlanks: from.keepsBlanks}
		}
	default:
		w.newChild(n, from, isEntry, column, from.comment())
	}
}

// afterLabel replaces the leading tabs that may follow a colon, but not a dash.
func afterLabel(text string, isEntry bool) string {
	if rest := strings.TrimLeft(text, " "); !isEntry && strings.HasPrefix(rest, "\t") {
		return " " + strings.TrimLeft(rest, " \t")
	}
	return text
}

// newChild renders an entry or item. Those below it may still be copied.
func (w *writer) newChild(n *Node, from *origin, isEntry bool, column int, comment string) {
	if from != nil && from.style == flowStyle && from.place != blockEntry && from.kind == n.Kind && len(from.written()) > 0 {
		w.label(n, from, isEntry, column)
		w.write(" ")
		w.lineIndent = column
		w.flow(n, from, column-int(from.column), false)
		w.write(comment)
		w.endLine()
		return
	}
	if len(n.Children) > 0 && !isEntry && comment == "" {
		w.holdDash(column)
		w.block(n, from, column+len("- "))
		return
	}
	w.label(n, from, isEntry, column)
	switch {
	case len(n.Children) > 0:
		w.write(afterLabel(comment, isEntry))
		w.endLine()
		if n.Kind == List && isEntry {
			w.block(n, from, column+w.listIndent)
		} else {
			w.block(n, from, column+w.mapIndent)
		}
	case n.Kind == String && scalar.CanBeBlock(n.Value):
		w.newLiteral(n.Value, column+w.mapIndent, comment)
	default:
		w.write(" ")
		w.scalar(n, from, false)
		w.write(comment)
		w.endLine()
	}
}

// scalar renders a value on one line. Text that replaces text in double quotes keeps them.
func (w *writer) scalar(n *Node, from *origin, inFlow bool) {
	if w.isJSON || n.Kind == String && from != nil && from.style == quotedStyle && from.file.text[from.valueStart] == '"' {
		w.out = n.appendJSON(w.out)
	} else {
		w.out = appendScalar(w.out, n, inFlow)
	}
}

func (w *writer) newLiteral(text string, indent int, comment string) {
	w.write(" |")
	if !strings.HasSuffix(text, "\n") {
		w.write("-")
	}
	w.write(comment)
	w.endLine()
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); line != "" {
			w.spaces(indent)
			w.write(line)
		}
		w.endLine()
	}
	w.literal = openLiteral{indent: indent}
}

// holdDash starts an item whose first child will share its line.
func (w *writer) holdDash(column int) {
	w.dashes = append(appendRepeat(w.dashes, ' ', column-len(w.dashes)), '-')
}

// label starts a line with a dash, or a key and its colon.
func (w *writer) label(n *Node, from *origin, isEntry bool, column int) {
	w.startLine(column)
	switch {
	case !isEntry:
		w.write("-")
	case from != nil && from.place == blockEntry && from.spellsKeyOf(n):
		w.write(from.between(from.start, from.rest))
	default:
		if w.newKey(n, from, false) {
			w.endLine()
			w.spaces(column)
		}
		w.write(":")
	}
}

// newKey renders a key, and reports whether it is so long that it needed a question mark.
func (w *writer) newKey(n *Node, from *origin, inFlow bool) (isExplicit bool) {
	start := len(w.out)
	switch {
	case w.isJSON:
		w.out = scalar.AppendQuoted(w.out, n.Key)
		return false
	case from != nil && from.isMerge():
		w.write("<<")
	default:
		w.out = appendText(w.out, n.Key, inFlow)
	}
	if len(w.out)-start <= maxKeyLength {
		return false
	}
	w.out = append(w.out[:start], "? "+string(w.out[start:])...)
	return true
}

// comment returns the comment beside a value in block context, with the blanks before it.
func (o *origin) comment() string {
	line, _, _ := strings.Cut(o.between(o.rest, o.valueStart), "\n")
	switch {
	case strings.Contains(line, "#"), o.style == blockStyle:
	case o.style == literalStyle:
		line, _, _ = strings.Cut(o.between(o.valueStart, o.end), "\n")
	default:
		line = o.between(o.valueEnd, o.end)
	}
	at := strings.IndexByte(line, '#')
	if at < 0 {
		return ""
	}
	return strings.TrimRight(line[len(strings.TrimRight(line[:at], " \t")):], "\r\n")
}
