package config

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/glob"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Allowance is an entry of an allow list.
type Allowance = finding.Allowance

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

// Allowances match findings to the entries of one list, and remember which entries were needed.
// They are safe for concurrent use.
type Allowances struct {
	entries         []Allowance
	used            []atomic.Bool
	names, versions map[string][]string
}

// NewAllowances takes each CRD's kind and versions from the objects.
func NewAllowances(entries []Allowance, objects []*manifest.Object) *Allowances {
	a := &Allowances{entries: entries, used: make([]atomic.Bool, len(entries)), names: map[string][]string{}, versions: map[string][]string{}}
	for _, d := range crd.Among(objects) {
		a.names[d.Name()] = append(a.names[d.Name()], edit.CRDNames(d.Object)...)
		a.versions[d.Name()] = append(a.versions[d.Name()], d.VersionNames()...)
	}
	return a
}

// Allow reports whether an entry covers the finding, and if so marks it and gives it the entry's reason.
func (a *Allowances) Allow(finding *report.Finding) (covered bool) {
	for at, entry := range a.entries {
		if matchAny(entry.Rule, finding.Rule) && matchAny(entry.CRD, append(slices.Clip(a.names[finding.CRD]), finding.CRD)...) &&
			coversVersion(entry, finding.Version, a.versions[finding.CRD]) && coversPath(entry, finding.Path) {
			a.used[at].Store(true)
			covered, finding.Allowed, finding.Reason = true, true, cmp.Or(finding.Reason, entry.Reason)
		}
	}
	return covered
}

// AllowChanges is Allow for each loss among the findings, and each change that diff found.
func (a *Allowances) AllowChanges(findings []report.Finding) {
	for at, f := range findings {
		if f.Effect != "" && f.Effect != report.Lossless && f.Effect != report.Requested {
			a.Allow(&findings[at])
		}
	}
}

// All yields each entry, and whether it has covered a finding.
func (a *Allowances) All() iter.Seq2[Allowance, bool] {
	return func(yield func(Allowance, bool) bool) {
		for at, entry := range a.entries {
			if !yield(entry, a.used[at].Load()) {
				return
			}
		}
	}
}

func matchAny(globs []glob.Pattern, names ...string) bool {
	return globs == nil || slices.ContainsFunc(globs, func(g glob.Pattern) bool { return g.Match(names...) })
}

// coversVersion takes a finding with no version to be about all of its CRD's.
func coversVersion(a Allowance, version string, all []string) bool {
	if version != "" || len(all) == 0 {
		return matchAny(a.Version, version)
	}
	return !slices.ContainsFunc(all, func(each string) bool { return !matchAny(a.Version, each) })
}

func coversPath(a Allowance, text string) bool {
	if a.Path == nil {
		return true
	}
	// A finding with no field is about the root.
	path, err := manifest.ParsePath(text)
	return (err == nil || text == "") && slices.ContainsFunc(a.Path, func(pattern manifest.Pattern) bool { return pattern.Covers(path) })
}

// Unused returns the warning for an entry that covered no finding.
func Unused(a Allowance) report.Finding {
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
