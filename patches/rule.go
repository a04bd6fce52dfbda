// Package patches lowers a CRD to a target, and judges a CRD on each release with the same detection.
//
// A rule finds each use of a feature, such as a field's default. Check looks the uses up in compat's
// table, and says which releases refuse or drop them. Lower hands those that the target lacks to the
// rule, which rewrites them and reports each change as lossless or weakened. For 1.14, for example,
// x-kubernetes-int-or-string: true becomes anyOf: [{type: integer}, {type: string}].
package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// rule says how to find some features in a CRD, and how to do without them.
type rule struct {
	// name is that of its row in package finding, which has its text and its features.
	name string

	inCRD    func(c definition) []use
	inSchema func(c definition, f *manifest.Field) []use
	// lower gets each use that the target lacks, in the order of the file. Without it, the rule only warns.
	lower func(l *lowering, uses []use)
}

// use is one place where a CRD relies on a feature.
type use struct {
	feature compat.Feature
	// node is the keyword or setting itself, and holder the map that has it.
	node, holder *manifest.Node
	// field is nil outside a schema.
	field *manifest.Field
	// version is empty where the place belongs to several versions.
	version string
	// isZero is set for a zero value, which the API omits: only kubectl minds it.
	isZero bool
	// defaulted is set for a bound that some default is held to.
	defaulted bool
	rule      *rule
}

// passes are the rules in the order in which they lower. Each sees the result of those
// before it, so a rule comes after any that can create work for it.
func passes() []*rule {
	return []*rule{
		&generatorNoiseRule, &scopeRule, &oneLetterKindRule, &conversionRule, &reviewVersionsRule, &caBundleRule,
		&deprecationRule, &selectableFieldsRule, &scaleSelectorRule,
		&subresourcesRule, &columnsRule, &unservedSchemaRule,
		&celRule, &metadataExampleRule, &nullInEnumRule, &compoundEnumRule, &patternRule, &formatRule, &boundsRule, &wholeNumberRule,
		&embeddedResourceRule, &incompleteDefaultRule, &defaultRule, &scaleDefaultRule, &intOrStringRule, &listTypeRule, &mapTypeRule,
		&sharedSchemaRule, &nullableRule, &typelessFormatRule, &branchFormatRule, &pruningRule, &preserveUnknownRule,
		&closedBranchRule, &itemsKeyRule, &itemsKeyDefaultRule, &listKeyRule, &rootKeywordsRule,
	}
}

// versionField is a schema of a CRD, with the version that it belongs to.
type versionField struct {
	version string
	*manifest.Field
}

// fields lists each schema once, so that many rules can look at them after one walk. Any edit outdates the list.
func (c definition) fields() (fields []versionField) {
	c.Walk(func(version string, f *manifest.Field) bool {
		fields = append(fields, versionField{version, f})
		return true
	})
	return fields
}

// find returns the uses that the rules see in a CRD, which has these fields.
func find(c definition, fields []versionField, rules ...*rule) []use {
	var uses []use
	var schemaRules []*rule
	for _, r := range rules {
		if r.inSchema != nil {
			schemaRules = append(schemaRules, r)
		}
		if r.inCRD != nil {
			for _, u := range r.inCRD(c) {
				u.rule = r
				uses = append(uses, u)
			}
		}
	}
	for _, f := range fields {
		for _, r := range schemaRules {
			for _, u := range r.inSchema(c, f.Field) {
				u.rule, u.field, u.holder, u.version = r, f.Field, f.Schema, f.version
				uses = append(uses, u)
			}
		}
	}
	return uses
}

// keyUse returns the use of a feature that is one key of a map, if the key is there.
func keyUse(holder *manifest.Node, key string, feature compat.Feature) []use {
	node := holder.Get(key)
	if node == nil {
		return nil
	}
	return []use{{feature: feature, node: node, holder: holder, isZero: crd.IsZero(node)}}
}

// keyword detects a feature that is one keyword of a schema.
func keyword(key string, feature compat.Feature) func(definition, *manifest.Field) []use {
	return func(_ definition, f *manifest.Field) []use { return keyUse(f.Schema, key, feature) }
}

// each lowers the uses one by one.
func each(lower func(l *lowering, u use)) func(*lowering, []use) {
	return func(l *lowering, uses []use) {
		for _, u := range uses {
			lower(l, u)
		}
	}
}

// outcome returns what a release does with the use.
func (u use) outcome(v compat.Version, api compat.API) compat.Outcome {
	outcome := u.feature.On(v, api)
	if u.isZero && outcome == compat.Dropped {
		return compat.KubectlRefuses
	}
	// With its gate off, a release drops the rules of fields, and overlooks those of branches. Its validation then finds them.
	if u.isRuleInBranch() && u.feature.IsGated(v) {
		return compat.Rejected
	}
	// A default is a good value too, and one that is refused takes the CRD with it.
	if u.defaulted && outcome == compat.Misjudged && defaultsHoldIntegers(v, api) {
		return compat.Rejected
	}
	return outcome
}

func (u use) isRuleInBranch() bool {
	return u.feature == compat.CEL && u.field != nil && u.field.InBranch
}
