package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Check is a step of the server's validation of an object.
type Check uint8

// MetadataCheck is the one that does not depend on the CRD's schema.
const (
	MetadataCheck Check = iota
	KeywordCheck
	ScaleCheck
	RuleCheck
)

// Refusal is one reason to refuse an object.
type Refusal struct {
	*field.Error
	Check Check
}

func refusalsOf(check Check, errs ...field.ErrorList) []Refusal {
	var refusals []Refusal
	for _, err := range slices.Concat(errs...) {
		refusals = append(refusals, Refusal{err, check})
	}
	return refusals
}

// Place returns the field that is refused, as a server spells it: spec.rules[0].name.
func (r Refusal) Place() string {
	place := r.Field
	if place == (*field.Path)(nil).String() {
		place = ""
	}
	// A failed junctor, and a number beyond its format, name their place only in their text.
	var inner string
	if r.Check != KeywordCheck {
		return place
	} else if _, err := fmt.Sscanf(r.Detail, "%q must ", &inner); err != nil && strings.Contains(r.Detail, " value must be of type ") {
		inner = r.Detail[strings.LastIndex(r.Detail, " ")+1:]
	}
	return strings.Trim(strings.TrimSuffix(place, "<nil>")+"."+inner, ".")
}

// IsAt reports whether the refusal is about the value at a location.
func (r Refusal) IsAt(at Location) bool { return dotted(r.Place()) == dotted(at.String()) }

// IsBelow reports whether the refusal is about the value at a location, or about a part of it.
func (r Refusal) IsBelow(at Location) bool {
	return len(at) == 0 || r.Place() == "" || strings.HasPrefix(dotted(r.Place()), dotted(at.String()))
}

// dotted evens out a map's key, which keywords put after a dot and rules in brackets.
func dotted(place string) string { return strings.NewReplacer("[", ".", "]", "").Replace(place) + "." }

// Message returns the refusal without its place, and without the value where it can do without.
func (r Refusal) Message() string {
	if r.Detail == "" || r.Type == field.ErrorTypeNotSupported {
		return r.ErrorBody()
	}
	return r.Detail
}

// Brief returns the refusal as a server words it, but for a long value.
func (r Refusal) Brief() string {
	const longest = 80
	brief := *r.Error
	if len(Spell(brief.BadValue)) > longest {
		brief.BadValue = field.OmitValueType{}
	}
	return strings.TrimPrefix(brief.Error(), "<nil>: ")
}

// Same reports whether two refusals say one thing of one place.
func (r Refusal) Same(other Refusal) bool {
	return r.Check == other.Check && r.Field == other.Field && r.Message() == other.Message()
}

// blocksRules is true of the refusals after which a server does not run CEL rules.
func (r Refusal) blocksRules() bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, r.Type)
}

// sorted undoes the library's map order.
func sorted(refusals []Refusal) []Refusal {
	slices.SortFunc(refusals, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Detail, b.Detail))
	})
	return refusals
}

// EvaluationError returns the error that a rule ended in, and "" for a rule that is false or too costly, or any other refusal.
func (r Refusal) EvaluationError() string {
	for _, mark := range []string{" evaluating rule: ", "': call arguments did not match a supported operator"} {
		if cause, _, found := strings.Cut(r.Detail, mark); found && r.Check == RuleCheck {
			return strings.TrimPrefix(cause, "'")
		}
	}
	return ""
}
