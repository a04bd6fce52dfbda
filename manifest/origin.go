package manifest

// origin is where a node was read. It never changes, so clones share it.
type origin struct {
	file string
	line int
}

// Position returns the file and line that the node, or its key, was read from.
// A node that an edit made has none.
func (n *Node) Position() (file string, line int) {
	if n == nil || n.origin == nil {
		return "", 0
	}
	return n.origin.file, n.origin.line
}
