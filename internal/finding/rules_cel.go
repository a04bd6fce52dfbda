package finding

import "github.com/crdpatch/crdpatch/compat"

// The rules about what is inside a CEL rule.
const (
	CELInvalid         = "cel-invalid"
	CELFunction        = "cel-function"
	CELSyntax          = "cel-syntax"
	CELEvaluation      = "cel-evaluation"
	CELMessage         = "cel-message"
	CELOptionalOldSelf = "cel-optional-old-self"
	CELCost            = "cel-cost"
)

var celRules = []Rule{
	{Name: CELFunction, Doc: "A CEL expression calls a function that the target lacks. Where older CEL can say the same " +
		"(IPs, CIDRs, named formats, quantities, semver, sets and more), the expression is rewritten. " +
		"Otherwise the rule becomes keywords, or keeps the part that needs no such function. A messageExpression goes alone.",
		Features: []compat.Feature{
			compat.CELAuthorizer, compat.CELGlobalMatches, compat.CELAuthorizerErrors, compat.CELQuantity,
			compat.CELStringFormat, compat.CELSets, compat.CELNetwork, compat.CELNamedFormats,
			compat.CELAuthorizerSelectors, compat.CELListEnds, compat.CELSemver, compat.CELListExtensions,
			compat.CELIntDuration, compat.CELIncludes,
		}},
	{Name: CELSyntax, Doc: "A CEL expression uses syntax that the target cannot compile. Reserved words are escaped, optional values " +
		"become has() and ?:, numbers are converted, a second macro variable becomes a lookup, and regular expressions are respelt as patterns are. " +
		"A rule with no older spelling keeps the part that has one.",
		Features: []compat.Feature{
			compat.CELOptionals, compat.CELMixedNumbers, compat.CELLooseLiterals, compat.CELNullFirst,
			compat.CELOptionalType, compat.CELReservedWords, compat.CELTwoVariables, compat.CELBackticks,
			compat.CELFormatVerbs, compat.CELNullString,
		}},
	{Name: CELEvaluation, Doc: "The target compiles a CEL rule, and then refuses good objects with it. " +
		"Most such rules are rewritten: objects are compared field by field, has() and indexOf() get a guard, and a format: byte that a rule reads becomes a pattern. " +
		"A comparison that cannot be rewritten passes the objects that the server misjudges. Any other rule loses the part at fault.",
		Features: []compat.Feature{
			compat.CELJoinField, compat.CELEmptyObject, compat.CELSearchPastEnd, compat.CELLastIndexOfEmpty,
			compat.CELEmptySearch, compat.CELContainsCIDR, compat.CELNullEquality, compat.CELSetEquality,
			compat.CELHasOnNull, compat.CELOptionalSelect, compat.CELByteFormat,
		}},
	{Name: CELMessage, Doc: "The target does not know a rule's messageExpression, reason or fieldPath. " +
		"These only shape the error, so the key goes and the rule stays.",
		Features: []compat.Feature{compat.CELMessageExpression, compat.CELReason, compat.CELFieldPath}},
	{Name: CELOptionalOldSelf, Doc: "The target does not know optionalOldSelf. A rule that always passes when there is no old value " +
		"becomes a plain transition rule. Any other keeps its half for updates.",
		Features: []compat.Feature{compat.CELOptionalOldSelf}},
	{Name: CELCost, Doc: "The target estimates a rule, or all rules of a schema, to cost more than it allows. " +
		"Bounds that the schema already implies are spelled out, and cheaper spellings are tried. " +
		"What still does not fit becomes keywords where it can, and else goes: messages before rules, and the dearest first. " +
		"A rewritten rule that could run out of time on a large object becomes keywords too, or passes such objects.",
		Features: []compat.Feature{
			compat.CELCostScalars, compat.CELCostResults, compat.CELCostHasOperand, compat.CELCostFreeHas,
			compat.CELCostRunes, compat.CELCostEnum, compat.CELCostLoops, compat.CELCostQuantity,
			compat.CELCostEquality, compat.CELCostItems, compat.CELCostIntOrString, compat.CELCostName,
			compat.CELCostGlobalMatches, compat.CELCostURLParts, compat.CELCostSelections,
		}},
	{Name: CELInvalid, Doc: "No release accepts the entry: it does not compile, stands in the wrong place, has a bad key, " +
		"or is broken by a default. Nothing is lowered until it is mended."},
}
