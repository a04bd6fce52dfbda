package manifest

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// JSON returns the node as compact JSON, with keys in their order. An absent node is null.
func (n *Node) JSON() []byte { return n.appendJSON(make([]byte, 0, n.sizeHint())) }

// EncodedSize returns the bytes of the node as encoding/json writes it, in kubectl and in a server.
// Unlike JSON, that escapes <, > and &.
func (n *Node) EncodedSize() int {
	var scratch []byte
	sizeOf := func(value *Node) int {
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
		return appendQuoted(out, n.Value)
	case n.Kind == Number:
		return appendNumber(out, n.Value)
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
			out = append(appendQuoted(out, child.Key), ':')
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

// appendNumber writes 1.0 and 1e3 as integers, as kubectl sends them, so that they fit integer fields.
func appendNumber(out []byte, literal string) []byte {
	if strings.ContainsAny(literal, ".eE") {
		const exact = 1 << 53
		if value, err := strconv.ParseFloat(literal, 64); err == nil && value == math.Trunc(value) && math.Abs(value) <= exact {
			return strconv.AppendInt(out, int64(value), 10)
		}
	}
	return append(out, literal...)
}

// appendQuoted writes a string in double quotes, in a way that both JSON and YAML read.
func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	copied := 0
	for at := 0; at < len(text); {
		c := text[at]
		if c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if size > 1 && isPrintable(r) {
			at += size
			continue
		}
		out = append(out, text[copied:at]...)
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, r)
		}
		at += size
		copied = at
	}
	return append(append(out, text[copied:]...), '"')
}

// isPrintable reports whether YAML takes the character as it is, and not as a line break.
func isPrintable(r rune) bool {
	if r < 0xa0 {
		return r >= ' ' && r < 0x7f
	}
	return r != 0x2028 && r != 0x2029 && r != 0xfeff && r != 0xfffe && r != 0xffff
}
