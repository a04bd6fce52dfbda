package apiserver

import (
	"cmp"
	"fmt"
	"slices"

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
	if r.Field != (*field.Path)(nil).String() {
		return r.Field
	}
	// A failed oneOf, anyOf, allOf or not names its place only in its text.
	var place string
	_, _ = fmt.Sscanf(r.Detail, "%q", &place)
	return place
}

// Message returns the refusal without its place, and without the value where it can do without.
func (r Refusal) Message() string {
	if r.Detail == "" || r.Type == field.ErrorTypeNotSupported {
		return r.ErrorBody()
	}
	return r.Detail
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
