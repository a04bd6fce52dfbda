package manifest

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Write returns the objects in the form that they were read in: JSON if all came from JSON, and else YAML.
// A whole file that no edit touched comes back byte for byte, in its own encoding.
func Write(objects []*Object) []byte {
	if f := untouchedFile(objects); f != nil {
		return f.bytes()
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
func WriteYAML(objects []*Object) []byte {
	if f := untouchedFile(objects); f != nil && !f.isJSON {
		return []byte(f.text)
	}
	var out []byte
	for at, object := range objects {
		if at > 0 {
			out = append(out, "---\n"...)
		}
		out = appendBlock(out, object.Root, 0, true)
	}
	return out
}

func appendBlock(out []byte, n *Node, column int, inline bool) []byte {
	for at, child := range n.Children {
		if at > 0 || !inline {
			out = append(out, strings.Repeat(" ", column)...)
		}
		if n.Kind == Map {
			out = append(appendText(out, child.Key, false), ':')
		} else {
			out = append(out, '-')
		}
		switch {
		case len(child.Children) == 0:
			out = append(appendScalar(append(out, ' '), child, false), '\n')
		case n.Kind == List:
			out = appendBlock(append(out, ' '), child, column+2, true)
		case child.Kind == List:
			out = appendBlock(append(out, '\n'), child, column, false)
		default:
			out = appendBlock(append(out, '\n'), child, column+2, false)
		}
	}
	return out
}

// WriteJSON returns one object as JSON, and any other number of them as a List.
func WriteJSON(objects []*Object) []byte {
	items := &Node{Kind: List}
	for _, object := range objects {
		items.Children = append(items.Children, object.Root)
	}
	root := NewMap().Set("apiVersion", NewString("v1")).Set("kind", NewString("List")).Set("items", items)
	if len(objects) == 1 {
		root = objects[0].Root
	}
	var out bytes.Buffer
	_ = json.Indent(&out, root.JSON(), "", "  ")
	return append(out.Bytes(), '\n')
}
