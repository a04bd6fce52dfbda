package helm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// piece is a line of a template, or the lines of one of the user's conditions, which must not be parted.
type piece struct {
	text string
	// first and last are the indexes of the bodies that have it.
	first, last int
}

// branched returns one template that renders as bodies[n] from the release since[n] on.
// It holds once each line that neighbouring bodies share.
func branched(bodies []string, since []compat.Version) string {
	if len(bodies) == 1 {
		return bodies[0]
	}
	var lines []string
	// An action that opens with {{- takes the line break before it, and must take no more.
	action := func(text string) {
		if last := len(lines) - 1; last >= 0 && (lines[last] == "" || strings.TrimRight(lines[last], " \t\r") != lines[last]) {
			lines[last] += `{{ "" }}`
		}
		lines = append(lines, "{{- "+text+" }}")
	}
	// taken has the bodies that the open chain of if and else has served.
	var taken []int
	for _, run := range runs(merge(bodies)) {
		var own []int
		for body := run.first; body <= run.last; body++ {
			own = append(own, body)
		}
		if slices.ContainsFunc(own, func(body int) bool { return slices.Contains(taken, body) }) {
			action("end")
			taken = nil
		}
		switch {
		case len(own) == len(bodies):
			own = nil
		case len(taken) == 0:
			action("if " + releases(since, run))
		case len(taken)+len(own) == len(bodies):
			action("else")
		default:
			action("else if " + releases(since, run))
		}
		taken, lines = append(taken, own...), append(lines, strings.Split(run.text, "\n")...)
	}
	if len(taken) > 0 {
		action("end")
	}
	return strings.Join(lines, "\n") + "\n"
}

func releases(since []compat.Version, p piece) string {
	// Without the -0, a provider's v1.29.4-eks-1a2b is a pre-release that matches nothing.
	var bounds []string
	if p.first > 0 {
		bounds = append(bounds, fmt.Sprintf(">=%s.0-0", since[p.first]))
	}
	if p.last+1 < len(since) {
		bounds = append(bounds, fmt.Sprintf("<%s.0-0", since[p.last+1]))
	}
	return fmt.Sprintf("semverCompare %q .Capabilities.KubeVersion.Version", strings.Join(bounds, " "))
}

// runs joins neighbours that the same bodies have.
func runs(pieces []piece) (joined []piece) {
	for len(pieces) > 0 {
		run, texts := pieces[0], []string(nil)
		for ; len(pieces) > 0 && pieces[0].first == run.first && pieces[0].last == run.last; pieces = pieces[1:] {
			texts = append(texts, pieces[0].text)
		}
		run.text = strings.Join(texts, "\n")
		joined = append(joined, run)
	}
	return joined
}

// merge returns the pieces of all bodies, in an order that suits each. New pieces go before those that they replace.
func merge(bodies []string) (merged []piece) {
	var before []string
	for at, body := range bodies {
		after := split(body)
		var next []piece
		// old and added count the pieces of before and after that are placed.
		old, added := 0, 0
		for _, same := range append(alignDocuments(before, after), match{len(before), len(after)}) {
			for ; added < same.after; added++ {
				next = append(next, piece{after[added], at, at})
			}
			for ; len(merged) > 0 && old <= same.before; merged = merged[1:] {
				p := merged[0]
				if p.last == at-1 {
					if old == same.before {
						p.last = at
					}
					old++
				}
				next = append(next, p)
			}
			added++
		}
		merged, before = next, after
	}
	return merged
}

func split(body string) (pieces []string) {
	isOpen := false
	for line := range strings.Lines(body) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if isOpen {
			pieces[len(pieces)-1] += "\n" + line
		} else {
			pieces = append(pieces, line)
		}
		// Only marks start a line so: any other {{ is escaped, or has lost its trim marker.
		if action, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "{{- "); ok {
			isOpen = action != "end }}" && (isOpen || strings.HasPrefix(action, "if ") || strings.HasPrefix(action, "with "))
		}
	}
	return pieces
}
