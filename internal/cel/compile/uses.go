package compile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// Use is a place where an expression needs a feature that some release lacks.
type Use struct {
	Feature compat.Feature
	// What names it in a message.
	What string
	// Call is the function or macro, if the use is one.
	Call string
	// ID is the node of the checked expression.
	ID int64
}

const intDuration = "int64_to_duration"

func findUses(root *Term) (uses []Use) {
	for t := range root.All() {
		uses = append(uses, t.uses()...)
	}
	return uses
}

// uses returns what the term itself needs, apart from the terms inside it.
func (t *Term) uses() []Use {
	var uses []Use
	need := func(feature compat.Feature, what string) {
		use := Use{Feature: feature, What: what, ID: t.Expr.ID()}
		if t.Kind == MacroTerm || t.Kind == CallTerm && unicode.IsLetter(rune(t.Name[0])) {
			use.Call = t.Name
		}
		uses = append(uses, use)
	}
	switch t.Kind {
	case NameTerm:
		if feature := typeNameFeature(t.Name); feature != "" && t.IsOfType(types.TypeKind) {
			need(feature, "the type "+t.Name)
		}
	case FieldTerm, OptFieldTerm, HasTerm:
		if t.Kind == OptFieldTerm {
			need(compat.CELOptionals, ".?"+t.Name)
		}
		if t.InBackticks() {
			need(compat.CELBackticks, "the field name `"+t.Name+"`")
		}
		if t.SelectsReservedWord() {
			need(compat.CELReservedWords, "the reserved word "+t.Name+" as a field name")
		}
		if t.TestsFieldOfNull() {
			need(compat.CELHasOnNull, "has() on a value that may be null")
		}
	case CallTerm:
		if feature := CallFeature(t); feature != "" {
			need(feature, describeCall(t))
		}
		if t.LeadingNull() != nil {
			need(compat.CELNullFirst, "null as the first of two operands")
		}
		if feature := SearchFeature(t); feature != "" {
			need(feature, t.Name+"() on a string that may be too short")
		}
		if t.needsEquality(compat.CELNullEquality) {
			need(compat.CELNullEquality, "comparing an object that may hold a null")
		}
		if t.needsEquality(compat.CELSetEquality) {
			need(compat.CELSetEquality, "comparing a set of dates, durations or numbers")
		}
		if t.IsStringOfNull() {
			need(compat.CELNullString, "string(null)")
		}
		if t.Calls("format") && t.Source.badFormat != "" {
			need(compat.CELFormatVerbs, "format() with verbs that do not fit its arguments ("+t.Source.badFormat+")")
		}
		if t.Calls("containsCIDR") {
			need(compat.CELContainsCIDR, "containsCIDR()")
		}
		if t.Calls("join") && t.Target.isObjectData() {
			need(compat.CELJoinField, "join() on a list field")
		}
	case MacroTerm:
		switch {
		case len(t.Variables) == 2:
			need(compat.CELTwoVariables, t.Name+"() with two variables")
		case t.IsMacro("optMap", "optFlatMap"):
			need(compat.CELOptionals, t.Name+"()")
		case t.IsMacro("sortBy"):
			need(compat.CELListExtensions, "sortBy()")
		}
	case ListTerm, MapTerm, MessageTerm:
		if slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Optional }) {
			need(compat.CELOptionals, "a ? in a literal")
		}
		if len(t.Mixed((*types.Type).IsEquivalentType)) > 0 {
			need(compat.CELLooseLiterals, "a literal that mixes dyn with another type")
		}
	case LiteralTerm:
		if t.RespelledPattern(compat.ShortNamedGroup) != "" {
			need(compat.ShortNamedGroup, "(?<name> in a regular expression")
		}
		if t.RespelledPattern(compat.UnicodeClassAlias) != "" {
			need(compat.UnicodeClassAlias, "a Unicode class alias in a regular expression")
		}
	}
	if t.MisreadsJSON() {
		need(compat.CELOptionalSelect, "reading "+syntax.Excerpt(t.LastSelection().Code().Text)+" through an optional")
	}
	if len(t.Base64Fields()) > 0 {
		need(compat.CELByteFormat, "reading a field of format: byte")
	}
	if t.readsEmptyObject() {
		need(compat.CELEmptyObject, "reading an object that declares no properties")
	}
	return uses
}

func describeCall(t *Term) string {
	symbol, isOperator := operators.FindReverseBinaryOperator(t.Name)
	switch {
	case t.Calls(operators.OptIndex):
		return "[?...]"
	case t.Calls(operators.Index):
		return "indexing an optional"
	case isOperator:
		return fmt.Sprintf("%s %s %s", t.Args[0].Type(), symbol, t.Args[1].Type())
	case t.Calls(overloads.Matches):
		return "matches() as a global function"
	case t.Calls(overloads.TypeConvertDuration, overloads.TypeConvertString):
		return fmt.Sprintf("%s(%s)", t.Name, t.Args[0].Type())
	}
	return t.Name + "()"
}

// CallFeature returns the feature of the call's oldest overload: any one lets it compile.
func CallFeature(t *Term) compat.Feature {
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
func (t *Term) checkedAfterAMacro() bool {
	hasMacro := func(t *Term) bool { return t.Contains(func(inner *Term) bool { return inner.Kind == MacroTerm }) }
	if hasMacro(t) {
		return true
	}
	for ; t.Parent != nil; t = t.Parent {
		// The checker takes a macro's range first, and a call's arguments before its target.
		at, earlier := slices.Index(t.Parent.Args, t), t.Parent.Args
		if at >= 0 {
			earlier = earlier[:at]
		}
		if inMacro := t.Parent.Kind == MacroTerm; inMacro && at >= 0 || !inMacro && slices.ContainsFunc(earlier, hasMacro) {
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
	case starts("list_includes"):
		return compat.CELIncludes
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

// SelectsReservedWord reports whether the term selects a field, such as namespace, that older releases know only escaped.
func (t *Term) SelectsReservedWord() bool {
	escaped, _ := apiservercel.Escape(t.Name)
	return t.selects() && escaped == "__"+t.Name+"__" && t.Target.HeldType().Kind() == types.StructKind
}

// isObjectData reports whether the term may be a value of the object, as opposed to one that CEL made.
func (t *Term) isObjectData() bool {
	switch {
	case t.Calls(operators.Conditional):
		return t.Args[1].isObjectData() || t.Args[2].isObjectData()
	case t.Calls(operators.Index, operators.Add, overloads.TypeConvertDyn):
		return t.Args[0].isObjectData()
	}
	return t.Kind == NameTerm || t.Kind == FieldTerm
}

func isRegexCall(t *Term) bool { return t.Calls(overloads.Matches, "find", "findAll") }

// RespelledPattern returns a literal regular expression without the feature, or "" if the term is none that has it.
func (t *Term) RespelledPattern(feature compat.Feature) string {
	text, isString := t.Literal().(types.String)
	if !isString || t.Parent == nil || !isRegexCall(t.Parent) {
		return ""
	}
	if respelled := regular.Respell(string(text), feature); t == t.Parent.Operands()[1] && respelled != string(text) {
		return respelled
	}
	return ""
}

// TestsFieldOfNull reports whether the term is a has() whose operand may be null there.
func (t *Term) TestsFieldOfNull() bool {
	return t.Kind == HasTerm && !t.Target.IsOptional() && t.Target.MayBeNull() && !t.IsGuardedBy(t.Target.NotNull())
}

// IsStringOfNull reports whether the term is string(null).
func (t *Term) IsStringOfNull() bool {
	return t.Calls(overloads.TypeConvertString) && t.Args[0].Literal() == types.NullValue
}
