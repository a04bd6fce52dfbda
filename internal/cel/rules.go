package cel

import (
	"cmp"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
)

// The rules that findings name.
const (
	invalidRule    = "cel-invalid"
	functionRule   = "cel-function"
	syntaxRule     = "cel-syntax"
	evaluationRule = "cel-evaluation"
	messageRule    = "cel-message"
	oldSelfRule    = "cel-optional-old-self"
	costRule       = "cel-cost"
)

// Doc describes one rule that findings name.
type Doc struct {
	Name, Doc string
	Features  []compat.Feature
}

// Rules returns each rule of this package.
func Rules() []Doc {
	return []Doc{
		{
			Name: functionRule,
			Doc: "A CEL expression calls a function that the target lacks. Where older CEL can say the same " +
				"(IPs, CIDRs, named formats, quantities, semver, sets and more), the expression is rewritten. " +
				"Otherwise the rule becomes keywords, or keeps the part that needs no such function. A messageExpression goes alone.",
			Features: []compat.Feature{
				compat.CELAuthorizer, compat.CELGlobalMatches, compat.CELAuthorizerErrors, compat.CELQuantity,
				compat.CELStringFormat, compat.CELSets, compat.CELNetwork, compat.CELNamedFormats,
				compat.CELAuthorizerSelectors, compat.CELListEnds, compat.CELSemver, compat.CELListExtensions,
				compat.CELIntDuration,
			},
		},
		{
			Name: syntaxRule,
			Doc: "A CEL expression uses syntax that the target cannot compile. Reserved words are escaped, optional values " +
				"become has() and ?:, numbers are converted, a second macro variable becomes a lookup, and regular expressions are respelt as patterns are. " +
				"A rule with no older spelling keeps the part that has one.",
			Features: []compat.Feature{
				compat.CELOptionals, compat.CELMixedNumbers, compat.CELLooseLiterals, compat.CELNullFirst,
				compat.CELOptionalType, compat.CELReservedWords, compat.CELTwoVariables, compat.CELBackticks,
			},
		},
		{
			Name: evaluationRule,
			Doc: "The target compiles a CEL rule, and then refuses good objects with it. " +
				"containsCIDR() is rewritten with containsIP(), and indexOf() gets a guard for the empty string. Other such rules lose the part at fault, " +
				"but for one that compares objects with a nullable field: it errs only where that field is null, and stays with a warning.",
			Features: []compat.Feature{
				compat.CELJoinField, compat.CELEmptyObject, compat.CELSearchPastEnd, compat.CELLastIndexOfEmpty,
				compat.CELEmptySearch, compat.CELContainsCIDR, compat.CELNullEquality,
			},
		},
		{
			Name: messageRule,
			Doc: "The target does not know a rule's messageExpression, reason or fieldPath. " +
				"These only shape the error, so the key goes and the rule stays.",
			Features: []compat.Feature{compat.CELMessageExpression, compat.CELReason, compat.CELFieldPath},
		},
		{
			Name: oldSelfRule,
			Doc: "The target does not know optionalOldSelf. A rule that always passes when there is no old value " +
				"becomes a plain transition rule. Any other keeps its half for updates.",
			Features: []compat.Feature{compat.CELOptionalOldSelf},
		},
		{
			Name: costRule,
			Doc: "The target estimates a rule, or all rules of a schema, to cost more than it allows. " +
				"Bounds that the schema already implies are spelled out, and cheaper spellings are tried. " +
				"What still does not fit becomes keywords where it can, and else goes: messages before rules, and the dearest first.",
			Features: costFeatures(),
		},
		{
			Name: invalidRule,
			Doc: "No release accepts the entry: it does not compile, stands in the wrong place, has a bad key, " +
				"or is broken by a default. Nothing is lowered until it is mended.",
		},
	}
}

// ruleFor returns the rule that covers a feature.
func ruleFor(feature compat.Feature) string {
	return cmp.Or(ruleByFeature()[feature], syntaxRule)
}

var ruleByFeature = sync.OnceValue(func() map[compat.Feature]string {
	rules := map[compat.Feature]string{}
	for _, doc := range Rules() {
		for _, feature := range doc.Features {
			rules[feature] = doc.Name
		}
	}
	return rules
})
