package edit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/manifest"
)

// Placeholder is what a {{ }} counts as wherever Helm does not run.
const Placeholder = "placeholder"

// A stand-in is this prefix and five digits. It is as long as Placeholder, and as valid in a
// name or a label, so lowering and size budgets need not know of templates.
const standInPrefix = "zqxjkv"

// A stand-in for the start of a URL brings a scheme, without which the CRD would be invalid.
const (
	urlScheme        = "https://"
	urlStandInPrefix = urlScheme + "zqxjkw"
	standInDigits    = 5
)

var (
	// A }} in a quoted string does not end an action.
	actionPattern  = regexp.MustCompile(`(?s)\{\{(?:"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|.)*?\}\}`)
	standInPattern = regexp.MustCompile(`(?:` + standInPrefix + `|` + urlStandInPrefix + `)\d{5}`)
)

// actions holds the {{ }} of a run, by the number in their stand-ins.
type actions []string

func (a *actions) hide(text string) string {
	return actionPattern.ReplaceAllStringFunc(text, func(action string) string {
		if !slices.Contains(*a, action) {
			*a = append(*a, action)
		}
		return fmt.Sprintf("%s%05d", standInPrefix, slices.Index(*a, action))
	})
}

func (a actions) segments(text string) []Segment {
	if len(a) == 0 || !strings.Contains(text, standInPrefix) && !strings.Contains(text, urlStandInPrefix) {
		return nil
	}
	var segments []Segment
	done := 0
	for _, span := range standInPattern.FindAllStringIndex(text, -1) {
		number, _ := strconv.Atoi(text[span[1]-standInDigits : span[1]])
		if number >= len(a) {
			continue
		}
		if span[0] > done {
			segments = append(segments, Segment{Text: text[done:span[0]]})
		}
		segments = append(segments, Segment{Text: a[number], Action: true})
		done = span[1]
	}
	if segments != nil && done < len(text) {
		segments = append(segments, Segment{Text: text[done:]})
	}
	return segments
}

func (a actions) replace(text string, with func(action string) string) string {
	segments := a.segments(text)
	if segments == nil {
		return text
	}
	var result strings.Builder
	for _, segment := range segments {
		if segment.Action {
			segment.Text = with(segment.Text)
		}
		result.WriteString(segment.Text)
	}
	return result.String()
}

func (a actions) spell(text string) string {
	return a.replace(text, func(action string) string { return action })
}

// withWholeStandIns cuts the start of a text further, if it ends inside a stand-in.
func withWholeStandIns(start, text string) string {
	if len(start) == len(text) || !strings.Contains(text, standInPrefix) {
		return start
	}
	for _, span := range standInPattern.FindAllStringIndex(text, -1) {
		if span[0] < len(start) && len(start) < span[1] {
			return strings.TrimRightFunc(text[:span[0]], unicode.IsSpace)
		}
	}
	return start
}

// Segment is a piece of a patched value.
type Segment struct {
	Text string
	// Action is set on a {{ }} that is to be written as it is. Other text is to be escaped.
	Action bool
}

// Segments cuts a patched value at its stand-ins, and gives back the {{ }} that each stands for.
// It returns nil for a text that has none.
func (r *Run) Segments(text string) []Segment { return r.actions.segments(text) }

// PlainText returns the text with Placeholder for each stand-in.
func (r *Run) PlainText(text string) string {
	if len(r.actions) > 0 {
		text = strings.ReplaceAll(text, urlStandInPrefix, urlScheme+standInPrefix)
	}
	return r.actions.replace(text, func(string) string { return Placeholder })
}

// Plain returns a copy of a patched object with Placeholder for each stand-in.
func (r *Run) Plain(object *manifest.Object) *manifest.Object {
	plain := object.Clone()
	for node := range plain.Root.All() {
		node.Value = r.PlainText(node.Value)
	}
	return plain
}

// text returns a value of the patch as it goes into an object.
func (s *step) text(value string) string {
	if !s.run.options.Helm || s.Literal {
		return value
	}
	return s.run.actions.hide(value)
}

// url is text, for a value that the server wants to start with a scheme.
func (s *step) url(value string) string {
	hidden := s.text(value)
	if rest, ok := strings.CutPrefix(hidden, standInPrefix); ok && hidden != value {
		return urlStandInPrefix + rest
	}
	return hidden
}

// value returns a part of the patch as it goes into an object. Findings about it name its line of the config.
func (s *step) value(node *manifest.Node) *manifest.Node {
	value := node.Detached(s.Source)
	for part := range value.All() {
		if part.Is(manifest.String) {
			part.Value = s.text(part.Value)
		}
	}
	return value
}

// Conditional is a label or annotation that depends on an `if`.
// The object holds what it is when every condition is true.
type Conditional struct {
	// Map holds the keys that lead from the object's root to the entry's map.
	Map []string
	Key string
	// Branches are tried in order. The last has no condition.
	Branches []Branch
}

// Branch is the value of an entry under one condition.
type Branch struct {
	If string
	// Value is nil when the entry is absent.
	Value *string
}

// Conditionals returns the conditional entries of an object that Apply returned.
func (r *Run) Conditionals(object *manifest.Object) []Conditional { return r.conditionals[object] }

// noteCondition records that a key of a map is about to get a value, and reports whether
// that changes its conditions. A patch with no `if` settles the entry for good.
func (s *subject) noteCondition(path []string, key string, branch Branch) bool {
	var otherwise Branch
	if current := s.Root.Get(path...).Get(key); current != nil {
		otherwise.Value = new(current.Text())
	}
	earlier := []Branch{otherwise}
	at := s.conditional(path, key)
	if at >= 0 {
		earlier = s.conditionals[at].Branches
		s.conditionals = slices.Delete(s.conditionals, at, at+1)
	}
	if branch.If == "" || at < 0 && branch.Value == nil && otherwise.Value == nil {
		return at >= 0
	}
	s.conditionals = append(s.conditionals, Conditional{Map: path, Key: key, Branches: append([]Branch{branch}, earlier...)})
	return true
}

func (s *subject) conditional(path []string, key string) int {
	return slices.IndexFunc(s.conditionals, func(c Conditional) bool { return c.Key == key && slices.Equal(c.Map, path) })
}
