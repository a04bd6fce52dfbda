// Package excerpt cuts long text down for a message.
package excerpt

// Start returns the text, or as much of its start as leaves room for "..." within longest characters.
func Start(text string, longest int) string {
	const mark = "..."
	if letters := []rune(text); len(letters) > longest {
		return string(letters[:longest-len(mark)]) + mark
	}
	return text
}
