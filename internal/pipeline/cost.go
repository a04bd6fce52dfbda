package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/report"
)

// Cost estimates each CEL rule, the costliest first. It takes Options.Inputs as they are, and else
// the config's outputs with their patches, but before lowering.
func Cost(ctx context.Context, options Options) (*report.Report, error) {
	cfg, err := LoadConfig(options)
	if err != nil {
		return nil, err
	}
	p := newProject(cfg, options)
	p.options.AsIs, p.skipsLowering = len(options.Inputs) > 0, true
	result, err := p.build(ctx)
	if err != nil {
		return nil, err
	}
	r, engine := &report.Report{Command: "cost"}, cel.New()
	r.Findings = slices.DeleteFunc(result.Findings, func(f report.Finding) bool { return f.Severity == report.SeverityInfo && f.Effect != "" })
	var subjects []subject
	var rows [][]report.Cost
	for _, out := range result.Outputs {
		for _, variant := range out.Variants {
			for _, d := range crd.Among(variant.Objects) {
				costs, findings := costsOf(engine, d, variant.Target)
				s := subject{engine: p.engine, original: d, output: out.Name, targets: []compat.Target{variant.Target}, isPatched: !p.options.AsIs, findings: findings}
				s.costs = func(fixed crd.Definition) []report.Finding {
					_, left := costsOf(engine, fixed, variant.Target)
					return left
				}
				subjects = append(subjects, s)
				rows = append(rows, costs)
			}
		}
	}
	if err := p.tryFixes(ctx, subjects); err != nil {
		return nil, err
	}
	// Outputs share most of their rules.
	worst := map[[5]string]int{}
	for at, s := range subjects {
		for _, c := range rows[at] {
			cel.KeepTried(&c, s.findings)
			c.Output = s.output
			key := [5]string{c.CRD, c.Version, c.Path, c.Key, c.Rule}
			if known, seen := worst[key]; !seen {
				worst[key], r.Costs = len(r.Costs), append(r.Costs, c)
			} else if c.Cost > r.Costs[known].Cost {
				r.Costs[known] = c
			}
		}
		for _, f := range s.findings {
			f.Output = s.output
			r.Findings = append(r.Findings, f)
		}
	}
	slices.SortStableFunc(r.Costs, func(a, b report.Cost) int { return cmp.Compare(b.Cost, a.Cost) })
	r.Findings = append(r.Findings, p.goFindings()...)
	p.finish(r, report.SeverityError)
	return r, nil
}

func costsOf(engine *cel.Engine, d crd.Definition, target compat.Target) (costs []report.Cost, findings []report.Finding) {
	if !target.IsZero() && compat.CEL.On(target.To, compat.V1) != compat.Works {
		return nil, nil
	}
	for _, version := range d.VersionNames() {
		own, errs := engine.Costs(d.Schema(version), d.HasStatus(version), target)
		for _, c := range own {
			c.CRD, c.Version = d.Name(), version
			costs = append(costs, c)
		}
		for _, f := range errs {
			f.CRD, f.Version = d.Name(), version
			findings = append(findings, f)
		}
	}
	return costs, findings
}
