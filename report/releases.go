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

// targetsIn reads a text such as "1.16..1.17, 1.25..".
func targetsIn(text string) []compat.Target {
	var targets []compat.Target
	for part := range strings.SplitSeq(text, ",") {
		if target, _, err := compat.ParseTarget(part); err == nil && strings.Contains(part, "..") {
			targets = append(targets, target)
		} else if minor := minorOf(strings.TrimSpace(part)); minor != 0 {
			targets = append(targets, compat.Only(minor))
		}
	}
	return targets
}

// joinRanges spells targets with as few ranges as will do.
func joinRanges(texts []string) string {
	var versions []compat.Version
	isOpen := false
	for _, target := range targetsIn(strings.Join(texts, ",")) {
		versions, isOpen = append(append(versions, target.From), target.Versions()...), isOpen || target.Open
	}
	slices.Sort(versions)
	text := compat.Spell(slices.Compact(versions))
	if isOpen {
		return strings.TrimSuffix(text, ".."+compat.Newest.String()) + ".."
	}
	return text
}

// listServers names a few servers in full, and many by their minors.
func listServers(versions []string) string {
	if len(versions) > 3 {
		return joinRanges(versions)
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
