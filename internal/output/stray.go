package output

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

var (
	manifestName = regexp.MustCompile(`(?i)^[^.].*\.(ya?ml|json)$`)
	// crdLine finds a CRD in a Helm template, which no YAML parser reads.
	crdLine = regexp.MustCompile(`(?m)^kind: *["']?CustomResourceDefinition\b`)
)

// Fitting returns the files on disk that the path could have written, for any target.
func (p Path) Fitting() []string {
	if p.IsStdout() {
		return nil
	}
	files := p.matches()
	if !p.HasRange() {
		files = append(files, p.PerVariant().matches()...)
	}
	return files
}

func (p Path) matches() []string {
	var patterns []*regexp.Regexp
	for _, step := range p.steps {
		patterns = append(patterns, stepPattern(step))
	}
	if p.isFolder {
		patterns = append(patterns, manifestName)
	}
	found := []string{p.base}
	for _, pattern := range patterns {
		var below []string
		for _, folder := range found {
			entries, _ := os.ReadDir(folder) // what cannot be listed holds nothing to report
			for _, entry := range entries {
				if pattern.MatchString(entry.Name()) {
					below = append(below, filepath.Join(folder, entry.Name()))
				}
			}
		}
		found = below
	}
	return found
}

func stepPattern(step string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(strings.ToValidUTF8(step, "\uFFFD"))
	for _, placeholder := range placeholders {
		anyValue := `.+`
		if placeholder == rangePlaceholder {
			anyValue = `\d+\.\d+(\+|-\d+\.\d+)?`
		}
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta(placeholder), anyValue)
	}
	return regexp.MustCompile("^" + pattern + "$")
}

// HoldsCRD reports whether a file is a manifest or a template with a CRD in it.
func HoldsCRD(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > manifest.MaxFileSize {
		return false
	}
	data, _ := os.ReadFile(path)
	objects, _ := manifest.Parse(path, data)
	return crdLine.Match(data) || slices.ContainsFunc(objects, (*manifest.Object).IsCRD)
}
