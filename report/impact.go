package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Object names the custom resource that a finding of impact is about.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// String spells the object as kubectl's users do: namespace/name.
func (o *Object) String() string { return joinWords("/", o.Namespace, cmp.Or(o.Name, "(no name)")) }

// ObjectCounts are those of impact. Each object of the CRDs is either Judged or NotJudged, for want of a
// conversion webhook. Unaffected counts the judged ones to which the upgrade does nothing.
type ObjectCounts struct {
	Judged     int `json:"judged"`
	Unaffected int `json:"unaffected"`
	NotJudged  int `json:"notJudged"`
}

// PassedOver counts the objects of other kinds that impact met, and the files that held no object.
type PassedOver struct {
	Objects int `json:"objects"`
	Files   int `json:"files"`
}

// namedObjects is how many objects a change names without --verbose.
const namedObjects = 5

// objectGroup is the findings of one change: they differ only in their object and its place.
type objectGroup []*Finding

// groupObjects returns the groups by CRD and field, and the findings that are about no object.
// There may be a hundred thousand findings, so it copies none of the former.
func groupObjects(findings []Finding) (groups []objectGroup, others []Finding) {
	var ofObjects []*Finding
	for at := range findings {
		if f := &findings[at]; f.Object != nil {
			ofObjects = append(ofObjects, f)
		} else {
			others = append(others, *f)
		}
	}
	for _, group := range groupBy(ofObjects, func(f *Finding) [8]string {
		return [8]string{f.CRD, f.Version, f.Path, f.Rule, f.Message, f.Target, string(f.Severity), f.because()}
	}) {
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b objectGroup) int {
		return cmp.Or(cmp.Compare(a[0].CRD, b[0].CRD), cmp.Compare(a[0].Path, b[0].Path))
	})
	return groups, others
}

// shown returns the findings whose objects are named, and the words that stand for the rest.
func (g objectGroup) shown(style Style) (shown objectGroup, more string) {
	if style.Verbose || len(g) <= namedObjects {
		return g, ""
	}
	return g[:namedObjects], fmt.Sprintf("and %d more; --verbose lists them", len(g)-namedObjects)
}

// about returns the rule and version of a change, and its releases where those are not the whole target.
func (g objectGroup) about(r *Report) string {
	var releases string
	if g[0].Target != r.Target {
		releases = "on " + g[0].Target
	}
	return joinWords("; ", g[0].Rule, g[0].Version, releases)
}

// impactSection is the part of a report with findings of one weight.
type impactSection struct {
	title  string
	groups []objectGroup
	others []Finding
}

// impactSections returns those that have findings, the mildest first.
func impactSections(r *Report) (sections []impactSection) {
	titleOf := func(f *Finding) string {
		if f.Allowed {
			return "Allowed"
		}
		return f.Severity.title()
	}
	groups, others := groupObjects(r.Findings)
	for _, title := range []string{"Notes", "Allowed", "Warnings", "Errors"} {
		section := impactSection{title: title}
		section.groups, _ = partition(groups, func(g objectGroup) bool { return titleOf(g[0]) == title })
		section.others, _ = partition(others, func(f Finding) bool { return titleOf(&f) == title })
		if len(section.groups)+len(section.others) > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}

func (p *page) impactText(r *Report) {
	for _, section := range impactSections(r) {
		if p.style.Quiet && section.title != "Errors" {
			continue
		}
		p.heading(section.title)
		p.list("  ", merge(section.others))
		for _, own := range groupBy(section.groups, func(g objectGroup) string { return g[0].CRD }) {
			p.linef("  %s", p.paint(bold, own[0][0].CRD))
			for at, g := range own {
				if at == examplesOfRule && section.title == "Notes" && !p.style.Verbose {
					p.linef("    %s", p.paint(faint, "... and "+counted(len(own)-at, "more note")+"; --verbose lists them"))
					break
				}
				p.objectGroupText(r, g)
			}
		}
	}
	if !p.style.Quiet {
		p.conclusion(Failed(r.Findings) || r.IsPartial, impactSummary(r))
	}
}

func (p *page) objectGroupText(r *Report, g objectGroup) {
	first := g[0]
	p.linef("    %s %s", joinWords(": ", oneLine(first.belowRoot()), p.paint(first.Severity.colour(), first.Message)), p.paint(faint, "("+g.about(r)+")"))
	lead := "      " + counted(len(g), "object") + ": "
	shown, more := g.shown(p.style)
	for _, f := range shown {
		p.linef("%s%s  %s", lead, oneLine(f.Object.String()), p.paint(faint, f.place()))
		lead = strings.Repeat(" ", len(lead))
		p.indented(lead+"  ", cmp.Or(f.Refusal, f.Detail))
	}
	if more != "" {
		p.linef("%s%s", lead, p.paint(faint, "... "+more))
	}
	p.indented("      ", cmp.Or(first.because(), first.Hint))
}

func (p *page) impactMarkdown(r *Report) {
	p.linef("%s", mdText(impactSummary(r)))
	for _, section := range slices.Backward(impactSections(r)) {
		if len(section.others) > 0 {
			p.mdList(section.title, merge(section.others))
		} else {
			p.mdHeading(section.title)
		}
		for _, own := range groupBy(section.groups, func(g objectGroup) string { return g[0].CRD }) {
			p.gap()
			p.linef("#### %s", mdCode(own[0][0].CRD))
			p.gap()
			for _, g := range own {
				p.objectGroupMarkdown(r, g)
			}
		}
	}
}

func (p *page) objectGroupMarkdown(r *Report, g objectGroup) {
	first := g[0]
	p.linef("- %s (%s)", joinWords(": ", mdCode(first.belowRoot()), mdQuoting(first.Message)), mdText(g.about(r)))
	p.linef("  - **%s:**", counted(len(g), "object"))
	shown, more := g.shown(p.style)
	for _, f := range shown {
		p.linef("    - %s", joinWords(": ", joinWords(" at ", mdCode(f.Object.String()), mdCode(f.place())), mdText(cmp.Or(f.Refusal, f.Detail))))
	}
	if more != "" {
		p.linef("    - %s", mdText(more))
	}
	if first.Allowed {
		p.linef("  - %s", mdText(first.because()))
	} else if first.Hint != "" {
		p.linef("  - **What to do:** %s", mdQuoting(first.Hint))
	}
}

func impactSummary(r *Report) string {
	counts := cmp.Or(r.Objects, &ObjectCounts{})
	var sentences []string
	switch affected := counts.Judged - counts.Unaffected; {
	case counts.Judged+counts.NotJudged == 0 && (r.IsPartial || r.Objects == nil):
		return "No object was judged."
	case counts.Judged+counts.NotJudged == 0:
		sentences = []string{"No object of these CRDs was found, so the upgrade on Kubernetes " + r.Target + " affects none."}
	default:
		sentences = []string{fmt.Sprintf("Judged %s for Kubernetes %s: %d affected, %d unaffected.", counted(counts.Judged, "object"), r.Target, affected, counts.Unaffected)}
	}
	if r.IsPartial {
		sentences = append(sentences, "Others could not be read.")
	}
	if counts.NotJudged > 0 {
		sentences = append(sentences, "Not judged, for want of a conversion webhook: "+counted(counts.NotJudged, "object")+".")
	}
	if passed := r.PassedOver; passed != nil && passed.Objects+passed.Files > 0 {
		var parts []string
		if passed.Objects > 0 {
			parts = append(parts, counted(passed.Objects, "object")+" of other kinds")
		}
		if passed.Files > 0 {
			parts = append(parts, counted(passed.Files, "file")+" with no object")
		}
		sentences = append(sentences, "Passed over "+strings.Join(parts, " and ")+".")
	}
	return strings.Join(sentences, " ")
}

// withObjectsNamed returns the report for a format that lists findings one by one. It has the first
// objects of each change, with their names in their messages, and a note that sums the run up.
func (r *Report) withObjectsNamed(style Style) *Report {
	named := *r
	groups, others := groupObjects(r.Findings)
	named.Findings = slices.Concat(others, []Finding{{Rule: "target", Severity: SeverityInfo, Message: impactSummary(r)}})
	for _, g := range groups {
		shown, more := g.shown(style)
		for at, f := range shown {
			own := *f
			own.Message = f.Object.Kind + " " + f.Object.String() + ": " + f.Message
			if at == len(shown)-1 && more != "" {
				own.Message += " (" + more + ")"
			}
			named.Findings = append(named.Findings, own)
		}
	}
	return &named
}
