package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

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

// Split returns the errors that errors.Join gathered, at any depth, without repeats.
func Split(err error) []error {
	var errs []error
	seen := map[string]bool{}
	var visit func(error)
	visit = func(err error) {
		// fmt.Errorf with several %w unwraps alike, but has words of its own.
		if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
			for _, inner := range joined.Unwrap() {
				visit(inner)
			}
		} else if err != nil && !seen[err.Error()] {
			seen[err.Error()] = true
			errs = append(errs, err)
		}
	}
	visit(err)
	return errs
}

// faultRule marks a finding that stands for an error: the call, input or environment is wrong.
const faultRule = "input"

// FromErrors turns errors into findings, so that a report can carry them.
func FromErrors(errs []error) []Finding {
	findings := make([]Finding, len(errs))
	for at, fault := range errs {
		f := Finding{Rule: faultRule, Severity: SeverityError, Message: fault.Error()}
		if input, ok := errors.AsType[*InputError](fault); ok {
			f.File, f.Line, f.Subject = input.File, input.Line, input.Message
			if input.Error() == fault.Error() {
				f.Message, f.Hint = input.Message, input.Hint
			}
		}
		findings[at] = f
	}
	return findings
}

// WriteErrors prints errors for a terminal. One that starts with its file keeps it first,
// where editors look for it.
func WriteErrors(w io.Writer, errs []error, style Style) error {
	p := &page{style: style}
	for _, fault := range errs {
		prefix := p.paint(red, "crdpatch:") + " "
		if input, ok := errors.AsType[*InputError](fault); ok && input.File != "" && strings.HasPrefix(fault.Error(), input.File) {
			prefix = ""
		}
		p.linef("%s%s", prefix, strings.TrimRight(Printable(fault.Error()), "\n"))
	}
	_, err := io.WriteString(w, p.String())
	return err
}
