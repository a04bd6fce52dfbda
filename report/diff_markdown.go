package report

import (
	"strings"

	"sigs.k8s.io/yaml"
)

// longestMarkdownSample keeps a few witnesses within the size of a comment on a pull request.
const longestMarkdownSample = 4000

// diffMarkdown writes release notes: what breaks comes first, with what a user must do.
func (p *page) diffMarkdown(r *Report) {
	c := differencesOf(r.Findings)
	p.linef("%s", mdText(c.summary()))
	// An allowance keeps a change from failing the run. Users must still hear of it.
	breaking, unknown := partition(c.allowed, func(each difference) bool { return each.Effect == Breaking })
	p.mdChanges("Breaking changes", append(c.breaking, breaking...))
	p.mdChanges("Changes that may break", append(c.unknown, unknown...))
	p.mdChanges("Compatible changes", c.compatible)
	if p.style.Verbose {
		p.mdChanges("Documentation", c.docs)
	} else if len(c.docs) > 0 {
		p.mdHeading("Documentation")
		for _, own := range byCRD(c.docs) {
			p.linef("- %s: %s", mdCode(own[0].CRD), counted(len(own), "change"))
		}
	}
	p.mdProblems(merge(c.others))
}

func (p *page) mdChanges(title string, list []difference) {
	if len(list) > 0 {
		p.mdHeading(title)
	}
	for _, own := range p.byGoLine(list) {
		p.gap()
		p.linef("#### %s", mdCode(own[0].CRD))
		p.gap()
		for _, c := range p.foldCauses(own) {
			subject := mdCode(c.field())
			if versions := mdText(c.inVersions()); subject != "" && versions != "" {
				subject += " (" + versions + ")"
			} else {
				subject += versions
			}
			p.linef("- %s", joinWords(": ", subject, mdQuoting(c.text())))
			if c.fate() != "" {
				p.linef("  - %s", mdText(c.fate()))
			}
			if c.Hint != "" {
				p.linef("  - **What to do:** %s", mdQuoting(c.Hint))
			}
			if c.because() != "" {
				p.linef("  - %s", mdText(c.because()))
			}
			p.mdSamples(c.Finding)
		}
	}
}

// mdQuoting is mdText that sets the parts in backticks as code.
func mdQuoting(text string) string {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 {
		return mdText(text)
	}
	var line strings.Builder
	for at, part := range parts {
		if at%2 == 1 {
			line.WriteString(mdCode(part))
			continue
		}
		words := strings.TrimLeft(part, " ")
		line.WriteString(part[:len(part)-len(words)] + mdText(words) + words[len(strings.TrimRight(words, " ")):])
	}
	return line.String()
}

func (p *page) mdSamples(f Finding) {
	if len(f.samples()) == 0 {
		return
	}
	inner := &page{style: p.style}
	inner.linef("<details><summary>An example</summary>")
	for _, s := range f.samples() {
		inner.gap()
		text, err := yaml.JSONToYAML(s.object)
		if err != nil || len(text) > longestMarkdownSample && !p.style.Verbose {
			inner.linef("%s: an object of %d bytes, which the JSON report holds.", s.title, len(s.object))
			continue
		}
		inner.linef("%s:", s.title)
		inner.mdFence("yaml", string(text))
	}
	inner.gap()
	if f.Refusal != "" {
		inner.linef("The server says: %s", mdText(f.Refusal))
		inner.gap()
	}
	inner.linef("</details>")
	p.gap()
	p.indented("  ", inner.String())
	p.gap()
}
