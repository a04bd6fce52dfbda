package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Above this many servers, a column is headed 25, not 1.25, so that the grid fits a terminal.
const wideColumns = 8

// grid is the results of one output: a row for each CRD, a column for each server.
type grid struct {
	output  string
	crds    []string
	servers []Server
}

func gridsOf(servers []Server) []grid {
	var grids []grid
	for _, own := range groupBy(servers, func(s Server) string { return s.Output }) {
		slices.SortStableFunc(own, func(a, b Server) int { return byMinor(a.Version, b.Version) })
		names := map[string]Result{}
		for _, s := range own {
			maps.Copy(names, s.CRDs)
		}
		crds := slices.SortedFunc(maps.Keys(names), func(a, b string) int {
			return cmp.Or(cmp.Compare(groupOf(a), groupOf(b)), cmp.Compare(a, b))
		})
		grids = append(grids, grid{own[0].Output, crds, own})
	}
	return grids
}

func groupOf(crd string) string {
	_, group, _ := strings.Cut(crd, ".")
	return group
}

func (s Server) heading(prefix string) string {
	if minor := minorOf(s.Version); minor != 0 {
		return prefix + strconv.Itoa(int(minor))
	}
	return s.Version
}

// mark is the cell of a CRD. It is blank where the server's variant does not have the CRD.
func (s Server) mark(crd string) cell {
	switch result := s.CRDs[crd]; {
	case result == Passed:
		return cell{green, "✓"}
	case result == FailedResult:
		return cell{red, "✗"}
	case result == NotTried || s.Result == NotTried:
		return cell{faint, "-"}
	}
	return cell{}
}

func (r Result) colour() colour {
	switch r {
	case Passed:
		return green
	case FailedResult:
		return red
	default:
		return yellow
	}
}

func (s Samples) String() string {
	if s == (Samples{}) {
		return ""
	}
	return fmt.Sprintf("samples: %d valid, %d invalid, %d skipped", s.Valid, s.Invalid, s.Skipped)
}

// story says what the server did beyond installs and samples.
func (s Server) story(separator string) string {
	texts := []string{s.Tests.summary("tests"), s.Generated.summary("generated cases")}
	if s.Conversions > 0 {
		texts = append(texts, "conversions: "+counted(s.Conversions, "object")+" there and back")
	}
	for _, u := range s.Upgrades {
		texts = append(texts, fmt.Sprintf("upgrade from %s: %s, %s", oneLine(u.From), counted(u.CRDs, "CRD"), counted(u.Objects, "object")))
	}
	return joinWords(separator, texts...)
}

func (t *Tests) summary(name string) string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%s: %d passed, %d failed, %d excused", name, t.Passed, t.Failed, t.Excused)
}

// refusals says, with Verbose, why each invalid sample was refused.
func (p *page) refusals(servers []Server) {
	var notes []Finding
	for _, s := range servers {
		for _, r := range s.Refusals {
			notes = append(notes, Finding{Rule: "refused", File: r.File, Line: r.Line, Message: r.Message, Server: s.Version})
		}
	}
	if p.style.Verbose && len(notes) > 0 {
		p.heading("Why the invalid samples were refused")
		for _, e := range merge(notes) {
			p.linef("%s: %s %s", p.paint(bold, e.place()), oneLine(e.Message), p.paint(faint, e.scope()))
		}
	}
}

func (s Server) variant() string {
	if s.Target == "" {
		return ""
	}
	return "built for " + s.Target
}

func (p *page) verifyText(r *Report) {
	entries := merge(r.Findings)
	p.refusals(r.Servers)
	p.coverageText(r.Coverage)
	p.problems(entries)
	for _, g := range gridsOf(r.Servers) {
		p.gap()
		if g.output != "" {
			p.heading("Output " + g.output)
		}
		p.grid(g)
		p.gap()
		p.trials(g.servers)
	}
	incomplete := tally(r.Servers, func(s Server) bool { return s.Result == Passed }) == 0
	p.conclusion(Failed(r.Findings) || incomplete, joinWords(" ", verifyResult(r.Servers), problemCount(entries)))
}

func (p *page) grid(g grid) {
	if len(g.crds) == 0 {
		return
	}
	corner, prefix, space := "Kubernetes", "1.", 2
	if len(g.servers) > wideColumns {
		corner, prefix, space = "Kubernetes 1.x", "", 1
	}
	plural := func(crd string) string { return "  " + strings.TrimSuffix(crd, "."+groupOf(crd)) }
	first := width(corner)
	for _, crd := range g.crds {
		first = max(first, width(plural(crd)))
	}
	row := func(name string, cellOf func(Server) cell) {
		line := oneLine(name) + strings.Repeat(" ", first-width(name))
		for _, s := range g.servers {
			c := cellOf(s)
			line += strings.Repeat(" ", max(space+width(s.heading(prefix))-width(c.text), 1)) + p.paint(c.colour, c.text)
		}
		p.linef("%s", line)
	}
	row(corner, func(s Server) cell { return cell{bold, s.heading(prefix)} })
	for _, crds := range groupBy(g.crds, groupOf) {
		p.linef("%s", p.paint(faint, groupOf(crds[0])))
		for _, crd := range crds {
			row(plural(crd), func(s Server) cell { return s.mark(crd) })
		}
	}
}

// trials says what each server was and did. Many servers with the same story share a line.
func (p *page) trials(servers []Server) {
	alike := groupBy(servers, func(s Server) string {
		own := ""
		if p.style.Verbose || len(servers) <= wideColumns {
			own = s.Version
		}
		return fmt.Sprint(own, 0, s.Result, 0, s.Source, 0, s.Target, 0, s.Message, s.Samples, s.story("\n"))
	})
	rows := make([][]cell, len(alike))
	for at, same := range alike {
		s := same[0]
		versions := s.Version
		if len(same) > 1 {
			versions = joinMinors(distinct(same, func(s Server) string { return s.Version }))
		}
		rows[at] = []cell{
			{s.Result.colour(), string(s.Result)}, {bold, versions}, {plain, s.Source},
			{plain, s.variant()}, {plain, s.Samples.String()},
		}
	}
	for at, line := range p.align(rows) {
		p.linef("%s", line)
		p.indented("  ", joinWords("\n", alike[at][0].Message, alike[at][0].story("\n")))
	}
}

func verifyResult(servers []Server) string {
	var counts []string
	for _, result := range []Result{Passed, FailedResult, NotTried} {
		if n := tally(servers, func(s Server) bool { return s.Result == result }); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(result), "-", " ")))
		}
	}
	subject := "Servers: "
	if len(distinct(servers, func(s Server) string { return s.Version })) < len(servers) {
		subject = "Trials: " // a server tried several outputs
	}
	return subject + cmp.Or(strings.Join(counts, ", "), "none tried") + "."
}

func (p *page) verifyMarkdown(r *Report) {
	entries := merge(r.Findings)
	p.linef("%s", joinWords(" ", verifyResult(r.Servers), problemCount(entries)))
	for _, g := range gridsOf(r.Servers) {
		if g.output != "" {
			p.mdHeading("Output " + g.output)
		}
		header := []string{"CRD"}
		var trials [][]string
		for _, s := range g.servers {
			header = append(header, mdText(s.heading("1.")))
			trials = append(trials, []string{
				mdText(s.Version), mdText(s.Source), mdText(s.Target), mdText(joinWords("; ", joinWords(": ", string(s.Result), s.Message), s.story("; "))),
				strconv.Itoa(s.Samples.Valid), strconv.Itoa(s.Samples.Invalid), strconv.Itoa(s.Samples.Skipped),
			})
		}
		rows := make([][]string, len(g.crds))
		for at, crd := range g.crds {
			rows[at] = []string{mdCode(crd)}
			for _, s := range g.servers {
				rows[at] = append(rows[at], s.mark(crd).text)
			}
		}
		p.mdTable(header, rows)
		p.mdTable([]string{"Server", "Source", "Built for", "Result", "Valid samples", "Invalid samples", "Skipped"}, trials)
	}
	p.coverageMarkdown(r.Coverage)
	p.mdProblems(entries)
}
