package manifest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/crdpatch/crdpatch/report"
)

// origin is a value as it was read. It never changes, so clones share it,
// and the writer compares nodes with it to find the edits.
type origin struct {
	file       *file
	key, value string
	// children are the entries or items, with merge keys resolved.
	children []*origin
	links    *links
	extent
	line int32
	// depth is how far a block scalar's text is indented beyond its key or dash.
	depth int32
	kind  Kind
	style style
	place place
	// keepsBlanks marks a block scalar that takes in the blank lines after it.
	keepsBlanks bool
}

// extent locates an entry or item in its file's text. It is set unless the place is nowhere.
//
//	# a comment     lead
//	key: value      start is at the key or dash; rest follows the colon or dash
//	                end follows the last line, in block context
type extent struct {
	lead, start, rest, valueStart, valueEnd, end int32
	// column is that of start in block context, and the indentation of start's line in flow context.
	column int32
}

// style is how a value is written.
type style uint8

const (
	plainStyle style = iota
	quotedStyle
	// literalStyle is a block scalar, with | or >.
	literalStyle
	blockStyle
	flowStyle
	aliasStyle
)

// place is what a value is written in.
type place uint8

const (
	// nowhere is for a value whose text cannot be reused.
	nowhere place = iota
	blockEntry
	// blockItem is also the place of a document's root.
	blockItem
	flowEntry
	flowItem
)

// links holds what only anchors, aliases and merge keys need.
type links struct {
	anchor string
	// alias names the anchor that the value repeats.
	alias string
	// isMerge marks a << entry.
	isMerge bool
	// written are the entries of a map with merge keys, as they stand in the text.
	written []*origin
}

func (o *origin) link() *links {
	if o.links == nil {
		o.links = &links{}
	}
	return o.links
}

func (o *origin) isMerge() bool { return o.links != nil && o.links.isMerge }

func (o *origin) hasMerges() bool { return o.links != nil && o.links.written != nil }

// written returns the children that stand in the text.
func (o *origin) written() []*origin {
	if o.hasMerges() {
		return o.links.written
	}
	return o.children
}

func (o *origin) inBlock() bool { return o != nil && (o.place == blockEntry || o.place == blockItem) }

func (o *origin) between(from, to int32) string { return o.file.text[from:to] }

// repeat makes o an alias of target.
func (o *origin) repeat(name string, target *origin) {
	o.kind, o.value, o.children, o.style = target.kind, target.value, target.children, aliasStyle
	o.link().alias = name
}

// holds reports whether the node still has the value that was read, in the same order.
func (o *origin) holds(n *Node) bool {
	if o.kind != n.Kind || n.isRespelt || len(o.children) != len(n.Children) {
		return false
	}
	if o.value != n.Value && !n.Equal(&Node{Kind: o.kind, Value: o.value}) {
		return false
	}
	for at, child := range o.children {
		if o.kind == Map && child.key != n.Children[at].Key || !child.holds(n.Children[at]) {
			return false
		}
	}
	return true
}

// count returns the number of values in the tree, with aliases expanded.
func (o *origin) count() int {
	total := 1
	for _, child := range o.children {
		total += child.count()
	}
	return total
}

// tree returns editable nodes for the value. Each use of an anchor gets nodes of its own.
func (o *origin) tree() *Node {
	slab := newSlab(o.count())
	var build func(*origin) *Node
	build = func(from *origin) *Node {
		n := slab.node(Node{Kind: from.kind, Key: from.key, Value: from.value, origin: from}, len(from.children))
		for at, child := range from.children {
			n.Children[at] = build(child)
		}
		return n
	}
	return build(o)
}

// slab hands out the nodes of one tree from two allocations.
type slab struct {
	nodes    []Node
	pointers []*Node
}

func newSlab(count int) *slab {
	return &slab{nodes: make([]Node, count), pointers: make([]*Node, count-1)}
}

func (s *slab) node(value Node, children int) *Node {
	n := &s.nodes[0]
	*n, s.nodes = value, s.nodes[1:]
	n.Children = nil
	if children > 0 {
		n.Children, s.pointers = s.pointers[:children:children], s.pointers[children:]
	}
	return n
}

// Position returns the file and line that the node, or its key, was read from.
// A node that an edit made has none, unless it is Detached from one that has.
func (n *Node) Position() (file string, line int) {
	if at := n.place(); at != nil {
		return at.file.name, int(at.line)
	}
	return "", 0
}

func (n *Node) place() *origin {
	if n == nil {
		return nil
	}
	return cmp.Or(n.placed, n.origin)
}

// Detached returns a copy to put into another document. It does not have the text that it was read with, only a
// Position: its own, or else that of near. With near nil, it has none.
func (n *Node) Detached(near *Node) *Node {
	detached := &Node{Kind: n.Kind, Key: n.Key, Value: n.Value, placed: near.place()}
	if file, _ := n.Position(); near != nil && file != "" {
		detached.placed = n.place()
	}
	for _, child := range n.Children {
		detached.Children = append(detached.Children, child.Detached(near))
	}
	return detached
}

// Literal returns a scalar as its file spells it, without quotes: "on" or "010",
// where Value is "true" or "8". Use it where text is wanted, whatever it looks like.
func (n *Node) Literal() string {
	if n != nil && n.origin != nil && n.Kind != String && n.Kind != Null {
		if o := n.origin; o.style == plainStyle && o.place != nowhere && o.valueEnd > o.valueStart && o.holds(n) {
			return o.between(o.valueStart, o.valueEnd)
		}
	}
	return n.Text()
}

// KeyLiteral is Literal for the key of a map's entry: "y" or "1.20", where Key is "true" or "1.2".
func (n *Node) KeyLiteral() string {
	if n == nil {
		return ""
	}
	if o := n.origin; o != nil && o.key == n.Key && (o.place == blockEntry || o.place == flowEntry) {
		if text := strings.TrimRight(o.between(o.start, o.rest-1), " \t"); text[0] != '"' && text[0] != '\'' {
			return text
		}
	}
	return n.Key
}

// ErrorAt returns an error on the line that a node was read from.
func ErrorAt(node *Node, format string, args ...any) *report.InputError {
	file, line := node.Position()
	return &report.InputError{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}
