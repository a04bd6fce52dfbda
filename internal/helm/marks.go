package helm

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
)

// noValue is text that Helm deletes from all that it renders.
const noValue = "<no value>"

// quotesItself matches an action that yields a whole YAML string.
var quotesItself = regexp.MustCompile(`^\{\{-?\s*s?quote\s[^|]*$|\|\s*s?quote\s*-?\}\}$`)

var trimMarkers = strings.NewReplacer("{{- ", "{{ ", " -}}", " }}")

// marks are words that hold the places of template text while objects are written as YAML.
type marks struct {
	run *edit.Run
	// prefix is random, so that no input holds it. No mark reaches the output.
	prefix string
	// scalars replace one string each; blocks replace one entry of a map, by whole lines.
	scalars []string
	blocks  []block
	errs    []syntaxError
}

// syntaxError is template text of the user's that does not parse.
type syntaxError struct {
	text string
	err  error
}

// block returns lines for a map whose entries are indented so far.
type block func(indent int) []string

func newMarks(run *edit.Run) *marks { return &marks{run: run, prefix: "m" + rand.Text()} }

// markScalars marks each string that holds an action, or that Helm would alter.
func (m *marks) markScalars(n *manifest.Node, isLast bool) {
	if strings.Contains(n.Key, noValue) || m.run.Segments(n.Key) != nil {
		n.Key = m.mark(m.scalar(n.Key))
	}
	for at, child := range n.Children {
		m.markScalars(child, isLast && at == len(n.Children)-1)
	}
	if n.Kind != manifest.String {
		return
	}
	// Helm trims each document, and so the end of a block scalar that closes one.
	losesEnd := isLast && strings.TrimSpace(n.Value) != strings.TrimSuffix(n.Value, "\n")
	if losesEnd || strings.Contains(n.Value, noValue) || m.run.Segments(n.Value) != nil {
		*n = manifest.Node{Kind: manifest.String, Key: n.Key, Value: m.mark(m.scalar(n.Value))}
	}
}

func (m *marks) mark(spelt string) string {
	m.scalars = append(m.scalars, spelt)
	return fmt.Sprintf("%ss%dx", m.prefix, len(m.scalars)-1)
}

// scalar spells a string on one line. The quotes keep it a string, whatever its actions yield.
func (m *marks) scalar(text string) string {
	segments := m.run.Segments(text)
	if segments == nil {
		segments = []edit.Segment{{Text: text}}
	}
	quote, spell := "'", func(literal string) string { return strings.ReplaceAll(literal, "'", "''") }
	if slices.ContainsFunc(segments, needsEscapes) {
		quote, spell = `"`, doubleQuoted
	}
	if len(segments) == 1 && segments[0].Action && quotesItself.MatchString(oneLine(segments[0].Text)) {
		// With no quotes around it, a trim marker would eat the YAML's own space.
		quote, segments = "", []edit.Segment{{Text: trimMarkers.Replace(segments[0].Text), Action: true}}
	}
	var spelt, given strings.Builder
	for at, segment := range segments {
		given.WriteString(segment.Text)
		if segment.Action {
			spelt.WriteString(oneLine(segment.Text))
			continue
		}
		literal := escape(spell(segment.Text))
		if at+1 < len(segments) && strings.HasSuffix(literal, "{") {
			literal = strings.TrimSuffix(literal, "{") + `{{ "{" }}`
		}
		spelt.WriteString(literal)
	}
	if err := checkSyntax(spelt.String()); err != nil {
		m.errs = append(m.errs, syntaxError{given.String(), fmt.Errorf("the Helm value %q does not parse: %w", given.String(), err)})
	}
	return quote + spelt.String() + quote
}

func needsEscapes(segment edit.Segment) bool {
	return !segment.Action && (strings.Contains(segment.Text, noValue) || strings.ContainsFunc(segment.Text, func(r rune) bool { return !strconv.IsPrint(r) }))
}

// doubleQuoted relies on YAML having each of Go's escapes.
func doubleQuoted(literal string) string {
	quoted := strconv.Quote(literal)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], noValue, `\x3c`+noValue[1:])
}

// blockMark returns an entry that takes two lines in a block map, and no more than one in a flow map.
func (m *marks) blockMark(lines block) *manifest.Node {
	m.blocks = append(m.blocks, lines)
	word := fmt.Sprintf("%sb%dx", m.prefix, len(m.blocks)-1)
	mark := manifest.NewMap().Set(word, manifest.NewString("x"))
	mark.Key = word
	return mark
}

// openMaps makes new entries of the maps that lead to a block mark, and reports whether there is one.
// The writer takes an entry's style from the source by its key, so the key is hidden too.
func (m *marks) openMaps(n *manifest.Node) bool {
	found := false
	for _, entry := range n.Entries() {
		switch {
		case strings.HasPrefix(entry.Key, m.prefix+"b"):
			found = true
		case m.openMaps(entry):
			*entry, found = manifest.Node{Kind: manifest.Map, Key: m.mark(m.word(entry.Key)), Children: entry.Children}, true
		}
	}
	return found
}

// markLabels includes the chart's labels, less those that the object sets itself: a repeated key is an error.
func (m *marks) markLabels(object *manifest.Object, template string, conditionals []edit.Conditional) {
	if template == "" {
		return
	}
	labels := object.Root.Ensure("metadata", "labels")
	var own []string
	depends := map[string]bool{}
	for _, c := range conditionals {
		if slices.Equal(c.Map, []string{"metadata", "labels"}) {
			own, depends[c.Key] = append(own, keyIfSet(c.Key, c.Branches)), true
		}
	}
	for _, label := range labels.Children {
		if !depends[label.Key] {
			own = append(own, strconv.Quote(label.Key))
		}
	}
	labels.Children = append(labels.Children, m.blockMark(func(indent int) []string {
		if len(own) == 0 {
			return []string{fmt.Sprintf("{{- include %q . | nindent %d }}", template, indent)}
		}
		return []string{
			fmt.Sprintf("{{- with omit (include %q . | fromYaml) %s }}", template, strings.Join(own, " ")),
			fmt.Sprintf("{{- toYaml . | nindent %d }}", indent),
			"{{- end }}",
		}
	}))
}

// keyIfSet returns an expression that gives the key where the branches set it, and else "".
func keyIfSet(key string, branches []edit.Branch) string {
	own := `""`
	if branches[0].Value != nil {
		own = strconv.Quote(key)
	}
	if len(branches) == 1 {
		return own
	}
	pipeline, _ := condition(branches[0].If) // markConditional reports its syntaxError
	return fmt.Sprintf("(ternary %s %s (not (%s)))", keyIfSet(key, branches[1:]), own, pipeline)
}

func (m *marks) markConditional(object *manifest.Object, c edit.Conditional) {
	var lines []string
	keyword := "if"
	for _, branch := range c.Branches {
		if branch.If != "" {
			pipeline, err := condition(branch.If)
			if err != nil {
				m.errs = append(m.errs, syntaxError{branch.If, err})
			}
			lines, keyword = append(lines, fmt.Sprintf("{{- %s %s }}", keyword, pipeline)), "else if"
		} else if branch.Value != nil {
			lines = append(lines, "{{- else }}")
		}
		if branch.Value != nil {
			lines = append(lines, m.word(c.Key)+": "+m.word(*branch.Value))
		}
	}
	mark := m.blockMark(func(int) []string { return append(lines, "{{- end }}") })
	entries := object.Root.Ensure(c.Map...)
	if at := slices.Index(entries.Children, entries.Get(c.Key)); at >= 0 {
		entries.Children[at] = mark
	} else {
		entries.Children = append(entries.Children, mark)
	}
}

var (
	// plainWord matches text that YAML 1.1 reads as a string, unless it is a typedWord.
	plainWord = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	typedWord = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// word is scalar, without quotes where it surely needs none.
func (m *marks) word(text string) string {
	if plainWord.MatchString(text) && !typedWord.MatchString(text) && m.run.Segments(text) == nil {
		return text
	}
	return m.scalar(text)
}

// fill replaces the marks, and reports whether each block had lines of its own.
func (m *marks) fill(text string) (string, bool) {
	if len(m.scalars)+len(m.blocks) == 0 {
		return text, true
	}
	number := func(pattern *regexp.Regexp, match string) int {
		at, _ := strconv.Atoi(pattern.FindStringSubmatch(match)[1]) // the pattern admits only digits
		return at
	}
	scalar := regexp.MustCompile(`["']?` + m.prefix + `s(\d+)x["']?`)
	text = scalar.ReplaceAllStringFunc(text, func(match string) string { return m.scalars[number(scalar, match)] })
	block := regexp.MustCompile(`(?m)^ *` + m.prefix + `b(\d+)x:\r?\n +` + m.prefix + `b\d+x: x(?:\r?\n)`)
	text = block.ReplaceAllStringFunc(text, func(match string) string {
		indent := match[:strings.Index(match, m.prefix)]
		return indent + strings.Join(m.blocks[number(block, match)](len(indent)), "\n"+indent) + "\n"
	})
	return text, !strings.Contains(text, m.prefix)
}
