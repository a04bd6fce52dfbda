package apiserver

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// NewOn is New for a server of some release. The linked code still judges, but it is not shown the
// keywords that the release drops or ignores, and it ratchets only where the release does.
// The release is taken to accept the CRD.
func NewOn(d crd.Definition, version string, release compat.Version) (*Validator, error) {
	lacking := lackingOn(release, d.API())
	lacks := func(f compat.Feature) bool { return slices.Contains(lacking, f) }
	if len(lacking) > 0 {
		d = crd.Of(d.Clone())
		manifest.Walk(d.Schema(version), func(f *manifest.Field) bool {
			removeUnchecked(f.Schema, lacks)
			return true
		})
	}
	if lacks(compat.Pruning) {
		d.Spec().Set("preserveUnknownFields", manifest.NewBool(true))
	}
	v, err := New(d, version)
	if err != nil {
		return nil, err
	}
	v.lacksRatcheting, v.lacksStatusRatcheting = lacks(compat.Ratcheting), lacks(compat.StatusRatcheting)
	return v, nil
}

// JudgeAlike reports whether NewOn gives the same validators for two releases.
func JudgeAlike(a, b compat.Version) bool {
	return slices.Equal(lackingOn(a, compat.V1), lackingOn(b, compat.V1))
}

// lackingOn returns the features that change a verdict on an object, and that the release does not act on.
func lackingOn(release compat.Version, api compat.API) []compat.Feature {
	return slices.DeleteFunc([]compat.Feature{
		compat.Ratcheting, compat.StatusRatcheting, compat.NullPruning, compat.Pruning, compat.CEL,
		compat.UniqueListItems, compat.ListType, compat.NumberFormat, compat.NameFormat, compat.CIDRFormat,
	}, func(f compat.Feature) bool {
		outcome := f.On(release, api)
		return outcome != compat.Ignored && outcome != compat.Dropped
	})
}

func removeUnchecked(node *manifest.Node, lacks func(compat.Feature) bool) {
	if lacks(compat.CEL) {
		node.Delete(crd.XValidations)
	}
	if lacks(compat.ListType) || lacks(compat.UniqueListItems) {
		node.Delete(crd.XListType)
		node.Delete(crd.XListMapKeys)
	}
	feature, isChecked := map[string]compat.Feature{
		"int32": compat.NumberFormat, "float": compat.NumberFormat, "cidr": compat.CIDRFormat,
		"k8s-short-name": compat.NameFormat, "k8s-long-name": compat.NameFormat,
	}[node.Get("format").Text()]
	if isChecked && lacks(feature) {
		node.Delete("format")
	}
	// The check of a number's range also refuses a fractional bound on an integer. Without it, the fraction is cut off.
	for _, keyword := range []string{"minimum", "maximum"} {
		if bound := node.Get(keyword).Rat(); bound != nil && !bound.IsInt() && node.Get("type").Text() == "integer" && lacks(compat.NumberFormat) {
			whole, _ := bound.Float64()
			node.Set(keyword, manifest.NewInt(int64(whole)))
		}
	}
}

// Ratchets reports whether an update of the object, or of its status, may keep a value that has become invalid.
func (v *Validator) Ratchets(status bool) bool {
	return !v.lacksRatcheting && (!status || !v.lacksStatusRatcheting)
}
