package manifest

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crdpatch/crdpatch/report"
)

// file is the text that origins point into.
type file struct {
	name string
	// skippedLines stand above the text, where that is a part of a dump.
	skippedLines int
	// text is UTF-8 without a byte order mark.
	text string
	// read holds the bytes as they were read, in their own encoding.
	read    string
	newline string
	isJSON  bool
	// takesRepeats lets the last of a repeated key win.
	takesRepeats bool
	// isManifest is false for a file that only lends values, such as a config: its style is not copied.
	isManifest bool
	// preamble is the length of the comments above the first document separator.
	preamble int
	objects  int
	// values counts what has been read, to stop at the limit while documents are read side by side.
	values atomic.Int64
}

func newFile[Text string | []byte](name string, data Text) (*file, error) {
	f := &file{name: name, newline: "\n"}
	if len(data) > MaxFileSize {
		return nil, f.tooLarge()
	}
	f.read = string(data)
	// A byte order mark names the encoding, as it does for kubectl. The decoder never fails.
	f.text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), f.read)
	if !strings.Contains(f.text, "\n") {
		f.text = strings.ReplaceAll(f.text, "\r", "\n")
	}
	if at := strings.IndexByte(f.text, '\n'); at > 0 && f.text[at-1] == '\r' {
		f.newline = "\r\n"
	}
	return f, f.checkEncoding()
}

func (f *file) checkEncoding() error {
	if utf8.ValidString(f.text) && !strings.Contains(f.text, "\x00") {
		return nil
	}
	for at, r := range f.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(f.text[at:], string(utf8.RuneError)) {
			err := f.errorf(f.lineAt(at), "byte 0x%02x is not text in UTF-8", f.text[at])
			err.Hint = "Save the file as UTF-8, or as UTF-16 with a byte order mark."
			return err
		}
	}
	return nil
}

func (f *file) lineAt(offset int) int {
	return f.skippedLines + 1 + strings.Count(f.text[:offset], "\n")
}

func (f *file) errorf(line int, format string, args ...any) *report.InputError {
	return &report.InputError{File: f.name, Line: line, Message: fmt.Sprintf(format, args...)}
}
