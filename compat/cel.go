package compat

// The keys of x-kubernetes-validations.
const (
	CEL                  Feature = "cel"
	CELMessageExpression Feature = "cel-message-expression"
	CELReason            Feature = "cel-reason"
	CELFieldPath         Feature = "cel-field-path"
	CELOptionalOldSelf   Feature = "cel-optional-old-self"
)

// The syntax of CEL expressions.
const (
	CELOptionals     Feature = "cel-optionals"
	CELMixedNumbers  Feature = "cel-mixed-numbers"
	CELLooseLiterals Feature = "cel-loose-literals"
	CELNullFirst     Feature = "cel-null-first"
	CELOptionalType  Feature = "cel-optional-type"
	CELReservedWords Feature = "cel-reserved-words"
	CELTwoVariables  Feature = "cel-two-variables"
	CELBackticks     Feature = "cel-backticks"
	CELFormatVerbs   Feature = "cel-format-verbs"
	CELNullString    Feature = "cel-null-string"
)

// The functions of CEL expressions.
const (
	CELAuthorizer          Feature = "cel-authorizer"
	CELGlobalMatches       Feature = "cel-global-matches"
	CELAuthorizerErrors    Feature = "cel-authorizer-errors"
	CELQuantity            Feature = "cel-quantity"
	CELStringFormat        Feature = "cel-string-format"
	CELSets                Feature = "cel-sets"
	CELNetwork             Feature = "cel-network"
	CELNamedFormats        Feature = "cel-named-formats"
	CELAuthorizerSelectors Feature = "cel-authorizer-selectors"
	CELListEnds            Feature = "cel-list-ends"
	CELSemver              Feature = "cel-semver"
	CELListExtensions      Feature = "cel-list-extensions"
	CELIntDuration         Feature = "cel-int-duration"
	CELIncludes            Feature = "cel-includes"
)

// What compiles on some releases before it evaluates rightly.
const (
	CELJoinField        Feature = "cel-join-field"
	CELEmptyObject      Feature = "cel-empty-object"
	CELSearchPastEnd    Feature = "cel-search-past-end"
	CELLastIndexOfEmpty Feature = "cel-last-index-of-empty"
	CELEmptySearch      Feature = "cel-empty-search"
	CELNullEquality     Feature = "cel-null-equality"
	CELContainsCIDR     Feature = "cel-contains-cidr"
	CELSetEquality      Feature = "cel-set-equality"
	CELHasOnNull        Feature = "cel-has-on-null"
	CELOptionalSelect   Feature = "cel-optional-select"
	CELByteFormat       Feature = "cel-byte-format"
)

// What the cost estimate knows. A release that ignores one of these estimates without it.
const (
	CELCostScalars       Feature = "cel-cost-scalars"
	CELCostResults       Feature = "cel-cost-results"
	CELCostHasOperand    Feature = "cel-cost-has-operand"
	CELCostFreeHas       Feature = "cel-cost-free-has"
	CELCostRunes         Feature = "cel-cost-runes"
	CELCostEnum          Feature = "cel-cost-enum"
	CELCostLoops         Feature = "cel-cost-loops"
	CELCostQuantity      Feature = "cel-cost-quantity"
	CELCostEquality      Feature = "cel-cost-equality"
	CELCostItems         Feature = "cel-cost-items"
	CELCostIntOrString   Feature = "cel-cost-int-or-string"
	CELCostName          Feature = "cel-cost-name"
	CELCostGlobalMatches Feature = "cel-cost-global-matches"
	CELCostURLParts      Feature = "cel-cost-url-parts"
	CELCostSelections    Feature = "cel-cost-selections"
)

const firstCEL Version = 25

// withCEL is the gaps of a feature of rules: no release keeps it before CEL itself.
func withCEL(gaps ...gap) []gap { return append([]gap{before(firstCEL, Dropped)}, gaps...) }

// A library is open to new rules one release after the one that first ships it.
var celRows = []row{
	{feature: CEL, title: "x-kubernetes-validations", gaps: withCEL(), gatedSince: 23},
	{feature: CELMessageExpression, title: "a rule's messageExpression", gaps: []gap{before(27, Dropped)}},
	{feature: CELReason, title: "a rule's reason", gaps: []gap{before(28, Dropped)}},
	{feature: CELFieldPath, title: "a rule's fieldPath", gaps: []gap{before(28, Dropped)}},
	{feature: CELOptionalOldSelf, title: "a rule's optionalOldSelf", gaps: []gap{before(30, Dropped)}},

	{feature: CELOptionals, title: "CEL optional values: .?field, [?key], orValue() and their kin", gaps: withCEL(before(29, Rejected))},
	{feature: CELMixedNumbers, title: "CEL ordering of int, uint and double against each other, ahead of a rule's first macro", gaps: withCEL(before(29, Rejected))},
	{feature: CELLooseLiterals, title: "CEL list and map literals that mix dyn with another type", gaps: withCEL(since(29, Rejected))},
	{feature: CELNullFirst, title: "CEL null ahead of the object that it is compared with: null == self.a", gaps: withCEL(before(29, Rejected))},
	{feature: CELOptionalType, title: "CEL optional_type as a name", gaps: withCEL(before(31, Rejected))},
	{feature: CELReservedWords, title: "CEL reserved words as field names: self.namespace", gaps: withCEL(before(32, Rejected))},
	{feature: CELTwoVariables, title: "CEL macros with two variables, transformList() and transformMap()", gaps: withCEL(before(33, Rejected))},
	{feature: CELBackticks, title: "CEL field names in backticks", gaps: withCEL(before(37, Rejected))},
	{feature: CELFormatVerbs, title: "CEL format() with verbs that do not fit its arguments", gaps: withCEL(before(30, Rejected), since(31, Rejected))},
	{feature: CELNullString, title: "CEL string(null)", gaps: withCEL(since(29, Rejected))},

	{feature: CELAuthorizer, title: "CEL authorizer functions", gaps: withCEL(before(27, Rejected))},
	{feature: CELGlobalMatches, title: "CEL matches(text, pattern) as a global function", gaps: withCEL(before(28, Rejected))},
	{feature: CELAuthorizerErrors, title: "CEL error() and errored() of an authorizer's decision", gaps: withCEL(before(28, Rejected))},
	{feature: CELQuantity, title: "CEL quantity functions", gaps: withCEL(before(29, Rejected))},
	{feature: CELStringFormat, title: "CEL format() and strings.quote()", gaps: withCEL(before(30, Rejected))},
	{feature: CELSets, title: "CEL sets.contains(), sets.intersects() and sets.equivalent()", gaps: withCEL(before(30, Rejected))},
	{feature: CELNetwork, title: "CEL IP and CIDR functions", gaps: withCEL(before(31, Rejected))},
	{feature: CELNamedFormats, title: "CEL named formats: format.dns1123Label() and its kin", gaps: withCEL(before(32, Rejected))},
	{feature: CELAuthorizerSelectors, title: "CEL fieldSelector() and labelSelector() of an authorizer", gaps: withCEL(before(32, Rejected))},
	{feature: CELListEnds, title: "CEL first(), last(), optional.unwrap() and unwrapOpt()", gaps: withCEL(before(33, Rejected))},
	{feature: CELSemver, title: "CEL semver functions", gaps: withCEL(before(34, Rejected))},
	{feature: CELListExtensions, title: "CEL distinct(), flatten(), reverse(), slice(), sort(), sortBy() and lists.range()", gaps: withCEL(before(35, Rejected))},
	{feature: CELIntDuration, title: "CEL duration() of an int", gaps: withCEL(since(37, Rejected))},
	{feature: CELIncludes, title: "CEL includes()", gaps: withCEL(before(38, Rejected))},

	{
		feature: CELJoinField, title: "CEL join() on a list field", gaps: withCEL(before(27, Misjudged)),
		earlyPatches: []EarlyPatch{{Minor: 27, Fixed: 2, How: "join() on a list field compiles, and then refuses good objects", sign: signOfJoin}},
	},
	{feature: CELEmptyObject, title: "CEL reading an object that declares no properties", gaps: withCEL(before(29, Misjudged))},
	{feature: CELSearchPastEnd, title: "CEL indexOf() on an empty string, and a search from past the end", gaps: withCEL(before(32, Misjudged))},
	{feature: CELLastIndexOfEmpty, title: "CEL lastIndexOf() on an empty string", gaps: withCEL(before(34, Misjudged))},
	{feature: CELEmptySearch, title: "CEL search for the empty string from past the end", gaps: withCEL(before(37, Misjudged))},
	{feature: CELNullEquality, title: "CEL == on an object in which a nullable field is null", gaps: withCEL(before(34, Misjudged))},
	{feature: CELContainsCIDR, title: "CEL containsCIDR()", gaps: withCEL(before(31, Rejected), before(33, Misjudged))},
	{feature: CELSetEquality, title: "CEL == on a set of dates, durations or numbers", gaps: withCEL(before(37, Misjudged))},
	{feature: CELHasOnNull, title: "CEL has() on a list item or map value that is null", gaps: withCEL(before(28, Misjudged))},
	{feature: CELOptionalSelect, title: "CEL values, not JSON, inside an optional oldSelf and in l.first().?a", gaps: withCEL(between(29, 36, Misjudged))},
	{feature: CELByteFormat, title: "CEL reading a format: byte value with + or / in it", gaps: withCEL(before(38, Misjudged))},

	{
		feature: CELCostScalars, title: "CEL cost: a computed number or bool has size 1", gaps: withCEL(),
		earlyPatches: []EarlyPatch{{Minor: 25, Fixed: 1, How: "a computed number or bool has no known size", sign: signOfCost}},
	},
	{
		feature: CELCostResults, title: "CEL cost: the result of a string function has a size", gaps: withCEL(before(26, Ignored)),
		earlyPatches: []EarlyPatch{
			{Minor: 26, Fixed: 9, How: unsizedResults, sign: signOfCost},
			{Minor: 27, Fixed: 6, How: unsizedResults, sign: signOfCost},
			{Minor: 28, Fixed: 2, How: unsizedResults, sign: signOfCost},
		},
	},
	{feature: CELCostHasOperand, title: "CEL cost: the operand of has() is charged", gaps: withCEL(before(28, Ignored))},
	{
		feature: CELCostFreeHas, title: "CEL cost: has() itself is free", gaps: withCEL(between(28, 28, Ignored)),
		earlyPatches: []EarlyPatch{{Minor: 29, Fixed: 1, How: "each has() costs 1 more", sign: signOfCost}},
	},
	{feature: CELCostRunes, title: "CEL cost: a string literal is measured in characters, not bytes", gaps: withCEL(before(28, Ignored))},
	{feature: CELCostEnum, title: "CEL cost: an enum bounds the length of a string", gaps: withCEL(before(29, Ignored))},
	{feature: CELCostLoops, title: "CEL cost: the result of filter() or map() has a size", gaps: withCEL(before(30, Ignored))},
	{feature: CELCostQuantity, title: "CEL cost: parsing a quantity is charged by length", gaps: withCEL(before(30, Ignored))},
	{feature: CELCostEquality, title: "CEL cost: == on quantities, IPs and URLs is bounded", gaps: withCEL(before(32, Ignored))},
	{feature: CELCostItems, title: "CEL cost: the items of literals and macro results have sizes", gaps: withCEL(before(33, Ignored))},
	{feature: CELCostIntOrString, title: "CEL cost: maxLength bounds an int-or-string", gaps: withCEL(before(34, Ignored))},
	{feature: CELCostName, title: "CEL cost: metadata.name is at most 253 long", gaps: withCEL(before(37, Ignored))},
	{feature: CELCostGlobalMatches, title: "CEL cost: global matches() is charged by length", gaps: withCEL(before(37, Ignored))},
	{feature: CELCostURLParts, title: "CEL cost: a part of a URL, such as getHostname(), has a size", gaps: withCEL(before(38, Ignored))},
	{feature: CELCostSelections, title: "CEL cost: each selection is charged, a field of a computed value has no known size, and a type has size 1", gaps: withCEL(before(38, Ignored))},
}

const unsizedResults = "the result of a string function has no known size"
