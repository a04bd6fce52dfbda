package gotypes

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Change is a value that means something else after a rewrite. Before or After is nil where the object lacks it.
type Change struct {
	At            manifest.Path
	Before, After any
}

func (c Change) String() string {
	spell := func(value any) string { return excerpt.Start(schema.Spell(value), 60) }
	switch {
	case c.Before == nil:
		return fmt.Sprintf("%s is then set to %s", c.At, spell(c.After))
	case c.After == nil:
		return fmt.Sprintf("%s is lost", c.At)
	}
	return fmt.Sprintf("%s goes from %s to %s", c.At, spell(c.Before), spell(c.After))
}

// Rewriting is one trip of an object through a client: as it was stored, as the client sent it, and as it is then stored.
type Rewriting struct {
	Client              Client
	Before, Sent, After map[string]any
}

// Changes returns what the trip did to the object's meaning. A zero means the same as no value, and so does a respelt value as its original.
func (r Rewriting) Changes() (changes []Change) {
	var compare func(at manifest.Path, before, after any)
	compare = func(at manifest.Path, before, after any) {
		beforeList, _ := before.([]any)
		afterList, _ := after.([]any)
		beforeMap, wasMap := before.(map[string]any)
		afterMap, isMap := after.(map[string]any)
		switch {
		case isMap && (wasMap || before == nil), wasMap && after == nil:
			names := slices.Concat(slices.Collect(maps.Keys(beforeMap)), slices.Collect(maps.Keys(afterMap)))
			slices.Sort(names)
			for _, name := range slices.Compact(names) {
				if len(at) > 0 || name != "metadata" {
					compare(at.Field(name), beforeMap[name], afterMap[name])
				}
			}
		case len(beforeList) > 0 && len(beforeList) == len(afterList):
			for index := range beforeList {
				compare(at.Item(index), beforeList[index], afterList[index])
			}
		case !r.meansTheSame(at, before, after):
			changes = append(changes, Change{at, before, after})
		}
	}
	compare(nil, r.Before, r.After)
	return changes
}

func (r Rewriting) meansTheSame(at manifest.Path, before, after any) bool {
	if reflect.DeepEqual(before, after) || isZero(before) && isZero(after) {
		return true
	}
	// Any other value that the client did not send is a default, or a loss.
	if sent, _ := schema.ValueAt(r.Sent, at); after == nil || !reflect.DeepEqual(sent, after) {
		return false
	}
	if before == nil || IsRespelt(before, after) {
		return true
	}
	changed, _ := schema.With(r.Before, at, after).(map[string]any)
	// A Go array reads a list of any length as one of its own.
	return schema.KindOf(before) != schema.List && r.Client.ReadsAlike(r.Before, changed)
}

func isZero(value any) bool {
	list, isList := value.([]any)
	return value == nil || value == false || value == "" || value == int64(0) || isList && len(list) == 0
}

// IsRespelt reports whether two values are the same duration, time or quantity.
func IsRespelt(a, b any) bool { return SameDuration(a, b) || SameTime(a, b) || SameQuantity(a, b) }

// SameDuration is true of 1h and 1h0m0s.
func SameDuration(a, b any) bool {
	return parseAlike(time.ParseDuration, func(a, b time.Duration) bool { return a == b }, a, b)
}

// SameTime compares whole seconds, which are all that metav1.Time keeps.
func SameTime(a, b any) bool {
	parse := func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
	return parseAlike(parse, func(a, b time.Time) bool { return a.Unix() == b.Unix() }, a, b)
}

// SameQuantity is true of 0.5 and 500m.
func SameQuantity(a, b any) bool {
	return parseAlike(resource.ParseQuantity, resource.Quantity.Equal, a, b)
}

func parseAlike[T any](parse func(string) (T, error), equal func(a, b T) bool, a, b any) bool {
	first, errA := parse(fmt.Sprint(a))
	second, errB := parse(fmt.Sprint(b))
	return errA == nil && errB == nil && equal(first, second)
}
