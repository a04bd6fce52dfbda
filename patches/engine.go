package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/report"
)

// Engine lowers and checks CRDs. It is safe for concurrent use, and compiles each
// distinct CEL rule once, so share one among all CRDs and targets.
type Engine struct {
	cel         *cel.Engine
	definitions *apiserver.Definitions
	// covers is nil unless something may be left in place. See Leaving.
	covers func(*report.Finding) bool
}

// NewEngine returns an engine with empty caches.
func NewEngine() *Engine { return &Engine{cel: cel.New(), definitions: &apiserver.Definitions{}} }

// Leaving returns an engine that leaves in place what the target's servers only drop and its kubectl
// takes, wherever covers accepts the finding about it. That finding is then a note, and Allowed.
// The two engines share their caches.
func (e *Engine) Leaving(covers func(*report.Finding) bool) *Engine {
	return &Engine{cel: e.cel, definitions: e.definitions, covers: covers}
}

// leaves reports whether a use of the feature stays, and if so turns its finding into the note.
func (e *Engine) leaves(feature compat.Feature, target compat.Target, finding *report.Finding) bool {
	hurts := func(v compat.Version) bool { return feature.On(v, compat.V1) != compat.Works && !feature.IsGated(v) }
	if e.covers == nil || feature == "" || target.IsZero() || slices.ContainsFunc(target.Versions(), hurts) || !e.covers(finding) {
		return false
	}
	finding.Severity, finding.Allowed, finding.Hint = report.SeverityInfo, true, ""
	finding.Message = "left in place, as crdpatch.yaml asks: " + finding.Message
	finding.Impact = report.Serving
	if feature == compat.CEL {
		finding.Impact = report.Validation
	}
	return true
}
