package cases

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// Generator makes cases and objects from the schemas of original CRDs. It searches once for all servers.
type Generator struct {
	// ctx is that of the whole run: a search that one server's trouble cut short would be short for all.
	ctx      context.Context
	examples []*manifest.Object
	made     sync.Map
}

// NewGenerator takes objects that the project calls valid. A search starts from them where that helps.
func NewGenerator(ctx context.Context, examples []*manifest.Object) *Generator {
	return &Generator{ctx: ctx, examples: examples}
}

// skipped returns the fields of a version that get no cases: those that the user names, and those that a dependency's Go type declares.
func (d *CRD) skipped(version string) (fields []string, skips func(manifest.Path) bool) {
	d, isSkipped := d.Original, map[string]bool{}
	if validator, err := d.Validator(version); err == nil {
		for field := range gotypes.Fields(validator.Schema, d.GoType(version)) {
			if field.Type != nil && field.InDependency() {
				isSkipped[field.Path.String()], fields = true, append(fields, field.Path.String())
			}
		}
	}
	for _, pattern := range d.Skip {
		fields = append(fields, pattern.String())
	}
	return fields, func(path manifest.Path) bool {
		for length := range len(path) + 1 {
			if isSkipped[path[:length].String()] {
				return true
			}
		}
		return slices.ContainsFunc(d.Skip, func(pattern manifest.Pattern) bool { return pattern.Covers(path) })
	}
}

func (g *Generator) search(ctx context.Context, d *CRD, version string) (*sample.Search, error) {
	validator, err := d.Original.Validator(version)
	if err != nil {
		return nil, err
	}
	var options sample.Options
	_, options.Skip = d.skipped(version)
	if kind := d.GoType(version); kind != nil {
		options.GoType = func(field manifest.Path) sample.GoType {
			if own := kind.At(field); own != nil {
				return sample.GoType{Samples: own.Samples(), Decodes: own.Decodes}
			}
			return sample.GoType{}
		}
	}
	for _, example := range g.examples {
		if d.Defines(example) {
			options.Examples = append(options.Examples, ValueOf(NewObject(d, example).In(d, version).Named()))
		}
	}
	return sample.NewSearch(ctx, validator, options), nil
}

// found is what one search gave, and what it left out.
type found[T any] struct {
	items   T
	untried []sample.Untried
}

// find searches once for each purpose and schema. Versions and variants often have equal schemas.
func find[T any](g *Generator, d *CRD, version, purpose string, ask func(*sample.Search) T) (found[T], error) {
	d = d.Original
	skipped, _ := d.skipped(version)
	key := [...]any{purpose, d.Name(), string(schema.WithoutDescriptions(d.Schema(version)).JSON()), d.HasStatus(version), string(d.Scale(version).JSON()), d.Prunes(), strings.Join(skipped, "\n"), d.GoType(version) != nil}
	return once(&g.made, key, func() (own found[T], _ error) {
		search, err := g.search(g.ctx, d, version)
		if err != nil {
			return own, err
		}
		own.items = ask(search)
		own.untried = search.Untried()
		return own, g.ctx.Err()
	})
}

// Suite returns the generated cases of one version of a CRD, and a warning for each field and constraint that has none.
func (g *Generator) Suite(d *CRD, version string) (*suite.Suite, []report.Finding, error) {
	d = d.Original
	made, err := once(&g.made, [2]any{d, version}, func() (own found[*suite.Suite], _ error) {
		named, err := find(g, d, version, "cases", func(s *sample.Search) []sample.Named { return slices.Collect(s.Cases()) })
		if err != nil {
			return own, err
		}
		_, skips := d.skipped(version)
		own.untried = slices.DeleteFunc(slices.Clone(named.untried), func(u sample.Untried) bool { return skips(u.Path) })
		own.items, err = suite.Generate(d.Definition, version, named.items, skips)
		return own, err
	})
	return made.items, d.NotGenerated(version, made.untried, "so no case tries it"), err
}

// NotGenerated returns a warning for each thing that a search left out. what says what follows from that.
func (d *CRD) NotGenerated(version string, untried []sample.Untried, what string) (findings []report.Finding) {
	for _, u := range untried {
		f := d.FailureAtField(version, u.Path, finding.NotGenerated, u.String()+", "+what)
		hint := "Give a sample that has it with --valid, and the search starts from there."
		if u.Constraint != nil {
			f.Keyword, hint = u.Constraint.Keyword, "Write that case in a suite, or leave the field out with --skip."
		}
		findings = append(findings, Warning(f, hint))
	}
	return findings
}

// objects returns what a search finds as objects of the CRD, the smallest first.
func (g *Generator) objects(d *CRD, version, purpose string, ask func(*sample.Search) []*sample.Case) (objects []Object, _ []sample.Untried) {
	// No server takes a schema that gives an error here, and the trial has said so.
	own, _ := find(g, d, version, purpose, func(s *sample.Search) (values []map[string]any) {
		for _, c := range slices.Concat(ask(s), []*sample.Case{s.Find(sample.Goal{})}, s.Varied(), s.Nulls()) {
			if c != nil && !slices.ContainsFunc(values, func(other map[string]any) bool { return reflect.DeepEqual(other, c.Object) }) {
				values = append(values, c.Object)
			}
		}
		return values
	})
	for _, value := range own.items {
		objects = append(objects, NewGenerated(d, version, value))
	}
	return BySize(objects), own.untried
}

// Varied returns valid objects that between them have every field, each with a value of its own, and what they lack.
func (g *Generator) Varied(d *CRD, version string) ([]Object, []sample.Untried) {
	return g.objects(d, version, "varied", func(s *sample.Search) (full []*sample.Case) {
		for _, named := range s.Full() {
			full = append(full, named.Case)
		}
		return full
	})
}

// ForConversion is Varied, with objects that leave all but one pointer nil, ones that have zeros wherever those are valid,
// and ones in which each value of an enum meets the other value of each boolean.
func (g *Generator) ForConversion(d *CRD, version string) ([]Object, []sample.Untried) {
	return g.objects(d, version, "conversion", func(s *sample.Search) []*sample.Case {
		all := s.Sparse()
		for _, full := range s.Full() {
			all = append(all, full.Case, s.Zeroed(full.Object))
		}
		for _, varied := range s.Varied() {
			all = append(all, s.Flipped(varied.Object))
		}
		return all
	})
}

// Shrink returns a valid object with as little of the given one as still shows something.
// A hint that shows it too, such as the smallest object with the lost value, saves most of the steps.
func (g *Generator) Shrink(ctx context.Context, o Object, hint *Gap, shows func(Object) bool) Object {
	search, err := g.search(ctx, o.CRD, o.Version)
	if err != nil {
		return o
	}
	value := ValueOf(o.Named())
	if hint != nil {
		path, _ := o.FieldOf(hint.Sent)
		if small := search.With(path, schema.ValueOf(hint.Sent.End())); small != nil && shows(NewGenerated(o.CRD, o.Version, small.Object)) {
			value = small.Object
		}
	}
	return NewGenerated(o.CRD, o.Version, search.Shrink(value, func(value map[string]any) bool { return shows(NewGenerated(o.CRD, o.Version, value)) }))
}

// Changes returns what diff finds between the originals of two CRDs.
func (g *Generator) Changes(old, next *CRD) ([]report.Finding, error) {
	return once(&g.made, [2]*CRD{old.Original, next.Original}, func() ([]report.Finding, error) {
		return diff.Compare(g.ctx, patches.NewEngine(), []*manifest.Object{old.Original.Object}, []*manifest.Object{next.Original.Object})
	})
}
