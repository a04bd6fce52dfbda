package olm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	minKubeKey   = "minKubeVersion"
	openShiftKey = "com.redhat.openshift.versions"
)

// Claim is one of the two places where a bundle names releases.
type Claim struct {
	Node *manifest.Node
	// from is 0 for a release older than any that is known, and to is noEnd where there is none.
	from, to compat.Version
}

const noEnd compat.Version = math.MaxInt

func (c Claim) String() string { return c.Node.Key + " " + c.Node.Literal() }

func (b *Bundle) add(node *manifest.Node, parse func(string) (from, to compat.Version, err error)) error {
	if node.Is(manifest.List) || node.Is(manifest.Map) {
		return manifest.ErrorAt(node, "%s must be a string, not %s", node.Key, node.Kind)
	}
	if node.Is(manifest.Null) || node.Text() == "" {
		return nil
	}
	from, to, err := parse(strings.Trim(node.Literal(), `"' `+"\n"))
	if err != nil {
		return manifest.ErrorAt(node, "%s %q %v", node.Key, node.Literal(), err)
	}
	b.Claims = append(b.Claims, Claim{node, from, to})
	return nil
}

func parseMinKube(text string) (from, to compat.Version, err error) {
	if strings.HasPrefix(text, "0.") { // 0.0.0 is a common way to admit all
		return 0, noEnd, nil
	}
	if from, err = compat.ParseVersion(text); err != nil {
		return 0, 0, errors.New("is not a Kubernetes version, such as 1.25.0")
	}
	return from, noEnd, nil
}

func parseOpenShift(text string) (from, to compat.Version, err error) {
	if only, ok := strings.CutPrefix(text, "="); ok {
		from, err = openShiftRelease(only)
		return from, from, err
	}
	if first, last, ok := strings.Cut(text, "-"); ok {
		from, err = openShiftRelease(first)
		to, lastErr := openShiftRelease(last)
		if err = cmp.Or(err, lastErr); err == nil && to < from {
			err = errors.New("ends before it starts")
		}
		return from, to, err
	}
	// The older form v4.5,v4.6 means its first release and all later ones.
	from = noEnd
	for item := range strings.SplitSeq(text, ",") {
		release, err := openShiftRelease(item)
		if err != nil {
			return 0, 0, err
		}
		from = min(from, release)
	}
	return from, noEnd, nil
}

// openShiftRelease returns a release's Kubernetes, and 0 for one from before the first that had bundles.
func openShiftRelease(text string) (compat.Version, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	v, err := compat.ParseVersion("openshift-" + text)
	if err == nil {
		return v, nil
	}
	first, _ := compat.All().OpenShift(0)
	if release, err := semver.NewVersion(text); err == nil && strings.Contains(text, ".") && release.LessThan(semver.MustParse(first)) {
		return 0, nil
	}
	return 0, errors.New("names no known OpenShift releases; write v4.12 for that release and later, =v4.12 for it alone, or v4.12-v4.17")
}

// Target returns the releases that all claims admit, from the first that serves the CRDs.
// It is zero where the bundle claims nothing. The warnings have no rule yet.
func (b *Bundle) Target() (target compat.Target, warnings []report.Finding, err error) {
	if len(b.Claims) == 0 {
		return compat.Target{}, nil, nil
	}
	latest := slices.MaxFunc(b.Claims, func(a, b Claim) int { return cmp.Compare(a.from, b.from) })
	ending := slices.MinFunc(b.Claims, func(a, b Claim) int { return cmp.Compare(a.to, b.to) })
	switch {
	case ending.to < compat.Oldest:
		return compat.Target{}, nil, manifest.ErrorAt(ending.Node, "%s admits no release that crdpatch knows", ending)
	case ending.to < latest.from:
		return compat.Target{}, nil, manifest.ErrorAt(ending.Node, "%s ends at Kubernetes %s, and %s starts later, so no release has both", ending, ending.to, latest)
	}
	first, why := compat.Oldest, "the oldest Kubernetes that crdpatch knows"
	// Where no claimed release serves the CRDs, the target stays, for check to fail and build to convert them.
	for _, v := range compat.All().Versions() {
		if v <= ending.to && v.Serves(b.API) {
			if v > first {
				first, why = v, "the first Kubernetes that serves CRDs of "+string(b.API)
			}
			break
		}
	}
	warn := func(c Claim, message, hint string) {
		file, line := c.Node.Position()
		warnings = append(warnings, report.Finding{Severity: report.SeverityWarning, File: file, Line: line, Message: message, Hint: hint})
	}
	text := max(latest.from, first).String() + ".."
	if ending.to != noEnd {
		text += ending.to.String()
	}
	target, tooNew, err := compat.ParseTarget(text)
	for _, c := range b.Claims {
		if c.from < first {
			warn(c, fmt.Sprintf("%s is older than %s, %s", c, first, why), fmt.Sprintf("The target starts at %s. Raise the claim.", target.From))
		}
	}
	if tooNew != "" && ending.to != noEnd {
		warn(ending, tooNew, "")
	} else if tooNew != "" {
		warn(latest, tooNew, "")
	}
	return target, warnings, err
}

// ClaimsFor spells both claims for a run of releases. Each end stays in the major release of OpenShift that the bundle has there.
func (b *Bundle) ClaimsFor(target compat.Target) string {
	var firstIn4, lastIn4 compat.Version
	for _, c := range b.Claims {
		if c.Node.Key == openShiftKey {
			from, to, isRange := strings.Cut(c.Node.Literal(), "-")
			if !isRange {
				to = from
			}
			lastIn4 = inOpenShift4(to)
			firstIn4 = max(inOpenShift4(from), lastIn4)
		}
	}
	first, _ := target.OpenShift(firstIn4)
	_, last := target.OpenShift(lastIn4)
	text := fmt.Sprintf("%s: %s.0", minKubeKey, target.From)
	switch {
	case first == "":
		return text
	case target.Open:
		return fmt.Sprintf("%s and %s: v%s", text, openShiftKey, first)
	case first == last:
		return fmt.Sprintf("%s and %s: =v%s", text, openShiftKey, first)
	default:
		return fmt.Sprintf("%s and %s: v%s-v%s", text, openShiftKey, first, last)
	}
}

// inOpenShift4 returns the Kubernetes of one end of a claim, and 0 unless that end is a release of 4.x.
func inOpenShift4(end string) compat.Version {
	end, _, _ = strings.Cut(strings.TrimLeft(end, `"' =vV`), ",")
	if !strings.HasPrefix(end, "4.") {
		return 0
	}
	release, _ := openShiftRelease(strings.Trim(end, `"'`))
	return release
}
