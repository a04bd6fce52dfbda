package manifest

import (
	"encoding/json"
	"strings"

	"github.com/crdpatch/crdpatch/manifest/internal/scalar"
)

// JSON returns the node as compact JSON, with keys in their order. An absent node is null.
func (n *Node) JSON() []byte { return n.appendJSON(make([]byte, 0, n.sizeHint())) }

// EncodedSize returns the bytes of the node as encoding/json writes it, in kubectl and in a server.
// Unlike JSON, that escapes <, > and &.
func (n *Node) EncodedSize() int {
	var scratch []byte
	sizeOf := func(value *Node) int {
		if value.Kind == String && isPlainASCII(value.Value) {
			return len(value.Value) + len(`""`) + strings.Count(value.Value, "\n")
		}
		scratch = value.appendJSON(scratch[:0])
		escaped := strings.Count(value.Value, "<") + strings.Count(value.Value, ">") + strings.Count(value.Value, "&")
		return len(scratch) + escaped*(len(`\u0000`)-1)
	}
	size := 0
	for node := range n.All() {
		if len(node.Children) == 0 {
			size += sizeOf(node)
			continue
		}
		size += len("{}") + len(node.Children) - 1
		for _, entry := range node.Entries() {
			size += sizeOf(&Node{Kind: String, Value: entry.Key}) + len(":")
		}
	}
	return size
}

var isEscaped = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' && c != '\n' || c > '~' || strings.ContainsRune(`"\&<>`, rune(c))
	}
	return table
}()

// isPlainASCII is true of a text in which encoding/json escapes nothing but line ends, as in most descriptions.
func isPlainASCII(text string) bool {
	for _, c := range []byte(text) {
		if isEscaped[c] {
			return false
		}
	}
	return true
}

// Decode stores the node in a Go value, as encoding/json does.
func (n *Node) Decode(into any) error { return json.Unmarshal(n.JSON(), into) }

// FromValue returns the nodes of what encoding/json makes of v. They have no position.
func FromValue(v any) (*Node, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	n, err := ParseNode("", data)
	if err != nil {
		return nil, err
	}
	for node := range n.All() {
		node.origin = nil
	}
	return n, nil
}

func (n *Node) sizeHint() int {
	if n == nil {
		return 0
	}
	size := len(n.Key) + len(n.Value) + len(n.Value)/32 + len(`"":"",`)
	for _, child := range n.Children {
		size += child.sizeHint()
	}
	return size
}

func (n *Node) appendJSON(out []byte) []byte {
	switch {
	case n == nil || n.Kind == Null:
		return append(out, "null"...)
	case n.Kind == String:
		return scalar.AppendQuoted(out, n.Value)
	case n.Kind == Number:
		return scalar.AppendNumber(out, n.Value)
	case n.Kind == Bool:
		return append(out, n.Value...)
	}
	opening, closing := n.Kind.brackets()
	out = append(out, opening)
	for at, child := range n.Children {
		if at > 0 {
			out = append(out, ',')
		}
		if n.Kind == Map {
			out = append(scalar.AppendQuoted(out, child.Key), ':')
		}
		out = child.appendJSON(out)
	}
	return append(out, closing)
}

func (k Kind) brackets() (opening, closing byte) {
	if k == Map {
		return '{', '}'
	}
	return '[', ']'
}
