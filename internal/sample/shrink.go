package sample

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Shrink returns a valid object with as little of the given one as still shows something, such as a loss in a conversion.
// It asks shows only of valid objects, and at most maxShrinkSteps times.
func (s *Search) Shrink(object map[string]any, shows func(map[string]any) bool) map[string]any {
	k := &shrinker{Search: s, smallest: object, shows: shows}
	k.shrink(nil)
	// Plain values come last, so that the steps go to what saves the most.
	for visit := range s.validator.Schema.Visits(k.smallest, nil) {
		if !isComposite(visit.Value) && !isResourceField(visit.At[0].Name) && !isSame(visit.Value, s.plainest(visit.Schema)) {
			k.try(schema.With(k.smallest, visit.At, s.plainest(visit.Schema)))
		}
	}
	return k.smallest
}

type shrinker struct {
	*Search
	smallest map[string]any
	shows    func(map[string]any) bool
	steps    int
}

// try keeps a smaller object if it is valid and still shows.
func (k *shrinker) try(value any) bool {
	if k.steps == maxShrinkSteps || k.isCancelled() {
		return false
	}
	object := value.(map[string]any)
	if _, refusals := k.validator.Write(object); len(refusals) > 0 {
		return false
	}
	k.steps++
	if !k.shows(object) {
		return false
	}
	k.smallest = object
	return true
}

func (k *shrinker) shrink(at manifest.Path) {
	value, _ := schema.ValueAt(k.smallest, at)
	field := k.validator.Schema.At(at)
	k.drop(at, slices.DeleteFunc(stepsInto(nil, value), func(step manifest.Step) bool {
		isNamespace := slices.Equal(at.Below(step), manifest.PathOf("metadata", "namespace"))
		return isNamespace || field != nil && step.IsName() && field.Requires(step.Name)
	}))
	value, _ = schema.ValueAt(k.smallest, at)
	for _, step := range stepsInto(nil, value) {
		k.shrink(at.Below(step))
	}
}

// drop removes as many of a value's parts as it can: all at once, or else by halves. Later items go first, so that indexes hold.
func (k *shrinker) drop(at manifest.Path, steps []manifest.Step) {
	smaller := any(k.smallest)
	for _, step := range slices.Backward(steps) {
		smaller = schema.Without(smaller, at.Below(step))
	}
	if len(steps) > 0 && !k.try(smaller) && len(steps) > 1 {
		k.drop(at, steps[len(steps)/2:])
		k.drop(at, steps[:len(steps)/2])
	}
}
