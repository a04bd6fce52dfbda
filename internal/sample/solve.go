package sample

import (
	"encoding/json"
	"iter"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// task asks for values of one schema.
type task struct {
	schema   *apiserver.Schema
	refusals func(value any) int
	hints    []*Hints
	// Every value on the way passes keep; a solution passes want too. Nil passes all.
	keep, want func(value any) bool
	effort     *int
}

func refusalsOf(schema *apiserver.Schema) func(any) int {
	return func(value any) int { return len(schema.Refusals(value)) }
}

// Large values are slow to check, so they use up the effort sooner, and wait longer for their turn.
const (
	bytesPerEffort   = 300
	maxEffortOfValue = 40
	bytesPerRank     = 150
)

// solutions yields the values that pass, by editing first those that are nearest to passing.
func (s *Search) solutions(t task, start any) iter.Seq[any] {
	return func(yield func(any) bool) {
		// byDistance holds the values whose edits are yet to be tried.
		var byDistance [16][]any
		seen, startSize := map[string]bool{}, len(encode(start))
		try := func(value any) bool {
			key := encode(value)
			if seen[key] {
				return true
			}
			seen[key] = true
			*t.effort -= 1 + min(len(key)/bytesPerEffort, maxEffortOfValue)
			if t.keep != nil && !t.keep(value) {
				return *t.effort > 0
			}
			distance := 2 * t.refusals(value)
			if t.want != nil && !t.want(value) {
				distance += 3
			}
			// Among values as near as each other, the small ones go first.
			rank := min(distance+min(max(len(key)-startSize, 0)/bytesPerRank, 4), len(byDistance)-1)
			byDistance[rank] = append(byDistance[rank], value)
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
