// Package output decides which file each object goes to, writes files, and compares them with the disk.
//
// A Path may have placeholders: dist/{range}/{plural}.yaml places a CRD in dist/1.25+/widgets.yaml. Write
// stages every file under another name before it renames any, so a failed run leaves the earlier output whole.
package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

const rangePlaceholder = "{range}"

var (
	placeholderPattern = regexp.MustCompile(`\{[A-Za-z]+\}`)
	placeholders       = []string{rangePlaceholder, "{plural}", "{group}", "{kind}", "{name}"}
)

// Path is where an output goes: a file or a folder, either of which may hold placeholders.
// The zero value is standard output.
type Path struct {
	// base is the folder that no write leaves.
	base string
	// steps are the names below base, from the first with a placeholder, or else the file's name.
	steps    []string
	isFolder bool
}

// ParsePath reads a path that is relative to dir. It names a file when it ends in .yaml, .yml
// or .json, or when such a file exists; "" and "-" are standard output.
func ParsePath(dir, text string) (Path, error) {
	// /dev/stdout may lead to a file that the shell has opened, which a rename would take from it.
	if text == "" || text == "-" || text == "/dev/stdout" {
		return Path{}, nil
	}
	for _, found := range placeholderPattern.FindAllString(text, -1) {
		if !slices.Contains(placeholders, found) {
			return Path{}, fmt.Errorf("the path %s has the unknown placeholder %s; there are %s", text, found, strings.Join(placeholders, ", "))
		}
	}
	var p Path
	literal := filepath.Clean(text)
	for placeholderPattern.MatchString(literal) {
		p.steps = slices.Insert(p.steps, 0, filepath.Base(literal))
		literal = filepath.Dir(literal)
	}
	p.base = literal
	if !filepath.IsAbs(literal) {
		p.base = filepath.Join(dir, literal)
	}
	endsInSeparator := os.IsPathSeparator(text[len(text)-1])
	p.isFolder = endsInSeparator || !manifest.IsFileName(text)
	if len(p.steps) > 0 {
		return p, nil
	}
	if info, err := os.Stat(p.base); err == nil && !endsInSeparator {
		p.isFolder = info.IsDir()
	}
	if !p.isFolder {
		p.base, p.steps = filepath.Dir(p.base), []string{filepath.Base(p.base)}
	}
	return p, nil
}

// IsStdout reports whether the path is standard output.
func (p Path) IsStdout() bool { return p.base == "" }

// IsFolder reports whether files keep the names that they were read under.
func (p Path) IsFolder() bool { return p.isFolder }

// HasRange reports whether the path tells variants apart.
func (p Path) HasRange() bool {
	return slices.ContainsFunc(p.steps, func(step string) bool { return strings.Contains(step, rangePlaceholder) })
}

// PerVariant returns the path with a folder for each variant, unless it tells them apart already.
func (p Path) PerVariant() Path {
	if !p.IsStdout() && !p.HasRange() {
		p.steps = slices.Concat([]string{rangePlaceholder}, p.steps)
	}
	return p
}

func (p Path) isPerObject() bool {
	return slices.ContainsFunc(p.steps, func(step string) bool {
		return placeholderPattern.MatchString(strings.ReplaceAll(step, rangePlaceholder, ""))
	})
}

// Placement is one file, and the objects that go into it.
type Placement struct {
	// Path is "" for standard output.
	Path string
	// Indexes point into the objects that were placed.
	Indexes []int
}

// Place assigns the objects of one variant to files.
func (p Path) Place(objects []*manifest.Object, rangeName string) ([]Placement, error) {
	if len(objects) == 0 && !p.isFolder && !p.isPerObject() {
		// The earlier content must not outlive the objects.
		path, err := p.fileOf(nil, rangeName)
		return []Placement{{Path: path}}, err
	}
	var placements []Placement
	var errs []error
	taken := map[string]int{}
	for at, object := range objects {
		path, err := p.fileOf(object, rangeName)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		slot, isTaken := taken[path]
		if !isTaken {
			taken[path] = len(placements)
			placements = append(placements, Placement{Path: path, Indexes: []int{at}})
			continue
		}
		if first := objects[placements[slot].Indexes[0]]; !p.shareFile(first, object) {
			errs = append(errs, fmt.Errorf("two writes to one file: %s and %s both go to %s", describe(first), describe(object), path))
		}
		placements[slot].Indexes = append(placements[slot].Indexes, at)
	}
	return placements, errors.Join(errs...)
}

// shareFile tells objects that belong together from those whose names merely collide.
func (p Path) shareFile(a, b *manifest.Object) bool {
	if p.isFolder {
		return a.File() == b.File()
	}
	return !p.isPerObject()
}

func (p Path) fileOf(object *manifest.Object, rangeName string) (string, error) {
	if p.IsStdout() {
		return "", nil
	}
	var errs []error
	var names []string
	for _, step := range p.steps {
		names = append(names, placeholderPattern.ReplaceAllStringFunc(step, func(placeholder string) string {
			if placeholder == rangePlaceholder {
				return rangeName
			}
			value, err := valueOf(placeholder, object)
			errs = append(errs, err)
			return value
		}))
	}
	if p.isFolder {
		names = append(names, object.RelativeName())
	}
	if err := errors.Join(errs...); err != nil {
		return "", err
	}
	below := filepath.Join(names...)
	if (p.isFolder || p.isPerObject()) && (!filepath.IsLocal(below) || !filepath.IsLocal(names[len(names)-1])) {
		return "", fmt.Errorf("%s would be written outside %s, as %q", describe(object), p.base, strings.Join(names, "/"))
	}
	return filepath.Join(p.base, below), nil
}

func valueOf(placeholder string, object *manifest.Object) (string, error) {
	spec := object.Root.Get("spec")
	var value string
	switch {
	case placeholder == "{name}":
		value = object.Name()
	case placeholder == "{kind}" && !object.IsCRD():
		value = object.Kind()
	case !object.IsCRD():
		return "", fmt.Errorf("the path has %s, but %s is not a CRD; use {kind} and {name}, or drop the object", placeholder, describe(object))
	case placeholder == "{kind}":
		value = spec.Get("names", "kind").Text()
	case placeholder == "{plural}":
		value = spec.Get("names", "plural").Text()
	default:
		value = spec.Get("group").Text()
	}
	leadsAway := func(r rune) bool { return r == '/' || r == '\\' || r < ' ' }
	if strings.Trim(value, ".") == "" || strings.ContainsFunc(value, leadsAway) {
		return "", fmt.Errorf("the %s of %s is %q, which cannot be part of a file's name", placeholder, describe(object), value)
	}
	return value, nil
}

func describe(object *manifest.Object) string {
	text := object.Kind() + "/" + object.Name()
	if object.IsCRD() {
		text = object.Name()
	}
	if file, line := object.Root.Position(); file != "" {
		text += fmt.Sprintf(" (%s:%d)", file, line)
	}
	return text
}
