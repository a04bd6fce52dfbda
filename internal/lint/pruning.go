package lint

import (
	"cmp"
	"context"
	"fmt"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// prunedMetadata finds a nested metadata whose labels and annotations the server prunes.
func (v *version) prunedMetadata(path manifest.Path, field *schema.Schema) {
	if len(path) < 2 || path.Last().Name != "metadata" || field.Type != "object" || len(field.Fields) > 0 || field.Rest() != nil || v.Schema.At(path.Parent()).Resource {
		return
	}
	v.warnAt(path, field.Source, report.Finding{
		Rule: finding.PrunedMetadata, Message: "this metadata has no properties, so its labels and annotations are pruned",
		Hint:   "Declare them, as an embeddedMeta patch does.",
		GoHint: "Declare them with an embeddedMeta patch, or everywhere with this in crdpatch.yaml:\n  controllerGen: {generateEmbeddedObjectMeta: true}",
		Fixes: []report.Fix{changingFix("Declare its name, namespace, labels, annotations and finalizers",
			"Those five were pruned, and are now stored. A value of the wrong type there is now refused.",
			finding.SetKeyword(path, "properties", edit.MetaProperties()))},
	})
}

// statusUndeclared finds a status subresource whose writes are all pruned.
func (v *version) statusUndeclared() {
	if !v.HasStatus || v.Schema.Field("status") != nil {
		return
	}
	subresource := v.Original.Setting(v.name, "subresources").Get("status")
	open := manifest.NewMap().Set("type", manifest.NewString("object")).Set("x-kubernetes-preserve-unknown-fields", manifest.NewBool(true))
	v.warnAt(nil, subresource, report.Finding{
		Rule: finding.StatusUndeclared, Message: "the status subresource is on, and the schema has no status, so each write to it is pruned",
		Hint: "Declare status and its fields, or turn the subresource off.",
		Fixes: []report.Fix{
			changingFix("Declare a status that keeps any field", "A status was pruned, and is now stored. One that is no object is now refused.",
				report.Edit{Op: report.Set, Path: ".", Keys: []string{"properties", "status"}, Value: open.JSON()}),
			changingFix("Turn the subresource off", "A request to /status is now refused.", finding.RemoveNode(v.Original.Root, subresource)),
		},
	})
}

// VersionPrunes returns the version-prunes warnings about a CRD, and no others.
func VersionPrunes(ctx context.Context, d crd.Definition) []report.Finding {
	r := &review{Subject: Subject{Original: d, Written: d}, ctx: ctx}
	for _, name := range d.Served() {
		if v := r.newVersion(name); v != nil {
			v.versionPrunes()
		}
	}
	return r.findings
}

// versionPrunes finds the fields that are lost on the way to storage. With no webhook, an object keeps
// its fields from one version to the next, and the storage version's schema then prunes them.
func (v *version) versionPrunes() {
	storage := v.Original.Storage()
	if v.Original.HasWebhook() || v.name == storage || v.Original.Schema(v.name).Equal(v.Original.Schema(storage)) {
		return
	}
	if stored, err := schema.OfVersion(v.Original, storage); err == nil {
		v.comparePruning(nil, v.Schema, stored)
	}
}

// comparePruning warns of the outermost parts of a field that the storage version does not keep.
func (v *version) comparePruning(path manifest.Path, served, stored *schema.Schema) {
	if v.ctx.Err() != nil || served.Source.Equal(stored.Source) {
		return
	}
	if served.Kinds()&schema.List != 0 && served.Item != nil {
		// Where the storage version has another type, each item is pruned as an object of that type would be.
		v.comparePruning(path.Each(), served.Item, cmp.Or(stored.Item, stored))
	}
	if served.Kinds()&schema.Object == 0 {
		return
	}
	for _, name := range served.Names {
		switch field := served.Fields[name]; {
		case served.Resource && stored.Resource && name == "metadata":
		case stored.Field(name) == nil:
			v.warnOfPruned(path.Field(name), path.Field(name), field, "this field", copyTo(v.Original.Storage(), path, stored, field.Source, "properties", name))
		default:
			v.comparePruning(path.Field(name), field, stored.Field(name))
		}
	}
	switch {
	case served.Rest() == nil:
	case stored.Rest() != nil:
		v.comparePruning(path.Each(), served.Rest(), stored.Rest())
	case served.Value != nil:
		v.warnOfPruned(path, path.Each(), served, "the entries of this map", copyTo(v.Original.Storage(), path, stored, served.Value.Source, "additionalProperties"))
	default:
		v.warnOfPruned(path, path.Field("unknown"), served, "the unknown fields that this object keeps", copyTo(v.Original.Storage(), path, stored, manifest.NewBool(true), "x-kubernetes-preserve-unknown-fields"))
	}
}

// copyTo returns the fix that gives an object of the storage version a part of the served one's schema.
func copyTo(storage string, path manifest.Path, stored *schema.Schema, value *manifest.Node, keys ...string) []report.Fix {
	if stored.Kinds()&schema.Object == 0 {
		return nil
	}
	changes := fmt.Sprintf("The value was pruned, and is now stored. %s now has it too, with its defaults, and refuses a value there that its schema does not allow.", storage)
	return []report.Fix{changingFix("Declare it in "+storage+" too", changes, report.Edit{Op: report.Set, Version: storage, Path: path.String(), Keys: keys, Value: value.JSON()})}
}

// warnOfPruned warns at a path. lost leads to a value that shows it.
func (v *version) warnOfPruned(path, lost manifest.Path, served *schema.Schema, what string, fixes []report.Fix) {
	if v.Only != nil && v.Only.Path != path.String() {
		return
	}
	f := report.Finding{
		Rule: finding.VersionPrunes, Fixes: fixes,
		Message: fmt.Sprintf("the storage version %s prunes %s, and no webhook converts", v.Original.Storage(), what),
		Hint:    "Declare it in the storage version, or add a conversion webhook. If kustomize adds one later, check what kustomize builds.",
	}
	if found := v.search.Find(sample.Goal{Path: lost}); found != nil {
		f.Witness = spell(found.Object)
	}
	v.warnAt(path, served.Source, f)
}
