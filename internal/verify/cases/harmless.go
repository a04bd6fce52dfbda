package cases

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// IsHarmless is true of what a faultless webhook does to a value, only by reading it into Go types.
func (j Judge) IsHarmless(o Object, lost Gap) bool {
	path, schema := o.FieldOf(lost.Sent)
	return isRespelt(lost, schema) || j.isOmittedZero(o, path, lost) || schema == nil && j.isMadeUp(o, lost)
}

// isRespelt is true of a quantity, a time or a duration that came back in Go's spelling, as 1h0m0s for 1h.
func isRespelt(lost Gap, schema *manifest.Node) bool {
	if lost.Stored == nil {
		return false
	}
	sent, stored := lost.Sent.End().Value, lost.Stored.Value
	switch {
	case schema.Get("pattern") != nil && (schema.Get(crd.XIntOrString).IsTrue() || schema.Get("anyOf") != nil):
		return parseAlike(resource.ParseQuantity, resource.Quantity.Equal, sent, stored)
	case schema.Get("format").Text() == "date-time":
		// metav1.Time keeps whole seconds.
		parse := func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
		return parseAlike(parse, func(a, b time.Time) bool { return a.Unix() == b.Unix() }, sent, stored)
	}
	return lost.Stored.Is(manifest.String) && parseAlike(time.ParseDuration, func(a, b time.Duration) bool { return a == b }, sent, stored)
}

func parseAlike[T any](parse func(string) (T, error), equal func(a, b T) bool, sent, stored string) bool {
	a, errA := parse(sent)
	b, errB := parse(stored)
	return errA == nil && errB == nil && equal(a, b)
}

// isOmittedZero is true of a value that Go's omitempty may leave out at no cost: an empty one, or
// the 0 or false of a field that is known not to be a pointer.
func (j Judge) isOmittedZero(o Object, path manifest.Path, lost Gap) bool {
	value := lost.Sent.End()
	if lost.Stored != nil || !IsZero(value) {
		return false
	}
	if origin, isKnown := j.OriginOf(o.CRD.FailureAtField(o.Version, path, "", "")); isKnown && len(value.Children) == 0 {
		return !origin.IsPointer
	}
	// Generations start at 1, and metav1.Condition holds this one in no pointer.
	return value.Key == "observedGeneration" || !hasScalar(value)
}

func hasScalar(n *manifest.Node) bool {
	return n.Is(manifest.Number) || n.Is(manifest.Bool) || slices.ContainsFunc(n.Children, hasScalar)
}

// isMadeUp is true of what the search put in a field that a patch made opaque. The Go type has no place for it.
func (j Judge) isMadeUp(o Object, lost Gap) bool {
	if !o.IsGenerated || j.Unpatched == nil || Named(j.Unpatched(), o.CRD.Name()) == nil {
		return false
	}
	kept, err := Named(j.Unpatched(), o.CRD.Name()).keeps(o.Version, lost.Sent[0])
	return err == nil && lost.Sent.In(kept) == nil
}
