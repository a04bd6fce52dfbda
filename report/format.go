package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Format is a way to print a report.
type Format string

// Text is for a terminal, Markdown for a job summary or a pull request, GitHub for the
// annotations of GitHub Actions, and JUnit for the test view of a CI system.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	GitHub   Format = "github"
	JUnit    Format = "junit"
)

// Formats returns every format.
func Formats() []Format { return []Format{Text, JSON, Markdown, GitHub, JUnit} }

// ParseFormat reads a format's name.
func ParseFormat(name string) (Format, error) {
	if slices.Contains(Formats(), Format(name)) {
		return Format(name), nil
	}
	return "", fmt.Errorf("the format %q is not one of text, json, markdown, github, junit", name)
}

// Style adjusts the formats that people read.
type Style struct {
	Colour bool
	// Verbose lists every finding, where many would be summed up.
	Verbose bool
	// Quiet leaves out all but the errors of a text report.
	Quiet bool
}

// Write prints the report.
func (r *Report) Write(w io.Writer, format Format, style Style) error {
	style.Colour = style.Colour && format == Text
	p := &page{style: style}
	if r.Objects != nil && (format == JUnit || format == GitHub) {
		r = r.withObjectsNamed(style)
	}
	switch format {
	case JSON:
		whole := *r
		whole.Findings = append([]Finding{}, r.Findings...) // never null
		return writeJSON(w, whole)
	case JUnit:
		return r.writeJUnit(w)
	case Text:
		p.text(r)
	case Markdown:
		p.markdown(r)
		p.fitSummary(r)
	case GitHub:
		p.annotations(r)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func writeJSON(w io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder leaves some characters that a terminal obeys, all of them inside strings.
	_, err := io.WriteString(w, escapeControls(text.String(), "\n", func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
	return err
}
