package manifest

import (
	"bytes"
	"strings"
)

// Write returns the objects in the form that they were read in: JSON if all came from JSON, and else YAML.
// A whole file that no edit touched comes back byte for byte, in its own encoding.
func Write(objects []*Object) []byte {
	if f := untouchedFile(objects); f != nil {
		return []byte(f.read)
	}
	for _, object := range objects {
		if object.document == nil || !object.document.file.isJSON {
			return WriteYAML(objects)
		}
	}
	return WriteJSON(objects)
}

// untouchedFile returns the file whose objects these are, if they are all there, in order and unchanged.
func untouchedFile(objects []*Object) *file {
	if len(objects) == 0 || objects[0].document == nil || objects[0].document.file.objects != len(objects) {
		return nil
	}
	f := objects[0].document.file
	for at, object := range objects {
		if !object.isUntouched() || object.document.file != f || object.index != at {
			return nil
		}
	}
	return f
}

// WriteYAML returns the objects as a YAML stream, in UTF-8 with no byte order mark.
// Each document keeps its file's line ends.
func WriteYAML(objects []*Object) []byte {
	if f := untouchedFile(objects); f != nil && !f.isJSON {
		return []byte(f.text)
	}
	w := &writer{out: make([]byte, 0, sizeHint(objects))}
	introduced := map[*file]bool{}
	for _, object := range objects {
		w.begin(object)
		doc := object.document
		if doc == nil || doc.file.isJSON {
			w.separate("")
			w.root(object.Root, nil)
			continue
		}
		text, head := doc.file.text, ""
		if !introduced[doc.file] {
			head, introduced[doc.file] = text[:doc.file.preamble], true
		}
		if object.read != doc.root {
			w.listItem(object, head)
			continue
		}
		w.separate(head + text[doc.from:doc.start])
		w.trivia(text[w.body(object):doc.to], 0)
	}
	return w.out
}

func sizeHint(objects []*Object) int {
	size := 0
	for _, object := range objects {
		if doc := object.document; doc != nil && object.read == doc.root {
			size += doc.to - doc.from
		}
	}
	return size + size/32 + 1024
}

// separate writes the comments and markers above a document, and a separator if they hold none.
func (w *writer) separate(head string) {
	if w.needsMarker && (w.literal.isUnknown || !strings.HasPrefix(head, "---") && !strings.Contains(head, "\n---")) {
		w.trivia("---", 0)
	}
	w.trivia(head, 0)
	w.needsMarker = true
}

// body writes a document's content, and returns where that ended in its file.
func (w *writer) body(object *Object) int {
	doc := object.document
	if doc.root.place != nowhere {
		w.root(object.Root, doc.root)
		return int(doc.root.end)
	}
	if text := doc.text(); object.isUntouched() && strings.HasSuffix(text, "\n") {
		w.out = append(w.out, text...)
		w.literal.isUnknown = true
	} else {
		w.root(object.Root, nil)
	}
	return doc.end
}

// listItem writes an item of a List as a document of its own.
func (w *writer) listItem(object *Object, head string) {
	doc, item := object.document, object.read
	if items := doc.root.entry("items").children; items[0] == item {
		head += doc.file.text[doc.from:doc.start]
	}
	w.separate(head)
	if item.inBlock() {
		w.lead(item, 0)
	}
	w.root(object.Root, w.usable(item))
}

// root writes a document's top-level value. from is how it was written, if known.
func (w *writer) root(n *Node, from *origin) {
	isWhole := from != nil && from.start == from.rest && from.inBlock()
	switch {
	case from != nil && from.style == flowStyle:
		if len(bytes.TrimSpace(w.out)) == 0 {
			// kubectl takes a file that starts with a brace for JSON.
			w.write("---")
			w.endLine()
		}
		w.lineIndent = 0
		if isWhole {
			w.gap(from, from.between(from.rest, from.valueStart), 0)
		}
		w.flow(n, from, -int(from.column), false)
		if isWhole {
			w.copy(from, from.between(from.valueEnd, from.end), 0)
		}
		w.finishLine()
	case len(n.Children) == 0:
		w.out = appendScalar(w.out, n, false)
		w.endLine()
	case isWhole && from.style == blockStyle:
		w.block(n, from, int(from.written()[0].column))
	default:
		w.block(n, from, 0)
	}
}

// WriteJSON returns one object as JSON, and any other number of them as a List.
// What was read from JSON keeps its layout, and its List if it had one.
func WriteJSON(objects []*Object) []byte {
	if f := untouchedFile(objects); f != nil && f.isJSON {
		return []byte(f.text)
	}
	w := &writer{out: make([]byte, 0, sizeHint(objects)), isJSON: true}
	w.begin(&Object{})
	items := &Node{Kind: List, Key: "items"}
	isOneList := len(objects) > 0
	for _, object := range objects {
		items.Children = append(items.Children, object.Root)
		doc := object.document
		isOneList = isOneList && doc != nil && doc == objects[0].document && doc.file.isJSON && doc.root != object.read
	}
	root := &Node{Kind: Map, Children: []*Node{
		{Kind: String, Key: "apiVersion", Value: "v1"}, {Kind: String, Key: "kind", Value: "List"}, items,
	}}
	if len(objects) > 0 {
		w.begin(objects[0])
	}
	if isOneList {
		root = objects[0].document.root.tree().Set("items", items)
	} else if len(objects) == 1 {
		root = objects[0].Root
	}
	from, shift := w.usable(root.origin), 0
	if from != nil {
		shift = -int(from.column)
	}
	w.flow(root, from, shift, true)
	w.endLine()
	return w.out
}
