// Package dump cuts a file of objects that is too large to hold into parts that can be parsed one by one.
// It finds where documents and the items of a List end without parsing them, so the gigabytes that
// `kubectl get -A -o yaml` may write are read 256 KiB at a time, and each object keeps its line.
package dump

import (
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// MaxSize is the most bytes that Cut takes from one file.
const MaxSize int64 = 4 << 30

// Cut reads a dump of objects that may be too large to hold, such as the output of `kubectl get -A -o yaml`.
// size is its length where that is known, and else 0. Even an empty file has a part, and an error is the last that it yields.
func Cut(name string, in io.Reader, size int64) iter.Seq2[manifest.Part, error] {
	return func(yield func(manifest.Part, error) bool) {
		if size > MaxSize {
			yield(manifest.Part{File: name}, tooLarge(name))
			return
		}
		c := &cutter{name: name, in: transform.NewReader(in, unicode.BOMOverride(transform.Nop))}
		for {
			part := c.next()
			if c.err != nil {
				yield(manifest.Part{File: name}, c.err)
				return
			} else if !yield(part, nil) || c.isAtEnd && len(c.text) == 0 {
				return
			}
		}
	}
}

func tooLarge(name string) error {
	return &report.InputError{
		File:    name,
		Message: fmt.Sprintf("the dump is larger than the limit of %d GiB", MaxSize>>30),
		Hint:    "Write a file for each kind, or for each namespace.",
	}
}
