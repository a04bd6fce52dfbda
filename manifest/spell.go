package manifest

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// typedElsewhere matches what kubectl reads as text, but other YAML 1.1 readers as a time or a number.
var typedElsewhere = regexp.MustCompile(`^([0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ].*)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?|` +
	`[-+]?0[xob][0-9a-fA-F_]+|[-+]?[0-9_]*\.?[0-9_]*([eE][-+]?[0-9]+)?)$`)

// canBePlain reports whether every YAML 1.1 reader takes the text, unquoted, as that string.
func canBePlain(text string, inFlow bool) bool {
	if kind, _ := resolve(text); kind != String || text == "=" || text == "<<" || !isOneLine(text) {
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

func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !isPrintable(r) })
}

// canBeLiteral reports whether text of several lines reads well as a block scalar with no indentation indicator.
func canBeLiteral(text string) bool {
	if !strings.Contains(text, "\n") || isSpace(text[0]) || strings.HasSuffix(text, "\n\n") {
		return false
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasSuffix(line, " ") || !isOneLine(strings.ReplaceAll(line, "\t", "")) {
			return false
		}
	}
	return true
}

// appendText writes a string on one line, with the least quoting that keeps it that string.
func appendText(out []byte, text string, inFlow bool) []byte {
	kind, _ := resolve(text)
	switch {
	case canBePlain(text, inFlow):
		return append(out, text...)
	case kind == String && isOneLine(text) && (!strings.Contains(text, "'") || strings.ContainsAny(text, `"\`)):
		return append(append(append(out, '\''), strings.ReplaceAll(text, "'", "''")...), '\'')
	default:
		return appendQuoted(out, text)
	}
}

// appendScalar writes a scalar, or an empty collection, on one line.
func appendScalar(out []byte, n *Node, inFlow bool) []byte {
	switch n.Kind {
	case String:
		return appendText(out, n.Value, inFlow)
	case Number:
		return append(out, portableNumber(n.Value)...)
	default:
		return n.appendJSON(out)
	}
}

// portableNumber gives an exponent the point and the sign without which YAML 1.1 sees text.
func portableNumber(literal string) string {
	mantissa, exponent, found := strings.Cut(strings.ToLower(literal), "e")
	if !found {
		return literal
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if !strings.HasPrefix(exponent, "-") && !strings.HasPrefix(exponent, "+") {
		exponent = "+" + exponent
	}
	return mantissa + "e" + exponent
}
