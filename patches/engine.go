package patches

import (
	"github.com/crdpatch/crdpatch/internal/cel"
)

// Engine lowers and checks CRDs. It is safe for concurrent use, and compiles each
// distinct CEL rule once, so share one among all CRDs and targets.
type Engine struct {
	cel *cel.Engine
}

// NewEngine returns an engine with empty caches.
func NewEngine() *Engine { return &Engine{cel: cel.New()} }
