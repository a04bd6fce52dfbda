// Package excerpt cuts long text down for a message.
package excerpt

import (
	"fmt"
	"strings"
)

// Start returns the text, or as much of its start as leaves room for "..." within longest characters.
func Start(text string, longest int) string {
	const mark = "..."
	if letters := []rune(text); len(letters) > longest {
		return string(letters[:longest-len(mark)]) + mark
	}
	return text
}

// Lines keeps the first lines of a text, and says how many it left out.
func Lines(text string, most int) string {
	lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	if len(lines) <= most {
		return text
	}
	return strings.Join(lines[:most], "") + fmt.Sprintf("... and %d more lines\n", len(lines)-most)
}
