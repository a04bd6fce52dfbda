package report

import "fmt"

// InputError is a fault in a file that the user gave. Several are gathered with errors.Join.
type InputError struct {
	File    string
	Line    int
	Message string
	// Hint says what to do about it.
	Hint string
}

func (e *InputError) Error() string {
	text := e.Message
	switch {
	case e.File != "" && e.Line > 0:
		text = fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	case e.File != "":
		text = e.File + ": " + text
	}
	if e.Hint != "" {
		text += "\n  " + e.Hint
	}
	return text
}
