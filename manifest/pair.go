package manifest

import (
	"cmp"
	"slices"
)

// pairing matches a collection's children with those that it had in the text.
type pairing struct {
	nodes []*Node
	old   []*origin
	// twins holds, for each node, its index in old or -1. It is nil when each node is where it was.
	twins []int
	taken []bool
}

func (w *writer) pair(n *Node, from *origin) pairing {
	p := pairing{nodes: n.Children}
	if from != nil && from.kind == n.Kind && from.style != aliasStyle {
		p.old = from.written()
		if from.hasMerges() {
			p.nodes = w.withMergeKey(n, from)
		}
	}
	if slices.EqualFunc(p.nodes, p.old, func(child *Node, o *origin) bool { return child.origin == o }) {
		return p
	}
	p.twins, p.taken = make([]int, len(p.nodes)), make([]bool, len(p.old))
	left := len(p.old)
	for at, child := range p.nodes {
		if p.twins[at] = p.indexOf(child.origin); p.twins[at] >= 0 {
			p.taken[p.twins[at]] = true
			left--
		}
	}
	if left > 0 && len(p.old)-left < len(p.nodes) {
		p.pairByName(n.Kind)
	}
	return p
}

// indexOf finds an origin among the old children, which are in the order of the text, unless it is taken.
func (p *pairing) indexOf(o *origin) int {
	if o == nil {
		return -1
	}
	at, found := slices.BinarySearchFunc(p.old, o, func(a, b *origin) int { return int(a.start - b.start) })
	if !found || p.old[at] != o || p.taken[at] {
		return -1
	}
	return at
}

// pairByName lets a new node take the place of an old one: an entry by its key, an item by its text or name.
func (p *pairing) pairByName(kind Kind) {
	free := map[string]int{}
	for at, o := range slices.Backward(p.old) {
		name := o.key
		if kind == List {
			name = cmp.Or(o.entry("name"), o).value
		}
		if !p.taken[at] && !o.isMerge() {
			free[name] = at
		}
	}
	for at, child := range p.nodes {
		name := child.Key
		if kind == List {
			name = child.Value + child.Get("name").Text()
		}
		if twin, found := free[name]; found && p.twins[at] < 0 {
			p.twins[at], p.taken[twin] = twin, true
			delete(free, name)
		}
	}
}

func (p *pairing) twin(at int) int {
	if p.twins == nil {
		return at
	}
	return p.twins[at]
}

// model returns the origin whose text a child follows: the one in its place, unless it came with another.
func (w *writer) model(p *pairing, at int) *origin {
	child := p.nodes[at]
	own := w.usable(child.origin)
	if twin := p.twin(at); twin >= 0 && (own == nil || own == p.old[twin] || p.old[twin].holds(child)) {
		return p.old[twin]
	}
	return own
}

// withMergeKey returns a map's entries with its merge key in place of those that it brings.
// If the key would now bring something else, they are all written out.
func (w *writer) withMergeKey(n *Node, from *origin) []*Node {
	written := from.written()
	at := slices.IndexFunc(written, (*origin).isMerge)
	if slices.ContainsFunc(written[at+1:], (*origin).isMerge) {
		return n.Children
	}
	merge, brought := written[at], map[string]*origin{}
	for _, source := range slices.Backward(merge.mergeSources()) {
		if source.style == aliasStyle && !source.tree().Equal(w.anchors[source.links.alias]) {
			return n.Children
		}
		for _, entry := range source.children {
			brought[entry.key] = entry
		}
	}
	var entries []*Node
	position, present := -1, 0
	for _, child := range n.Children {
		entry := brought[child.Key]
		if entry != nil {
			present++
			if position < 0 {
				position = len(entries)
			}
		}
		if entry == nil || !entry.holds(child) || from.entry(child.Key) != entry {
			entries = append(entries, child)
		}
	}
	if present < len(brought) {
		return n.Children
	}
	// An entry that the merge key overrides stays, unless its key is now written after it.
	var inserted []*Node
	for _, o := range written[:at] {
		if brought[o.key] != nil && !slices.ContainsFunc(entries, func(entry *Node) bool { return entry.Key == o.key }) {
			inserted = append(inserted, o.tree())
		}
	}
	return slices.Insert(entries, max(position, 0), append(inserted, merge.tree())...)
}
