package edit

import (
	"errors"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

func checkVersions(p *Patch) error {
	var errs []error
	for _, entry := range p.Versions {
		if !entry.Value.Is(manifest.Null) {
			errs = append(errs, checkKeys(entry.Value.Node, "version key", VersionKeywords()))
		}
		if schema := entry.Value.Get("schema", "openAPIV3Schema"); schema != nil {
			errs = append(errs, checkKeywords(schema))
		}
	}
	return errors.Join(errs...)
}

func (s *step) editVersions(current *subject) {
	perVersion(current.definition(), crd.SharedKeys(), func() {
		versions := current.Root.Get("spec", "versions")
		for _, entry := range s.Versions {
			need := s.need(entry.Source, string(entry.Key), "versions: %q matches no version", entry.Key)
			newName := entry.Value.Get("name").Text()
			for _, version := range slices.Clone(versions.Items()) {
				name := version.Get("name").Text()
				if s.selectsVersion(name) && need.try(entry.Key.Match(name) || name == newName, name) {
					s.editVersion(site{object: current.Object, version: name}, versions, version, entry.Value.Node)
				}
			}
		}
	})
}

func (s *step) editVersion(at site, versions, version, keys *manifest.Node) {
	if keys.Is(manifest.Null) {
		versions.DeleteFunc(func(other *manifest.Node) bool { return other == version })
		s.did(at, "removed the version")
		return
	}
	var changed []string
	for _, key := range keys.Entries() {
		if s.merge(version, spelledFor(at.object, key)) {
			changed = append(changed, key.Key)
		}
	}
	if changed != nil {
		s.did(at, "changed the version's %s", strings.Join(changed, ", "))
	}
	for _, other := range versions.Items() {
		if keys.Get("storage").IsTrue() && other != version && other.Get("storage").IsTrue() {
			put(other, "storage", manifest.NewBool(false))
			s.did(site{object: at.object, version: other.Get("name").Text()}, "no longer the storage version")
		}
	}
}

// spelledFor gives printer columns the CRD's own spelling of their path's key, so that one patch serves v1 and v1beta1.
func spelledFor(current *manifest.Object, key *manifest.Node) *manifest.Node {
	if key.Key != "additionalPrinterColumns" || !key.Is(manifest.List) {
		return key
	}
	own, other := "jsonPath", "JSONPath"
	if current.APIVersion() == manifest.CRDV1beta1 {
		own, other = other, own
	}
	columns := key.Clone()
	for _, column := range columns.Items() {
		if path := column.Get(other); path != nil && column.Get(own) == nil {
			path.Key = own
		}
	}
	return columns
}

func (s *step) addVersion(current *subject) {
	name := s.text(s.AddVersion)
	if slices.Contains(current.VersionNames(), name) {
		return
	}
	version := crd.NewVersion(name, false, false)
	// A v1beta1 CRD that prunes nothing keeps any content as it is. A schema of the version's
	// own would only cost it the releases that have one schema for all.
	var own []string
	if current.APIVersion() == manifest.CRDV1 || current.definition().Prunes() {
		own = []string{"schema"}
		version.Ensure("schema").Set("openAPIV3Schema", ofType("object").Set(crd.XPreserve, manifest.NewBool(true)))
	}
	perVersion(current.definition(), own, func() {
		if versions := current.Root.Get("spec", "versions"); versions.Is(manifest.List) {
			versions.Append(version)
			s.did(site{object: current.Object, version: name}, "added the version, unserved")
		}
	})
}

func (s *step) useSchema(current *subject) {
	names := current.VersionNames()
	need := s.need(s.Source.Get("useSchema"), s.UseSchema, "useSchema: %q matches no version", s.UseSchema)
	if !need.try(slices.Contains(names, s.UseSchema), names...) {
		return
	}
	perVersion(current.definition(), []string{"schema"}, func() {
		versions := current.Root.Get("spec", "versions").Items()
		model := versions[slices.Index(names, s.UseSchema)].Get("schema")
		for at, version := range versions {
			if !s.selectsVersion(names[at]) || model.Equal(version.Get("schema")) {
				continue
			}
			if model == nil {
				version.Delete("schema")
			} else {
				version.Set("schema", model.Clone())
			}
			s.did(site{object: current.Object, version: names[at]}, "took the schema of %s", s.UseSchema)
		}
	})
}
