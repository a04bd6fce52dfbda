// Package regular reasons about regular expressions. It finds the shortest string that matches some patterns and misses others,
// or proves that there is none. Go's patterns have no back-references, so this is decidable.
package regular

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Query describes a string. Lengths count code points, as minLength and maxLength do.
type Query struct {
	Match, Miss          []string
	MinLength, MaxLength int64
}

// Outcome says how a search ended.
type Outcome uint8

// GaveUp means that the search reached its limit, or that a pattern does not compile.
const (
	GaveUp Outcome = iota
	Found
	None
)

const (
	maxVisits = 20_000
	// A long string passes through a few states at each of its lengths.
	visitsPerLetter = 8
	maxWalked       = 1 << 16
	maxLength       = 1 << 19
)

// visit is a string, held as its last character and the visit before it.
type visit struct {
	states []int32
	length int64
	last   rune
	before *visit
}

// Find walks all the patterns' automata in step, shortest strings first.
func Find(q Query) (string, Outcome) {
	switch {
	case q.MinLength > q.MaxLength:
		return "", None
	case q.MinLength > maxLength:
		return "", GaveUp
	case len(q.Match)+len(q.Miss) == 0:
		return strings.Repeat("a", int(max(q.MinLength, 0))), Found
	}
	var machines []*machine
	for at, pattern := range slices.Concat(q.Match, q.Miss) {
		m, err := newMachine(pattern, at < len(q.Match))
		if err != nil {
			return "", GaveUp
		}
		machines = append(machines, m)
	}
	letters := alphabet(machines)
	queue := []*visit{{states: make([]int32, len(machines))}}
	seen := map[string]bool{}
	states := make([]int32, len(machines))
	var key []byte
	for ; len(queue) > 0; queue = queue[1:] {
		here := queue[0]
		if here.length >= q.MinLength && satisfies(machines, here.states) {
			return here.text(), Found
		}
		if int64(len(seen)) > maxVisits+visitsPerLetter*min(q.MinLength, maxWalked) {
			return "", GaveUp
		}
		if here.length == q.MaxLength {
			continue
		}
		for _, letter := range letters {
			// Past the least length, a longer way to the same states adds nothing.
			key = binary.AppendVarint(key[:0], min(here.length+1, q.MinLength))
			hopeful := true
			for at, m := range machines {
				states[at] = m.step(here.states[at], letter)
				hopeful = hopeful && !m.hopeless(states[at])
				key = binary.AppendVarint(key, int64(states[at]))
			}
			if hopeful && !seen[string(key)] {
				seen[string(key)] = true
				queue = append(queue, &visit{slices.Clone(states), here.length + 1, letter, here})
			}
		}
	}
	return "", None
}

func satisfies(machines []*machine, states []int32) bool {
	for at, m := range machines {
		if m.states[states[at]].matchesAtEnd != m.wanted {
			return false
		}
	}
	return true
}

func (v *visit) text() string {
	text := make([]rune, v.length)
	for ; v.before != nil; v = v.before {
		text[v.length-1] = v.last
	}
	return string(text)
}

// Memo is Find for a caller that asks the same again. The zero value is ready.
type Memo struct{ answers map[string]answer }

type answer struct {
	text    string
	outcome Outcome
}

// Find is the package's Find.
func (m *Memo) Find(q Query) (string, Outcome) {
	key := fmt.Sprintf("%q %q %d %d", q.Match, q.Miss, q.MinLength, q.MaxLength)
	known, ok := m.answers[key]
	if !ok {
		if m.answers == nil {
			m.answers = map[string]answer{}
		}
		known.text, known.outcome = Find(q)
		m.answers[key] = known
	}
	return known.text, known.outcome
}
