// Package patches holds the built-in rules that lower a CRD to a target, and judges
// a CRD on each release with the same detection.
package patches

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Rule is one subject that crdpatch reports on: how to find it in a CRD, and how to do without it.
type Rule struct {
	Name string
	Doc  string
	// Features are the rows of the compat table that the rule looks for.
	Features []compat.Feature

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
	rule      *Rule
}

// passes are the rules in the order in which they lower. Each sees the result of those
// before it, so a rule comes after any that can create work for it.
func passes() []*Rule {
	return []*Rule{
		&generatorNoiseRule, &scopeRule, &oneLetterKindRule, &conversionRule, &reviewVersionsRule, &caBundleRule,
		&deprecationRule, &selectableFieldsRule, &scaleSelectorRule,
		&subresourcesRule, &columnsRule, &unservedSchemaRule,
		&celRule, &metadataExampleRule, &nullInEnumRule, &compoundEnumRule, &patternRule, &formatRule, &boundsRule, &wholeNumberRule,
		&embeddedResourceRule, &incompleteDefaultRule, &defaultRule, &scaleDefaultRule, &intOrStringRule, &listTypeRule, &mapTypeRule,
		&sharedSchemaRule, &nullableRule, &typelessFormatRule, &branchFormatRule, &pruningRule, &preserveUnknownRule,
		&closedBranchRule, &itemsKeyRule, &itemsKeyDefaultRule, &listKeyRule, &rootKeywordsRule,
	}
}

// Rules returns each rule that build and check can name in a finding.
func Rules() []Rule {
	rules := []Rule{apiVersionRule, structuralRule, keepUnknownRule, siblingRule, invalidRule, minVersionRule, objectAPIRule, sizeRule}
	for _, rule := range passes() {
		rules = append(rules, *rule)
	}
	for _, doc := range cel.Rules() {
		rules = append(rules, Rule{Name: doc.Name, Doc: doc.Doc, Features: doc.Features})
	}
	slices.SortFunc(rules, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return rules
}

// find returns the uses that the rules see in a CRD, in one walk.
func find(c definition, rules ...*Rule) []use {
	var uses []use
	var schemaRules []*Rule
	for _, rule := range rules {
		if rule.inSchema != nil {
			schemaRules = append(schemaRules, rule)
		}
		if rule.inCRD != nil {
			for _, u := range rule.inCRD(c) {
				u.rule = rule
				uses = append(uses, u)
			}
		}
	}
	if len(schemaRules) == 0 {
		return uses
	}
	c.Walk(func(version string, f *manifest.Field) bool {
		for _, rule := range schemaRules {
			for _, u := range rule.inSchema(c, f) {
				u.rule, u.field, u.holder, u.version = rule, f, f.Schema, version
				uses = append(uses, u)
			}
		}
		return true
	})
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
	// A default is a good value too, and one that is refused takes the CRD with it.
	if u.defaulted && outcome == compat.Misjudged && defaultsHoldIntegers(v, api) {
		return compat.Rejected
	}
	return outcome
}
