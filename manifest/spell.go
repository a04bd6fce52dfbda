package manifest

import (
	"regexp"
	"strings"

	"github.com/crdpatch/crdpatch/manifest/internal/scalar"
)

// typedElsewhere matches what kubectl reads as text, but other YAML 1.1 readers as a time or a number.
var typedElsewhere = regexp.MustCompile(`^([0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ].*)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?|` +
	`[-+]?0[xob][0-9a-fA-F_]+|[-+]?[0-9_]*\.?[0-9_]*([eE][-+]?[0-9]+)?)$`)

// canBePlain reports whether every YAML 1.1 reader takes the text, unquoted, as that string.
func canBePlain(text string, inFlow bool) bool {
	if kind, _ := resolve(text); kind != String || text == "=" || text == "<<" || !scalar.IsOneLine(text) {
		return false
	}
	first, last := text[0], text[len(text)-1]
	switch {
	case strings.IndexByte(" ?:,[]{}#&*!|>'\"%@`", first) >= 0, last == ' ', last == ':':
		return false
	case strings.HasPrefix(text, "- "), strings.HasPrefix(text, "---"), strings.HasPrefix(text, "..."):
		return false
	case strings.Contains(text, ": "), strings.Contains(text, " #"), inFlow && strings.ContainsAny(text, ",[]{}?:"):
		return false
	}
	return first > '9' || !typedElsewhere.MatchString(text)
}

// appendText writes a string on one line, with the least quoting that keeps it that string.
func appendText(out []byte, text string, inFlow bool) []byte {
	kind, _ := resolve(text)
	switch {
	case canBePlain(text, inFlow):
		return append(out, text...)
	case kind == String && scalar.IsOneLine(text) && (!strings.Contains(text, "'") || strings.ContainsAny(text, `"\`)):
		return append(append(append(out, '\''), strings.ReplaceAll(text, "'", "''")...), '\'')
	default:
		return scalar.AppendQuoted(out, text)
	}
}

// appendScalar writes a scalar, or an empty collection, on one line.
func appendScalar(out []byte, n *Node, inFlow bool) []byte {
	switch n.Kind {
	case String:
		return appendText(out, n.Value, inFlow)
	case Number:
		return append(out, scalar.PortableNumber(n.Value)...)
	default:
		return n.appendJSON(out)
	}
}
