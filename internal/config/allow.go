package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Allowance is an entry of allowLoss or diff.allow. It covers the findings that match all it has.
type Allowance struct {
	Rule    []edit.Glob        `json:"rule" doc:"The rule of the findings."`
	CRD     []edit.Glob        `json:"crd" doc:"The CRD's kind or full name."`
	Version []edit.Glob        `json:"version" doc:"The API version."`
	Path    []manifest.Pattern `json:"path" doc:"A field. The fields below it are covered too."`
	Reason  string             `json:"reason" doc:"Why this is acceptable. Reports show it."`

	// Source is the entry as it was written. Outputs that inherit an entry share it.
	Source *manifest.Node `json:"-"`
}

func (d *decoder) checkAllowances(entries []Allowance) {
	for _, entry := range entries {
		// An entry that says nothing must not allow everything.
		onlyReason := !slices.ContainsFunc(entry.Source.Entries(), func(key *manifest.Node) bool { return key.Key != "reason" })
		if entry.Source != nil && onlyReason {
			d.fail(entry.Source, `To allow everything, write {rule: "*"}.`, "the entry needs a rule, crd, version or path")
		}
		for _, key := range []string{"rule", "crd", "version", "path"} {
			if value := entry.Source.Get(key); value != nil && len(listOf(value)) == 0 {
				d.fail(value, "", "%s is empty", key)
			}
		}
	}
}

// Allow marks the findings that an entry covers, and returns which entries covered any.
// It looks at losses and at the changes that diff finds. crds give each CRD's kind and versions.
func Allow(findings []report.Finding, entries []Allowance, crds []*manifest.Object) (used []bool) {
	names, versions := map[string][]string{}, map[string][]string{}
	for _, crd := range crds {
		if crd.IsCRD() {
			names[crd.Name()] = append(names[crd.Name()], edit.CRDNames(crd)...)
			versions[crd.Name()] = append(versions[crd.Name()], crd.VersionNames()...)
		}
	}
	used = make([]bool, len(entries))
	for at := range findings {
		finding := &findings[at]
		if finding.Effect == "" || finding.Effect == report.Lossless || finding.Effect == report.Requested {
			continue
		}
		for n, entry := range entries {
			if !matchAny(entry.Rule, finding.Rule) || !matchAny(entry.CRD, append(names[finding.CRD], finding.CRD)...) ||
				!entry.coversVersion(finding.Version, versions[finding.CRD]) || !entry.coversPath(finding.Path) {
				continue
			}
			used[n], finding.Allowed = true, true
			if finding.Reason == "" {
				finding.Reason = entry.Reason
			}
		}
	}
	return used
}

func matchAny(globs []edit.Glob, names ...string) bool {
	return globs == nil || slices.ContainsFunc(globs, func(glob edit.Glob) bool { return glob.Match(names...) })
}

// coversVersion takes a finding with no version to be about all of its CRD's.
func (a Allowance) coversVersion(version string, all []string) bool {
	if version != "" || len(all) == 0 {
		return matchAny(a.Version, version)
	}
	return !slices.ContainsFunc(all, func(each string) bool { return !matchAny(a.Version, each) })
}

func (a Allowance) coversPath(text string) bool {
	if a.Path == nil {
		return true
	}
	// A finding with no field is about the root.
	path, err := manifest.ParsePath(text)
	return (err == nil || text == "") && slices.ContainsFunc(a.Path, func(pattern manifest.Pattern) bool { return pattern.Covers(path) })
}

// Unused returns the warning for an entry that covered no finding.
func (a Allowance) Unused() report.Finding {
	var parts []string
	for _, key := range a.Source.Entries() {
		if key.Key != "reason" {
			text := key.Text()
			if key.Is(manifest.List) {
				text = "[" + strings.Join(key.Texts(), ", ") + "]"
			}
			parts = append(parts, key.Key+": "+text)
		}
	}
	finding := report.Finding{
		Rule:     "unused-allowance",
		Severity: report.SeverityWarning,
		Message:  fmt.Sprintf("the entry {%s} is unused: it covers no finding", strings.Join(parts, ", ")),
		Hint:     "Remove it, or correct it.",
	}
	finding.File, finding.Line = a.Source.Position()
	return finding
}

// EntryFor spells the entry that would allow a finding, ready to paste.
func EntryFor(finding report.Finding) string {
	var parts []string
	for _, part := range [][2]string{{"rule", finding.Rule}, {"crd", finding.CRD}, {"version", finding.Version}, {"path", finding.Path}} {
		text := strings.ReplaceAll(part[1], "${", "$${")
		if plain, err := manifest.ParseNode("", []byte("["+text+"]")); err != nil || len(plain.Items()) != 1 ||
			!plain.Items()[0].Equal(manifest.NewString(text)) || strings.ContainsAny(text, "[]{}") {
			text = strconv.Quote(text)
		}
		if part[1] != "" {
			parts = append(parts, part[0]+": "+text)
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
