package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// raise gives a CRD that came from v1beta1 the schemas that v1 demands, and keeps what it never pruned.
func (l *lowering) raise(pruned bool) {
	l.makeStructural(!pruned)
	if !pruned {
		l.keepUnknownFields()
	}
}

func (l *lowering) makeStructural(keptNulls bool) {
	l.rule = &structuralRule
	// Branches can declare fields, which then need types, so all declarations are settled first.
	l.Walk(func(version string, f *manifest.Field) bool {
		if f.Schema.Delete("$schema") != nil {
			l.lossless(use{field: f, version: version}, "$schema removed, which no server reads")
		}
		if f.InBranch {
			l.declare(use{field: f, version: version})
		} else {
			l.hoistType(use{field: f, version: version})
		}
		return true
	})
	var inBranches []use
	l.Walk(func(version string, f *manifest.Field) bool {
		u := use{field: f, holder: f.Schema, version: version}
		switch {
		case isIntOrStringBranch(f):
			return false
		case f.InBranch:
			inBranches = append(inBranches, u)
		case crd.IsRootMetadata(f):
			l.restrictMetadata(u)
		default:
			l.completeDeclaration(u, keptNulls)
		}
		return true
	})
	for _, u := range inBranches {
		l.restrictBranch(u)
	}
}

// declare adds, outside the branch, a field that only the branch mentions.
func (l *lowering) declare(u use) {
	f := u.field
	parent := declared(f.Parent)
	if !parent.Is(manifest.Map) || declared(f) != nil {
		return
	}
	declaration := manifest.NewMap()
	for _, key := range []string{"type", "nullable"} {
		if said := f.Schema.Get(key); said != nil && alwaysHolds(f) {
			declaration.Set(key, said.Clone())
		}
	}
	switch {
	case f.Via == manifest.ViaProperty && parent.Get("additionalProperties") == nil && f.Name != "metadata":
		parent.Ensure("properties").Set(f.Name, declaration)
	case f.Via == manifest.ViaItems:
		parent.Set("items", declaration)
	}
}

// alwaysHolds reports whether only allOf lies between a branch's field and the schema that declares its kin.
func alwaysHolds(f *manifest.Field) bool {
	for ; f.InBranch; f = f.Parent {
		if f.Via == manifest.ViaBranch && f.Name != "allOf" {
			return false
		}
	}
	return true
}

func (l *lowering) completeDeclaration(u use, keptNulls bool) {
	f, schema := u.field, u.holder
	if hasUnknownType(schema) {
		u.node = schema.Delete("type")
		l.weakened(u, report.Validation, "type "+u.node.Text()+" removed, as v1 does not know it")
	}
	u.node = schema.Get("additionalProperties")
	if f.Via == manifest.ViaRoot && u.node != nil {
		u.isZero = u.node.IsTrue()
		l.remove(u, report.Validation, "the root's other fields are not checked")
	}
	isResourceField := f.Via == manifest.ViaProperty && (f.Parent.Via == manifest.ViaRoot || f.Parent.Schema.Get(crd.XEmbedded).IsTrue())
	if name := resourceFieldType(f.Name); isResourceField && name != "" {
		if schema.Get("type") == nil {
			schema.Set("type", manifest.NewString(name))
			l.lossless(u, "typed as "+name+", which it always is")
		}
		return
	}
	if schema.Get("type").Text() == "array" && schema.Get("items") == nil {
		schema.Set("items", manifest.NewMap())
	}
	switch keepsUnknown := schema.Get(crd.XPreserve).IsTrue(); {
	case schema.Get("type") != nil:
	case !keepsUnknown && !schema.Get(crd.XIntOrString).IsTrue():
		if schema.Get("additionalProperties").IsTrue() {
			schema.Delete("additionalProperties")
		}
		schema.Set("nullable", manifest.NewBool(true)).Set(crd.XPreserve, manifest.NewBool(true))
		l.lossless(u, "marked to take any value, as it has no type")
	case keepsUnknown && keptNulls && f.Via != manifest.ViaRoot && !schema.Get("nullable").IsTrue():
		schema.Set("nullable", manifest.NewBool(true))
		l.lossless(u, "made nullable, as it kept a null")
	}
}

// restrictMetadata leaves what the root's metadata may say: constraints on name and generateName.
func (l *lowering) restrictMetadata(u use) {
	schema := u.holder
	if schema.Get("type") == nil {
		schema.Set("type", manifest.NewString("object"))
	}
	documented := schema.DeleteFunc(func(entry *manifest.Node) bool { return isDocumentation(entry.Key) })
	constrained := schema.DeleteFunc(func(entry *manifest.Node) bool { return entry.Key != "type" && entry.Key != "properties" })
	properties := schema.Get("properties")
	constrained = properties.DeleteFunc(func(entry *manifest.Node) bool { return entry.Key != "name" && entry.Key != "generateName" }) || constrained
	if crd.IsZero(properties) {
		schema.Delete("properties")
	}
	switch {
	case constrained:
		l.weakened(u, report.Validation, "constraints removed, as v1 allows them only on name and generateName")
	case documented:
		l.weakened(u, report.Display, "description removed, as v1 allows none on metadata")
	}
}

// isIntOrStringBranch reports whether the field is one of the two typed branches that a structural schema allows.
func isIntOrStringBranch(f *manifest.Field) bool {
	if f.Via != manifest.ViaBranch || f.Name != "anyOf" || !f.Parent.Schema.Get("anyOf").Equal(integerOrString()) {
		return false
	}
	above := f.Parent
	return !above.InBranch || above.Name == "allOf" && !above.Parent.InBranch && above.Parent.Schema.Get("allOf").Children[0] == above.Schema
}

// restrictBranch removes what a branch of a structural schema may not say.
func (l *lowering) restrictBranch(u use) {
	schema, declaration := u.holder, declared(u.field)
	// A junctor is not applied to a null itself, but a branch's own fields are.
	refusesNullAlone := u.field.Via != manifest.ViaBranch && declaration.Get("nullable").IsTrue() && !schema.Get("nullable").IsTrue()
	for _, entry := range slices.Clone(schema.Children) {
		u.node = entry
		switch key := entry.Key; {
		case key == "description" || key == "title":
			l.remove(u, report.Display, "the branch is structural")
		case key == "nullable" || key == "type" && entry.Equal(declaration.Get("type")) && !refusesNullAlone:
			schema.Delete(key)
			l.lossless(u, key+" removed from a branch, as the field says it")
		case key == "type" || key == "additionalProperties" || key == "default" || isExtension(entry):
			l.loosen(u, key+", which a structural branch may not have,")
		case key == "properties":
			undeclarable := func(property *manifest.Node) bool {
				return property.Key == "metadata" || declaration.Get("properties", property.Key) == nil
			}
			if inverting(u.field) != nil && slices.ContainsFunc(entry.Children, undeclarable) {
				l.loosen(u, "properties, which a structural branch may not have here,")
			} else if entry.DeleteFunc(undeclarable) {
				l.weakened(u, report.Validation, "a branch's constraints on a field that it may not name removed")
			}
		}
	}
}
