package manifest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Pattern is a Path that may hold wildcards: * within a name, and ** for any number of steps.
type Pattern struct {
	text  string
	steps []patternStep
}

type patternStep struct {
	Step
	// parts are the pieces of Name around each *, and nil for a literal name.
	parts []string
	// deep is **.
	deep bool
}

// progress has bit N set when the steps so far can have used up N steps of the pattern.
type progress uint64

const maxPatternSteps = 63

// ParsePattern reads a field path with wildcards, such as **.ports[*].protocol.
func ParsePattern(text string) (Pattern, error) {
	steps, err := parseSteps(text, false)
	if err == nil && len(steps) > maxPatternSteps {
		err = fmt.Errorf("it has more than %d steps", maxPatternSteps)
	}
	if err != nil {
		return Pattern{}, fmt.Errorf("%q is not a field path: %w", text, err)
	}
	return Pattern{text: text, steps: steps}, nil
}

// ParsePath reads what Path.String wrote.
func ParsePath(text string) (Path, error) {
	steps, err := parseSteps(text, true)
	if err != nil {
		return nil, fmt.Errorf("%q is not a field path: %w", text, err)
	}
	var path Path
	for _, step := range steps {
		if step.deep || step.parts != nil {
			return nil, fmt.Errorf("%q has a wildcard, where one field is needed", text)
		}
		path = append(path, step.Step)
	}
	return path, nil
}

func parseSteps(text string, takesItems bool) ([]patternStep, error) {
	if text == "" {
		return nil, errors.New(`it is empty; the root is "."`)
	}
	// JSONPath habits put a dot first.
	rest := strings.TrimPrefix(text, ".")
	var steps []patternStep
	for rest != "" {
		var step patternStep
		var err error
		switch {
		case rest[0] == '[':
			step, rest, err = parseBrackets(rest, takesItems)
		case len(steps) == 0:
			step, rest, err = parseName(rest)
		case strings.HasPrefix(rest, `.["`):
			step, rest, err = parseBrackets(rest[1:], takesItems)
		case rest[0] == '.':
			step, rest, err = parseName(rest[1:])
		default:
			err = fmt.Errorf("a dot is missing before %q", rest)
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func parseBrackets(text string, takesItems bool) (step patternStep, rest string, err error) {
	if rest, ok := strings.CutPrefix(text, "[*]"); ok {
		return patternStep{Step: Step{Each: true}}, rest, nil
	}
	digits, after, closed := strings.Cut(text[1:], "]")
	if index, err := strconv.ParseUint(digits, 10, 31); err == nil && closed && takesItems {
		return patternStep{Step: Step{IsItem: true, Index: int(index)}}, after, nil
	}
	if quoted, err := strconv.QuotedPrefix(text[1:]); err == nil && quoted[0] == '"' {
		if rest, closed := strings.CutPrefix(text[1+len(quoted):], "]"); closed {
			step.Name, err = strconv.Unquote(quoted)
			return step, rest, err
		}
	}
	return step, "", errors.New(`brackets hold * for every item, or a "quoted" name`)
}

func parseName(text string) (step patternStep, rest string, err error) {
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	step.Name, rest = text[:end], text[end:]
	switch {
	case step.Name == "":
		err = errors.New("a name is missing after a dot")
	case step.Name == "**":
		step.deep = true
	case strings.Contains(step.Name, "**"):
		err = errors.New("** is a step of its own, as in spec.**.name")
	case strings.ContainsAny(step.Name, `]"`) || strings.ContainsFunc(step.Name, unicode.IsSpace):
		err = fmt.Errorf("write the name %s as [%q]", step.Name, step.Name)
	case strings.Contains(step.Name, "*"):
		step.parts = strings.Split(step.Name, "*")
	}
	return step, rest, err
}

// UnmarshalText is ParsePattern, for decoders.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePattern(string(text))
	return err
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

// Match reports whether the pattern names the field.
func (p Pattern) Match(path Path) bool {
	at := p.start()
	for _, step := range path {
		at = p.advance(at, step)
	}
	return p.done(at)
}

// Covers reports whether the pattern names the field, or one that holds it.
func (p Pattern) Covers(path Path) bool {
	at := p.start()
	for _, step := range path {
		if p.done(at) {
			return true
		}
		at = p.advance(at, step)
	}
	return p.done(at)
}

// Fields returns each schema at or below root whose field the pattern names, parents first.
// Those in branches are among them. It does not enter parts that cannot match.
func (p Pattern) Fields(root *Node) []*Field {
	type level struct {
		field *Field
		at    progress
	}
	var fields []*Field
	above := []level{{at: p.start()}}
	Walk(root, func(field *Field) bool {
		for above[len(above)-1].field != field.Parent {
			above = above[:len(above)-1]
		}
		at := above[len(above)-1].at
		if field.Via != ViaRoot && field.Via != ViaBranch {
			at = p.advance(at, Step{Name: field.Name, Each: field.Via != ViaProperty})
		}
		if p.done(at) {
			fields = append(fields, field)
		}
		above = append(above, level{field, at})
		return at != 0
	})
	return fields
}

func (p Pattern) start() progress { return p.skipDeep(1) }

func (p Pattern) done(at progress) bool { return at&(1<<len(p.steps)) != 0 }

func (p Pattern) advance(at progress, step Step) progress {
	var next progress
	for n, want := range p.steps {
		switch {
		case at&(1<<n) == 0:
		case want.deep:
			next |= 1 << n
		case want.matches(step):
			next |= 1 << (n + 1)
		}
	}
	return p.skipDeep(next)
}

// skipDeep lets each ** stand for no step at all.
func (p Pattern) skipDeep(at progress) progress {
	for n, step := range p.steps {
		if step.deep && at&(1<<n) != 0 {
			at |= 1 << (n + 1)
		}
	}
	return at
}

func (s patternStep) matches(step Step) bool {
	if step.IsItem {
		return s.Each
	}
	if s.parts == nil || step.Each {
		return s.Step == step
	}
	rest, ok := strings.CutPrefix(step.Name, s.parts[0])
	last := len(s.parts) - 1
	for n := 1; ok && n < last; n++ {
		_, rest, ok = strings.Cut(rest, s.parts[n])
	}
	return ok && strings.HasSuffix(rest, s.parts[last])
}
