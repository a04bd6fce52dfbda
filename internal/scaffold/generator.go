package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// generator is how a project calls controller-gen for its CRDs.
type generator struct {
	// options are those of the crd generator, as NAME=VALUE.
	options []string
	// folder is where the CRDs go, and "" when the call does not say.
	folder string
	// makeTarget is the rule that it is in, when that is in the root's Makefile.
	makeTarget string
}

var (
	assignment   = regexp.MustCompile(`(?m)^(?:export\s+)?([A-Za-z_]\w*)\s*(?:\?|::?)?=[ \t]*([^#\n]*)`)
	reference    = regexp.MustCompile(`\$(?:\(\w+\)|\{\w+\}|[A-Z_]{2,})`)
	makeRule     = regexp.MustCompile(`^(\w[\w-]*)\s*:[^=]`)
	namesTheTool = regexp.MustCompile(`(?i)controller[-_]?gen`)
	// An option's value may be a list in braces, with commas of its own.
	optionPattern = regexp.MustCompile(`\w+(?:=(?:\{[^}]*\}|[^,]*))?`)
	outputRule    = regexp.MustCompile(`^output:(crd:)?(?:artifacts:config|dir)=([^,]+)`)
)

// findGenerator returns the call that makes CRDs, from the script nearest to the root.
func (p *project) findGenerator() generator {
	names := slices.SortedFunc(maps.Keys(p.scripts), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	for _, name := range names {
		text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(p.scripts[name])
		target := ""
		for line := range strings.Lines(text) {
			if match := makeRule.FindStringSubmatch(line); match != nil && name == "Makefile" {
				target = match[1]
			}
			if !namesTheTool.MatchString(line) || strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			call, ok := parseCall(expand(line, text))
			if !ok {
				continue
			}
			// Shell scripts are mostly run from the root; make and go generate run where their file is.
			if call.folder != "" && path.Ext(name) != ".sh" && path.Ext(name) != ".mk" {
				call.folder = path.Join(path.Dir(name), call.folder)
			}
			call.makeTarget = target
			return call
		}
	}
	return generator{}
}

// expand fills in the variables that the script itself sets.
func expand(line, script string) string {
	values := map[string]string{"CURDIR": ".", "PWD": "."}
	for _, match := range assignment.FindAllStringSubmatch(script, -1) {
		values[match[1]] = strings.TrimSpace(match[2])
	}
	const deepest = 5
	for range deepest {
		line = reference.ReplaceAllStringFunc(line, func(name string) string {
			if value, ok := values[strings.Trim(name, "$(){}")]; ok {
				return value
			}
			return name
		})
	}
	return line
}

func parseCall(line string) (call generator, makesCRDs bool) {
	for word := range strings.FieldsSeq(strings.NewReplacer(`"`, "", `'`, "").Replace(line)) {
		word = strings.TrimPrefix(word, "+")
		if name, options, _ := strings.Cut(word, ":"); name == "crd" {
			makesCRDs, call.options = true, optionPattern.FindAllString(options, -1)
		}
		// The rule for crd wins over the one for all generators.
		match := outputRule.FindStringSubmatch(word)
		if match != nil && (match[1] != "" || call.folder == "") && !strings.Contains(match[2], "$") && !path.IsAbs(match[2]) {
			call.folder = path.Clean(match[2])
		}
	}
	return call, makesCRDs && (call.folder != "" || strings.Contains(line, "paths="))
}
