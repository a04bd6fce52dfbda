package cel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// use is a place where an expression needs a feature that some release lacks.
type use struct {
	feature compat.Feature
	// what names it in a message.
	what string
	// id is the node of the checked expression.
	id int64
}

const intDuration = "int64_to_duration"

func findUses(root *term) []use {
	var uses []use
	for t := range root.all() {
		uses = append(uses, t.uses()...)
	}
	return uses
}

// uses returns what the term itself needs, apart from the terms inside it.
func (t *term) uses() []use {
	var uses []use
	need := func(feature compat.Feature, what string) {
		uses = append(uses, use{feature: feature, what: what, id: t.expr.ID()})
	}
	switch t.kind {
	case nameTerm:
		if feature := typeNameFeature(t.name); feature != "" && t.is(types.TypeKind) {
			need(feature, "the type "+t.name)
		}
	case fieldTerm, optFieldTerm, hasTerm:
		if t.kind == optFieldTerm {
			need(compat.CELOptionals, ".?"+t.name)
		}
		if t.inBackticks() {
			need(compat.CELBackticks, "the field name `"+t.name+"`")
		}
		if t.selectsReservedWord() {
			need(compat.CELReservedWords, "the reserved word "+t.name+" as a field name")
		}
	case callTerm:
		if feature := callFeature(t); feature != "" {
			need(feature, describeCall(t))
		}
		if t.leadingNull() != nil {
			need(compat.CELNullFirst, "null as the first of two operands")
		}
		if feature := searchFeature(t); feature != "" {
			need(feature, t.name+"() on a string that may be too short")
		}
		if t.calls("containsCIDR") {
			need(compat.CELContainsCIDR, "containsCIDR()")
		}
		if t.calls("join") && t.target.isObjectData() {
			need(compat.CELJoinField, "join() on a list field")
		}
	case macroTerm:
		switch {
		case len(t.variables) == 2:
			need(compat.CELTwoVariables, t.name+"() with two variables")
		case t.isMacro("optMap", "optFlatMap"):
			need(compat.CELOptionals, t.name+"()")
		case t.isMacro("sortBy"):
			need(compat.CELListExtensions, "sortBy()")
		}
	case listTerm, mapTerm, messageTerm:
		if slices.ContainsFunc(t.args, func(arg *term) bool { return arg.optional }) {
			need(compat.CELOptionals, "a ? in a literal")
		}
		if len(t.mixed((*types.Type).IsEquivalentType)) > 0 {
			need(compat.CELLooseLiterals, "a literal that mixes dyn with another type")
		}
	case literalTerm:
		if t.respelledPattern(compat.ShortNamedGroup) != "" {
			need(compat.ShortNamedGroup, "(?<name> in a regular expression")
		}
		if t.respelledPattern(compat.UnicodeClassAlias) != "" {
			need(compat.UnicodeClassAlias, "a Unicode class alias in a regular expression")
		}
	}
	if t.readsEmptyObject() {
		need(compat.CELEmptyObject, "reading an object that declares no properties")
	}
	return uses
}

func describeCall(t *term) string {
	symbol, isOperator := operators.FindReverseBinaryOperator(t.name)
	switch {
	case t.calls(operators.OptIndex):
		return "[?...]"
	case t.calls(operators.Index):
		return "indexing an optional"
	case isOperator:
		return fmt.Sprintf("%s %s %s", t.args[0].typ(), symbol, t.args[1].typ())
	case t.calls(overloads.Matches):
		return "matches() as a global function"
	case t.calls(overloads.TypeConvertDuration, overloads.TypeConvertString):
		return fmt.Sprintf("%s(%s)", t.name, t.args[0].typ())
	}
	return t.name + "()"
}

// callFeature returns the feature of the call's oldest overload: any one lets it compile.
func callFeature(t *term) compat.Feature {
	var oldest compat.Feature
	for _, id := range t.overloads() {
		feature := overloadFeature(id)
		if feature == "" || feature == compat.CELMixedNumbers && t.checkedAfterAMacro() {
			return ""
		}
		if oldest == "" || feature.Since() < oldest.Since() {
			oldest = feature
		}
	}
	return oldest
}

// checkedAfterAMacro reports whether the type checker has entered a macro by the time that it
// resolves the call. From then on, older checkers forget to refuse mixed numbers.
func (t *term) checkedAfterAMacro() bool {
	hasMacro := func(t *term) bool { return t.contains(func(inner *term) bool { return inner.kind == macroTerm }) }
	if hasMacro(t) {
		return true
	}
	for ; t.parent != nil; t = t.parent {
		// The checker takes a macro's range first, and a call's arguments before its target.
		at, earlier := slices.Index(t.parent.args, t), t.parent.args
		if at >= 0 {
			earlier = earlier[:at]
		}
		if inMacro := t.parent.kind == macroTerm; inMacro && at >= 0 || !inMacro && slices.ContainsFunc(earlier, hasMacro) {
			return true
		}
	}
	return false
}

// overloadFeature returns "" for an overload that every release has.
func overloadFeature(id string) compat.Feature {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
	}
	switch {
	case id == overloads.Matches:
		return compat.CELGlobalMatches
	case id == intDuration:
		return compat.CELIntDuration
	case starts("less_", "greater_") && comparesMixedNumbers(id):
		return compat.CELMixedNumbers
	case id == "list_first", id == "list_last", starts("optional_unwrap"):
		return compat.CELListEnds
	case starts("optional_", "select_optional_", "list_optindex_", "map_optindex_"):
		return compat.CELOptionals
	case starts("quantity_", "is_quantity_", "string_to_quantity"):
		return compat.CELQuantity
	case id == overloads.ExtFormatString, id == overloads.ExtQuoteString:
		return compat.CELStringFormat
	case starts("list_sets_"):
		return compat.CELSets
	case starts("ip_", "cidr_", "is_ip", "is_cidr", "string_to_ip", "string_to_cidr"):
		return compat.CELNetwork
	case starts("format-", "format."):
		return compat.CELNamedFormats
	case starts("semver_", "is_semver_") || strings.HasSuffix(id, "_to_semver"):
		return compat.CELSemver
	case starts("@mapInsert"):
		return compat.CELTwoVariables
	case starts("list_slice", "list_flatten", "list_reverse", "list_distinct", "lists_range"),
		starts("list_") && (strings.HasSuffix(id, "_sort") || strings.HasSuffix(id, "_sortByAssociatedKeys")):
		return compat.CELListExtensions
	case starts("authorizer_fieldselector", "authorizer_labelselector"):
		return compat.CELAuthorizerSelectors
	case starts("decision_error"):
		return compat.CELAuthorizerErrors
	case starts("authorizer_", "decision_", "groupcheck_", "pathcheck_", "resourcecheck_"):
		return compat.CELAuthorizer
	}
	return ""
}

// comparesMixedNumbers tells less_int64_double from less_int64 and less_equals_int64.
func comparesMixedNumbers(id string) bool {
	return strings.Count(id, "int64")+strings.Count(id, "double") == 2
}

func typeNameFeature(name string) compat.Feature {
	switch name {
	case types.OptionalType.TypeName():
		return compat.CELOptionalType
	case apiservercel.IPType.TypeName(), apiservercel.CIDRType.TypeName():
		return compat.CELNetwork
	}
	return ""
}

func (t *term) selectsReservedWord() bool {
	escaped, _ := apiservercel.Escape(t.name)
	return t.selects() && escaped == "__"+t.name+"__" && t.target.heldType().Kind() == types.StructKind
}

// isObjectData reports whether the term may be a value of the object, as opposed to one that CEL made.
func (t *term) isObjectData() bool {
	switch {
	case t.calls(operators.Conditional):
		return t.args[1].isObjectData() || t.args[2].isObjectData()
	case t.calls(operators.Index, operators.Add, overloads.TypeConvertDyn):
		return t.args[0].isObjectData()
	}
	return t.kind == nameTerm || t.kind == fieldTerm
}

func isRegexCall(t *term) bool { return t.calls(overloads.Matches, "find", "findAll") }

// respelledPattern returns a literal regular expression without the feature, or "" if the term is none that has it.
func (t *term) respelledPattern(feature compat.Feature) string {
	text, isString := t.literal().(types.String)
	if !isString || t.parent == nil || !isRegexCall(t.parent) {
		return ""
	}
	position := 0
	if t.parent.target == nil {
		position = 1
	}
	if respelled := regular.Respell(string(text), feature); t == t.parent.args[position] && respelled != string(text) {
		return respelled
	}
	return ""
}
