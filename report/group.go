package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// entry is a finding, with each variant and server that gave it.
type entry struct {
	Finding
	outputs, servers []string
	releases         string
	// alike are the findings at the other places that it stands for.
	alike []Finding
}

// merge folds the findings that differ only in their variant or server.
func merge(findings []Finding) []entry {
	var entries []entry
	for _, same := range groupBy(findings, func(f Finding) any {
		return [...]any{f.Rule, f.CRD, f.Version, f.Path, f.File, f.Line, f.Message, f.Hint, f.Detail, f.Severity, f.Allowed}
	}) {
		entries = append(entries, entry{
			Finding:  same[0],
			outputs:  distinct(same, func(f Finding) string { return f.Output }),
			releases: releasesOf(same),
			servers:  distinct(same, func(f Finding) string { return f.Server }),
		})
	}
	return entries
}

// scope says where the entry holds: in which outputs, and on which servers or releases.
func (e entry) scope() string {
	var in, on string
	if len(e.outputs) > 0 {
		in = "in " + strings.Join(e.outputs, ", ")
	}
	switch {
	case len(e.servers) > 0:
		on = "on " + listServers(e.servers)
	case e.releases != "" && e.releases != compat.Spell(e.Lacking):
		on = "on " + e.releases
	}
	return joinWords(", ", joinWords(" ", in, on), e.elsewhere(e.alike))
}

// elsewhere names the other places of a finding, where they are few, or else their CRDs.
func (f Finding) elsewhere(others []Finding) string {
	places := distinct(others, func(other Finding) string {
		if other.CRD != f.CRD {
			return joinWords(" ", other.CRD, other.belowRoot())
		}
		if other.Path != f.Path {
			return other.Path
		}
		return other.Version
	})
	crds := distinct(others, func(other Finding) string { return other.CRD })
	slices.Sort(crds)
	switch more := "and at " + counted(len(others), "more place"); {
	case len(others) == 0:
		return ""
	case f.Source == nil || len(places) == 0:
		return more
	case len(places) < examplesOfRule:
		return "also at " + strings.Join(places, " and ")
	case len(crds) > examplesOfRule:
		return more + " in " + counted(len(crds), "CRD")
	default:
		return more + " in " + strings.Join(crds, ", ")
	}
}

// foldByGoLine makes one entry of those that come from one line of Go, in however many fields and CRDs its type is used.
func (p *page) foldByGoLine(entries []entry) (folded []entry) {
	if p.style.Verbose {
		return entries
	}
	// ranks keeps apart the entries that are at one place, and so must say different things.
	ranks := map[any]int{}
	for _, same := range groupBy(entries, func(e entry) any {
		if e.Source == nil {
			return &e
		}
		cause := [...]any{e.Source.File, e.Source.Line, e.Rule, e.Severity, e.Effect, e.because(), e.Keyword, e.Feature, cmp.Or(e.Subject, e.Message)}
		place := [...]any{cause, e.CRD, e.Version, e.Path}
		ranks[place]++
		return [...]any{cause, ranks[place]}
	}) {
		folded = append(folded, fold(same))
	}
	return folded
}

// fold returns the first of the entries, standing for them all.
func fold(same []entry) entry {
	first := same[0]
	for _, other := range same[1:] {
		first.alike = slices.Concat(first.alike, []Finding{other.Finding}, other.alike)
	}
	return first
}

// groupBy keeps the order in which each key first appears.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, seen := index[k]
		if !seen {
			at, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// distinct returns each text once, in order, and leaves out the empty one.
func distinct[T any](items []T, text func(T) string) []string {
	var texts []string
	for _, same := range groupBy(items, text) {
		if t := text(same[0]); t != "" {
			texts = append(texts, t)
		}
	}
	return texts
}

// partition returns the items that pass the test, and the others.
func partition[T any](items []T, test func(T) bool) (pass, others []T) {
	for _, item := range items {
		if test(item) {
			pass = append(pass, item)
		} else {
			others = append(others, item)
		}
	}
	return pass, others
}

func tally[T any](items []T, test func(T) bool) int {
	pass, _ := partition(items, test)
	return len(pass)
}

func isError(f Finding) bool { return f.Severity == SeverityError }

func isNote(f Finding) bool { return f.Severity == SeverityInfo }

func isBaselined(f Finding) bool { return f.Baselined }

func isFault(f Finding) bool { return f.Rule == faultRule }

// counted spells a number with its noun: 1 CRD, 2 CRDs.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// ifAny is counted, and empty for none.
func ifAny(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return counted(n, noun)
}

// bySeverity puts errors first, and keeps the order otherwise.
func bySeverity(entries []entry) []entry {
	order := []Severity{SeverityInfo, SeverityWarning, SeverityError}
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b entry) int {
		return slices.Index(order, b.Severity) - slices.Index(order, a.Severity)
	})
	return entries
}
