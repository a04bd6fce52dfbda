package cases

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// NewGenerated returns a value from a search as an object of the CRD.
func NewGenerated(d *CRD, version string, value any) Object {
	body, _ := manifest.FromValue(value) // the search makes only values of JSON
	return Object{Body: body, Title: "a generated " + d.ResourceKind(), IsGenerated: true}.In(d, version)
}

// BySize sorts objects, the smallest first.
func BySize(objects []Object) []Object {
	slices.SortStableFunc(objects, func(a, b Object) int { return a.Body.EncodedSize() - b.Body.EncodedSize() })
	return objects
}

// Places returns each value in the object below its root, outer ones first.
func (o Object) Places() (places []crd.Place) {
	var walk func(crd.Place)
	walk = func(place crd.Place) {
		for _, child := range place.End().Children {
			places = append(places, append(slices.Clip(place), child))
			walk(places[len(places)-1])
		}
	}
	walk(crd.Place{o.Body})
	return places
}

// With returns the object with another value at a path, if the original CRD takes that.
func (o Object) With(at manifest.Path, value any) (_ Object, ok bool) {
	return o.ifValid(schema.With(ValueOf(o.Body), at, value))
}

// Without returns the object without the value at a path, and without as much around it as the original CRD then asks.
func (o Object) Without(at manifest.Path) (_ Object, ok bool) {
	for ; len(at) > 0; at = at.Parent() {
		if rest, ok := o.ifValid(schema.Without(ValueOf(o.Body), at)); ok {
			return rest, true
		}
	}
	return o, false
}

func (o Object) ifValid(value any) (_ Object, ok bool) {
	edited := NewGenerated(o.CRD, o.Version, value)
	if got, err := edited.Put(o.CRD.Original.Linked(o.Version), edited.Named(), nil, true); err != nil || got.Refusal != nil {
		return o, false
	}
	return edited, true
}
