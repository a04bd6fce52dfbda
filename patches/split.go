package patches

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// loss is a weakened or failed finding, without its reason: a rule that two releases drop
// for different reasons is the same loss.
type loss struct {
	crd, version, path string
	line               int
	impact             report.Impact
}

// Split cuts a target into the fewest ranges in which no release loses more than it would alone.
func (e *Engine) Split(objects []*manifest.Object, target compat.Target) []compat.Target {
	versions := target.Versions()
	losses := make([][]loss, len(versions))
	// Only a context that ends makes it fail.
	_ = parallel.For(context.Background(), len(versions), func(at int) { losses[at] = e.losses(objects, compat.Only(versions[at])) })
	var parts []compat.Target
	for at := 1; at < len(versions); at++ {
		if !slices.Equal(losses[at-1], losses[at]) {
			cut := target.CutAt(versions[at])
			parts, target = append(parts, cut[0].Manifests()...), cut[1]
		}
	}
	return append(parts, target.Manifests()...)
}

func (e *Engine) losses(objects []*manifest.Object, target compat.Target) []loss {
	var losses []loss
	for _, object := range objects {
		if !object.IsCRD() {
			continue
		}
		for _, f := range e.lower(definitionOf(object.Clone()), target).findings {
			if f.Effect == report.Weakened || f.Severity == report.SeverityError {
				losses = append(losses, loss{f.CRD, f.Version, f.Path, f.Line, f.Impact})
			}
		}
	}
	slices.SortFunc(losses, func(a, b loss) int {
		return cmp.Or(cmp.Compare(a.crd, b.crd), cmp.Compare(a.version, b.version), cmp.Compare(a.path, b.path),
			cmp.Compare(a.line, b.line), cmp.Compare(a.impact, b.impact))
	})
	return losses
}
