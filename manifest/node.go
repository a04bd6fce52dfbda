// Package manifest reads YAML and JSON into trees of Node, and writes them back with the untouched lines as they were.
//
// Each node remembers its origin, which is the text and the line that it was read from. The writer compares a tree with its
// origins, copies what is equal, and renders the rest. So this edit changes one line, and keeps every comment:
//
//	objects[0].Root.Get("spec").Set("scope", manifest.NewString("Cluster"))
//	text := manifest.Write(objects)
package manifest

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Kind is the JSON type of a node.
type Kind uint8

// Scalars have the kind that kubectl gives them.
const (
	Null Kind = iota
	Bool
	Number
	String
	Map
	List
)

// Node is one value of a document. Edit it freely: the writer finds what changed by
// comparing it with its source. A node has one parent, so Clone it to use it twice.
// Methods that only read take a nil node as an absent one.
type Node struct {
	Kind Kind
	// isRespelt keeps the writer from copying the node's text.
	isRespelt bool
	// Key is the name that the node has in its parent map.
	Key string
	// Value is a string's text, "true" or "false", or a number as a JSON literal.
	Value string
	// Children are a map's entries or a list's items, in order.
	Children []*Node

	origin *origin
	// placed is where a value that an edit brought in was written, such as a patch's line.
	placed *origin
}

// NewString returns a string node.
func NewString(text string) *Node { return &Node{Kind: String, Value: text} }

// NewBool returns a boolean node.
func NewBool(value bool) *Node { return &Node{Kind: Bool, Value: strconv.FormatBool(value)} }

// NewInt returns a number node.
func NewInt(value int64) *Node { return &Node{Kind: Number, Value: strconv.FormatInt(value, 10)} }

// NewMap returns an empty map node.
func NewMap() *Node { return &Node{Kind: Map} }

// NewList returns a list node of the items.
func NewList(items ...*Node) *Node { return (&Node{Kind: List}).Append(items...) }

// Is reports whether the node is present and of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Text returns a scalar's Value, and "" for anything else.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.Value
}

// IsTrue reports whether the node is the boolean true.
func (n *Node) IsTrue() bool { return n.Is(Bool) && n.Value == "true" }

// IsFalse reports whether the node is the boolean false.
func (n *Node) IsFalse() bool { return n.Is(Bool) && n.Value == "false" }

// Rat returns a number's exact value, and nil for anything else.
func (n *Node) Rat() *big.Rat {
	if !n.Is(Number) {
		return nil
	}
	value, _ := new(big.Rat).SetString(n.Value)
	return value
}

// Items returns a list's items, and nil for anything else.
func (n *Node) Items() []*Node {
	if !n.Is(List) {
		return nil
	}
	return n.Children
}

// Entries returns a map's entries, and nil for anything else.
func (n *Node) Entries() []*Node {
	if !n.Is(Map) {
		return nil
	}
	return n.Children
}

// Keys returns a map's keys in order, and nil for anything else.
func (n *Node) Keys() []string {
	var keys []string
	for _, entry := range n.Entries() {
		keys = append(keys, entry.Key)
	}
	return keys
}

// Texts returns the Text of each item of a list.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Value)
	}
	return texts
}

// Get follows keys down through maps, and returns nil where one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		at := n.index(key)
		if at < 0 {
			return nil
		}
		n = n.Children[at]
	}
	return n
}

func (n *Node) index(key string) int {
	for at, entry := range n.Entries() {
		if entry.Key == key {
			return at
		}
	}
	return -1
}

// Set puts value under key in a map, and returns the map. A new key goes in its sorted
// place where the keys are sorted, as generators leave them, and else at the end.
func (n *Node) Set(key string, value *Node) *Node {
	value.Key = key
	if at := n.index(key); at >= 0 {
		n.Children[at] = value
		return n
	}
	at := len(n.Children)
	if slices.IsSortedFunc(n.Children, compareKeys) {
		at, _ = slices.BinarySearchFunc(n.Children, value, compareKeys)
	}
	n.Children = slices.Insert(n.Children, at, value)
	return n
}

func compareKeys(a, b *Node) int { return strings.Compare(a.Key, b.Key) }

// Ensure follows keys down through maps, adding each map that is missing or null.
func (n *Node) Ensure(keys ...string) *Node {
	for _, key := range keys {
		next := n.Get(key)
		if !next.Is(Map) {
			next = NewMap()
			n.Set(key, next)
		}
		n = next
	}
	return n
}

// Delete removes key from a map, and returns what it held, or nil.
func (n *Node) Delete(key string) *Node {
	at := n.index(key)
	if at < 0 {
		return nil
	}
	removed := n.Children[at]
	n.Children = slices.Delete(n.Children, at, at+1)
	return removed
}

// DeleteFunc removes the children that match, and reports whether there were any.
func (n *Node) DeleteFunc(match func(*Node) bool) bool {
	if n == nil {
		return false
	}
	before := len(n.Children)
	n.Children = slices.DeleteFunc(n.Children, match)
	return len(n.Children) < before
}

// Append adds items to a list, and returns the list.
func (n *Node) Append(items ...*Node) *Node {
	for _, item := range items {
		item.Key = ""
	}
	n.Children = append(n.Children, items...)
	return n
}

// Clone returns a deep copy that still knows its source.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	return n.cloneInto(newSlab(n.count()))
}

func (n *Node) cloneInto(slab *slab) *Node {
	clone := slab.node(*n, len(n.Children))
	for at, child := range n.Children {
		clone.Children[at] = child.cloneInto(slab)
	}
	return clone
}

func (n *Node) count() int {
	total := 1
	for _, child := range n.Children {
		total += child.count()
	}
	return total
}

// Equal reports whether two nodes hold the same data, whatever their key order or spelling.
func (n *Node) Equal(other *Node) bool {
	if n == nil || other == nil {
		return n == other
	}
	if n.Kind != other.Kind || len(n.Children) != len(other.Children) {
		return false
	}
	switch n.Kind {
	case List:
		return slices.EqualFunc(n.Children, other.Children, (*Node).Equal)
	case Map:
		for at, entry := range n.Children {
			twin := other.Children[at]
			if twin.Key != entry.Key {
				twin = other.Get(entry.Key)
			}
			if !entry.Equal(twin) {
				return false
			}
		}
		return true
	case Number:
		if n.Value == other.Value {
			return true
		}
		a, b := n.Rat(), other.Rat()
		return a != nil && b != nil && a.Cmp(b) == 0
	default:
		return n.Kind == Null || n.Value == other.Value
	}
}
