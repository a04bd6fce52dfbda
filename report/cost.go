package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Cost is the estimated cost of one CEL rule, on the release of the target where it is highest.
type Cost struct {
	CRD     string `json:"crd"`
	Version string `json:"version"`
	Path    string `json:"path"`
	Rule    string `json:"rule"`
	// Key is messageExpression where Rule is one, and else empty.
	Key    string  `json:"key,omitempty"`
	File   string  `json:"file,omitempty"`
	Line   int     `json:"line,omitempty"`
	Source *Source `json:"source,omitempty"`
	Output string  `json:"output,omitempty"`
	Cost   uint64  `json:"cost"`
	Limit  uint64  `json:"limit"`
	On     string  `json:"on"`
	// MultipliedBy are the lists and maps above the rule, and DependsOn the fields whose size counts.
	MultipliedBy []Bound `json:"multipliedBy,omitempty"`
	DependsOn    []Bound `json:"dependsOn,omitempty"`
	// Cheaper is an equal rule that fits. Keywords say the same with no rule, by the path of their field.
	Cheaper  string                     `json:"cheaper,omitempty"`
	Keywords map[string]json.RawMessage `json:"keywords,omitempty"`
	// Bounds make a rule fit that does not. Those of one schema's rules fit together, and none could be raised alone.
	Bounds []Bound `json:"bounds,omitempty"`
}

// Bound is a field's maxItems, maxProperties or maxLength. Value is nil where it has none.
type Bound struct {
	Path    string `json:"path"`
	Keyword string `json:"keyword"`
	Value   *int64 `json:"value,omitempty"`
}

func (b Bound) String() string {
	if b.Value == nil {
		return fmt.Sprintf("%s (no %s)", b.Path, b.Keyword)
	}
	return fmt.Sprintf("%s (%s %d)", b.Path, b.Keyword, *b.Value)
}

func (b Bound) marker() string {
	field, each := b.Path, ""
	if list, isItem := strings.CutSuffix(b.Path, "[*]"); isItem {
		field, each = list, "items:"
	}
	return fmt.Sprintf("// +kubebuilder:validation:%sM%s=%d   on %s", each, b.Keyword[1:], *b.Value, field)
}

func (c Cost) share() string {
	// Unknown sizes make costs that are huge, and say nothing.
	const meaningless = 1e9
	switch times := float64(c.Cost) / float64(c.Limit); {
	case times > meaningless:
		return "unbounded"
	case times >= 10:
		return fmt.Sprintf("%.0fx", times)
	case times < 0.001:
		return "<0.1%"
	default:
		return fmt.Sprintf("%.1f%%", times*100)
	}
}

func (c Cost) needsRemedy() bool { return c.Cost > c.Limit || c.Bounds != nil }

func (c Cost) place() string {
	return Finding{File: c.File, Line: c.Line, Source: c.Source}.place()
}

func (c Cost) causes() (lines []string) {
	if c.MultipliedBy != nil {
		lines = append(lines, "runs for each of "+strings.Join(distinct(c.MultipliedBy, Bound.String), ", "))
	}
	if c.DependsOn != nil {
		lines = append(lines, "grows with "+strings.Join(distinct(c.DependsOn, Bound.String), ", "))
	}
	return lines
}

// remedies spells each way to make the rule fit, ready to paste.
func (c Cost) remedies() string {
	var text strings.Builder
	patch := func(keywords map[string]string) {
		text.WriteString("  - schema:\n")
		for _, path := range slices.Sorted(maps.Keys(keywords)) {
			fmt.Fprintf(&text, "      %q: %s\n", path, keywords[path])
		}
		fmt.Fprintf(&text, "    crd: %s\n    version: %s\n", c.CRD, c.Version)
	}
	if c.Cheaper != "" {
		fmt.Fprintf(&text, "This says the same, and fits:\n  %s\n", c.Cheaper)
	}
	if c.Keywords != nil {
		text.WriteString("These keywords say the same in the rule's place, at no cost:\n")
		keywords := map[string]string{}
		for path, value := range c.Keywords {
			keywords[path] = string(value)
		}
		patch(keywords)
	}
	if c.Bounds != nil {
		text.WriteString("It fits with these bounds, as a patch:\n")
		keywords := map[string]string{}
		for _, b := range c.Bounds {
			keywords[b.Path] = fmt.Sprintf("{%s: %d}", b.Keyword, *b.Value)
		}
		patch(keywords)
		text.WriteString("or as markers:\n  " + strings.Join(distinct(c.Bounds, Bound.marker), "\n  ") + "\n")
	}
	return cmp.Or(text.String(), "No bound was found that makes it fit: simplify it, or raise the target.")
}

// shownCosts is how many of the rules that fit a report lists without --verbose.
const shownCosts = 10

func (p *page) costText(r *Report) {
	for at, c := range r.Costs {
		if !p.style.Verbose && at >= shownCosts && !c.needsRemedy() {
			continue
		}
		tone := plain
		if c.needsRemedy() {
			tone = red
		}
		p.linef("%s on %s  %s: %s", p.paint(tone, fmt.Sprintf("%9s", c.share())), c.On, p.paint(bold, c.place()), oneLine(joinWords(" ", c.CRD, c.Version, c.Path, c.Key)))
		p.indented("           ", strings.Join(append([]string{clip(strings.Join(strings.Fields(c.Rule), " "), exampleWidth)}, c.causes()...), "\n"))
		if c.needsRemedy() {
			p.indented("           ", c.remedies())
			p.gap()
		}
	}
	// The list has said all about a rule that is too costly by itself.
	others, _ := partition(r.Findings, func(f Finding) bool {
		return !slices.ContainsFunc(r.Costs, func(c Cost) bool { return c.Cost > c.Limit && c.File == f.File && c.Line == f.Line && c.Path == f.Path })
	})
	p.problems(merge(others))
	result := costResult(r.Costs)
	if !p.style.Verbose && len(r.Costs) > max(shownCosts, tally(r.Costs, Cost.needsRemedy)) {
		result += " --verbose lists them all."
	}
	p.conclusion(Failed(r.Findings), result)
}

func costResult(costs []Cost) string {
	if len(costs) == 0 {
		return "No CEL rules."
	}
	if over := tally(costs, Cost.needsRemedy); over > 0 {
		return fmt.Sprintf("%s; %d too costly.", counted(len(costs), "rule"), over)
	}
	return counted(len(costs), "rule") + ", all within the limits."
}

func (p *page) costMarkdown(r *Report) {
	p.linef("%s", costResult(r.Costs))
	var rows [][]string
	for _, c := range r.Costs {
		rows = append(rows, []string{mdText(c.share()), c.On, mdCode(c.place()), mdCode(c.Path), mdCode(clip(c.Rule, exampleWidth)), mdText(strings.Join(c.causes(), "; "))})
	}
	p.mdTable([]string{"Of the limit", "On", "Where", "Field", "Rule", "Why"}, rows)
	p.mdProblems(merge(r.Findings))
}
