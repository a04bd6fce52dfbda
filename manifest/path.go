package manifest

import (
	"strconv"
	"strings"
	"unicode"
)

// Step is one step of a Path: a named field, or each item or value of a list or map.
type Step struct {
	Name string
	Each bool
}

// Path names a field of a custom resource. The empty path is its root.
type Path []Step

// String spells the path as reports and crdpatch.yaml do: spec.listeners[*].protocol.
func (p Path) String() string {
	if len(p) == 0 {
		return "."
	}
	var text strings.Builder
	for at, step := range p {
		switch {
		case step.Each:
			text.WriteString("[*]")
		case step.Name == "" || strings.ContainsFunc(step.Name, needsBrackets):
			text.WriteString("[" + strconv.Quote(step.Name) + "]")
		case at > 0:
			text.WriteString("." + step.Name)
		default:
			text.WriteString(step.Name)
		}
	}
	return text.String()
}

func needsBrackets(r rune) bool {
	return strings.ContainsRune(`.[]*" `, r) || !unicode.IsPrint(r)
}
