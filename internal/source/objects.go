package source

import (
	"io"
	"iter"
	"os"

	"github.com/crdpatch/crdpatch/internal/dump"
	"github.com/crdpatch/crdpatch/manifest"
)

// Dumps yields the parts of files that hold custom resources, and may be too large to read at once.
// An input is a file, a folder to any depth, or "-". A file that cannot be read yields an error, and the others follow.
func Dumps(inputs []string, options Options) iter.Seq2[manifest.Part, error] {
	r := reader{Options: options, label: func(path string) string { return path }}
	return func(yield func(manifest.Part, error) bool) {
		for _, input := range inputs {
			if input == "-" {
				if !r.cutStdin(yield) {
					return
				}
				continue
			}
			paths, err := r.dumpFiles(input)
			if err != nil && !yield(manifest.Part{}, err) {
				return
			}
			for _, path := range paths {
				if !r.cutFile(path, yield) {
					return
				}
			}
		}
	}
}

func (r reader) dumpFiles(input string) ([]string, error) {
	path := r.path(input)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, r.unreadable(path, err)
	case info.IsDir():
		return r.listDeep(path, map[string]bool{})
	}
	return []string{path}, nil
}

func (r reader) cutStdin(yield func(manifest.Part, error) bool) bool {
	if r.Stdin == nil {
		return cut(stdinName, os.Stdin, yield)
	}
	return cut(stdinName, r.Stdin, yield)
}

func (r reader) cutFile(path string, yield func(manifest.Part, error) bool) bool {
	file, err := os.Open(path)
	if err != nil {
		return yield(manifest.Part{File: path}, r.unreadable(path, err))
	}
	defer file.Close()
	start := make([]byte, 64)
	if count, _ := file.ReadAt(start, 0); lfsPointer.Match(start[:count]) {
		_, err := parseFile(path, string(start[:count]))
		return yield(manifest.Part{File: path}, err)
	}
	return cut(path, file, yield)
}

// cut reports whether more parts are wanted.
func cut(name string, in io.Reader, yield func(manifest.Part, error) bool) bool {
	var size int64
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	for part, err := range dump.Cut(name, in, size) {
		if !yield(part, err) {
			return false
		}
	}
	return true
}
