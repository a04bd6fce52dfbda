package gosource

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/report"
)

// idleMarkers warns of what the author meant for the CRDs, and controller-gen passes over.
// pinned is nil for the linked release.
func (p *Packages) idleMarkers(pinned *pinnedRelease) (findings []report.Finding) {
	warn := func(rule string, source report.Source, message, hint string) {
		findings = append(findings, report.Finding{Rule: rule, Severity: report.SeverityWarning, File: source.File, Line: source.Line, Source: &source, Subject: strings.TrimSpace(source.Text), Message: message, Hint: hint})
	}
	for _, pkg := range slices.DeleteFunc(p.markedPackages(), func(pkg *loader.Package) bool { return !p.isOwn(pkg) }) {
		for _, m := range p.marked[pkg].all {
			if name, message, hint := p.whyIdle(m, pinned); message != "" {
				source := p.sourceOfMarker(m)
				if at := strings.LastIndex(source.Text, name); at >= 0 {
					source.To = at + len(name)
				}
				warn(finding.MarkerUnknown, source, message, hint)
			}
		}
		for comment := range comments(pkg) {
			if text := markerText(comment); strings.HasPrefix(text, "kubebuilder:") && len(p.placesOf("+"+text)) > 0 {
				warn(finding.MarkerUnknown, p.sourceOf(pkg, comment), "this marker lacks its plus, so it is only a comment", "Write +"+text)
			}
		}
		for _, path := range pkg.IgnoredFiles {
			lines := p.linesOf(path)
			tag := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "//go:build ") })
			hasKind := slices.ContainsFunc(lines, HasKind) && slices.Contains(p.runtime.Roots, pkg)
			if tag >= 0 && hasKind && !strings.HasSuffix(path, "_test.go") && !strings.Contains(lines[tag], "ignore") && !strings.Contains(lines[tag], "!") {
				text := strings.TrimSpace(lines[tag])
				warn(finding.BuildTag, report.Source{File: p.fileName(path), Line: tag + 1, Text: text, From: len("//go:build "), To: len(text)},
					leftOutByTag, buildTagHint(text))
			}
		}
	}
	return findings
}

const leftOutByTag = "the file has a kind, and its build constraint leaves it out"

func buildTagHint(constraint string) string {
	return "To generate its CRD, name the tag in crdpatch.yaml: controllerGen: {buildTags: [" + strings.Fields(constraint)[1] + "]}"
}

var embedsObjectMeta = regexp.MustCompile("(?m)^\\s*\\w+\\.ObjectMeta\\s+`")

// HasKind reports whether Go text that has not been loaded declares a type that can be a kind.
func HasKind(text string) bool { return embedsObjectMeta.MatchString(text) }

// otherTools are the starts of markers that are not the CRD generator's, and that are near enough to be taken for its own.
var otherTools = regexp.MustCompile(`^(kubebuilder:(rbac|scaffold|webhook|ac|docs-gen|object:(root|generate)|controller|informers|skip)|k8s|groupGoName|groupVersion|versions?|optionalOldSelf)\b`)

// whyIdle returns the name of a marker that does nothing, and why. The message is "" for any other.
func (p *Packages) whyIdle(m *marker, pinned *pinnedRelease) (name, message, hint string) {
	name, _, _ = strings.Cut(m.text[1:], "=")
	const nowhere = "A marker stands in the comment right above its field or type, or above the one before that."
	switch places := p.placesOf(m.text); {
	case pinned != nil && m.definition == nil && pinned.knows(m):
		return "", "", ""
	case pinned != nil && m.definition != nil && !pinned.knows(m) && !p.isBacked(m, pinned):
		return m.name(), fmt.Sprintf("controller-gen %s has no marker +%s for a %s, and ignores it", pinned.version, m.name(), targetOf(m.node)),
			"Raise controllerGen.version. The release that crdpatch links, " + LinkedVersion() + ", has it."
	case m.name() == "default" && strings.HasPrefix(m.text, "+default=ref(") && !p.isBacked(m, pinned):
		return name, "controller-gen ignores a +default that refers to a constant", "Write the value itself, or add +kubebuilder:default=VALUE."
	case strings.HasPrefix(m.text, "+k8s:"):
		return p.whyTagIsIdle(m, pinned)
	case strings.HasPrefix(m.text, gatePrefix) && p.canBeGated(m), otherTools.MatchString(name):
		return "", "", ""
	case strings.HasPrefix(m.text, gatePrefix):
		return name, "+" + name + " has no effect here: only a field or a kind can be gated", "Gate the fields that have this type."
	case m.definition != nil && isOfKind(m.name()) && !p.isKind(m.pkg, m.node):
		return m.name(), "+" + m.name() + " has no effect here: it is for the type of a kind", "Move it to the type that embeds metav1.ObjectMeta."
	case m.definition != nil:
		return "", "", ""
	case len(places) > 0 && (m.node == nil || targetOf(m.node) == markers.DescribesPackage):
		return places[0].Name, "+" + places[0].Name + " has no effect here: it stands on no field or type", nowhere
	case len(places) > 0:
		return places[0].Name, fmt.Sprintf("+%s has no effect on a %s: it is for a %s", places[0].Name, targetOf(m.node), places[0].Target), "Move it there, or remove it."
	}
	wrong, nearest := p.nearestMarker(strings.TrimSpace(name))
	switch first, _, _ := strings.Cut(name, ":"); {
	case nearest != "":
		return wrong, "controller-gen has no marker +" + wrong + ", and ignores it", "Did you mean +" + nearest + "?"
	case first == "kubebuilder", first == "crdpatch":
		return name, "controller-gen has no marker +" + name + ", and ignores it", ""
	}
	return "", "", ""
}

func isOfKind(name string) bool {
	return slices.Contains([]string{
		"printcolumn", "selectablefield", "subresource:status", "subresource:scale", "resource", "storageversion", "skipversion", "unservedversion", "deprecatedversion", "metadata",
	}, strings.TrimPrefix(name, "kubebuilder:"))
}

// placesOf returns the marker's definition for each sort of place that has one.
func (p *Packages) placesOf(text string) (found []*markers.Definition) {
	for _, target := range targets() {
		if definition := p.registry().Lookup(text, target); definition != nil {
			found = append(found, definition)
		}
	}
	return found
}

// nearestMarker returns the part of an unknown marker that is its name, and the known name that it is a slip for.
func (p *Packages) nearestMarker(written string) (wrong, nearest string) {
	known := []string{"crdpatch:gate", "crdpatch:if", "kubebuilder:object:root", "kubebuilder:object:generate"}
	for _, definition := range p.registry().AllDefinitions() {
		if !strings.HasPrefix(definition.Name, "k8s:") {
			known = append(known, definition.Name)
		}
	}
	slices.Sort(known)
	// The last part may be the name of an argument.
	parts := strings.Split(written, ":")
	for count := len(parts); count > 0 && (count >= len(parts)-1 || strings.HasPrefix(written, "crdpatch")); count-- {
		alike := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
			own := strings.Split(name, ":")
			return len(own) != count || slices.ContainsFunc(own, func(part string) bool {
				// A short word is near many another tool's.
				typed := parts[slices.Index(own, part)]
				return typo.Nearest(typed, []string{part}) == "" || count == 1 && (len(typed) < 6 || max(len(typed)-len(part), len(part)-len(typed)) > 1 || typed[:3] != part[:3] && typed[len(typed)-3:] != part[len(part)-3:])
			})
		})
		if wrong = strings.Join(parts[:count], ":"); len(alike) > 0 {
			return wrong, cmp.Or(typo.Nearest(wrong, alike), alike[0])
		}
	}
	// A part too many, or too few.
	last := strings.ToLower(parts[len(parts)-1])
	if at := slices.IndexFunc(known, func(name string) bool {
		return strings.HasSuffix(":"+strings.ToLower(name), ":"+last) && !strings.Contains(name, ":items:")
	}); at >= 0 && parts[0] == "kubebuilder" {
		return written, known[at]
	}
	return "", ""
}
