package regular

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/compat"
)

// patternToken matches a quoted run, a Unicode class, an escape, a POSIX class, the opening
// of a class with any literal bracket, a group's opening, or one character.
var patternToken = regexp.MustCompile(`(?s)^(?:\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}|\\.|\[:\^?[a-z]+:\]|\[\^?\]?|\(\?<|.)`)

// Respell returns the pattern as the older Go releases that built older servers take it: without the feature.
// One that does not compile is left for the validation to report.
func Respell(pattern string, feature compat.Feature) string {
	if !strings.Contains(pattern, "(?<") && !strings.Contains(pattern, `\p{`) && !strings.Contains(pattern, `\P{`) {
		return pattern
	}
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return pattern
	}
	var out strings.Builder
	inClass := false
	for rest := pattern; rest != ""; {
		token := patternToken.FindString(rest)
		if inClass && token[0] == '[' && !strings.HasPrefix(token, "[:") {
			token = "["
		}
		rest = rest[len(token):]
		switch {
		case token == "]":
			inClass = false
		case token[0] == '[' && !strings.HasPrefix(token, "[:"):
			inClass = true
		case token == "(?<" && !inClass && feature == compat.ShortNamedGroup:
			token = "(?P<"
		case (strings.HasPrefix(token, `\p{`) || strings.HasPrefix(token, `\P{`)) && feature == compat.UnicodeClassAlias:
			token = oldUnicodeClass(token, inClass)
		}
		out.WriteString(token)
	}
	return out.String()
}

// oldUnicodeClass spells a \p{...} class by its exact short name, or else by its ranges.
func oldUnicodeClass(class string, inClass bool) string {
	name := strings.TrimPrefix(class[len(`\p{`):len(class)-1], "^")
	isOld := func(name string) bool {
		return name != "Cn" && name != "LC" && (name == "Any" || unicode.Categories[name] != nil || unicode.Scripts[name] != nil)
	}
	if isOld(name) {
		return class
	}
	for _, exact := range exactClassNames(name) {
		if isOld(exact) {
			return strings.TrimSuffix(class, name+"}") + exact + "}"
		}
	}
	parsed, err := syntax.Parse(class, syntax.Perl)
	if err != nil || parsed.Op != syntax.OpCharClass {
		return class
	}
	var ranges strings.Builder
	for at := 0; at < len(parsed.Rune); at += 2 {
		fmt.Fprintf(&ranges, `\x{%X}-\x{%X}`, parsed.Rune[at], parsed.Rune[at+1])
	}
	if inClass {
		return ranges.String()
	}
	return "[" + ranges.String() + "]"
}

// exactClassNames returns the tables that a name stands for when case, spaces, dashes and underscores are ignored.
func exactClassNames(name string) []string {
	fold := strings.NewReplacer(" ", "", "-", "", "_", "").Replace
	var names []string
	consider := func(spelling, exact string) {
		if strings.EqualFold(fold(spelling), fold(name)) {
			names = append(names, exact)
		}
	}
	consider("Any", "Any")
	for alias, category := range unicode.CategoryAliases {
		consider(alias, category)
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts} {
		for exact := range tables {
			consider(exact, exact)
		}
	}
	return names
}
