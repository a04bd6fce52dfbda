package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Update is a write that the old CRD accepts and the new one refuses, though both let it be created.
type Update struct {
	// Stored is created first, under the old CRD. Object then replaces it.
	Stored json.RawMessage `json:"stored"`
	Object json.RawMessage `json:"object"`
	// Status is set when Object is written to the status subresource.
	Status bool `json:"status,omitempty"`
}

// NewField is what release notes say of a field that was added.
type NewField struct {
	// Type reads like "list of string". Summary is the first sentence of the description.
	Type, Summary string
}

// difference is a finding of diff, with each API version that it holds for.
type difference struct {
	Finding
	versions []string
	// alike are the same change at other places, and more are other changes that come from its line of Go.
	alike, more []Finding
}

// differences sorts a diff's findings by how much they matter.
type differences struct {
	breaking, unknown, allowed, compatible, docs []difference
	// others are about the run, not about a change.
	others []Finding
}

func differencesOf(findings []Finding) differences {
	var c differences
	findings, c.others = partition(findings, func(f Finding) bool {
		return slices.Contains([]Effect{Breaking, Unknown, Compatible, Docs}, f.Effect)
	})
	for _, same := range groupBy(findings, func(f Finding) [7]string {
		return [7]string{f.CRD, f.Rule, string(f.Effect), f.Path, f.Message, f.because(), f.fate()}
	}) {
		list := map[Effect]*[]difference{Breaking: &c.breaking, Unknown: &c.unknown, Compatible: &c.compatible, Docs: &c.docs}[same[0].Effect]
		if same[0].Allowed && (list == &c.breaking || list == &c.unknown) {
			list = &c.allowed
		}
		*list = append(*list, difference{Finding: same[0], versions: distinct(same, func(f Finding) string { return f.Version })})
	}
	return c
}

func (c differences) summary() string {
	var parts []string
	for _, kind := range []struct {
		name string
		list []difference
	}{{"breaking", c.breaking}, {"unknown", c.unknown}, {"allowed", c.allowed}, {"compatible", c.compatible}, {"in docs", c.docs}} {
		if len(kind.list) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", len(kind.list), kind.name))
		}
	}
	all := slices.Concat(c.breaking, c.unknown, c.allowed, c.compatible, c.docs)
	switch {
	case len(all) == 0 && Failed(c.others):
		return "Nothing was compared."
	case len(all) == 0:
		return "No change in meaning."
	}
	return fmt.Sprintf("%s in %s: %s.", counted(len(all), "change"), counted(len(byCRD(all)), "CRD"), strings.Join(parts, ", "))
}

func byCRD(list []difference) [][]difference {
	return groupBy(list, func(c difference) string { return c.CRD })
}

// byGoLine returns the changes of each CRD. Those from one line of Go are one entry, under the first CRD that has it.
// Changes that differ are only counted where they break nothing, as when a dependency's type gains fields.
func (p *page) byGoLine(list []difference) [][]difference {
	if p.style.Verbose {
		return byCRD(list)
	}
	change := func(c difference) any { return [...]any{c.Rule, c.Message, c.Path[strings.LastIndex(c.Path, ".")+1:]} }
	var folded []difference
	for _, same := range groupBy(list, func(c difference) any {
		switch {
		case c.Source == nil:
			return &c
		case c.Source.IsForeign && c.Hint == "" && (c.Effect == Compatible || c.Effect == Docs):
			return [...]any{c.Source.File, c.Source.Line}
		}
		return [...]any{c.Source.File, c.Source.Line, c.because(), change(c)}
	}) {
		first := same[0]
		for at, kin := range groupBy(same, change) {
			if at > 0 {
				first.more = append(first.more, kin[0].Finding)
				continue
			}
			for _, other := range kin[1:] {
				first.alike = append(first.alike, other.Finding)
			}
		}
		folded = append(folded, first)
	}
	return byCRD(folded)
}

// text says what changed, and what else the entry stands for.
func (c difference) text() string {
	more := ""
	if len(c.more) > 0 {
		more = counted(len(c.more), "more change") + " in the type that " + c.place() + " brings in"
	}
	if others := joinWords("; ", c.elsewhere(c.alike), more); others != "" {
		return c.described() + " (" + others + ")"
	}
	return c.described()
}

// described is the message, and for a new field its type and first sentence.
func (f Finding) described() string {
	if f.NewField == nil {
		return f.Message
	}
	return joinWords(". ", joinWords(", of type ", f.Message, f.NewField.Type), f.NewField.Summary)
}

func (c difference) inVersions() string { return strings.Join(c.versions, ", ") }

// field returns the path, and nothing for the root.
func (c difference) field() string {
	if c.Path == "." {
		return ""
	}
	return c.Path
}

// sample is one object of a proof, and what to do with it.
type sample struct {
	title  string
	object json.RawMessage
}

func (f Finding) samples() []sample {
	switch {
	case len(f.Steps) > 0:
		steps := []sample{{"Create", f.Steps[0]}}
		for _, step := range f.Steps[1:] {
			steps = append(steps, sample{"Update", step})
		}
		return steps
	case f.Effect == "" && f.Server == "" && len(f.Witness) > 0:
		return []sample{{"Such as", f.Witness}}
	case f.Update != nil && f.Update.Status:
		return []sample{{"Accepted before, now refused at /status", f.Update.Object}}
	case f.Update != nil:
		return []sample{{"With this stored", f.Update.Stored}, {"This update was accepted, and is now refused", f.Update.Object}}
	case len(f.Witness) > 0:
		return []sample{{"Accepted before, now refused", f.Witness}}
	}
	return nil
}

// Without --verbose, a CRD shows this many changes that fail nothing, and this much of an object.
const (
	changesOfCRD  = 15
	longestSample = 600
)

// diffText puts what fails the run last.
func (p *page) diffText(r *Report) {
	c := differencesOf(r.Findings)
	if !p.style.Verbose && len(c.docs) > 0 {
		p.heading("Documentation")
		var rows [][]cell
		for _, own := range byCRD(c.docs) {
			rows = append(rows, []cell{{bold, own[0].CRD}, {plain, sumUpDocs(own)}})
		}
		p.table("  ", rows)
	} else {
		p.briefChanges("Documentation", c.docs)
	}
	p.briefChanges("Compatible", c.compatible)
	p.fullChanges("Allowed", c.allowed)
	p.problems(merge(c.others))
	p.fullChanges("Unknown (not proved compatible)", c.unknown)
	p.fullChanges("Breaking", c.breaking)
	p.conclusion(Failed(r.Findings), c.summary())
}

func sumUpDocs(own []difference) string {
	if len(own) > 1 {
		return counted(len(own), "change") + "; --verbose lists them"
	}
	return joinWords(": ", joinWords(" ", own[0].inVersions(), own[0].field()), own[0].Message)
}

func (p *page) briefChanges(title string, list []difference) {
	if len(list) > 0 {
		p.heading(title)
	}
	for _, own := range p.byGoLine(list) {
		p.linef("  %s", p.paint(bold, own[0].CRD))
		hidden := 0
		for at, c := range own {
			if at >= changesOfCRD && !p.style.Verbose && c.Hint == "" {
				hidden++
				continue
			}
			p.linef("    %s %s", oneLine(joinWords(": ", c.field(), c.text())), p.paint(faint, "("+joinWords("; ", c.Rule, c.inVersions())+")"))
			p.indented("      ", c.Hint)
			p.indented("      ", c.because())
		}
		if hidden > 0 {
			p.linef("    %s", p.paint(faint, fmt.Sprintf("... and %d more; --verbose lists them", hidden)))
		}
	}
}

// foldCauses keeps the first of the fields that raise a CRD's minimum version: one upgrade answers all.
func (p *page) foldCauses(own []difference) []difference {
	causes, others := partition(own, func(c difference) bool { return c.Rule == "min-version" })
	if len(causes) <= examplesOfRule || p.style.Verbose {
		return own
	}
	causes[0].Message += "; likewise at " + counted(len(causes)-1, "more place")
	return append(others, causes[0])
}

func (p *page) fullChanges(title string, list []difference) {
	if len(list) > 0 {
		p.heading(title)
	}
	for _, own := range p.byGoLine(list) {
		p.linef("  %s", p.paint(bold, own[0].CRD))
		for _, c := range p.foldCauses(own) {
			p.linef("    %s %s", joinWords(": ", oneLine(c.place()), oneLine(c.field()), p.paint(c.Severity.colour(), c.text())),
				p.paint(faint, "("+joinWords("; ", c.Rule, c.inVersions())+")"))
			p.indented("      ", c.fate())
			if c.Allowed {
				p.indented("      ", c.because())
				continue
			}
			p.indented("      ", c.Hint)
			for _, s := range c.samples() {
				text := []rune(string(s.object))
				if len(text) > longestSample && !p.style.Verbose {
					text = append(text[:longestSample], []rune("... (--verbose shows it whole)")...)
				}
				p.linef("      %s: %s", s.title, oneLine(string(text)))
			}
			if c.Refusal != "" {
				p.linef("      The server says: %s", oneLine(c.Refusal))
			}
		}
	}
}
