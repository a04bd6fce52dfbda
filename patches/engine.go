package patches

import (
	"github.com/crdpatch/crdpatch/patches/internal/celrule"
)

// Engine lowers and checks CRDs. It is safe for concurrent use, and compiles each
// distinct CEL rule once, so share one among all CRDs and targets.
type Engine struct {
	cel *celrule.Engine
}

// NewEngine returns an engine with empty caches.
func NewEngine() *Engine { return &Engine{cel: celrule.New()} }
