// Package inline spells values as YAML on one line, for a person to read or to paste into crdpatch.yaml.
package inline

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/manifest"
)

// YAML spells a value in flow style: {path: "spec.ports[*]", maxItems: 8}.
func YAML(node *manifest.Node) string {
	var parts []string
	for _, child := range node.Children {
		if node.Is(manifest.Map) {
			parts = append(parts, Text(child.Key)+": "+YAML(child))
		} else {
			parts = append(parts, YAML(child))
		}
	}
	switch node.Kind {
	case manifest.Map:
		return "{" + strings.Join(parts, ", ") + "}"
	case manifest.List:
		return "[" + strings.Join(parts, ", ") + "]"
	case manifest.String:
		return Text(node.Value)
	default:
		return string(node.JSON())
	}
}

var plainCharacters = regexp.MustCompile(`^[./]*\w[\w./-]*$`)

// Text quotes a string unless it reads back the same without. Single quotes leave a pattern's backslashes alone.
func Text(text string) string {
	if plainCharacters.MatchString(text) {
		if node, err := manifest.ParseNode("", []byte(text)); err == nil && node.Equal(manifest.NewString(text)) {
			return text
		}
	}
	if strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }) {
		return "'" + text + "'"
	}
	return string(manifest.NewString(text).JSON())
}

// Escape keeps the config from reading a ${ in the text as the start of a var.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }
