package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/glob"
	"github.com/crdpatch/crdpatch/internal/inline"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Allowance is an entry of an allow list in crdpatch.yaml. It covers the findings that match all it has.
type Allowance struct {
	Rule    []glob.Pattern     `json:"rule" doc:"The rule of the findings."`
	CRD     []glob.Pattern     `json:"crd" doc:"The CRD's kind or full name."`
	Version []glob.Pattern     `json:"version" doc:"The API version."`
	Path    []manifest.Pattern `json:"path" doc:"A field. The fields below it are covered too."`
	Reason  string             `json:"reason" doc:"Why this is acceptable. Reports show it."`

	// Source is the entry as it was written. Outputs that inherit an entry share it.
	Source *manifest.Node `json:"-"`
}

// Key is the place of an allow list in crdpatch.yaml. It decides which findings the list can cover.
type Key int

// The allow lists.
const (
	AllowLoss Key = iota
	Leave
	CheckAllow
	DiffAllow
	VerifyAllow
)

func (k Key) canCover(f *report.Finding) bool {
	switch k {
	case AllowLoss:
		return f.Effect == report.Weakened
	case CheckAllow:
		return f.Severity == report.SeverityWarning
	case DiffAllow:
		return f.Effect != ""
	case VerifyAllow:
		return slices.ContainsFunc(slices.Concat(verifyRules, goTypeRules), func(rule Rule) bool { return rule.Allowable && rule.Name == f.Rule })
	default:
		// Lowering asks only about what it could leave in place.
		return true
	}
}

// Policy applies the allow lists of one run, and knows at its end which entries nothing needed.
// Its zero value is ready, and it is safe for concurrent use.
type Policy struct {
	mu      sync.Mutex
	entries []Allowance
	// needed goes by an entry's Source, so an inherited entry is unused only if no output needs it.
	needed map[*manifest.Node]bool
}

// AllowList is one list of crdpatch.yaml, for one set of CRDs.
type AllowList struct {
	policy  *Policy
	key     Key
	entries []Allowance
	// kinds and versions are those of each CRD, by its name.
	kinds, versions map[string][]string
}

// List returns the entries as a list for findings about the objects. From then on, Unused warns of each that is not needed.
func (p *Policy) List(key Key, entries []Allowance, objects []*manifest.Object) *AllowList {
	list := &AllowList{policy: p, key: key, entries: entries, kinds: map[string][]string{}, versions: map[string][]string{}}
	for _, object := range objects {
		if name := object.Name(); object.IsCRD() {
			list.kinds[name] = append(list.kinds[name], object.Root.Get("spec", "names", "kind").Text())
			list.versions[name] = append(list.versions[name], object.VersionNames()...)
		}
	}
	for _, entry := range entries {
		p.record(entry, false)
	}
	return list
}

func (p *Policy) record(entry Allowance, isNeeded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.needed == nil {
		p.needed = map[*manifest.Node]bool{}
	}
	wasNeeded, isKnown := p.needed[entry.Source]
	if !isKnown {
		p.entries = append(p.entries, entry)
	}
	p.needed[entry.Source] = wasNeeded || isNeeded
}

// Allow reports whether an entry covers the finding. If so, it marks the finding, gives it the
// entry's reason, and lowers its severity where the list is one that does.
func (l *AllowList) Allow(f *report.Finding) (covered bool) {
	if !l.key.canCover(f) {
		return false
	}
	for _, entry := range l.entries {
		if glob.Selects(entry.Rule, f.Rule) && glob.Selects(entry.CRD, append(slices.Clip(l.kinds[f.CRD]), f.CRD)...) &&
			entry.coversVersion(f.Version, l.versions[f.CRD]) && entry.coversPath(f.Path) {
			l.policy.record(entry, true)
			covered, f.Allowed, f.Reason = true, true, cmp.Or(f.Reason, entry.Reason)
		}
	}
	switch {
	case covered && (l.key == Leave || l.key == VerifyAllow):
		f.Severity = report.SeverityInfo
		f.SetHint("")
	case covered && l.key == DiffAllow && f.Severity == report.SeverityError:
		f.Severity = report.SeverityWarning
	}
	return covered
}

// AllowEach is Allow for each of the findings.
func (l *AllowList) AllowEach(findings []report.Finding) {
	for at := range findings {
		l.Allow(&findings[at])
	}
}

// Skipped says that the checks behind some rules did not run, or with no rule, that the run was not
// whole. An entry that could cover one of their findings may be needed, so it gets no warning.
func (l *AllowList) Skipped(rules ...string) {
	for _, entry := range l.entries {
		if len(rules) == 0 || glob.Selects(entry.Rule, rules...) {
			l.policy.record(entry, true)
		}
	}
}

// Unused returns a warning for each entry that covered no finding, though its checks ran.
func (p *Policy) Unused() (findings []report.Finding) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.entries {
		if !p.needed[entry.Source] {
			findings = append(findings, entry.unused())
		}
	}
	return findings
}

// coversVersion takes a finding with no version to be about all of its CRD's.
func (a Allowance) coversVersion(version string, all []string) bool {
	if version != "" || len(all) == 0 {
		return glob.Selects(a.Version, version)
	}
	return !slices.ContainsFunc(all, func(each string) bool { return !glob.Selects(a.Version, each) })
}

func (a Allowance) coversPath(text string) bool {
	if a.Path == nil {
		return true
	}
	// A finding with no field is about the root.
	path, err := manifest.ParsePath(text)
	return (err == nil || text == "") && slices.ContainsFunc(a.Path, func(pattern manifest.Pattern) bool { return pattern.Covers(path) })
}

func (a Allowance) unused() report.Finding {
	var parts []string
	for _, key := range a.Source.Entries() {
		if key.Is(manifest.List) {
			parts = append(parts, key.Key+": ["+strings.Join(key.Texts(), ", ")+"]")
		} else if key.Key != "reason" {
			parts = append(parts, key.Key+": "+key.Text())
		}
	}
	f := report.Finding{Rule: UnusedAllowance, Severity: report.SeverityWarning, Subject: "{" + strings.Join(parts, ", ") + "}"}
	f.File, f.Line = a.Source.Position()
	f.Message, f.Hint = fmt.Sprintf("the entry %s is unused: it covers no finding", f.Subject), "Remove it, or correct it."
	return f
}

// EntryFor spells the entry that would allow a finding, ready to paste.
func EntryFor(f report.Finding) string {
	var parts []string
	for _, part := range [][2]string{{"rule", f.Rule}, {"crd", f.CRD}, {"version", f.Version}, {"path", f.Path}} {
		if part[1] != "" {
			parts = append(parts, part[0]+": "+inline.Escape(inline.Text(part[1])))
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
