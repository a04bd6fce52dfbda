package pipeline

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// finish completes a report in place: it points at Go source, and fails on warnings where that is asked.
func (p *project) finish(r *report.Report, failOn report.Severity) {
	for at := range r.Findings {
		f := &r.Findings[at]
		if f.Source == nil {
			f.Source = p.sourceOf(f.Output, f.File, f.Line)
			if f.Source != nil {
				narrow(f)
				f.Hint = cmp.Or(f.GoHint, f.Hint)
			}
		}
		if !p.triedFixes {
			f.Fixes = nil
		} else if len(f.Fixes) > 0 {
			f.Hint = strings.TrimSpace(f.Hint + "\n" + f.Fixes[0].Advice("Fix"))
		}
		if cmp.Or(failOn, report.Severity(p.config.FailOn)) == report.SeverityWarning && f.Severity == report.SeverityWarning && !f.Allowed {
			f.Severity = report.SeverityError
		}
	}
	for at, c := range r.Costs {
		r.Costs[at].Source = p.sourceOf(c.Output, c.File, c.Line)
	}
	for at, c := range r.Coverage {
		r.Coverage[at].Source = p.sourceOf(c.Output, c.File, c.Line)
	}
}

func (p *project) goSourcesOf(output string) *source.GoSources {
	if p.goSources[output] == nil {
		p.goSources[output] = &source.GoSources{}
	}
	return p.goSources[output]
}

// origin returns what made a line of one of an output's CRDs. A report on one output need not name it.
func (p *project) origin(output, file string, line int) (_ gosource.Origin, ok bool) {
	sources := p.goSources[output]
	if sources == nil && len(p.goSources) == 1 {
		sources = slices.Collect(maps.Values(p.goSources))[0]
	}
	if sources == nil {
		return gosource.Origin{}, false
	}
	return sources.Origin(file, line)
}

func (p *project) sourceOf(output, file string, line int) *report.Source {
	if origin, ok := p.origin(output, file, line); ok {
		origin.Source.IsForeign = origin.IsForeign
		return &origin.Source
	}
	return nil
}

var (
	ruleStart = regexp.MustCompile("rule=[\"`]")
	word      = regexp.MustCompile(`^\.?\w*`)
)

// narrow marks the part of a rule's marker that the finding is about.
func narrow(f *report.Finding) {
	start := ruleStart.FindStringIndex(f.Source.Text)
	if start == nil {
		return
	}
	rule := f.Source.Text[start[1]:]
	switch call := strings.Index(rule, f.Call+"("); {
	case f.Call != "" && call >= 0:
		f.Source.From, f.Source.To = start[1]+call, start[1]+call+len(f.Call)
	case f.Column > 0 && f.Column <= len(rule) && !strings.Contains(rule[:f.Column], `\`): // an escape in the marker would shift the column
		f.Source.From = start[1] + f.Column - 1
		f.Source.To = f.Source.From + max(len(word.FindString(rule[f.Column-1:])), 1)
	}
}

// goErrors returns what keeps an output's Go packages from giving CRDs for its gates.
func (p *project) goErrors(output string) (errs []report.Finding) {
	for _, generated := range p.goSourcesOf(output).All() {
		for _, f := range generated.Findings {
			f.Output = output
			if f.Severity == report.SeverityError {
				errs = append(errs, f)
			}
		}
	}
	return errs
}

// goFindings returns the warnings about the Go packages that the run has read, each once.
func (p *project) goFindings() (findings []report.Finding) {
	named := map[string]report.Source{}
	outputs := append([]config.Output{p.config.Top}, p.config.Outputs...)
	for _, name := range slices.Sorted(maps.Keys(p.goSources)) {
		for _, generated := range p.goSources[name].All() {
			maps.Copy(named, generated.Gates)
			findings = append(findings, slices.DeleteFunc(slices.Clone(generated.Findings), func(f report.Finding) bool { return f.Severity == report.SeverityError })...)
		}
	}
	var listed []string
	for _, out := range outputs {
		listed = append(listed, out.Gates...)
		for at, gate := range out.Gates {
			if _, isNamed := named[gate]; !isNamed && p.goSources[out.Name] != nil && len(p.goSources[out.Name].All()) > 0 {
				f := report.Finding{Rule: finding.GateUnused, Severity: report.SeverityWarning, Subject: gate, Message: "no marker names the gate " + gate, Hint: edit.Suggest(gate, slices.Sorted(maps.Keys(named)))}
				node := out.Source.Get("gates")
				if node.Is(manifest.List) {
					node = node.Items()[at]
				}
				f.File, f.Line = node.Position()
				findings = append(findings, f)
			}
		}
	}
	for gate, source := range named {
		if !slices.Contains(listed, gate) {
			findings = append(findings, report.Finding{
				Rule: finding.GateUnused, Severity: report.SeverityWarning, File: source.File, Line: source.Line, Source: &source, Subject: gate,
				Message: "no output turns the gate " + gate + " on", Hint: "List it under an output's gates in crdpatch.yaml.",
			})
		}
	}
	report.Sort(findings)
	return slices.CompactFunc(findings, func(a, b report.Finding) bool { return a.File == b.File && a.Line == b.Line && a.ID() == b.ID() })
}
