package crd

import (
	"cmp"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// Versions returns the entries of spec.versions. v1beta1's lone spec.version has none.
func (d Definition) Versions() []*manifest.Node { return d.Spec("versions").Items() }

// Version returns a version's entry, or nil.
func (d Definition) Version(name string) *manifest.Node {
	for _, entry := range d.Versions() {
		if entry.Get("name").Text() == name {
			return entry
		}
	}
	return nil
}

// flagged returns the versions with the flag. A lone spec.version is both served and stored.
func (d Definition) flagged(flag string) []string {
	if len(d.Versions()) == 0 {
		return d.VersionNames()
	}
	var names []string
	for _, entry := range d.Versions() {
		if entry.Get(flag).IsTrue() {
			names = append(names, entry.Get("name").Text())
		}
	}
	return names
}

// Served returns the versions that clients can use.
func (d Definition) Served() []string { return d.flagged("served") }

// Serves reports whether clients can use the version.
func (d Definition) Serves(version string) bool { return slices.Contains(d.Served(), version) }

// Storage returns the version in which objects are written, or "".
func (d Definition) Storage() string { return cmp.Or(d.flagged("storage")...) }

// HasStored reports whether objects are written in the version, or the CRD's status says that they were.
func (d Definition) HasStored(version string) bool {
	return d.Storage() == version || slices.Contains(d.Root.Get("status", "storedVersions").Texts(), version)
}

// Setting returns one of a version's SharedKeys, wherever the CRD states it.
func (d Definition) Setting(version, key string) *manifest.Node {
	if own := d.Version(version).Get(key); own != nil && own.Kind != manifest.Null {
		return own
	}
	return d.Spec(SpecKey(key))
}

// Schema returns a version's openAPIV3Schema, or nil.
func (d Definition) Schema(version string) *manifest.Node {
	if root := d.Setting(version, "schema").Get("openAPIV3Schema"); root.Is(manifest.Map) {
		return root
	}
	return nil
}

// HasStatus reports whether status is a subresource of the version, and so is ignored in other writes.
func (d Definition) HasStatus(version string) bool {
	return d.Setting(version, "subresources").Get("status").Is(manifest.Map)
}

// Scale returns the settings of a version's scale subresource, or nil.
func (d Definition) Scale(version string) *manifest.Node {
	return d.Setting(version, "subresources").Get("scale")
}

// Columns returns a version's printer columns.
func (d Definition) Columns(version string) []*manifest.Node {
	return d.Setting(version, "additionalPrinterColumns").Items()
}

// ColumnPath returns the JSONPath that a printer column shows.
func ColumnPath(column *manifest.Node) *manifest.Node {
	return cmp.Or(column.Get("jsonPath"), column.Get("JSONPath"))
}

// SoleVersion returns the version that a schema describes, and "" where it describes several.
func SoleVersion(schema manifest.Schema) string {
	if len(schema.Versions) == 1 {
		return schema.Versions[0]
	}
	return ""
}
