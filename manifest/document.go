package manifest

import (
	"errors"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// document is one YAML document, or one value of a JSON stream.
type document struct {
	file *file
	// start and end bound its text, from its separator to the next one.
	start, end int
	// from and to take in the empty documents beside it, so that documents cover their file.
	from, to int
	line     int
	// root is nil for an empty document.
	root       *origin
	hasAliases bool
	// isIntricate marks syntax whose meaning depends on distant lines. An edited copy is read back to check it.
	isIntricate bool
	faults      []error
}

// documents returns those of the file that are not empty.
func (f *file) documents() ([]*document, error) {
	all := f.split()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, doc := range all {
		group.Go(func() error { return doc.read() })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var documents []*document
	var faults []error
	var aliases expansion
	for _, doc := range all {
		faults = append(faults, doc.faults...)
		if doc.root == nil || doc.root.kind == Null || len(doc.faults) > 0 {
			continue
		}
		if doc.hasAliases {
			if err := aliases.add(doc.root, nil, 0); err != nil {
				return nil, errors.Join(append(faults, err)...)
			}
		}
		documents = append(documents, doc)
	}
	f.cover(documents)
	return documents, errors.Join(faults...)
}

func (f *file) cover(documents []*document) {
	for at, doc := range documents {
		doc.from, doc.to = doc.start, len(f.text)
		if at > 0 {
			doc.from = documents[at-1].end
			documents[at-1].to = doc.from
		} else {
			f.preamble = doc.start
		}
	}
}

// split cuts the text at document markers, as kubectl does, and leaves out parts that hold only comments.
func (f *file) split() []*document {
	var documents []*document
	doc, hasContent := &document{file: f, line: 1}, false
	cut := func(offset, line int) {
		if hasContent {
			doc.end = offset
			documents = append(documents, doc)
			doc = &document{file: f}
		}
		doc.start, doc.line, hasContent = offset, line, false
	}
	offset, number := 0, 1
	for line := range strings.Lines(f.text) {
		switch {
		case isMarker(line, "---"):
			cut(offset, number)
			hasContent = !isTrivia(line[3:])
		case isMarker(line, "...") && isTrivia(line[3:]):
			cut(offset+len(line), number+1)
		case !hasContent:
			hasContent = !isTrivia(line) && !isDirective(line)
		}
		offset += len(line)
		number++
	}
	cut(offset, number)
	return documents
}

func isMarker(line, marker string) bool {
	return strings.HasPrefix(line, marker) && (len(line) == len(marker) || isSpace(line[len(marker)]))
}

func isDirective(line string) bool { return strings.HasPrefix(line, "%YAML ") }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// isTrivia reports whether a line is blank or a comment.
func isTrivia(line string) bool {
	line = strings.TrimLeft(line, " \t\r\n")
	return line == "" || line[0] == '#'
}

// read fills in the root, or the faults. Its error is a limit that ends the reading of the whole file.
func (d *document) read() error {
	d.readWithLibrary()
	return nil
}

func (d *document) text() string { return d.file.text[d.start:d.end] }
