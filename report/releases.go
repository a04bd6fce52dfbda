package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// minorOf reads the release of a server or a verdict, which a report holds as text. It is 0 for any other text.
func minorOf(version string) compat.Version {
	minor, _ := compat.ParseVersion(version)
	return minor
}

// releasesOf spells the releases on which any of the findings holds.
func releasesOf(findings []Finding) string {
	var versions []compat.Version
	isOpen := false
	for _, f := range findings {
		for _, target := range f.Releases {
			versions, isOpen = append(append(versions, target.From), target.Versions()...), isOpen || target.Open
		}
	}
	if versions == nil {
		// A report that was read from JSON has the text alone.
		return strings.Join(distinct(findings, func(f Finding) string { return f.Target }), ", ")
	}
	slices.Sort(versions)
	text := compat.Spell(slices.Compact(versions))
	if isOpen {
		return strings.TrimSuffix(text, ".."+compat.Newest.String()) + ".."
	}
	return text
}

// joinMinors spells the minors of some servers as ranges.
func joinMinors(versions []string) string {
	var minors []compat.Version
	for _, version := range versions {
		if minor := minorOf(version); minor != 0 {
			minors = append(minors, minor)
		}
	}
	slices.Sort(minors)
	return compat.Spell(slices.Compact(minors))
}

// listServers names a few servers in full, and many by their minors.
func listServers(versions []string) string {
	if len(versions) > 3 {
		return joinMinors(versions)
	}
	return strings.Join(slices.SortedStableFunc(slices.Values(versions), byMinor), ", ")
}

func byMinor(a, b string) int { return cmp.Compare(minorOf(a), minorOf(b)) }

// verdictRun is a run of releases that treat a CRD alike.
type verdictRun struct {
	compat.Target
	verdict Verdict
}

func (c CRD) runs() []verdictRun {
	var runs []verdictRun
	for _, version := range slices.SortedFunc(maps.Keys(c.Versions), byMinor) {
		if last := len(runs) - 1; last >= 0 && runs[last].verdict == c.Versions[version] {
			runs[last].To = minorOf(version)
		} else {
			runs = append(runs, verdictRun{compat.Only(minorOf(version)), c.Versions[version]})
		}
	}
	return runs
}

// releases spells the releases that give the verdict.
func (c CRD) releases(verdict Verdict) string {
	runs, _ := partition(c.runs(), func(run verdictRun) bool { return run.verdict == verdict })
	return strings.Join(distinct(runs, verdictRun.String), ", ")
}
