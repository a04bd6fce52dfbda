// Package glob matches the names that crdpatch.yaml selects by, such as "*.example.com" or "Deployment/web-*".
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Pattern is a name in which * stands for any characters, and ? for one.
type Pattern string

// UnmarshalText refuses a pattern that could never match.
func (p *Pattern) UnmarshalText(text []byte) error {
	if _, err := path.Match(string(text), ""); err != nil || len(text) == 0 {
		return fmt.Errorf("%q is not a name or a glob", text)
	}
	*p = Pattern(text)
	return nil
}

// Match reports whether the pattern matches any of the names.
func (p Pattern) Match(names ...string) bool {
	// path.Match stops * at a slash, which is an ordinary character in Kind/name.
	pattern := strings.ReplaceAll(string(p), "/", "\x00")
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(pattern, strings.ReplaceAll(name, "/", "\x00"))
		return matched
	})
}

// Selects reports whether a selector takes one of the names. One that was left out takes all.
func Selects(selector []Pattern, names ...string) bool {
	return selector == nil || slices.ContainsFunc(selector, func(p Pattern) bool { return p.Match(names...) })
}
