package manifest

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/report"
)

// IsFileName reports whether a name ends as those of manifests do: in .yaml, .yml or .json.
func IsFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// ErrNoObject is wrapped by Parse's error when a file is well-formed, but no part of it looks like a Kubernetes object.
var ErrNoObject = errors.New("not a Kubernetes object")

// Parse reads the Kubernetes objects of a YAML or JSON file. It unwraps Lists, and skips empty documents.
// name is used in positions and errors. The objects point into the text, so a string saves a copy of it.
func Parse[Text string | []byte](name string, data Text) ([]*Object, error) {
	f, err := newFile(name, data)
	if err != nil {
		return nil, err
	}
	f.isManifest = true
	documents, err := f.documents()
	var found objectList
	for _, doc := range documents {
		found.add(doc, doc.root)
	}
	switch {
	case err == nil && len(found.faults) > 0 && !found.looksLikeManifest:
		return nil, classified{found.faults[0], ErrNoObject}
	case err != nil || len(found.faults) > 0:
		return nil, errors.Join(append([]error{err}, found.faults...)...)
	}
	f.objects = len(found.objects)
	return found.objects, nil
}

// classified is an error that errors.Is also finds under its class.
type classified struct {
	error
	class error
}

func (c classified) Unwrap() error { return c.error }

func (c classified) Is(target error) bool { return target == c.class }

// ParseNode reads a file of one document, of any shape. An empty file is null.
func ParseNode(name string, data []byte) (*Node, error) {
	node, _, err := parseNode(name, data, false)
	return node, err
}

// ParseNodeWithRepeats is ParseNode for a format in which the last of a repeated key wins. It returns each repeat.
func ParseNodeWithRepeats(name string, data []byte) (*Node, []*report.InputError, error) {
	return parseNode(name, data, true)
}

func parseNode(name string, data []byte, takesRepeats bool) (*Node, []*report.InputError, error) {
	f, err := newFile(name, data)
	if err != nil {
		return nil, nil, err
	}
	f.takesRepeats = takesRepeats
	documents, err := f.documents()
	switch {
	case err != nil:
		return nil, nil, err
	case len(documents) == 0:
		return &Node{origin: &origin{file: f, line: 1}}, nil, nil
	case len(documents) > 1:
		return nil, nil, f.errorf(int(documents[1].root.line), "a second document starts here, but the file may have only one")
	}
	return documents[0].root.tree(), documents[0].repeats, nil
}

type objectList struct {
	objects           []*Object
	faults            []error
	looksLikeManifest bool
}

func (l *objectList) add(doc *document, root *origin) {
	apiVersion, kind, items := root.entry("apiVersion"), root.entry("kind"), root.entry("items")
	l.looksLikeManifest = l.looksLikeManifest || apiVersion != nil || kind != nil
	if err := checkIdentity(root, apiVersion, kind); err != nil {
		if root == doc.root && root.kind == String {
			err = cmp.Or(doc.foreignSyntax(doc.line), err)
		}
		if len(l.faults) < maxFaults {
			l.faults = append(l.faults, err)
		}
		return
	}
	if !strings.HasSuffix(kind.value, "List") || items == nil || items.kind != List && kind.value != "List" {
		l.objects = append(l.objects, &Object{Root: root.tree(), document: doc, read: root, index: len(l.objects), path: doc.file.name})
		return
	}
	if items.kind != List && items.kind != Null {
		l.faults = append(l.faults, doc.file.errorf(int(items.line), "items must be a list, not %s", items.kind))
		return
	}
	for _, item := range items.children {
		l.add(doc, withIdentity(item, apiVersion, kind))
	}
}

// withIdentity gives an item of a typed list the apiVersion and kind that a server leaves out of it.
func withIdentity(item, apiVersion, listKind *origin) *origin {
	if item.kind != Map || listKind.value == "List" || item.entry("apiVersion") != nil || item.entry("kind") != nil {
		return item
	}
	text := func(key, value string) *origin {
		return &origin{file: item.file, line: item.line, kind: String, key: key, value: value}
	}
	identity := []*origin{text("apiVersion", apiVersion.value), text("kind", strings.TrimSuffix(listKind.value, "List"))}
	return &origin{file: item.file, line: item.line, kind: Map, children: append(identity, item.children...)}
}

func checkIdentity(root, apiVersion, kind *origin) error {
	f, line := root.file, int(root.line)
	switch {
	case root.kind != Map:
		return f.errorf(line, "expected a Kubernetes object, but found %s", root.kind)
	case apiVersion == nil && kind == nil:
		return f.errorf(line, "this is not a Kubernetes object: it has no apiVersion and no kind")
	case apiVersion == nil:
		return f.errorf(line, "the object has no apiVersion")
	case kind == nil:
		return f.errorf(line, "the object has no kind")
	}
	for _, field := range []*origin{apiVersion, kind} {
		if field.kind != String {
			return f.errorf(int(field.line), "%s must be a string, not %s", field.key, field.kind)
		}
		if field.value == "" {
			return f.errorf(int(field.line), "%s is empty", field.key)
		}
	}
	return nil
}

func (o *origin) entry(key string) *origin {
	if at := slices.IndexFunc(o.children, func(child *origin) bool { return child.key == key }); at >= 0 && o.kind == Map {
		return o.children[at]
	}
	return nil
}
