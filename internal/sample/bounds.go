package sample

import (
	"regexp"
	"slices"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Cause says why something was not tried.
type Cause uint8

// NoObject means that no valid object with the field was found. The other two are bounds that the search reached.
const (
	NoObject Cause = iota
	TooLarge
	OutOfWork
)

// Untried is a field, or one of its constraints, that the search has no object for.
type Untried struct {
	Path manifest.Path
	// Constraint is nil where it is the field itself that is missing.
	Constraint *schema.Constraint
	Cause      Cause
}

// String says what was not tried and why, as a clause.
func (u Untried) String() string {
	what := "a valid object with " + u.Path.String()
	switch {
	case u.Constraint != nil:
		what = "a case of " + placeOf(u.Path) + " for " + describe(u.Constraint)
	case len(u.Path) == 0:
		what = "a valid object"
	}
	switch u.Cause {
	case TooLarge:
		return what + " would be too large"
	case OutOfWork:
		return "the search ran out of work before it found " + what
	default:
		return "the search did not find " + what
	}
}

// Untried returns what the calls so far have left out. A missing field stands for those below it too.
func (s *Search) Untried() []Untried { return slices.Clone(s.untried) }

func (s *Search) leaveOut(path manifest.Path, c *schema.Constraint, cause Cause) {
	if !s.isMissing(path) && !slices.ContainsFunc(s.untried, func(u Untried) bool { return c != nil && u.Constraint == c }) {
		s.untried = append(s.untried, Untried{Path: path, Constraint: c, Cause: cause})
	}
}

// isMissing reports whether the field, or one above it, is already known to be in no object.
func (s *Search) isMissing(path manifest.Path) bool {
	return slices.ContainsFunc(s.untried, func(u Untried) bool { return u.Constraint == nil && u.Path.Covers(path) })
}

func (s *Search) isStopped() bool { return s.work > s.options.MaxWork || s.isCancelled() }

func (s *Search) isCancelled() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// weigh counts the parts of a value, and stops past maxWeight: since values share parts, a few can stand for billions.
func weigh(value any) int { return addWeight(0, value) }

func addWeight(weight int, value any) int {
	if weight > maxWeight {
		return weight
	}
	switch value := value.(type) {
	case string:
		weight += len(value) / lettersPerValue
	case []any:
		for _, item := range value {
			weight = addWeight(weight, item)
		}
	case map[string]any:
		for _, field := range value {
			weight = addWeight(weight, field)
		}
	}
	return weight + 1
}

// leastWeight returns the weight of a field's smallest valid value, up to just past maxWeight.
func (s *Search) leastWeight(field *schema.Schema) int {
	known := s.about(field)
	if known.leastWeight > 0 {
		return known.leastWeight
	}
	size, _ := field.Sizes()
	least, weight := int(max(min(size, maxWeight*lettersPerValue), 0)), 1
	switch {
	case least > maxLength, least > maxEntries && (isList(field) || isObject(field)):
		weight += maxWeight
	case isList(field) && least > 0:
		weight += least * s.leastWeight(s.item(field))
	case isObject(field):
		for _, name := range field.Names {
			if field.Requires(name) {
				weight += s.leastWeight(field.Fields[name])
			}
		}
		if field.Value != nil {
			weight += least * s.leastWeight(field.Value)
		}
	default:
		weight += least / lettersPerValue
	}
	known.leastWeight = min(weight, maxWeight+1)
	return known.leastWeight
}

func (s *Search) isTooLarge(field *schema.Schema) bool { return s.leastWeight(field) > maxWeight }

// isTooLargeAt reports whether each valid object that has the path is too large.
func (s *Search) isTooLargeAt(path manifest.Path) bool {
	for depth := range len(path) + 1 {
		if field := s.validator.Schema.At(path[:depth]); field != nil && s.isTooLarge(s.canonical(field)) {
			return true
		}
	}
	return false
}

// roomFor returns how many of the entries that are wanted fit in one list or map.
func (s *Search) roomFor(wanted int, entry *schema.Schema) int {
	return min(wanted, maxEntries, maxWeight/s.leastWeight(entry))
}

var hugeExponent = regexp.MustCompile(`^[-+.0-9]*[eE][-+]?0*[1-9][0-9]{3,}$`)

// hasHugeExponent is true of text such as 1e999999999. Comparing or rounding that quantity
// spells out all its digits, in one call that nothing can interrupt, here and on a server.
func hasHugeExponent(value any) bool {
	text, isText := value.(string)
	return isText && hugeExponent.MatchString(text)
}
