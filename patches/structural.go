package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

var structuralRule = rule{name: "structural"}

var closedBranchRule = rule{
	name: "closed-branch",
	inSchema: func(_ definition, f *manifest.Field) []use {
		if !f.InBranch || !f.Schema.Get("additionalProperties").IsFalse() {
			return nil
		}
		return []use{{feature: compat.ClosedBranch, node: f.Schema.Get("additionalProperties")}}
	},
	lower: func(l *lowering, uses []use) {
		if !l.mustBeStructural() {
			return
		}
		for _, u := range uses {
			l.loosen(u, "additionalProperties: false")
		}
	},
}

func structuralFeatures() []compat.Feature {
	return []compat.Feature{compat.Pruning, compat.IntOrString, compat.PreserveUnknown, compat.EmbeddedResource, compat.ListType}
}

// demandsStructural reports whether a release holds the CRD to a structural schema.
func demandsStructural(c definition, uses []use, v compat.Version) bool {
	if compat.StructuralCheck.On(v, c.API()) != compat.Works {
		return false
	}
	features := structuralFeatures()
	return c.API() == compat.V1 || c.Prunes() || slices.ContainsFunc(uses, func(u use) bool {
		return !u.isZero && u.feature != compat.Pruning && slices.Contains(features, u.feature) && u.outcome(v, c.API()) == compat.Works
	})
}

func (l *lowering) mustBeStructural() bool {
	uses := find(l.definition, l.fields(), &intOrStringRule, &preserveUnknownRule, &embeddedResourceRule, &listTypeRule)
	return demandsStructural(l.definition, uses, l.support.Target.To)
}

// forfeitUnlessStructural decides once, for all of a v1beta1 CRD, whether it keeps the features that demand structure.
func (l *lowering) forfeitUnlessStructural() {
	if l.API() != compat.V1beta1 || l.lacks(compat.Pruning) || !l.mustBeStructural() || apiserver.IsStructural(l.Definition) {
		return
	}
	l.rule = &structuralRule
	for _, schema := range l.Schemas() {
		l.typeRoot(use{field: &manifest.Field{Schema: schema.Root}, version: crd.SoleVersion(schema)})
	}
	if !apiserver.IsStructural(l.Definition) {
		l.forfeited = structuralFeatures()
	}
}

func (l *lowering) typeRoot(u use) {
	if root := u.field.Schema; root.Get("type") == nil {
		root.Set("type", manifest.NewString("object"))
		l.lossless(u, "the root typed as an object")
	}
}
