package agree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// fault is one field's disagreement.
type fault struct {
	field   *gotypes.Field
	version string
	// fixes are the ways to mend this field. A group has those that all its fields have, by title.
	fixes []report.Fix
}

// groupKey is equal for the faults that make one finding.
type groupKey struct {
	rule     string
	severity report.Severity
	// cause tells apart the findings of one rule at one place.
	cause string
	// of is the Go field, or whatever else the faults share. It is nil for all of a CRD's faults with the cause.
	of           any
	inDependency bool
}

// group is the faults of one finding. The finding has the message and the objects of the first.
type group struct {
	key     groupKey
	finding report.Finding
	faults  []fault
}

// keyOf returns the group of a fault in a field. Notes are grouped by their cause alone.
func keyOf(rule, cause string, field *gotypes.Field) groupKey {
	key := groupKey{rule: rule, severity: report.SeverityWarning, cause: cause, of: field.Path.String(), inDependency: field.InDependency()}
	if declaration := field.Declaration(); declaration != nil && field.Type != nil {
		key.of = declaration.Field
	}
	if key.inDependency || rule == finding.GoUndecodable && field.InStatus() {
		key.severity, key.of = report.SeverityInfo, nil
	}
	return key
}

// groupOf returns the group with a key, or nil. The same fault at the same path of another version belongs to it too.
func (c *checker) groupOf(key groupKey, field *gotypes.Field) *group {
	for _, g := range c.groups {
		twin := key
		twin.of = g.key.of
		if g.key == key || g.key == twin && slices.Equal(g.faults[0].field.Path, field.Path) {
			return g
		}
	}
	return nil
}

// add records a fault. f counts only for the first of its group.
func (v *version) add(key groupKey, field *gotypes.Field, f report.Finding, fixes []report.Fix) {
	g := v.groupOf(key, field)
	if g == nil {
		g = &group{key: key, finding: f}
		v.groups = append(v.groups, g)
	}
	for _, fix := range fixes {
		for at := range fix.Edits {
			fix.Edits[at].Version = v.name
		}
	}
	v.markKnown(key.rule, field)
	g.faults = append(g.faults, fault{field, v.name, fixes})
}

func (c *checker) findings() (findings []report.Finding) {
	for _, g := range c.groups {
		f, first := g.finding, g.faults[0]
		f.Rule, f.Severity, f.Subject, f.Fixes = g.key.rule, g.key.severity, g.key.cause, g.fixes()
		c.place(&f, first)
		// A report takes a note with releases for the reason why those refuse the CRD.
		if f.Severity == report.SeverityInfo {
			f.SetReleases(nil)
		}
		if g.key.inDependency {
			f.Subject += " in a dependency"
		}
		if slices.ContainsFunc(g.faults, func(other fault) bool { return other.version != first.version }) {
			f.Version = ""
		}
		if others := g.otherPaths(); len(others) > 0 {
			f.Path, f.MoreFields = g.commonPath().String(), len(others)
			rest := listed(others)
			if g.key.inDependency && len(others) > 1 {
				rest = fmt.Sprintf("%d more fields of dependencies' types", len(others))
			} else if len(others) > mostListed {
				f.Detail = strings.Join(others, "\n")
			}
			f.Message = fmt.Sprintf("at %s, %s; likewise at %s", first.field.Path, f.Message, rest)
		}
		findings = append(findings, f)
	}
	return append(findings, c.notJudged()...)
}

// place points a finding at a field: at its schema, and at the nearest Go field that the project declares.
func (c *checker) place(f *report.Finding, at fault) {
	f.CRD, f.Version, f.Path = c.CRD.Name(), at.version, at.field.Path.String()
	if f.Line > 0 {
		return
	}
	for field := at.field; field != nil; field = field.Parent {
		if f.Line == 0 {
			f.File, f.Line = field.Schema.Source.Position()
		}
		if own := field.Type; f.Source == nil && own != nil && own.Field != nil && own.Packages.Declares(own.Field) {
			f.Source = new(own.Packages.SourceOf(own.Field))
		}
	}
}

// otherPaths returns the paths of the fields after the first. A Go field that stands at many paths is named by one.
func (g *group) otherPaths() (paths []string) {
	seen := map[any]bool{}
	for _, each := range g.faults {
		path := each.field.Path.String()
		var declaration any = path
		if own := each.field.Declaration(); own != nil && each.field.Type != nil {
			declaration = own.Field
		}
		if !seen[path] && !seen[declaration] {
			paths = append(paths, path)
		}
		seen[path], seen[declaration] = true, true
	}
	return paths[1:]
}

func (g *group) commonPath() manifest.Path {
	common := g.faults[0].field.Path
	for _, each := range g.faults {
		for !common.Covers(each.field.Path) {
			common = common.Parent()
		}
	}
	return common
}

// fixes joins those of the faults. Where they differ, each field gets its own best one.
func (g *group) fixes() (fixes []report.Fix) {
	join := func(into *report.Fix, part report.Fix) {
		into.Edits = append(into.Edits, part.Edits...)
		for _, edit := range part.Go {
			if !slices.Contains(into.Go, edit) {
				into.Go = append(into.Go, edit)
			}
		}
	}
	best := report.Fix{Title: "Mend each field's type or tag"}
	for _, each := range g.faults {
		if len(each.fixes) == 0 {
			return nil
		}
		join(&best, each.fixes[0])
		if !strings.Contains(best.Changes, each.fixes[0].Changes) {
			best.Changes = strings.TrimSpace(best.Changes + " " + each.fixes[0].Changes)
		}
	}
	for _, option := range g.faults[0].fixes {
		joined, parts := report.Fix{Title: option.Title, Changes: option.Changes}, 0
		for _, each := range g.faults {
			if at := slices.IndexFunc(each.fixes, func(fix report.Fix) bool { return fix.Title == option.Title }); at >= 0 {
				join(&joined, each.fixes[at])
				parts++
			}
		}
		if parts == len(g.faults) {
			fixes = append(fixes, joined)
		}
	}
	if len(fixes) == 0 {
		return []report.Fix{best}
	}
	return fixes
}

const mostListed = 12

func listed(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
	}
	return strings.Join(names, ", ")
}

// notJudged returns the one note on all that the checks passed over, if there is any.
func (c *checker) notJudged() []report.Finding {
	f := report.Finding{Rule: finding.GoNotJudged, Severity: report.SeverityInfo, CRD: c.CRD.Name(), Path: "."}
	var parts, names []string
	for _, custom := range c.customTypes {
		if !slices.Contains(names, custom.field.Type.Name) {
			names = append(names, custom.field.Type.Name)
		}
	}
	if len(names) > 0 {
		c.place(&f, c.customTypes[0])
		parts = append(parts, "these Go types have marshalling of their own, so they were not compared with the schema: "+strings.Join(names, ", "))
	}
	if len(c.untried) > 0 {
		parts = append(parts, "no Go client was tried on "+listed(slices.Compact(c.untried)))
	}
	if len(parts) > 0 {
		f.Hint = "`crdpatch verify --go-client` runs the real types."
	}
	if len(c.withoutTypes) > 0 {
		parts = append(parts, "the Go packages have no type for "+strings.Join(c.withoutTypes, ", "))
	}
	if len(parts) == 0 {
		return nil
	}
	if f.Line == 0 {
		f.File, f.Line = c.CRD.Root.Position()
	}
	f.Message = strings.Join(parts, "; ")
	return []report.Finding{f}
}
