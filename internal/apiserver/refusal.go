package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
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

// IsAt reports whether the refusal is about the value at a path.
func (r Refusal) IsAt(at manifest.Path) bool { return dotted(r.Place()) == dottedPath(at) }

// IsBelow reports whether the refusal is about the value at a path, or about a part of it.
func (r Refusal) IsBelow(at manifest.Path) bool {
	return len(at) == 0 || r.Place() == "" || strings.HasPrefix(dotted(r.Place()), dottedPath(at))
}

// dotted evens out a map's key, which keywords put after a dot and rules in brackets.
func dotted(place string) string { return strings.NewReplacer("[", ".", "]", "").Replace(place) + "." }

// dottedPath spells a path as dotted leaves a server's spelling of it, in which no key is quoted.
func dottedPath(path manifest.Path) string {
	steps := make([]string, len(path))
	for at, step := range path {
		steps[at] = step.Name
		if step.IsItem {
			steps[at] = strconv.Itoa(step.Index)
		}
	}
	return dotted(strings.Join(steps, "."))
}

// IsFrom reports whether the refusal is the constraint's, about the value at a path.
// The library gives no more than an error's type and words to tell that by.
func (r Refusal) IsFrom(c *schema.Constraint, at manifest.Path) bool {
	if !r.IsBelow(at) || (c.Rule != nil) != (r.Check == RuleCheck) {
		return false
	}
	says := func(phrase string) bool { return r.IsAt(at) && strings.Contains(r.Detail, phrase) }
	// A number, or a bound, that does not fit the format is refused in words of their own, with no place.
	isOutOfFormat := strings.Contains(r.Detail, "value must be of type")
	switch c.Keyword {
	case crd.XValidations:
		return r.isFromRule(c.Rule)
	case "required":
		return r.Type == field.ErrorTypeRequired && r.IsAt(at.Field(c.Node.Value))
	case crd.XListType:
		return r.Type == field.ErrorTypeDuplicate
	case "uniqueItems":
		return r.Type == field.ErrorTypeDuplicate || r.IsAt(at)
	case "allOf", "anyOf", "oneOf", "not":
		return strings.Contains(r.Detail, "("+c.Keyword+")")
	case "enum":
		return r.IsAt(at) && r.Type == field.ErrorTypeNotSupported
	case "maxLength":
		return r.IsAt(at) && r.Type == field.ErrorTypeTooLong
	case "maxItems", "maxProperties":
		return r.IsAt(at) && r.Type == field.ErrorTypeTooMany
	case "minLength", "minItems", "minProperties":
		return says("at least")
	case "pattern":
		return says("should match")
	case "minimum":
		return says("should be greater than") || isOutOfFormat
	case "maximum":
		return says("should be less than") || isOutOfFormat
	case "multipleOf":
		return says("multiple") || isOutOfFormat
	case "format":
		return says(c.Schema.Format) || isOutOfFormat
	}
	return says("must be of type") || isOutOfFormat
}

func (r Refusal) isFromRule(rule *schema.Rule) bool {
	name := cmp.Or(strings.TrimSpace(rule.Message), strings.TrimSpace(rule.Rule))
	if r.Detail == rule.Says() || strings.HasSuffix(r.Detail, "rule: "+name) || strings.HasPrefix(r.Detail, "rule compile error") {
		return true
	}
	// A duplicate has no words, and those of a messageExpression are any that no other rule claims.
	if rule.MessageExpression == "" && r.Detail != "" {
		return false
	}
	for _, other := range rule.Self().Rules {
		if other != rule && other.MessageExpression == "" && r.Detail == other.Says() {
			return false
		}
	}
	return true
}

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
	if len(schema.Spell(brief.BadValue)) > longest {
		brief.BadValue = field.OmitValueType{}
	}
	return strings.TrimPrefix(brief.Error(), "<nil>: ")
}

// Same reports whether two refusals say one thing of one place.
func (r Refusal) Same(other Refusal) bool {
	return r.Check == other.Check && r.Field == other.Field && r.Message() == other.Message()
}

// BlocksRules is true of the refusals after which a server does not run CEL rules.
func (r Refusal) BlocksRules() bool {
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
