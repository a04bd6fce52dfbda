package sample

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// Hints are the fields and values that some constraints speak of: where a search should look.
type Hints struct {
	names map[string]bool
	// anyName is set where a change to any field can matter.
	anyName bool
	// null is set to try null in the named fields, nullable or not.
	null     bool
	values   []any
	numbers  []float64
	sizes    []int64
	patterns []string
}

// HintsOf returns the hints of a schema's own keywords, branches and rules.
func HintsOf(s *apiserver.Schema) *Hints {
	h := &Hints{names: map[string]bool{}}
	h.addKeywords(s)
	for _, branch := range s.Branches() {
		h.addBranch(branch)
	}
	for _, rule := range s.Rules {
		h.addRule(rule.Rule)
	}
	return h
}

// HintsOfBranch returns the hints of a branch, with all that it says of the fields below it.
func HintsOfBranch(s *apiserver.Schema) *Hints {
	h := &Hints{names: map[string]bool{}}
	h.addBranch(s)
	return h
}

// HintsOfRule returns the hints of a CEL expression.
func HintsOfRule(rule string) *Hints {
	h := &Hints{names: map[string]bool{}}
	h.addRule(rule)
	return h
}

// HintsOfNull returns the hints to set a field to null.
func HintsOfNull(name string) *Hints { return &Hints{names: map[string]bool{name: true}, null: true} }

// Mentions reports whether the constraints name a field.
func (h *Hints) Mentions(name string) bool { return h.names[name] }

func (h *Hints) addKeywords(s *apiserver.Schema) {
	for _, value := range s.Enum {
		h.values = append(h.values, value)
	}
	for _, number := range []*float64{s.Minimum, s.Maximum, s.MultipleOf} {
		if number != nil {
			h.numbers = append(h.numbers, *number)
		}
	}
	for _, size := range []*int64{s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.MinProperties, s.MaxProperties} {
		if size != nil {
			h.sizes = append(h.sizes, *size)
		}
	}
	if s.Pattern != "" {
		h.patterns = append(h.patterns, s.Pattern)
	}
	if s.Format != "" {
		h.values = append(h.values, formatSamples(s.Format)...)
		h.values = append(h.values, "?", int64(math.MaxInt32+1), int64(math.MinInt32-1))
	}
}

func (h *Hints) addBranch(branch *apiserver.Schema) {
	branch.Contains(func(s *apiserver.Schema) bool {
		h.addKeywords(s)
		for _, name := range slices.Concat(s.Names, s.Required) {
			h.names[name] = true
		}
		for _, inner := range s.Branches() {
			h.addBranch(inner)
		}
		return false
	})
}

// ruleToken is a string, a name or a number. Hints need not be exact, so no parser is spent on them.
var ruleToken = regexp.MustCompile(`(?s)[rR]?(?:""".*?"""|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|` + "`[^`]*`" + `|[A-Za-z_]\w*|-?\d+(?:\.\d+)?`)

func (h *Hints) addRule(rule string) {
	previous := ""
	for _, token := range ruleToken.FindAllString(rule, -1) {
		number, err := strconv.ParseFloat(token, 64)
		switch last := token[len(token)-1]; {
		case (last == '"' || last == '\'') && previous == "matches":
			h.patterns = append(h.patterns, unquote(token))
		case last == '"' || last == '\'':
			text := unquote(token)
			h.values, h.names[text] = append(h.values, text), true
			if slices.Contains([]string{"startsWith", "endsWith", "contains", "split"}, previous) {
				h.patterns = append(h.patterns, regexp.QuoteMeta(text))
				h.values = append(h.values, "a"+text, text+"a")
			}
		case err == nil && last >= '0' && last <= '9':
			h.numbers = append(h.numbers, number)
			if strings.Contains(rule, "size") {
				h.sizes = append(h.sizes, int64(number))
			}
		default:
			name, _ := apiservercel.Unescape(token)
			h.names[name], h.names[strings.Trim(token, "`")] = true, true
			if function, ok := strings.CutPrefix(token, "is"); ok {
				h.values = append(h.values, formatSamples(function)...)
			}
		}
		previous = token
	}
}

func unquote(token string) string {
	raw := token[0] == 'r' || token[0] == 'R'
	if raw {
		token = token[1:]
	}
	quotes := 1
	if len(token) >= 6 && token[1] == token[0] {
		quotes = 3
	}
	text := token[quotes : len(token)-quotes]
	if plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `\'`, `'`) + `"`); err == nil && !raw {
		return plain
	}
	return text
}

// formatSamples returns strings of a format, or of what a CEL function such as isIP tests for.
func formatSamples(format string) []any {
	switch strings.ToLower(strings.ReplaceAll(format, "-", "")) {
	case "bsonobjectid":
		return []any{"507f1f77bcf86cd799439011"}
	case "uri", "url":
		return []any{"https://example.com", "http://example.com/a?b=c", "/a"}
	case "email":
		return []any{"a@example.com", "A <a@example.com>"}
	case "hostname", "k8slongname":
		return []any{"example.com", "a", "EXAMPLE.com", "a-1.example.com"}
	case "ip", "ipv4", "ipv6":
		return []any{"192.0.2.1", "2001:db8::1"}
	case "cidr":
		return []any{"192.0.2.0/24", "2001:db8::/32"}
	case "mac":
		return []any{"00:00:5e:00:53:01", "00-00-5E-00-53-01"}
	case "uuid", "uuid3", "uuid4", "uuid5":
		return []any{"123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-32d3-a456-426614174000", "123E4567-E89B-52D3-A456-426614174000"}
	case "isbn", "isbn10", "isbn13":
		return []any{"0321751043", "978-0321751041"}
	case "creditcard":
		return []any{"4111111111111111"}
	case "ssn":
		return []any{"000-00-0000"}
	case "hexcolor":
		return []any{"#ffffff", "FFF"}
	case "rgbcolor":
		return []any{"rgb(0,0,0)"}
	case "byte":
		return []any{"YQ==", "YWJj", "YWJjZGVm"}
	case "date":
		return []any{"2024-01-31", "1970-01-01", "2100-01-01"}
	case "datetime":
		return []any{"2024-01-31T10:00:00Z", "1970-01-01T00:00:00.5+01:00", "2100-01-01T00:00:00Z"}
	case "duration":
		return []any{"5s", "0s", "1h30m", "10000h"}
	case "quantity":
		return []any{"1", "500m", "1Gi"}
	case "semver":
		return []any{"1.2.3"}
	}
	return nil
}
