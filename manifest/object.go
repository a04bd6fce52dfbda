package manifest

// Object is one Kubernetes object of a file.
type Object struct {
	Root *Node
}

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
