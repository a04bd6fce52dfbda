package pipeline

import (
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gotypes"
)

// GoType returns the Go type of one version of an output's CRD, or nil where it is unknown.
func (r *Result) GoType(output string, d crd.Definition, version string) *gotypes.Type {
	if sources := r.project.goSources[output]; sources != nil {
		return gotypes.Of(sources.All(), d, version)
	}
	return nil
}
