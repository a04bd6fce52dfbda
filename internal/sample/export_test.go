package sample

import (
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// Judge runs a constraint as the search does.
func (s *Search) Judge(c *schema.Constraint, visit schema.Visit) syntax.Outcome {
	return s.judge(c, visit.Value, visit.Before)
}
