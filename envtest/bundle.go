package envtest

import (
	"context"

	"github.com/crdpatch/crdpatch/internal/pipeline"
)

// addBundleExamples takes the alm-examples of each bundle among the output's targets as valid samples.
func (e *evidence) addBundleExamples(ctx context.Context) {
	objects, err := pipeline.BundleExamples(ctx, e.config, e.output, pipeline.Options(e.Build))
	e.errs = append(e.errs, err)
	if len(objects) > 0 {
		// They may all be of other operators' kinds.
		set := &sampleSet{input: input{path: objects[0].File(), isOptional: true}, valid: true, objects: objects}
		e.samples, e.shelf.samples = append(e.samples, set), append(e.shelf.samples, set)
	}
}
