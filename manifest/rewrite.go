package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Rewrite returns a YAML or JSON file after an edit of its documents, which may have any shape. All that the
// edit leaves alone keeps its text: comments, Lists, line ends and the encoding. It is an error if a comment would be lost.
func Rewrite(name string, data []byte, edit func(documents []*Node) error) ([]byte, error) {
	f, err := newFile(name, string(data))
	if err != nil {
		return nil, err
	}
	documents, err := f.documents()
	if err != nil {
		return nil, err
	}
	f.isManifest, f.objects = true, len(documents)
	objects, roots := make([]*Object, len(documents)), make([]*Node, len(documents))
	for at, doc := range documents {
		roots[at] = doc.root.tree()
		objects[at] = &Object{Root: roots[at], document: doc, read: doc.root, index: at}
	}
	if err := edit(roots); err != nil {
		return nil, err
	}
	if len(objects) == 0 || untouchedFile(objects) != nil {
		return data, nil
	}
	var text []byte
	for _, object := range objects {
		if err := object.KeepsComments(); err != nil {
			return nil, err
		}
		if f.isJSON {
			text = append(text, WriteJSON([]*Object{object})...)
		}
	}
	if !f.isJSON {
		text = WriteYAML(objects)
	}
	return encodedLike(data, text), nil
}

// encodedLike gives UTF-8 text the encoding and the byte order mark of a file.
func encodedLike(file, text []byte) []byte {
	for mark, form := range map[string]encoding.Encoding{
		"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "\ufeff": unicode.UTF8BOM,
	} {
		if bytes.HasPrefix(file, []byte(mark)) {
			text, _ = form.NewEncoder().Bytes(text) // each of these can hold any text
		}
	}
	return text
}

// KeepsComments returns an error if writing the object would lose the comments of its document.
// The writer cannot copy the lines of rare YAML, such as tags and explicit keys, so it renders all of such a document anew.
func (o *Object) KeepsComments() error {
	doc := o.document
	if doc != nil && o.read != doc.root && doc.hasCommentsOutsideItems() {
		err := doc.file.errorf(doc.line, "this List's items would be written as documents of their own, which would lose its comments")
		err.Hint = "Give the result a file of its own, or move the comments to the items."
		return err
	}
	if doc == nil || !doc.hasComments || o.read == doc.root && o.isUntouched() && strings.HasSuffix(doc.text(), "\n") {
		return nil
	}
	err := doc.file.errorf(doc.rareLine, "the document has rare YAML here, so rewriting it would lose its comments")
	err.Hint = "Write this line in plain YAML, such as key: value. Or, for build, give the result a file of its own."
	return err
}

var comment = regexp.MustCompile(`(^|\s)#`)

// hasCommentsOutsideItems reports whether a List has comments that none of its items would take along.
func (d *document) hasCommentsOutsideItems() bool {
	items, text := d.root.entry("items").children, d.file.text[d.start:d.to]
	if first, last := items[0], items[len(items)-1]; first.inBlock() && last.inBlock() {
		text = d.file.text[d.start:first.lead] + "\n" + d.file.text[last.end:d.to]
	}
	return !d.file.isJSON && comment.MatchString(text)
}
