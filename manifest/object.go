package manifest

import (
	"path/filepath"
	"strings"
)

// Object is one Kubernetes object of a file.
type Object struct {
	Root *Node

	// document is where it was read, and read is its value there: the root, or an item of a List.
	document *document
	read     *origin
	// index counts the objects before it in its file.
	index int

	path, relativeName string
}

// File returns the path that the object was read from, or "" if it came from no file on disk.
func (o *Object) File() string { return o.path }

// RelativeName returns the name of the object's file within its input. An object with no file
// is named as controller-gen would name it: {group}_{plural}.yaml, or {kind}_{name}.yaml if it is no CRD.
func (o *Object) RelativeName() string {
	switch {
	case o.relativeName != "":
		return o.relativeName
	case o.path != "":
		return filepath.Base(o.path)
	case o.IsCRD():
		spec := o.Root.Get("spec")
		return fileName(spec.Get("group").Text(), spec.Get("names", "plural").Text())
	default:
		return fileName(strings.ToLower(o.Kind()), o.Name())
	}
}

// fileName lets no name reach into another folder, or hold what some file system refuses.
func fileName(first, second string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '-'
		}
		return r
	}, first+"_"+second+".yaml")
}

// SetFile sets what File and RelativeName return. Either may be "".
func (o *Object) SetFile(path, relativeName string) { o.path, o.relativeName = path, relativeName }

func (o *Object) isUntouched() bool { return o.read != nil && o.read.holds(o.Root) }

// APIVersion returns the object's apiVersion.
func (o *Object) APIVersion() string { return o.Root.Get("apiVersion").Text() }

// Kind returns the object's kind.
func (o *Object) Kind() string { return o.Root.Get("kind").Text() }

// Name returns the object's metadata.name.
func (o *Object) Name() string { return o.Root.Get("metadata", "name").Text() }

// Clone returns a deep copy that still knows its source.
func (o *Object) Clone() *Object {
	clone := *o
	clone.Root = o.Root.Clone()
	return &clone
}
