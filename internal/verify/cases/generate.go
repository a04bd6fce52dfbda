package cases

import (
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/manifest"
)

// Generator makes cases and objects from the schemas of original CRDs. It searches once for all servers.
type Generator struct {
	// Examples are objects that the project calls valid. The search starts from them where that helps.
	Examples []*manifest.Object
	made     sync.Map
}

func (g *Generator) search(d *CRD, version string) (*sample.Search, error) {
	validator, err := d.Original.Validator(version)
	if err != nil {
		return nil, err
	}
	var examples []map[string]any
	for _, example := range g.Examples {
		if d.Defines(example) {
			examples = append(examples, valueOf(NewObject(d, example).In(d, version).Named()))
		}
	}
	return sample.New(validator, examples...), nil
}

// Suite returns the generated cases of one version of a CRD.
func (g *Generator) Suite(d *CRD, version string) (*suite.Suite, error) {
	d = d.Original
	return once(&g.made, [2]any{d, version}, func() (*suite.Suite, error) {
		// Versions and variants often have equal schemas.
		key := [4]any{d.Name(), string(d.Schema(version).JSON()), string(d.Setting(version, "subresources").JSON()), d.Prunes()}
		found, err := once(&g.made, key, func() ([]sample.Named, error) {
			search, err := g.search(d, version)
			if err != nil {
				return nil, err
			}
			return slices.Collect(search.Cases()), nil
		})
		if err != nil {
			return nil, err
		}
		return suite.Generate(d.Definition, version, found)
	})
}

// objects returns what a search finds, as objects of the CRD. It finds each once under its key.
func (g *Generator) objects(d *CRD, version, key string, find func(*sample.Search) []*sample.Case) (objects []Object) {
	// No server takes a schema that gives an error here, and the trial has said so.
	found, _ := once(&g.made, [3]any{d.Original, version, key}, func() ([]*sample.Case, error) {
		search, err := g.search(d, version)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(find(search), func(c *sample.Case) bool { return c == nil }), nil
	})
	for _, c := range found {
		if body, err := manifest.FromValue(c.Object); err == nil {
			objects = append(objects, Object{CRD: d, Version: version, Body: body, Title: "a generated " + d.ResourceKind(), IsGenerated: true})
		}
	}
	return objects
}

// ForUpgrade returns objects that between them set every field, and the smallest one.
func (g *Generator) ForUpgrade(d *CRD, version string) []Object {
	return g.objects(d, version, "upgrade", func(s *sample.Search) (found []*sample.Case) {
		for _, full := range s.Full() {
			found = append(found, full.Case)
		}
		return append(found, s.Find(sample.Goal{}))
	})
}

// ForConversion returns objects that set as few fields as they can, full ones, and those with zeros.
func (g *Generator) ForConversion(d *CRD, version string) []Object {
	return g.objects(d, version, "conversion", func(s *sample.Search) []*sample.Case {
		found := s.Sparse()
		for _, full := range s.Full() {
			found = append(found, full.Case, s.Zeroed(full.Object))
		}
		return found
	})
}

// With returns the smallest object that has the value at the path, if there is one.
func (g *Generator) With(d *CRD, version string, path manifest.Path, value *manifest.Node) []Object {
	return g.objects(d, version, path.String()+string(value.JSON()), func(s *sample.Search) []*sample.Case {
		return []*sample.Case{s.With(path, schema.ValueOf(value))}
	})
}
