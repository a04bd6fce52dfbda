package report

import (
	"fmt"
	"io"
	"strings"
)

// Rule explains a name that findings carry.
type Rule struct {
	Name string `json:"name"`
	// Commands says which commands report it.
	Commands string    `json:"commands"`
	Doc      string    `json:"doc"`
	Features []Feature `json:"features,omitempty"`
}

// Feature is something that a rule looks for, and what the releases do with it.
type Feature struct {
	Name     string    `json:"name"`
	Outcomes []Outcome `json:"outcomes"`
}

// Outcome is what some releases do with a feature.
type Outcome struct {
	Releases string `json:"releases"`
	Outcome  string `json:"outcome"`
}

const proseWidth = 100

// Summary returns the start of the rule's Doc, short enough for a list.
func (r Rule) Summary() string {
	sentence, _, _ := strings.Cut(r.Doc, ". ")
	lines := wrap(strings.TrimSuffix(sentence, "."), proseWidth*7/10)
	if len(lines) > 1 {
		return strings.TrimRight(lines[0], ",:;") + "..."
	}
	return strings.Join(lines, "")
}

// WriteRules prints a list of rules or, in a verbose style, each in full.
func WriteRules(w io.Writer, rules []Rule, format Format, style Style) error {
	p := &page{style: style}
	switch {
	case format == JSON:
		return writeJSON(w, struct {
			Findings []Finding `json:"findings"`
			Rules    []Rule    `json:"rules"`
		}{[]Finding{}, rules})
	case format == Markdown:
		rows := make([][]string, len(rules))
		for at, rule := range rules {
			rows[at] = []string{mdCode(rule.Name), mdText(rule.Commands), mdText(rule.Doc)}
		}
		p.mdTable([]string{"Rule", "Of", "Means"}, rows)
	case format != Text:
		return fmt.Errorf("rules are printed as text, json or markdown, not %s", format)
	case style.Verbose:
		for _, rule := range rules {
			p.rule(rule)
		}
	default:
		p.ruleList(rules)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) ruleList(rules []Rule) {
	for _, own := range groupBy(rules, func(r Rule) string { return r.Commands }) {
		p.heading("Rules of " + own[0].Commands)
		rows := make([][]cell, len(own))
		for at, rule := range own {
			rows[at] = []cell{{bold, rule.Name}, {plain, rule.Summary()}}
		}
		p.table("  ", rows)
	}
	p.gap()
	p.linef("`crdpatch explain RULE` says more.")
}

func (p *page) rule(rule Rule) {
	p.gap()
	p.linef("%s %s", p.paint(bold, rule.Name), p.paint(faint, "(a rule of "+rule.Commands+")"))
	p.indented("  ", strings.Join(wrap(rule.Doc, proseWidth-2), "\n"))
	for _, feature := range rule.Features {
		p.gap()
		p.linef("  %s", oneLine(feature.Name))
		rows := make([][]cell, len(feature.Outcomes))
		for at, o := range feature.Outcomes {
			rows[at] = []cell{{plain, o.Releases}, {plain, o.Outcome}}
		}
		p.table("    ", rows)
	}
}

func wrap(text string, limit int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && width(lines[last])+1+width(word) <= limit {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
