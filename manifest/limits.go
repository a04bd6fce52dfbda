package manifest

import (
	"errors"
	"fmt"

	"github.com/crdpatch/crdpatch/report"
)

// MaxFileSize is the most bytes that one file may have.
const MaxFileSize = 64 << 20

// The other limits on one file. The largest real sets of CRDs use under a tenth of each.
const (
	maxDepth       = 1000
	maxValues      = 2_000_000
	maxDocuments   = 100_000
	maxAliasValues = 500_000
	maxAliasBytes  = MaxFileSize
	// maxLibraryMarks bounds the lines, commas, dashes and brackets of a document that the scanner cannot read.
	maxLibraryMarks = 500_000
)

// ErrLimit is wrapped by the error for a file that is too large or too deep to read.
var ErrLimit = errors.New("over a limit")

func overLimit(err error) error { return classified{err, ErrLimit} }

func (f *file) tooLarge() error {
	return overLimit(&report.InputError{
		File:    f.name,
		Message: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileSize>>20),
		Hint:    "Split it into several files.",
	})
}

func (f *file) tooDeep(line int) error {
	return overLimit(f.errorf(line, "values are nested deeper than the limit of %d levels", maxDepth))
}

func (f *file) tooMany(line int) error {
	return overLimit(f.errorf(line, "the file holds more than the limit of %d values", maxValues))
}

// expansion measures what a file's aliases add, before any node is made for them.
type expansion struct {
	values, bytes int
}

// add walks a value. alias is the outermost alias above it, if any.
func (e *expansion) add(o, alias *origin, depth int) error {
	if alias == nil && o.style == aliasStyle {
		alias = o
	}
	if alias != nil {
		e.values++
		e.bytes += len(o.key) + len(o.value)
		if e.values > maxAliasValues || e.bytes > maxAliasBytes {
			return overLimit(o.file.errorf(int(alias.line), "aliases expand to more than the limit of %d values or %d MiB",
				maxAliasValues, maxAliasBytes>>20))
		}
		if depth > maxDepth {
			return o.file.tooDeep(int(alias.line))
		}
	}
	for _, child := range o.written() {
		if err := e.add(child, alias, depth+1); err != nil {
			return err
		}
	}
	return nil
}
