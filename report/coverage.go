package report

import (
	"fmt"
	"strings"

	"github.com/crdpatch/crdpatch/internal/excerpt"
)

// Coverage says whether the cases of a run exercised one constraint of a schema.
type Coverage struct {
	CRD     string `json:"crd"`
	Version string `json:"version"`
	Path    string `json:"path"`
	Keyword string `json:"keyword"`
	// Rule is the expression, where Keyword is x-kubernetes-validations.
	Rule   string  `json:"rule,omitempty"`
	File   string  `json:"file,omitempty"`
	Line   int     `json:"line,omitempty"`
	Source *Source `json:"source,omitempty"`
	// Output is the first of the config's outputs that has the constraint.
	Output string `json:"output,omitempty"`
	// Accepted is set when some case met the constraint, and Refused when some case broke it.
	Accepted bool `json:"accepted"`
	Refused  bool `json:"refused"`
	// Branches is set for a rule.
	Branches *Branches `json:"branches,omitempty"`
}

// Branches counts the operands of a rule's &&, ||, ? : and comparisons of booleans, and those that some case showed to decide it.
type Branches struct {
	Decided int `json:"decided"`
	Total   int `json:"total"`
}

func (c Coverage) isComplete() bool {
	return c.isCovered() && (c.Branches == nil || c.Branches.Decided == c.Branches.Total)
}

func (c Coverage) isCovered() bool { return c.Accepted && c.Refused }

// gap says what no case did to the constraint.
func (c Coverage) gap() string {
	what := c.Keyword
	if c.Rule != "" {
		what = "the rule " + excerpt.Start(strings.Join(strings.Fields(c.Rule), " "), 80)
	}
	switch {
	case c.isCovered():
		return fmt.Sprintf("cases decided only %d of %d branches of %s", c.Branches.Decided, c.Branches.Total, what)
	case c.Accepted:
		return "no case broke " + what
	case c.Refused:
		return "no case met " + what
	}
	return "no case met or broke " + what
}

func (c Coverage) place() string {
	return Finding{File: c.File, Line: c.Line, Source: c.Source}.place()
}

// figures returns how many of the CEL rules, and of the other constraints, were both met and broken.
func figures(all []Coverage) (rules, keywords string) {
	share := func(own []Coverage, noun string) string {
		if len(own) == 0 {
			return "no " + noun + "s"
		}
		covered := tally(own, Coverage.isCovered)
		return fmt.Sprintf("%d of %s (%d%%)", covered, counted(len(own), noun), 100*covered/len(own))
	}
	ofRules, others := partition(all, func(c Coverage) bool { return c.Rule != "" })
	return share(ofRules, "CEL rule"), share(others, "other constraint")
}

// branchFigure returns how many of the rules' branches were decided.
func branchFigure(all []Coverage) string {
	var sum Branches
	for _, c := range all {
		if c.Branches != nil {
			sum.Decided, sum.Total = sum.Decided+c.Branches.Decided, sum.Total+c.Branches.Total
		}
	}
	if sum.Total == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d branches decided (%d%%)", sum.Decided, sum.Total, 100*sum.Decided/sum.Total)
}

func (p *page) coverageText(all []Coverage) {
	if len(all) == 0 {
		return
	}
	var rows [][]cell
	for _, own := range groupBy(all, func(c Coverage) string { return c.CRD }) {
		rules, keywords := figures(own)
		rows = append(rows, []cell{{bold, own[0].CRD}, {plain, rules}, {plain, keywords}, {plain, branchFigure(own)}})
		_, gaps := partition(own, Coverage.isComplete)
		if len(gaps) == 0 {
			continue
		}
		p.heading("Not covered in " + own[0].CRD)
		ofRules, others := partition(gaps, func(c Coverage) bool { return c.Rule != "" })
		shown := append(ofRules, others...)
		if !p.style.Verbose {
			shown = shown[:len(ofRules)+min(len(others), screenful)]
		}
		for _, c := range shown {
			p.linef("%s: %s: %s", p.paint(bold, c.place()), oneLine(joinWords(" ", c.Version, Finding{Path: c.Path}.belowRoot())), oneLine(c.gap()))
		}
		if len(shown) < len(gaps) {
			p.linef("%s", p.paint(faint, "... and "+counted(len(gaps)-len(shown), "more constraint")+"; --verbose lists them"))
		}
	}
	p.heading("Both met and broken")
	p.table("  ", rows)
}

func (p *page) coverageMarkdown(all []Coverage) {
	if len(all) == 0 {
		return
	}
	var rows, gaps [][]string
	for _, own := range groupBy(all, func(c Coverage) string { return c.CRD }) {
		rules, keywords := figures(own)
		rows = append(rows, []string{mdCode(own[0].CRD), rules, keywords, branchFigure(own)})
	}
	for _, c := range all {
		if !c.isComplete() && (c.Rule != "" || p.style.Verbose) {
			gaps = append(gaps, []string{mdCode(c.place()), mdCode(c.Path), mdText(c.gap())})
		}
	}
	p.mdHeading("Coverage: both met and broken")
	p.mdTable([]string{"CRD", "Rules", "Keywords", "Branches"}, rows)
	if len(gaps) > 0 {
		p.mdTable([]string{"Where", "Field", "Not covered"}, gaps)
	}
}
