package edit

import "github.com/crdpatch/crdpatch/manifest"

// MetaProperties returns the properties that an embeddedMeta patch declares.
func MetaProperties() *manifest.Node {
	declared := manifest.NewMap()
	DeclareMeta(declared)
	return declared.Get("properties")
}
