package source

import "github.com/crdpatch/crdpatch/manifest"

// Objects reads a text that is no file of its own, such as a member of an archive, as Read reads a file.
func (t Text) Objects(options Options) ([]*manifest.Object, error) {
	return reader{Options: options}.parse(t.Path, t.Data)
}
