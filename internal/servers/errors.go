package servers

import (
	"fmt"
	"strings"
)

// UnavailableError says that no source could supply a server.
type UnavailableError struct {
	Spec Spec
	// Reasons has a line for each source that was asked.
	Reasons []string
	// Nearest holds the closest versions that can be had, oldest first.
	Nearest []Spec
}

func (e *UnavailableError) Error() string {
	text := fmt.Sprintf("server %s is not available", e.Spec)
	switch len(e.Nearest) {
	case 1:
		text += fmt.Sprintf("; the nearest that can be had is %s", e.Nearest[0])
	case 2:
		text += fmt.Sprintf("; the nearest that can be had are %s and %s", e.Nearest[0], e.Nearest[1])
	}
	for _, reason := range e.Reasons {
		text += "\n" + indent(reason)
	}
	return text
}

// StartError says that a server was at hand and did not come up. It is no fault of any CRD.
type StartError struct {
	Spec   Spec
	Source string
	Err    error
	// Log is the end of what the server printed.
	Log string
}

func (e *StartError) Error() string {
	text := fmt.Sprintf("server %s (%s) did not start: %v", e.Spec, e.Source, e.Err)
	if e.Log != "" {
		text += "\n  The end of its log:\n" + indent(indent(e.Log))
	}
	return text
}

func (e *StartError) Unwrap() error { return e.Err }

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
