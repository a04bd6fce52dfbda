package sample

import (
	"context"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// New is the old form of NewSearch.
func New(validator *apiserver.Validator, examples ...map[string]any) *Search {
	return NewSearch(context.TODO(), validator, Options{Examples: examples})
}

// Work gives way to Options.MaxWork.
func (s *Search) Work() int { return s.work }
