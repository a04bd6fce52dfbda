package helm

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// match is the indexes of two lines that are equal.
type match struct{ before, after int }

// section is the lines from start up to end, and what it is known by among its siblings.
type section struct {
	start, end int
	key        string
}

// aligner pairs the lines of two YAML texts by following their indentation. A flat diff of two
// large CRDs gives up, or pairs the lines of different fields.
type aligner struct {
	before, after []string
	matches       []match
}

// alignDocuments returns matches that rise on both sides.
func alignDocuments(before, after []string) []match {
	a := &aligner{before: before, after: after}
	pair(documents(before), documents(after), a.align)
	return a.matches
}

func (a *aligner) align(before, after section) {
	pair(blocks(a.before, before), blocks(a.after, after), func(before, after section) {
		a.matches = append(a.matches, match{before.start, after.start})
		before.start, after.start = before.start+1, after.start+1
		a.align(before, after)
	})
}

// pair visits, in order, the sections that both lists have.
func pair(before, after []section, visit func(before, after section)) {
	keys := func(sections []section) (keys []string) {
		for _, s := range sections {
			keys = append(keys, s.key)
		}
		return keys
	}
	var diffs []lcs.Diff
	if old, next := keys(before), keys(after); !slices.Equal(old, next) {
		diffs = lcs.DiffLines(old, next)
	}
	old, next := 0, 0
	for _, diff := range append(diffs, lcs.Diff{Start: len(before)}) {
		for ; old < diff.Start; old, next = old+1, next+1 {
			visit(before[old], after[next])
		}
		old, next = diff.End, diff.ReplEnd
	}
}

// documents are known by their first name, which is mostly the object's.
func documents(lines []string) (sections []section) {
	for at, line := range lines {
		if at == 0 || line == "---" {
			sections = append(sections, section{start: at})
		}
		last := &sections[len(sections)-1]
		last.end = at + 1
		if last.key == "" && strings.Contains(line, " name: ") {
			last.key = line
		}
	}
	return sections
}

// blocks are known by their first line, and hold the deeper and the blank lines after it.
func blocks(lines []string, within section) (sections []section) {
	depth := 0
	for at := within.start; at < within.end; at++ {
		text := strings.TrimLeft(lines[at], " ")
		if indent := len(lines[at]) - len(text); len(sections) == 0 || indent <= depth && (text != "" || sections[len(sections)-1].key == "") {
			sections, depth = append(sections, section{start: at, key: lines[at]}), indent
		}
		sections[len(sections)-1].end = at + 1
	}
	return sections
}
