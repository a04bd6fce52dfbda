package mutation

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// mutant is one change to a keyword of one field.
type mutant struct {
	field *manifest.Field
	// keyword is changed to replacement. For a rule, rule is its index.
	keyword, replacement *manifest.Node
	rule                 int
	change               string
}

func (m mutant) String() string {
	return fmt.Sprintf("%s: %s: %s", m.field.Path(), m.keyword.Key, m.change)
}

// apply changes the CRD in place, and returns the function that undoes that.
func (m mutant) apply() (undo func()) {
	m.field.Schema.Set(m.keyword.Key, m.replacement)
	return func() { m.field.Schema.Set(m.keyword.Key, m.keyword) }
}

func mutantsOf(root *manifest.Node) (mutants []mutant) {
	manifest.Walk(root, func(f *manifest.Field) bool {
		for _, keyword := range f.Schema.Children {
			for _, m := range changesOf(keyword) {
				m.field, m.keyword = f, keyword
				mutants = append(mutants, m)
			}
		}
		return true
	})
	return mutants
}

func changesOf(keyword *manifest.Node) (mutants []mutant) {
	becomes := func(values ...*manifest.Node) {
		for _, value := range values {
			mutants = append(mutants, mutant{replacement: value, change: string(keyword.JSON()) + " -> " + string(value.JSON())})
		}
	}
	switch keyword.Key {
	case "minimum", "maximum":
		becomes(neighbours(keyword)...)
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "multipleOf":
		becomes(slices.DeleteFunc(neighbours(keyword), func(n *manifest.Node) bool { return n.Value == "-1" })...)
	case "exclusiveMinimum", "exclusiveMaximum", "default":
		becomes(neighbours(keyword)...)
	case "pattern":
		for _, text := range changedTexts(keyword.Value, patternToken, otherPatternTokens) {
			becomes(manifest.NewString(text))
		}
	case "enum", "required":
		for at, item := range keyword.Items() {
			shorter := keyword.Clone()
			shorter.Children = slices.Delete(shorter.Children, at, at+1)
			mutants = append(mutants, mutant{replacement: shorter, change: "without " + string(item.JSON())})
		}
	case crd.XValidations:
		for at, entry := range keyword.Items() {
			written := entry.Get("rule").Text()
			for _, text := range changedTexts(written, ruleToken, otherRuleTokens) {
				changed := keyword.Clone()
				changed.Children[at].Set("rule", manifest.NewString(text))
				mutants = append(mutants, mutant{replacement: changed, rule: at, change: marked(written, text)})
			}
		}
	}
	return mutants
}

// neighbours returns the scalars that are one slip away from one.
func neighbours(scalar *manifest.Node) []*manifest.Node {
	switch number, err := strconv.ParseInt(scalar.Value, 10, 53); {
	case scalar.Is(manifest.Number) && err == nil:
		return []*manifest.Node{manifest.NewInt(number + 1), manifest.NewInt(number - 1)}
	case scalar.Is(manifest.Bool):
		return []*manifest.Node{manifest.NewBool(!scalar.IsTrue())}
	case scalar.Is(manifest.String):
		return []*manifest.Node{manifest.NewString(scalar.Value + "x")}
	}
	return nil
}

var (
	ruleToken    = regexp.MustCompile(`(?s)r?""".*?"""|r"[^"]*"|r'[^']*'|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//[^\n]*|\d+\.\d+|\w+|&&|\|\||[=!<>]=|[<>!+-]`)
	patternToken = regexp.MustCompile(`^\^|\$$|\d+}`)
)

// changedTexts returns the text with each token changed in each way, one at a time.
func changedTexts(text string, token *regexp.Regexp, others func(string) []string) (texts []string) {
	for _, at := range token.FindAllStringIndex(text, -1) {
		for _, other := range others(text[at[0]:at[1]]) {
			texts = append(texts, text[:at[0]]+other+text[at[1]:])
		}
	}
	return texts
}

func otherRuleTokens(token string) []string {
	if number, err := strconv.Atoi(token); err == nil {
		return []string{strconv.Itoa(number + 1), "(" + strconv.Itoa(number-1) + ")"}
	}
	if open := strings.IndexAny(token, `"'`); open >= 0 && !strings.HasPrefix(token, "//") {
		end := len(token) - 1
		if strings.HasPrefix(token[open:], `"""`) {
			end -= 2
		}
		return []string{token[:end] + "x" + token[end:]}
	}
	return map[string][]string{
		"&&": {"||"}, "||": {"&&"}, "!": {""}, "==": {"!="}, "!=": {"=="}, "+": {"-"}, "-": {"+"},
		"<": {"<=", ">"}, "<=": {"<", ">="}, ">": {">=", "<"}, ">=": {">", "<="}, "true": {"false"}, "false": {"true"},
		"all": {"exists"}, "exists": {"all"}, "exists_one": {"exists"}, "startsWith": {"endsWith"}, "endsWith": {"startsWith"},
	}[token]
}

func otherPatternTokens(token string) []string {
	if count, err := strconv.Atoi(strings.TrimSuffix(token, "}")); err == nil {
		return []string{strconv.Itoa(count+1) + "}"}
	}
	return []string{""}
}

// marked returns a changed rule with an arrow where it first differs.
func marked(written, changed string) string {
	at := 0
	for at < min(len(written), len(changed)) && written[at] == changed[at] {
		at++
	}
	return strings.Join(strings.Fields(changed[:at]+"→"+changed[at:]), " ")
}
