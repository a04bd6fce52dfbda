package report

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// span is a run of Kubernetes minors. A report holds them as text, spelt as targets are.
type span struct{ first, last int }

const openEnd = math.MaxInt32

var minorPattern = regexp.MustCompile(`^v?1\.(\d{1,4})`)

// minorOf reads 25 from 1.25 or v1.25.3.
func minorOf(version string) (int, bool) {
	match := minorPattern.FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return minor, err == nil
}

func parseSpan(text string) (span, bool) {
	from, to, isRange := strings.Cut(text, "..")
	first, ok := minorOf(from)
	switch {
	case !ok || !isRange:
		return span{first, first}, ok
	case to == "":
		return span{first, openEnd}, true
	}
	last, ok := minorOf(to)
	return span{first, last}, ok
}

func (s span) String() string {
	text := "1." + strconv.Itoa(s.first)
	switch s.last {
	case s.first:
		return text
	case openEnd:
		return text + ".."
	}
	return text + "..1." + strconv.Itoa(s.last)
}

// joinRanges spells targets with as few ranges as will do.
func joinRanges(targets []string) string {
	var spans []span
	var texts []string
	for _, target := range targets {
		if s, ok := parseSpan(target); ok && !strings.Contains(target, ",") {
			spans = append(spans, s)
		} else {
			texts = append(texts, target)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for len(spans) > 0 {
		run := spans[0]
		for spans = spans[1:]; len(spans) > 0 && spans[0].first-1 <= run.last; spans = spans[1:] {
			run.last = max(run.last, spans[0].last)
		}
		texts = append(texts, run.String())
	}
	return strings.Join(texts, ", ")
}

// listServers names a few servers in full, and many by their minors.
func listServers(versions []string) string {
	if len(versions) > 3 {
		return joinRanges(versions)
	}
	return strings.Join(slices.SortedStableFunc(slices.Values(versions), byMinor), ", ")
}

func byMinor(a, b string) int {
	first, _ := minorOf(a)
	second, _ := minorOf(b)
	return cmp.Compare(first, second)
}

// verdictRun is a run of releases that treat a CRD alike.
type verdictRun struct {
	span
	verdict Verdict
}

func (c CRD) runs() []verdictRun {
	var runs []verdictRun
	versions := make([]string, 0, len(c.Versions))
	for version := range c.Versions {
		versions = append(versions, version)
	}
	slices.SortFunc(versions, byMinor)
	for _, version := range versions {
		minor, _ := minorOf(version)
		if last := len(runs) - 1; last >= 0 && runs[last].verdict == c.Versions[version] {
			runs[last].last = minor
		} else {
			runs = append(runs, verdictRun{span{minor, minor}, c.Versions[version]})
		}
	}
	return runs
}

// releases spells the releases that give the verdict.
func (c CRD) releases(verdict Verdict) string {
	runs, _ := partition(c.runs(), func(run verdictRun) bool { return run.verdict == verdict })
	return strings.Join(distinct(runs, verdictRun.String), ", ")
}
