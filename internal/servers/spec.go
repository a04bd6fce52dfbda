package servers

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
)

// Spec names a server: the embedded one, any patch of a minor, or one exact release.
type Spec struct {
	Embedded bool
	// Minor is compat.Linked for the embedded server.
	Minor compat.Version
	// Patch counts only when Exact is set.
	Patch int
	Exact bool
}

// Embedded returns the spec of the server that is linked into the command.
func Embedded() Spec { return Spec{Embedded: true, Minor: compat.Linked} }

// Minor returns the spec that any patch of the release meets.
func Minor(minor compat.Version) Spec { return Spec{Minor: minor} }

func release(minor compat.Version, patch int) Spec {
	return Spec{Minor: minor, Patch: patch, Exact: true}
}

var releasePattern = regexp.MustCompile(`^v?1\.(\d{1,4})\.(\d{1,4})$`)

// ParseSpec reads `embedded`, a minor such as 1.25, or a release such as 1.25.3.
// A provider's or OpenShift's version stands for its minor.
func ParseSpec(text string) (Spec, error) {
	text = strings.TrimSpace(text)
	if text == SourceEmbedded {
		return Embedded(), nil
	}
	if exact, ok := parseRelease(text); ok {
		return exact, nil
	}
	minor, err := compat.ParseVersion(text)
	if err != nil {
		return Spec{}, fmt.Errorf("%q is not a server; write embedded, 1.25 or 1.25.3", text)
	}
	return Minor(minor), nil
}

// ParseSpecs reads servers and ranges of them, such as 1.25..1.28, and leaves out repeats.
func ParseSpecs(texts []string) ([]Spec, error) {
	var specs []Spec
	var errs []error
	add := func(spec Spec) {
		if !slices.Contains(specs, spec) {
			specs = append(specs, spec)
		}
	}
	for _, text := range texts {
		if !strings.Contains(text, "..") {
			spec, err := ParseSpec(text)
			errs = append(errs, err)
			add(spec)
			continue
		}
		target, warning, err := compat.ParseTarget(text)
		if warning != "" { // no server stands in for another
			err = fmt.Errorf("the range %s runs past %s, the newest release that crdpatch knows", text, compat.Newest)
		}
		errs = append(errs, err)
		for _, minor := range target.Versions() {
			add(Minor(minor))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return specs, nil
}

// parseRelease reads a final release; a pre-release is none.
func parseRelease(text string) (Spec, bool) {
	match := releasePattern.FindStringSubmatch(text)
	if match == nil {
		return Spec{}, false
	}
	minor, _ := strconv.Atoi(match[1])
	patch, _ := strconv.Atoi(match[2])
	return release(compat.Version(minor), patch), true
}

func (s Spec) String() string {
	switch {
	case s.Embedded:
		return SourceEmbedded
	case s.Exact:
		return fmt.Sprintf("%s.%d", s.Minor, s.Patch)
	}
	return s.Minor.String()
}

// MarshalText keeps a spec a string in JSON, where the number 1.20 would become 1.2.
func (s Spec) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Spec) admits(release Spec) bool {
	return s.Minor == release.Minor && (!s.Exact || s.Patch == release.Patch)
}

// isReportedAs reports whether a server that calls itself version is one that s names.
func (s Spec) isReportedAs(version string) bool {
	reported, ok := parseReported(version)
	return ok && s.admits(reported)
}

// parseReported reads what a server says of itself. One built from a release's source archive
// may carry the tag that opened the next patch: 1.16.4 says v1.16.5-beta.0.
func parseReported(version string) (Spec, bool) {
	version, _, _ = strings.Cut(version, "+")
	number, suffix, _ := strings.Cut(version, "-")
	reported, ok := parseRelease(number)
	if reported.Patch > 0 && (suffix == "beta.0" || suffix == "rc.0") {
		reported.Patch--
	}
	return reported, ok
}

func newestFirst(a, b Spec) int {
	return cmp.Or(cmp.Compare(b.Minor, a.Minor), cmp.Compare(b.Patch, a.Patch))
}
