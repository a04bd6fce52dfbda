package envtest

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// isHarmless is true of what a faultless webhook does to a value, only by reading it into Go types.
func (r *run) isHarmless(s sample, lost gap) bool {
	_, schemas := lost.sent.Field(s.definition.Schema(s.version))
	return isRespelt(lost, schemas[len(schemas)-1]) || r.isOmittedZero(s, lost) || r.isInvented(s, lost)
}

// isRespelt is true of a quantity, a time or a duration that came back in Go's spelling, as 1h0m0s for 1h.
func isRespelt(lost gap, schema *manifest.Node) bool {
	if lost.stored == nil {
		return false
	}
	sent, stored := lost.sent.End().Value, lost.stored.Value
	switch {
	case schema.Get("pattern") != nil && (schema.Get(crd.XIntOrString).IsTrue() || schema.Get("anyOf") != nil):
		return parseAlike(resource.ParseQuantity, resource.Quantity.Equal, sent, stored)
	case schema.Get("format").Text() == "date-time":
		// metav1.Time keeps whole seconds.
		parse := func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
		return parseAlike(parse, func(a, b time.Time) bool { return a.Unix() == b.Unix() }, sent, stored)
	}
	return lost.stored.Is(manifest.String) && parseAlike(time.ParseDuration, func(a, b time.Duration) bool { return a == b }, sent, stored)
}

func parseAlike[T any](parse func(string) (T, error), equal func(a, b T) bool, sent, stored string) bool {
	a, errA := parse(sent)
	b, errB := parse(stored)
	return errA == nil && errB == nil && equal(a, b)
}

// isOmittedZero is true of a value that Go's omitempty may leave out at no cost: an empty one, or
// the 0 or false of a field that is known not to be a pointer.
func (r *run) isOmittedZero(s sample, lost gap) bool {
	value := lost.sent.End()
	if lost.stored != nil || !isZero(value) {
		return false
	}
	path, _ := lost.sent.Field(s.definition.Schema(s.version))
	field := s.definition.failureAtField(s.version, path, "", "")
	if origin, isKnown := r.origin(field.File, field.Line); isKnown && len(value.Children) == 0 {
		return !origin.IsPointer
	} else if value.Key == "observedGeneration" {
		return true // generations start at 1, and metav1.Condition holds this one in no pointer
	}
	return !value.Is(manifest.Number) && !value.Is(manifest.Bool) && !hasZeroScalar(value)
}

func hasZeroScalar(n *manifest.Node) bool {
	return n.Is(manifest.Number) || n.Is(manifest.Bool) || slices.ContainsFunc(n.Children, hasZeroScalar)
}

// isInvented is true of what the search made up for a field that a patch made opaque. The Go type has no place for it.
func (r *run) isInvented(s sample, lost gap) bool {
	if _, schemas := lost.sent.Field(s.definition.Schema(s.version)); !s.isGenerated || r.unpatched == nil || schemas[len(schemas)-1] != nil {
		return false
	}
	unpatched := named(r.unpatched(), s.definition.Name())
	if unpatched == nil {
		return false
	}
	kept, _, err := unpatched.admit(s.version, lost.sent[0])
	return err == nil && lost.sent.In(kept) == nil
}
