package output

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Overlay holds files that are edited in memory, so that the edits can be checked before any is written. Nil holds none.
type Overlay map[string]File

// Lookup returns the edited text of a file, by whichever path it is named.
func (o Overlay) Lookup(path string) (data []byte, ok bool) {
	if len(o) == 0 {
		return nil, false
	}
	file, ok := o[Identity(path)]
	return file.Data, ok
}

// Read returns the edited text of a file, or else what is on disk.
func (o Overlay) Read(path string) ([]byte, error) {
	if data, ok := o.Lookup(path); ok {
		return data, nil
	}
	return os.ReadFile(path)
}

// Set gives a file a new text.
func (o Overlay) Set(path string, data []byte) { o[Identity(path)] = File{path, data} }

// Clone returns a copy that can be set.
func (o Overlay) Clone() Overlay {
	clone := Overlay{}
	maps.Copy(clone, o)
	return clone
}

// Files returns the edited files, by path.
func (o Overlay) Files() []File {
	return slices.SortedFunc(maps.Values(o), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Diff returns a unified diff from the disk to the overlay, as `git apply` takes it.
func (o Overlay) Diff() string {
	var diff strings.Builder
	for _, file := range o.Files() {
		onDisk, _ := os.ReadFile(file.Path) // a new file has no earlier text
		name := filepath.ToSlash(filepath.Clean(file.Path))
		diff.WriteString(udiff.Unified("a/"+name, "b/"+name, string(onDisk), string(file.Data)))
	}
	return diff.String()
}
