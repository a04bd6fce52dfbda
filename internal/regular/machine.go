package regular

import (
	"encoding/binary"
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// machine is a pattern's deterministic automaton, built as far as it is walked.
type machine struct {
	program *syntax.Prog
	wanted  bool
	// anchored is set when a match can start only at the start of the text.
	anchored bool
	states   []state
	byKey    map[string]int32
}

type state struct {
	// threads are the instructions that wait for the next character.
	threads []uint32
	// previous stands for the last character's class, which ^, $ and \b look at.
	previous     rune
	matchesAtEnd bool
	next         map[rune]int32
}

const (
	// A pattern matches anywhere in the text, so no character leads out of matched.
	matched  int32 = 1
	textEdge rune  = -1
)

func newMachine(pattern string, wanted bool) (*machine, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	m := &machine{program: program, wanted: wanted, anchored: program.StartCond()&syntax.EmptyBeginText != 0, byKey: map[string]int32{}}
	m.intern(nil, textEdge)
	m.states = append(m.states, state{matchesAtEnd: true})
	return m, nil
}

func (m *machine) intern(threads []uint32, previous rune) int32 {
	key := []byte{byte(previous)}
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, known := m.byKey[string(key)]
	if !known {
		s := state{threads: threads, previous: previous, next: map[rune]int32{}}
		_, s.matchesAtEnd = m.advance(s, textEdge)
		id = int32(len(m.states))
		m.states, m.byKey[string(key)] = append(m.states, s), id
	}
	return id
}

func (m *machine) step(from int32, letter rune) int32 {
	if from == matched {
		return matched
	}
	to, known := m.states[from].next[letter]
	if !known {
		to = matched
		if threads, done := m.advance(m.states[from], letter); !done {
			to = m.intern(threads, class(letter))
		}
		m.states[from].next[letter] = to
	}
	return to
}

// hopeless reports whether no further text can give the wanted answer.
func (m *machine) hopeless(id int32) bool {
	if id == matched {
		return !m.wanted
	}
	return m.wanted && m.anchored && len(m.states[id].threads) == 0
}

// advance returns the threads that survive the letter, or that the pattern matched before it.
func (m *machine) advance(s state, letter rune) (threads []uint32, done bool) {
	context := syntax.EmptyOpContext(s.previous, letter)
	seen := make([]bool, len(m.program.Inst))
	for stack := append([]uint32{uint32(m.program.Start)}, s.threads...); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &m.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if inst.MatchRune(letter) {
				threads = append(threads, inst.Out)
			}
		}
	}
	slices.Sort(threads)
	return slices.Compact(threads), false
}

func class(letter rune) rune {
	switch {
	case letter == '\n':
		return letter
	case syntax.IsWordChar(letter):
		return 'a'
	}
	return ' '
}

// readable is tried first, so that the strings found are easy to read.
const readable = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-._/:*@+=,!#$%&()<>?[]^{|}~;'\"`\\ é\t\n"

// alphabet returns one character for each class that the patterns can tell apart.
func alphabet(machines []*machine) []rune {
	// Each range's first character, and the one after its last, reach every class.
	edges := []rune{0, '\n' + 1, unicode.MaxASCII, 0xE000}
	var tests []*syntax.Inst
	distinct := map[string]bool{}
	for _, m := range machines {
		for at := range m.program.Inst {
			inst := &m.program.Inst[at]
			key := fmt.Sprint(inst.Arg, inst.Rune)
			if len(inst.Rune) == 0 || distinct[key] {
				continue
			}
			distinct[key], tests = true, append(tests, inst)
			for _, edge := range inst.Rune {
				edges = append(edges, edge, edge+1)
				for folded := unicode.SimpleFold(edge); folded != edge; folded = unicode.SimpleFold(folded) {
					edges = append(edges, folded, folded+1)
				}
			}
		}
	}
	var letters []rune
	classes := map[string]bool{}
	for _, letter := range append([]rune(readable), edges...) {
		signature := []byte{byte(class(letter))}
		for at, inst := range tests {
			if inst.MatchRune(letter) {
				signature = utf8.AppendRune(signature, rune(at))
			}
		}
		if utf8.ValidRune(letter) && !classes[string(signature)] {
			classes[string(signature)], letters = true, append(letters, letter)
		}
	}
	return letters
}
