package manifest

// Adopt makes n equal to changed, but keeps the source and the order of all that did not change.
// It carries an edit back from a tool that loses them. changed is only read.
func (n *Node) Adopt(changed *Node) {
	switch {
	case n.Kind == Map && changed.Kind == Map:
		n.adoptEntries(changed)
	case n.Kind == List && changed.Kind == List:
		n.adoptItems(changed.Children)
	case !n.Equal(changed):
		n.Kind, n.Value, n.Children, n.placed = changed.Kind, changed.Value, changed.Clone().Children, changed.placed
	}
}

func (n *Node) adoptEntries(changed *Node) {
	wanted := make(map[string]*Node, len(changed.Children))
	for _, entry := range changed.Children {
		wanted[entry.Key] = entry
	}
	n.DeleteFunc(func(entry *Node) bool { return wanted[entry.Key] == nil })
	for _, entry := range n.Children {
		entry.Adopt(wanted[entry.Key])
		delete(wanted, entry.Key)
	}
	for _, entry := range changed.Children {
		if wanted[entry.Key] != nil {
			n.Set(entry.Key, entry.Clone())
		}
	}
}

// adoptItems pairs each wanted item with an equal one, or else one of its name, or else the one in its place.
func (n *Node) adoptItems(wanted []*Node) {
	unpaired, items := n.Children, make([]*Node, len(wanted))
	pair := func(matches func(at, oldAt int) bool) {
		next := 0
		for at := range wanted {
			for step := 0; items[at] == nil && step < len(unpaired); step++ {
				if oldAt := (next + step) % len(unpaired); unpaired[oldAt] != nil && matches(at, oldAt) {
					items[at], unpaired[oldAt], next = unpaired[oldAt], nil, oldAt+1
					items[at].Adopt(wanted[at])
				}
			}
		}
	}
	pair(func(at, oldAt int) bool { return unpaired[oldAt].Equal(wanted[at]) })
	pair(func(at, oldAt int) bool {
		name := wanted[at].Get("name")
		return name != nil && name.Equal(unpaired[oldAt].Get("name"))
	})
	pair(func(at, oldAt int) bool { return at == oldAt || len(wanted) != len(unpaired) && wanted[at].Kind == Map })
	for at, item := range items {
		if item == nil {
			items[at] = wanted[at].Clone()
		}
	}
	n.Children = items
}
