package manifest

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (?:line ([0-9]+): )?`)
	// templateAction is {{ where a value or a line starts, so outside quotes.
	templateAction = regexp.MustCompile(`^\s*(- +)*([^\s"'#][^"'#]*: +)?\{\{`)
	pastedSpace    = regexp.MustCompile(`^[ -]*([^\s:#]+:)?\x{a0}`)
)

// syntaxError explains a document that neither the scanner nor the library could read.
func (d *document) syntaxError(stop *halt, libraryErr error) error {
	f := d.file
	line, cause := d.line+strings.Count(f.text[d.start:stop.offset], "\n"), libraryErr.Error()
	prefix := libraryPrefix.FindStringSubmatch(cause)
	reported := 0
	if prefix != nil {
		reported, _ = strconv.Atoi(prefix[1])
		cause = cause[len(prefix[0]):]
	}
	// The library names the line where the enclosing value starts. It is right only if it got further.
	reported += d.line - 1
	if reported > line+1 {
		line = reported
	} else if stop.cause != "" {
		cause = stop.cause
	}
	// The library would quote what follows the *, which in a password is no anchor's name.
	if strings.HasPrefix(cause, "unknown anchor") {
		cause = "an alias names no anchor; quote a text that starts with *"
	}
	if err := d.foreignSyntax(line); err != nil {
		return err
	}
	var invalid *json.SyntaxError
	if strings.EqualFold(filepath.Ext(f.name), ".json") && errors.As(json.Unmarshal([]byte(d.text()), &anyJSON{}), &invalid) {
		return f.errorf(f.lineAt(d.start+max(int(invalid.Offset)-1, 0)), "invalid JSON: %v", invalid)
	}
	return f.errorf(line, "invalid YAML: %s", cause)
}

// foreignSyntax looks for what git, Helm or a web page left in the document, near the line where reading failed.
func (d *document) foreignSyntax(failed int) error {
	number := d.line
	for line := range strings.Lines(d.text()) {
		if isConflictMarker(line) {
			err := d.file.errorf(number, "unresolved merge conflict marker")
			err.Hint = "Finish the merge, or generate the file again."
			return err
		}
		if (number >= failed-1 || strings.HasPrefix(line, "{{")) && number <= failed+1 && templateAction.MatchString(line) {
			return d.templateError(number)
		}
		if number >= failed-1 && number <= failed && pastedSpace.MatchString(line) {
			return d.file.errorf(number, "invalid YAML: a no-break space (U+00A0) stands where a space belongs")
		}
		number++
	}
	return nil
}

func isConflictMarker(line string) bool {
	return isMarker(line, "<<<<<<<") || isMarker(line, "=======") || isMarker(line, ">>>>>>>")
}

func (d *document) templateError(line int) error {
	err := d.file.errorf(line, "this is an unrendered Helm template, not YAML")
	err.Hint = "Render it first: helm template CHART | crdpatch build -"
	return err
}
