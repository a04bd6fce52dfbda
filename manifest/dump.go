package manifest

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crdpatch/crdpatch/report"
)

// MaxDumpSize is the most bytes that Cut takes from one file.
const MaxDumpSize int64 = 4 << 30

// Part is a piece of a dump that can be parsed by itself: whole documents, or whole items of a List.
type Part struct {
	// File is the name of the dump.
	File string

	text         []byte
	skippedLines int
	// listHead is set where the text is items. It is their List as far as it stands above them.
	listHead []byte
}

// Cut reads a dump of objects that may be too large to hold, such as the output of `kubectl get -A -o yaml`.
// size is its length where that is known, and else 0. An error is the last that it yields.
func Cut(name string, in io.Reader, size int64) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		if size > MaxDumpSize {
			yield(Part{File: name}, dumpTooLarge(name))
			return
		}
		c := &cutter{name: name, in: transform.NewReader(in, unicode.BOMOverride(transform.Nop))}
		for c.fill(1); len(c.text) > 0 && c.err == nil; c.fill(1) {
			if part := c.next(); c.err == nil && !yield(part, nil) {
				return
			}
		}
		if c.err != nil {
			yield(Part{File: name}, c.err)
		}
	}
}

func dumpTooLarge(name string) error {
	return overLimit(&report.InputError{
		File:    name,
		Message: fmt.Sprintf("the dump is larger than the limit of %d GiB", MaxDumpSize>>30),
		Hint:    "Write a file for each kind, or for each namespace.",
	})
}

// Objects returns the part's objects, and passes over documents that are something else, such as a chart's values.
// A document with only an apiVersion or only a kind is one of those, unless isWanted takes what it has: then
// it is an error. So is a document that cannot be read. The part's other objects are returned all the same.
func (p Part) Objects(isWanted func(apiVersion, kind string) bool) ([]*Object, error) {
	f, err := newFile(p.File, p.text)
	if f == nil {
		return nil, err
	}
	f.skippedLines = p.skippedLines
	if err != nil {
		return nil, f.checkEncoding() // It can now name the right line.
	}
	documents, err := f.documents()
	apiVersion, listKind := p.listIdentity()
	var found objectList
	for _, doc := range documents {
		roots := []*origin{doc.root}
		if doc.root.kind == List {
			roots = doc.root.children
		}
		for _, root := range roots {
			if apiVersion != nil && listKind != nil {
				root = withIdentity(root, apiVersion, listKind)
			}
			if p.listHead != nil || isMeantAsObject(root, isWanted) || root.kind == String && doc.foreignSyntax(doc.line) != nil {
				found.add(doc, root)
			}
		}
	}
	return found.objects, errors.Join(err, errors.Join(found.faults...))
}

// listIdentity returns the apiVersion and kind of the List that the part is cut from, where they stand above its items.
func (p Part) listIdentity() (apiVersion, kind *origin) {
	if p.listHead == nil {
		return nil, nil
	}
	// A fault in the head is reported with the rest of the List, after the items.
	head, err := ParseNode(p.File, p.listHead)
	if err != nil {
		return nil, nil
	}
	return head.origin.entry("apiVersion"), head.origin.entry("kind")
}

func isMeantAsObject(root *origin, isWanted func(apiVersion, kind string) bool) bool {
	switch apiVersion, kind := root.entry("apiVersion"), root.entry("kind"); {
	case apiVersion != nil && kind != nil:
		return true
	case apiVersion != nil:
		// kubectl writes a List's kind after its items, so this is also a dump that was cut short.
		return root.entry("items") != nil || isWanted(apiVersion.value, "")
	case kind != nil:
		return strings.HasSuffix(kind.value, "List") && root.entry("items") != nil || isWanted("", kind.value)
	}
	return false
}
