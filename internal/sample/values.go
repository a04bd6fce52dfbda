package sample

import (
	"github.com/crdpatch/crdpatch/internal/schema"
)

// Values returns a few small values that a field accepts by itself, all different.
func (s *Search) Values(field *schema.Schema) (values []any) {
	const count = 4
	seen := map[string]bool{}
	for n := range count {
		value := s.nth(field, n, nil)
		if key := schema.Spell(value); !seen[key] && field.Accepts(value) {
			seen[key], values = true, append(values, value)
		}
	}
	return values
}
