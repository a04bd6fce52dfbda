package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/helm"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// buildVariants patches, lowers and sizes the objects for each range of an output.
func (p *project) buildVariants(ctx context.Context, plan *plan, objects []*manifest.Object) ([]Variant, error) {
	edits := edit.NewRun(plan.Patches, edit.Options{Helm: plan.Helm != nil, Validate: p.validatePatched, Check: p.checkEverywhere, Go: p.goSourcesOf(plan.Name).Types()})
	var errs []error
	if plan.Helm != nil {
		var err error
		plan.template, err = helm.NewTemplate(*plan.Helm, plan.Patches, edits)
		errs = append(errs, plan.at("helm", err))
	}
	ranges := p.ranges(plan, objects, edits)
	variants := make([]Variant, len(ranges))
	for at, target := range ranges {
		patched, findings, err := edits.Apply(objects, target.From)
		patched, unknown := p.withoutUnknownKeys(patched)
		variants[at], errs = Variant{Target: target, Objects: patched, Findings: append(findings, p.goErrors(plan.Name)...)}, append(errs, err, unknown)
	}
	if err := errors.Join(append(errs, edits.Unmatched())...); err != nil {
		return nil, err
	}
	for at := range variants {
		for _, object := range variants[at].Objects {
			if p.options.KeepOriginals && object.IsCRD() {
				variants[at].Originals = append(variants[at].Originals, edits.Plain(object))
			}
		}
	}
	if !p.options.AsIs && !p.skipsLowering {
		if err := p.lowerAll(ctx, plan, variants); err != nil {
			return nil, err
		}
	}
	for at := range variants {
		variants[at].finish(plan, edits)
	}
	return variants, nil
}

// validatePatched holds a patched CRD to the form that an input must have, and then to the server's validation.
func (p *project) validatePatched(crd *manifest.Object) []report.Finding {
	unknown, err := source.Check([]*manifest.Object{crd})
	findings := report.FromErrors(report.Split(errors.Join(err, source.Reasons(unknown))))
	if err != nil {
		return findings
	}
	return append(findings, p.engine.Validate(crd)...)
}

func (p *project) checkEverywhere(object *manifest.Object) []report.Finding {
	_, findings := p.engine.Check(object, compat.All())
	return findings
}

// leaving returns an engine that obeys the output's `leave`.
func (p *project) leaving(plan *plan, objects []*manifest.Object) *patches.Engine {
	if len(plan.Leave) == 0 {
		return p.engine
	}
	return p.engine.Leaving(p.allow.List(finding.Leave, plan.Leave, objects).Allow)
}

// ranges cuts an output's targets into those of its variants.
func (p *project) ranges(plan *plan, objects []*manifest.Object, edits *edit.Run) []compat.Target {
	var ranges []compat.Target
	for _, target := range plan.targets {
		if !plan.Split {
			ranges = append(ranges, target.Manifests()...)
			continue
		}
		for _, part := range cutAt(target, edit.Gates(plan.Patches)) {
			// Any error comes up again when the variants are patched.
			if patched, findings, err := edits.Apply(objects, part.From); err != nil || report.Failed(findings) {
				ranges = append(ranges, part.Manifests()...)
			} else {
				ranges = append(ranges, p.leaving(plan, patched).Split(patched, part)...)
			}
		}
	}
	return inOrder(ranges)
}

func cutAt(target compat.Target, gates []compat.Version) []compat.Target {
	parts := []compat.Target{target}
	for _, gate := range slices.Sorted(slices.Values(gates)) {
		last := len(parts) - 1
		parts = append(parts[:last], parts[last].CutAt(gate)...)
	}
	return parts
}

// lowerAll works on every object of every variant at once.
func (p *project) lowerAll(ctx context.Context, plan *plan, variants []Variant) error {
	type task struct {
		variant  *Variant
		engine   *patches.Engine
		siblings []compat.Target
		object   *manifest.Object
		findings []report.Finding
	}
	var tasks []task
	for at := range variants {
		// Lowering a CRD that a patch broke would bury that patch under its echoes.
		if report.Failed(variants[at].Findings) {
			continue
		}
		siblings := slices.Delete(Output{Variants: variants}.ranges(), at, at+1)
		engine := p.leaving(plan, variants[at].Objects)
		for _, object := range variants[at].Objects {
			tasks = append(tasks, task{variant: &variants[at], engine: engine, siblings: siblings, object: object})
		}
	}
	err := parallel.For(ctx, len(tasks), func(at int) {
		t := &tasks[at]
		t.findings = t.engine.Lower(t.object, t.variant.Target, t.siblings)
		if t.variant.Target.IsZero() {
			t.findings = t.engine.Validate(t.object)
		}
		if plan.template != nil {
			plan.template.Keep(t.object)
		}
		if t.object.IsCRD() && !report.Failed(t.findings) {
			t.findings = append(t.findings, fitSize(t.object, plan.Size)...)
		}
	})
	for _, t := range tasks {
		t.variant.Findings = append(t.variant.Findings, t.findings...)
	}
	return err
}

// finish says where the findings belong, and takes Helm's stand-ins out of all that callers see.
func (v *Variant) finish(plan *plan, edits *edit.Run) {
	for at := range v.Findings {
		f := &v.Findings[at]
		f.Output = plan.Name
		f.SetTarget(v.Target)
		if patch, ok := v.patchBehind(*f); ok {
			f.SetHint(fmt.Sprintf("The patch at %s:%d changed this field.", patch.File, patch.Line))
		}
		if plan.template != nil {
			f.CRD, f.Message, f.Hint = edits.PlainText(f.CRD), edits.PlainText(f.Message), edits.PlainText(f.Hint)
		}
	}
	report.Sort(v.Findings)
	if plan.template != nil {
		plan.templated[v.Target], v.Objects = v.Objects, make([]*manifest.Object, len(v.Objects))
		for at, object := range plan.templated[v.Target] {
			v.Objects[at] = edits.Plain(object)
		}
	}
}

// patchBehind returns the last patch to the field that an error of lowering is about.
// What a patch adds to a v1beta1 CRD may be refused only once the CRD is v1.
func (v *Variant) patchBehind(problem report.Finding) (report.Finding, bool) {
	if problem.Severity == report.SeverityError && problem.Rule != finding.Patch && problem.Path != "." {
		for _, f := range slices.Backward(v.Findings) {
			if f.Rule == finding.Patch && f.CRD == problem.CRD && f.Path == problem.Path {
				return f, true
			}
		}
	}
	return report.Finding{}, false
}
