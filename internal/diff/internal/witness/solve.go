package witness

import (
	"encoding/json"
	"iter"

	"github.com/crdpatch/crdpatch/internal/admit"
)

// task asks for values of one schema.
type task struct {
	schema   *admit.Schema
	refusals func(value any) int
	hints    []*Hints
	// Every value on the way passes keep; a solution passes want too. Nil passes all.
	keep, want func(value any) bool
	effort     *int
}

func refusalsOf(schema *admit.Schema) func(any) int {
	return func(value any) int { return len(schema.Refusals(value)) }
}

// bytesPerEffort makes large values, which are slow to check, use up the effort sooner.
const bytesPerEffort = 1000

// solutions yields the values that pass, by editing first those that are nearest to passing.
func (s *Search) solutions(t task, start any) iter.Seq[any] {
	return func(yield func(any) bool) {
		// byDistance holds the values whose edits are yet to be tried.
		var byDistance [16][]any
		seen := map[string]bool{}
		try := func(value any) bool {
			key := encode(value)
			if seen[key] {
				return true
			}
			seen[key] = true
			*t.effort -= 1 + len(key)/bytesPerEffort
			if t.keep != nil && !t.keep(value) {
				return *t.effort > 0
			}
			distance := 2 * t.refusals(value)
			if t.want != nil && !t.want(value) {
				distance += 3
			}
			distance = min(distance, len(byDistance)-1)
			byDistance[distance] = append(byDistance[distance], value)
			return (distance > 0 || yield(value)) && *t.effort > 0
		}
		if !try(start) {
			return
		}
		for distance := 0; distance < len(byDistance); distance++ {
			if len(byDistance[distance]) == 0 {
				continue
			}
			value := byDistance[distance][0]
			byDistance[distance] = byDistance[distance][1:]
			for _, edited := range s.edits(t.schema, value, t.hints, true) {
				if !try(edited) {
					return
				}
			}
			distance = -1
		}
	}
}

// encode cannot fail: values hold only JSON's own types.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
