package output

import (
	"bytes"
	"strings"
)

// lineBreaks are all that end a comment for a YAML 1.1 reader.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// Comment turns a header into YAML comment lines. It takes plain text, YAML comments,
// and the /* */ or // of a Go project's boilerplate file.
func Comment(header string) string {
	text := lineBreaks.Replace(strings.TrimPrefix(header, "\ufeff"))
	if inner, ok := strings.CutPrefix(strings.TrimSpace(text), "/*"); ok && strings.HasSuffix(inner, "*/") {
		text = strings.TrimSuffix(inner, "*/")
	}
	if strings.TrimSpace(text) == "" {
		return ""
	}
	var comment strings.Builder
	for line := range strings.SplitSeq(strings.TrimLeft(strings.TrimRight(text, " \t\n"), "\n"), "\n") {
		if rest, ok := strings.CutPrefix(line, "//"); ok {
			line = "#" + rest
		} else if !strings.HasPrefix(line, "#") {
			line = "# " + line
		}
		comment.WriteString(strings.TrimRight(strings.Map(printable, line), " \t") + "\n")
	}
	return comment.String()
}

// printable blanks what YAML refuses even in a comment, such as the form feeds of a licence.
func printable(r rune) rune {
	if r < ' ' && r != '\t' || 0x7f <= r && r < 0xa0 || r == 0xfffe || r == 0xffff {
		return ' '
	}
	return r
}

// WithComment puts the comment at the top of a YAML text, unless it is there.
func WithComment(comment string, yaml []byte) []byte {
	if comment == "" {
		return yaml
	}
	return append(inLineEndsOf(yaml, comment), WithoutComment(comment, yaml)...)
}

// WithoutComment takes the comment off the top of a YAML text, if it is there.
func WithoutComment(comment string, yaml []byte) []byte {
	return bytes.TrimPrefix(yaml, inLineEndsOf(yaml, comment))
}

func inLineEndsOf(yaml []byte, comment string) []byte {
	if end := bytes.IndexByte(yaml, '\n'); end > 0 && yaml[end-1] == '\r' {
		comment = strings.ReplaceAll(comment, "\n", "\r\n")
	}
	return []byte(comment)
}
