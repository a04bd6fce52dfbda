package manifest

import (
	"errors"
	"strings"
)

// Part is a piece of a dump that can be parsed by itself: whole documents, or whole items of a List.
type Part struct {
	// File is the name of the dump.
	File string
	Text []byte
	// SkippedLines stand above the text.
	SkippedLines int
	// ListHead is set where the text is items. It is their List as far as it stands above them.
	ListHead []byte
}

// Objects returns the part's objects, and passes over documents that are something else, such as a chart's values.
// A document with only an apiVersion or only a kind is one of those, unless isWanted takes what it has: then
// it is an error. So is a document that cannot be read. The part's other objects are returned all the same.
func (p Part) Objects(isWanted func(apiVersion, kind string) bool) ([]*Object, error) {
	f, err := newFile(p.File, p.Text)
	if f == nil {
		return nil, err
	}
	f.skippedLines = p.SkippedLines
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
			if p.ListHead != nil || isMeantAsObject(root, isWanted) || root.kind == String && doc.foreignSyntax(doc.line) != nil {
				found.add(doc, root)
			}
		}
	}
	return found.objects, errors.Join(err, errors.Join(found.faults...))
}

// listIdentity returns the apiVersion and kind of the List that the part is cut from, where they stand above its items.
func (p Part) listIdentity() (apiVersion, kind *origin) {
	if p.ListHead == nil {
		return nil, nil
	}
	// A fault in the head is reported with the rest of the List, after the items.
	head, err := ParseNode(p.File, p.ListHead)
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
