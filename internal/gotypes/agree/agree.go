// Package agree finds the places where a CRD and the Go types that read its objects disagree.
//
// There are three ways to disagree, and each has a file:
//
//	undecodable   the server stores 3000000000, and the int32 cannot hold it
//	rewrite       the server stores vent: false, Go's omitempty drops it, and the default makes it true
//	unstorable    Go has the constant Cracked, and the enum refuses it
//
// Each check first asks a field's own schema and Go type for suspect values, which is cheap. For a suspect it
// searches a whole object, and puts that to upstream's validators and to the real decoder. What they confirm is a fault.
// Faults with one cause, such as a CRD's bare int32 fields, become one finding.
package agree

import (
	"context"
	"go/types"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Subject is a CRD to look at.
type Subject struct {
	// CRD has the user's patches, and is not lowered. Neighbours are the CRDs that come with it, itself included.
	CRD        crd.Definition
	Neighbours []crd.Definition
	// Releases are those that it is for, oldest first.
	Releases []compat.Version
	// TypeOf returns the Go type of a version, or nil. Without one, only durations are judged.
	TypeOf func(d crd.Definition, version string) *gotypes.Type
	// ExpectsTypes is set where the user has named the packages, so that a version with no type is worth a note.
	ExpectsTypes bool
	// Only, if set, is a finding whose fix is being tried. Nothing is then sought but its rule, at or below its path.
	Only *report.Finding
}

// checker gathers the faults of one CRD.
type checker struct {
	Subject
	groups []*group
	// within is the path of Only.
	within manifest.Path
	// customTypes are those with marshalling of their own, and untried the fields for which the trials ran out.
	customTypes []fault
	untried     []string
	// withoutTypes are the versions that the Go packages lack.
	withoutTypes []string
	// schemasByType has the schemas of all fields of each named type, in all the neighbours.
	schemasByType func() map[*types.TypeName][]*manifest.Node
}

// version is one served version of the CRD.
type version struct {
	*checker
	name string
	kind *gotypes.Type
	// server stands for the releases that store the most, and newest for the last release.
	server *apiserver.Validator
	newest func() *apiserver.Validator
	search *sample.Search
	// trials counts the objects that were sought, for the project's fields and for its dependencies'.
	trials map[bool]int
	faulty map[faultyField]bool
}

// Check returns the findings about a CRD that some release accepts.
func Check(ctx context.Context, s Subject) []report.Finding {
	c := &checker{Subject: s}
	if s.Only != nil {
		if !slices.Contains([]string{finding.GoUndecodable, finding.GoUnstorable, finding.LaxDuration}, s.Only.Rule) {
			return nil
		}
		c.within, _ = manifest.ParsePath(s.Only.Path) // a path that does not parse leaves all fields in
	}
	c.schemasByType = sync.OnceValue(c.findSchemasByType)
	for _, name := range s.CRD.Served() {
		if s.Only != nil && s.Only.Version != "" && s.Only.Version != name {
			continue
		}
		kind := s.TypeOf(s.CRD, name)
		if kind == nil && s.ExpectsTypes {
			c.withoutTypes = append(c.withoutTypes, name)
		}
		if kind == nil && !hasDurationFormat(s.CRD.Schema(name)) {
			continue
		}
		if v := c.newVersion(ctx, name, kind); v != nil {
			v.check(ctx)
			if slices.ContainsFunc(v.search.Untried(), func(u sample.Untried) bool { return u.Cause == sample.OutOfWork }) {
				c.untried = append(c.untried, "the rest of "+name)
			}
		}
	}
	return c.findings()
}

// mostWork bounds the search for one version, to a few seconds.
const mostWork = 4_000_000

// newVersion returns nil for a schema that cannot be read. Other checks say why.
func (c *checker) newVersion(ctx context.Context, name string, kind *gotypes.Type) *version {
	last := c.Releases[len(c.Releases)-1]
	lenient := last
	if unchecked := c.lacking(compat.NumberFormat); len(unchecked) > 0 {
		lenient = unchecked[len(unchecked)-1]
	}
	server, err := apiserver.NewOn(c.CRD, name, lenient)
	if err != nil {
		return nil
	}
	newest := sync.OnceValue(func() *apiserver.Validator {
		validator, _ := apiserver.NewOn(c.CRD, name, last) // the same schema has just been read
		return validator
	})
	search := sample.NewSearch(ctx, server, sample.Options{MaxWork: mostWork})
	return &version{checker: c, name: name, kind: kind, server: server, newest: newest, search: search, trials: map[bool]int{}, faulty: map[faultyField]bool{}}
}

// lacking returns the releases that do not act on a feature.
func (c *checker) lacking(feature compat.Feature) []compat.Version {
	return slices.DeleteFunc(slices.Clone(c.Releases), func(release compat.Version) bool { return feature.On(release, c.CRD.API()) == compat.Works })
}

func (v *version) check(ctx context.Context) {
	if v.kind == nil {
		v.findLaxDurations()
		return
	}
	fields := slices.DeleteFunc(slices.Collect(gotypes.Fields(v.server.Schema, v.kind)), func(field *gotypes.Field) bool {
		// A dependency's field has no fix to try.
		return !v.within.Covers(field.Path) || v.Only != nil && field.InDependency()
	})
	// The first fault of a group gives its object. An outer field's is the smaller, and a user writes no status.
	slices.SortStableFunc(fields, func(a, b *gotypes.Field) int {
		switch {
		case a.InStatus() == b.InStatus():
			return len(a.Path) - len(b.Path)
		case a.InStatus():
			return 1
		}
		return -1
	})
	for _, field := range fields {
		if field.Type != nil && field.Type.Form == gotypes.Custom {
			v.customTypes = append(v.customTypes, fault{field: field, version: v.name})
		} else if ctx.Err() == nil && !v.isKnown(finding.GoUndecodable, field) {
			v.findUndecodable(field)
			v.findUnstorable(field)
		}
	}
	if v.Only == nil {
		v.findRewrites(ctx, fields)
	}
}

// isKnown reports whether a dependency's field has shown a fault at another path. One note has them all, and a pod template repeats its types.
func (v *version) isKnown(rule string, field *gotypes.Field) bool {
	return field.Type != nil && field.InDependency() && v.faulty[faultyField{rule, field.Declaration().Field}]
}

type faultyField struct {
	rule  string
	field *types.Var
}

// markKnown records a fault for isKnown.
func (v *version) markKnown(rule string, field *gotypes.Field) {
	if declaration := field.Declaration(); declaration != nil {
		v.faulty[faultyField{rule, declaration.Field}] = true
	}
}
