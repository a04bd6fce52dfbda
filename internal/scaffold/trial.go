package scaffold

import (
	"context"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// tryGenerating returns the CRDs that the config will generate, or else those that the project has.
// A Makefile can hide an option or a path from init, so it says where the two differ.
func (p *plan) tryGenerating(ctx context.Context, existing []*manifest.Object) []*manifest.Object {
	loaded, err := p.load(p.render())
	if err != nil {
		return existing // Init reports it
	}
	generated, err := source.Read(ctx, p.inputs, source.Options{Dir: p.dir, ControllerGen: loaded.Top.ControllerGen})
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		p.note("The CRDs could not be generated: %s", cause)
		return existing
	}
	if existing == nil {
		return generated
	}
	changes, _ := diff.Compare(ctx, patches.NewEngine(), existing, generated) // a broken CRD is for build to report
	if changes = slices.DeleteFunc(changes, func(f report.Finding) bool { return f.Effect == report.Docs }); len(changes) > 0 {
		first := changes[0]
		p.note("The first build will change what %s means, as in %s: %s. Check inputs and controllerGen, and see `crdpatch build --check`.",
			p.folder, strings.TrimSpace(first.CRD+" "+first.Path), first.Message)
	}
	return generated
}
