package crd

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// SharedKeys are the keys of a version that v1beta1 can state once, in spec, for all versions.
// It must where they are equal in all.
func SharedKeys() []string {
	return []string{"schema", "subresources", "additionalPrinterColumns", "selectableFields"}
}

// SpecKey returns the name that one of the SharedKeys has in spec.
func SpecKey(key string) string {
	if key == "schema" {
		return "validation"
	}
	return key
}

// NewVersion returns an entry for spec.versions.
func NewVersion(name string, served, storage bool) *manifest.Node {
	return manifest.NewMap().Set("name", manifest.NewString(name)).Set("served", manifest.NewBool(served)).Set("storage", manifest.NewBool(storage))
}

// Spread gives each version an entry, and its own copy of what spec states under the keys.
// spec keeps its own, so that Share can leave its lines as they were.
func (d Definition) Spread(keys ...string) {
	if only := d.Spec("version").Text(); only != "" && len(d.Versions()) == 0 {
		d.Spec().Set("versions", manifest.NewList(NewVersion(only, true, true)))
	}
	for _, key := range keys {
		shared := d.Spec(SpecKey(key))
		for _, version := range d.Versions() {
			if !IsZero(shared) && IsZero(version.Get(key)) {
				version.Set(key, shared.Clone())
			}
		}
	}
}

// Agreed returns what each version has under the key, and nil unless that is the same.
func (d Definition) Agreed(key string) *manifest.Node {
	versions := d.Versions()
	if len(versions) == 0 || slices.ContainsFunc(versions[1:], func(other *manifest.Node) bool { return !other.Get(key).Equal(versions[0].Get(key)) }) {
		return nil
	}
	return versions[0].Get(key)
}

// Share states one value in spec, in place of each version's own.
func (d Definition) Share(key string, value *manifest.Node) {
	for _, version := range d.Versions() {
		version.Delete(key)
	}
	if stated := d.Spec(SpecKey(key)); stated != nil && value != nil {
		stated.Adopt(value)
	} else if !IsZero(value) {
		d.Spec().Set(SpecKey(key), value)
	}
}

// Gather undoes Spread: a key on which all versions agree moves to spec, and any other is left to them.
func (d Definition) Gather(keys ...string) {
	for _, key := range keys {
		if agreed := d.Agreed(key); agreed != nil {
			d.Share(key, agreed)
		} else if len(d.Versions()) > 0 && !IsZero(d.Spec(SpecKey(key))) {
			d.Spec().Delete(SpecKey(key))
		}
	}
}
