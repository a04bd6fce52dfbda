package helm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/report"
)

// ignoreRules are the lines of a .helmignore. They look like git's, but a negated one ignores all that it does not match.
type ignoreRules []string

func readIgnore(dir string) (ignoreRules, error) {
	file := filepath.Join(dir, ".helmignore")
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(file, err)
	}
	rules := ignoreRules{"templates/.?*"}
	for at, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if _, err := path.Match(line, ""); err != nil || strings.Contains(line, "**") {
			return nil, &report.InputError{File: file, Line: at + 1, Message: fmt.Sprintf("Helm refuses the pattern %q", line)}
		}
		rules = append(rules, line)
	}
	return rules, nil
}

func (rules ignoreRules) matches(name string, isFolder bool) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		rule, negated := strings.CutPrefix(rule, "!")
		rule, onlyFolders := strings.CutSuffix(rule, "/")
		subject := name
		if !strings.Contains(rule, "/") {
			subject = path.Base(name)
		}
		matched, _ := path.Match(strings.TrimPrefix(rule, "/"), subject) // readIgnore has tried it
		return negated != (matched && (isFolder || !onlyFolders))
	})
}
