package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/crdpatch/crdpatch/internal/excerpt"
)

// maxDiffLines keeps the diff of a regenerated megabyte readable in a CI log.
const maxDiffLines = 200

// Difference says how a file on disk differs from what was built.
type Difference struct {
	Message string
	// Line is the first that differs, or 0.
	Line int
	// Diff is a unified diff from the disk to the build.
	Diff string
}

// Compare returns nil when the disk holds the file as it is.
func Compare(file File) (*Difference, error) {
	if info, err := os.Stat(file.Path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot compare %s: it is not a file", file.Path)
	}
	onDisk, err := os.ReadFile(file.Path)
	name := filepath.ToSlash(file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Difference{Message: "the file is missing"}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot compare %s: %w", file.Path, errors.Unwrap(err))
	case bytes.Equal(onDisk, file.Data):
		return nil, nil
	case !utf8.Valid(onDisk) || !utf8.Valid(file.Data):
		return &Difference{Message: "the file is out of date"}, nil
	}
	before, after := withLF(onDisk), withLF(file.Data)
	if before == after {
		return &Difference{Message: "the file is out of date: only its line ends differ"}, nil
	}
	return &Difference{
		Message: "the file is out of date",
		Line:    firstDifferentLine(before, after),
		Diff:    excerpt.Lines(udiff.Unified(name+" (on disk)", name+" (built)", before, after), maxDiffLines),
	}, nil
}

func withLF(data []byte) string { return strings.ReplaceAll(string(data), "\r\n", "\n") }

func firstDifferentLine(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return 1 + strings.Count(a[:same], "\n")
}
