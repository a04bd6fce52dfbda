package mutation

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
)

// mayNotice is false where the changed constraint judges each of the case's values as it did, and in the same words.
// It only saves time: upstream's validators judge each case that is left.
func (p passing) mayNotice(m mutant, mutated *schema.Schema) bool {
	return slices.ContainsFunc(p.values[m.field.Path().String()], func(visit schema.Visit) bool {
		if m.field.InBranch || m.keyword.Key == "default" {
			return true
		}
		outcomes := func(field *schema.Schema) (all syntax.Outcome) {
			for _, c := range field.Constraints() {
				if c.Rule == nil && m.keyword.Key != crd.XValidations || c.Rule != nil && m.keyword.Key == crd.XValidations && c.Rule == field.Rules[m.rule] {
					all |= c.Judge(visit.Value, visit.Before)
				}
			}
			return all &^ syntax.True
		}
		was := outcomes(visit.Schema)
		return was != outcomes(mutated.At(m.field.Path())) || was != 0 && (m.keyword.Key != crd.XValidations || visit.Schema.Rules[m.rule].Message == "")
	})
}

// sliced returns the mutant without the fields that the case lacks, and without the other rules that it meets.
// Compiling those for each mutant would take hours.
func (p passing) sliced(m mutant, d crd.Definition, version string) *cases.CRD {
	object := d.Object
	if m.keyword.Key != "default" && p.spec.CRDPatches == nil {
		kept := slices.Clone(p.broken)
		if m.keyword.Key == crd.XValidations {
			kept = append(kept, m.replacement.Children[m.rule].Get("rule").Text())
		}
		whole := d.Schema(version).Children
		defer func() { d.Schema(version).Children = whole }()
		d.Schema(version).Children = p.slice(d.Schema(version), kept).Children
		object = d.Clone()
	}
	return cases.CRDs([]*manifest.Object{object}, nil)[0]
}

func (p passing) slice(root *manifest.Node, rules []string) *manifest.Node {
	texts := slices.Clone(rules)
	manifest.Walk(root, func(f *manifest.Field) bool {
		for _, rule := range f.Schema.Get(crd.XValidations).Items() {
			if slices.Contains(rules, rule.Get("rule").Text()) {
				texts = append(texts, rule.Get("messageExpression").Text(), rule.Get("fieldPath").Text())
			}
		}
		return true
	})
	isNamed := schema.Mentions(texts...)
	sliced := schema.Slicer{
		Keeps: func(f *manifest.Field) bool { return isNamed(f.Name) || p.values[f.Path().String()] != nil },
		Drops: func(_ *manifest.Field, keyword string) bool { return keyword == "description" },
	}.Slice(root).Clone()
	manifest.Walk(sliced, func(f *manifest.Field) bool {
		f.Schema.Get(crd.XValidations).DeleteFunc(func(rule *manifest.Node) bool { return !slices.Contains(rules, rule.Get("rule").Text()) })
		return true
	})
	return sliced
}
