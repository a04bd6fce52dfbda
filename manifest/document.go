package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/report"
)

// document is one YAML document, or one value of a JSON stream.
type document struct {
	file *file
	// start and end bound its content, from the first line that is no comment to the next marker.
	start, end int
	// from and to take in the markers and empty documents beside it. With the preamble, they cover the file.
	from, to int
	// line is that of start.
	line int
	// root is nil for an empty document.
	root       *origin
	hasAliases bool
	// rareLine is where the scanner gave way to the library, and hasComments is set if that found any.
	rareLine    int
	hasComments bool
	faults      []error
	repeats     []*report.InputError
}

// documents returns those of the file that are not empty.
func (f *file) documents() ([]*document, error) {
	all := f.split()
	if len(all) > maxDocuments {
		return nil, overLimit(f.errorf(all[maxDocuments].line, "the file holds more than the limit of %d documents", maxDocuments))
	}
	group, stopped := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, doc := range all {
		if stopped.Err() == nil {
			group.Go(doc.read)
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var documents []*document
	var faults []error
	var aliases expansion
	for _, doc := range all {
		if len(faults) < maxFaults {
			faults = append(faults, doc.faults...)
		}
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
		doc.to = len(f.text)
		if at == 0 {
			f.preamble = doc.from
		} else {
			documents[at-1].to = doc.from
		}
	}
}

// split cuts the text at document markers, as kubectl does, and leaves out parts that hold only comments.
func (f *file) split() []*document {
	if documents := f.splitJSON(); documents != nil {
		f.isJSON = true
		return documents
	}
	var documents []*document
	var open *document
	from, offset, number := 0, 0, f.skippedLines+1
	for line := range strings.Lines(f.text) {
		content := line
		switch {
		case isMarker(line, "---"):
			from, content = offset, line[3:]
		case isMarker(line, "...") && isTrivia(line[3:]):
			from, content = offset+len(line), ""
		}
		if open != nil && len(content) < len(line) {
			open.end, open = offset, nil
		}
		if open == nil && !isTrivia(content) && !isDirective(line) {
			open = &document{file: f, from: from, start: offset, end: len(f.text), line: number}
			if documents = append(documents, open); len(documents) > maxDocuments {
				break
			}
		}
		offset += len(line)
		number++
	}
	return documents
}

// splitJSON returns the values of a JSON stream, and nil if the text is not one.
func (f *file) splitJSON() []*document {
	if start := strings.TrimLeft(f.text, " \t\r\n"); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return nil
	}
	var documents []*document
	decoder := json.NewDecoder(strings.NewReader(f.text))
	for start, line := 0, f.skippedLines+1; len(documents) <= maxDocuments; {
		if err := decoder.Decode(&anyJSON{}); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil
		}
		doc := &document{file: f, from: start, start: start, end: int(decoder.InputOffset()), line: line}
		documents = append(documents, doc)
		start, line = doc.end, line+strings.Count(doc.text(), "\n")
	}
	return documents
}

// anyJSON has a decoder check a value and keep none of it.
type anyJSON struct{}

func (*anyJSON) UnmarshalJSON([]byte) error { return nil }

func isMarker(line, marker string) bool {
	return strings.HasPrefix(line, marker) && (len(line) == len(marker) || isSpace(line[len(marker)]))
}

func isDirective(line string) bool { return strings.HasPrefix(line, "%YAML ") }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// isTrivia reports whether a line is blank or a comment. YAML ends a comment at rarer line breaks too.
func isTrivia(line string) bool {
	line = strings.Trim(line, " \t\r\n")
	return line == "" || line[0] == '#' && !strings.ContainsAny(line, "\r\u0085\u2028\u2029")
}

// read fills in the root, or the faults. Its error is a limit that ends the reading of the whole file.
func (d *document) read() error {
	stop := d.scan()
	if stop == nil {
		return nil
	}
	if stop.limit != nil {
		return stop.limit
	}
	// The library needs far more memory for each value, so it is not given what might be too many.
	marks := 0
	for _, mark := range []string{"\n", "\r", ",", "- ", "[", "{"} {
		marks += strings.Count(d.text(), mark)
	}
	if marks > maxLibraryMarks {
		return overLimit(d.syntaxError(stop, errors.New("either a mistake, or rare YAML that is read only in smaller documents")))
	}
	if d.file.values.Add(int64(marks)) > maxValues {
		return d.file.tooMany(d.line)
	}
	d.rareLine = d.line + strings.Count(d.file.text[d.start:stop.offset], "\n")
	if err := d.readWithLibrary(); err != nil {
		d.faults = []error{d.syntaxError(stop, err)}
	}
	return nil
}

func (d *document) text() string { return d.file.text[d.start:d.end] }
