package scaffold

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// tryGenerating returns the CRDs that the config will generate, or else those that the project has.
// A Makefile can hide an option or a path from init, so it says where the two differ.
func (p *plan) tryGenerating(ctx context.Context, at int) []*manifest.Object {
	folder, existing := p.folders[at], p.folders[at].crds
	loaded, err := p.load(p.render())
	if err != nil {
		return existing // Init reports it
	}
	generated, err := source.Read(ctx, folder.packages, source.Options{Dir: p.dir, ControllerGen: loaded.Outputs[at].ControllerGen})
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
			folder.path, strings.TrimSpace(first.CRD+" "+first.Path), first.Message)
	}
	return generated
}

// tryGoTypes keeps packages that do not load out of the config, where they would end each check.
func (p *plan) tryGoTypes(ctx context.Context) {
	if p.Packages == nil {
		return
	}
	loaded, err := p.load(p.render())
	if err == nil {
		_, err = source.Read(ctx, p.Packages, source.Options{Dir: p.dir, ControllerGen: loaded.Top.ControllerGen})
	}
	p.hasGoTypes = err == nil
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		p.note("goTypes is commented out, since the API packages could not be read: %s", cause)
	}
}

// noteLosses says what the target will take from the committed CRDs, which the first build writes over.
func (p *plan) noteLosses(folder *crdFolder, generated []*manifest.Object) {
	if len(p.targets) != 1 {
		return
	}
	target, _, err := compat.ParseTarget(p.targets[0])
	if err != nil {
		p.note("The first build will lower %s in place, for %s. See `crdpatch build --check` first.", folder.path, p.targets[0])
		return
	}
	var losses []string
	engine := patches.NewEngine()
	for _, object := range generated {
		for _, f := range engine.Lower(object.Clone(), target, nil) {
			if f.Effect == report.Weakened {
				losses = append(losses, fmt.Sprintf("%s: %s (%s)", strings.TrimSuffix(strings.TrimSpace(f.CRD+" "+f.Path), " ."), f.Message, f.Rule))
			}
		}
	}
	if len(losses) > 0 {
		p.note("The target %s takes from the committed files in %s at the first build:\n  %s\n  To keep them whole, set `target: null` on its output, and add an output for the target.",
			target, folder.path, strings.ReplaceAll(strings.TrimSpace(excerpt.Lines(strings.Join(losses, "\n"), lossesToName)), "\n", "\n  "))
	}
}

const lossesToName = 5
