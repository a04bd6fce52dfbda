package output

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// Resolve returns the absolute path without symbolic links. Neither the file nor its folder need exist.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	links := 0
	var follow func(string) string
	follow = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		if filepath.Dir(path) == path {
			return path
		}
		parent := follow(filepath.Dir(path))
		path = filepath.Join(parent, filepath.Base(path))
		link, err := os.Readlink(path)
		if err != nil || links >= maxLinks {
			return path
		}
		links++
		if !filepath.IsAbs(link) {
			link = filepath.Join(parent, link)
		}
		return follow(link)
	}
	return follow(path)
}

// Identity is equal for paths that lead to one file.
func Identity(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(Resolve(path))
	}
	return Resolve(path)
}
