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
	// paths are the packages that it reads, such as api/...
	paths []string
	// makeTarget is the rule that it is in, when that is in the root's Makefile.
	makeTarget string
	// version is the release of controller-gen that the script or a module pins, or "".
	version string
}

var (
	assignment   = regexp.MustCompile(`(?m)^(?:export\s+)?([A-Za-z_]\w*)\s*(\?|\+|::?|)=[ \t]*([^#\n]*)`)
	include      = regexp.MustCompile(`(?m)^-?include\s+(\S+)\s*$`)
	reference    = regexp.MustCompile(`\$(?:\(\w+\)|\{\w+\}|[A-Z_]{2,})`)
	makeRule     = regexp.MustCompile(`^(\w[\w-]*)\s*:[^=]`)
	namesTheTool = regexp.MustCompile(`(?i)controller[-_]?gen`)
	// An option's value may be a list in braces, with commas of its own.
	optionPattern = regexp.MustCompile(`\w+(?:=(?:\{[^}]*\}|[^,]*))?`)
	pinnedCall    = regexp.MustCompile(`controller-gen(?:@|,\s*)(v\d+\.\d+\.\d+)\b`)
	pinVariable   = regexp.MustCompile(`(?i)^controller_?(gen|tools)_?ver(sion)?$`)
	release       = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
	outputRule    = regexp.MustCompile(`^output:(crd:)?(?:artifacts:config|dir)=([^,]+)`)
)

// findGenerators returns each call that makes CRDs, those of the scripts nearest to the root first.
func (p *project) findGenerators() (all []generator) {
	names := slices.SortedFunc(maps.Keys(p.scripts), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	for _, name := range names {
		text := include.ReplaceAllStringFunc(p.scripts[name], func(line string) string {
			return p.scripts[path.Join(path.Dir(name), include.FindStringSubmatch(line)[1])] + "\n"
		})
		text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(text)
		values, target := variables(text), ""
		var calls []generator
		for line := range strings.Lines(text) {
			if match := makeRule.FindStringSubmatch(line); match != nil && name == "Makefile" {
				target = match[1]
			}
			if !namesTheTool.MatchString(line) || strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			call, ok := parseCall(expand(line, values))
			if !ok {
				continue
			}
			// Shell scripts are mostly run from the root; make and go generate run where their file is.
			if path.Ext(name) != ".sh" && path.Ext(name) != ".mk" {
				call = call.within(path.Dir(name))
			}
			call.makeTarget, call.version = target, cmp.Or(pinnedVersion(text, values), p.versionInModules(text))
			calls = append(calls, call)
		}
		if usual := slices.IndexFunc(calls, func(call generator) bool { return call.makeTarget == usualTarget }); usual > 0 {
			calls[0], calls[usual] = calls[usual], calls[0]
		}
		all = append(all, calls...)
	}
	return all
}

// within returns a call that is made in a folder, with its paths from the project's root.
func (g generator) within(dir string) generator {
	if g.folder != "" {
		g.folder = path.Join(dir, g.folder)
	}
	for at := range g.paths {
		g.paths[at] = path.Join(dir, g.paths[at])
	}
	return g
}

// reads reports whether the call's paths take in the package in a folder.
func (g generator) reads(dir string) bool {
	return slices.ContainsFunc(g.paths, func(pattern string) bool { return matchesPackage(pattern, dir) })
}

// versionInModules returns the release of controller-tools that a module file pins: first one that the
// script names, then that of a module for tools, and last the project's own.
func (p *project) versionInModules(script string) string {
	rank := func(name string) int {
		switch {
		case name == "go.mod":
			return 2
		case strings.Contains(script, strings.TrimSuffix(name, "/go.mod")):
			return 0
		}
		return 1
	}
	names := slices.SortedFunc(maps.Keys(p.pins), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	if len(names) == 0 {
		return ""
	}
	return p.pins[names[0]]
}

// pinnedVersion returns the release that a script installs or runs, or that a variable of the usual names holds.
func pinnedVersion(script string, values map[string]string) string {
	for line := range strings.Lines(script) {
		if match := pinnedCall.FindStringSubmatch(expand(line, values)); match != nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return match[1]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := strings.Trim(expand(values[name], values), `"'`); pinVariable.MatchString(name) && release.MatchString(value) {
			return "v" + strings.TrimPrefix(value, "v")
		}
	}
	return ""
}

// variables returns what a script sets. It cannot judge make's conditions, so what
// stands under one only counts for a variable that has no value yet.
func variables(script string) map[string]string {
	values, depth := map[string]string{"CURDIR": ".", "PWD": "."}, 0
	for line := range strings.Lines(script) {
		switch word, _, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "ifdef", "ifndef", "ifeq", "ifneq":
			depth++
		case "endif":
			depth--
		}
		match := assignment.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, operator, value := match[1], match[2], strings.TrimSpace(match[3])
		switch earlier, isSet := values[name]; {
		case isSet && (operator == "?" || depth > 0):
		case operator == "+":
			values[name] = earlier + " " + value
		default:
			values[name] = expand(value, map[string]string{name: earlier})
		}
	}
	return values
}

func expand(line string, values map[string]string) string {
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
		if patterns, ok := strings.CutPrefix(word, "paths="); ok {
			call.paths = append(call.paths, strings.FieldsFunc(patterns, func(r rune) bool { return strings.ContainsRune("{},;", r) })...)
		}
		// The rule for crd wins over the one for all generators.
		match := outputRule.FindStringSubmatch(word)
		if match != nil && (match[1] != "" || call.folder == "") && !strings.Contains(match[2], "$") && !path.IsAbs(match[2]) {
			call.folder = path.Clean(match[2])
		}
	}
	return call, makesCRDs && (call.folder != "" || call.paths != nil)
}
