package envtest

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/output"
	sampling "github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// generator makes the cases of each schema once, however many versions, variants and servers have it.
type generator struct{ searches, suites sync.Map }

// suite returns the generated cases of one version of an original CRD.
func (g *generator) suite(d *definition, version string, examples []*manifest.Object) (*suite.Suite, error) {
	made, _ := g.suites.LoadOrStore([2]any{d, version}, sync.OnceValues(func() (*suite.Suite, error) {
		validator, err := d.validator(version)
		if err != nil {
			return nil, err
		}
		key := [4]any{d.Name(), string(d.Schema(version).JSON()), string(d.Setting(version, "subresources").JSON()), d.Prunes()}
		search, _ := g.searches.LoadOrStore(key, sync.OnceValue(func() []sampling.Named {
			return slices.Collect(sampling.New(validator, valuesFor(validator, d, examples)...).Cases())
		}))
		return suite.Generate(d.Definition, version, search.(func() []sampling.Named)())
	}))
	return made.(func() (*suite.Suite, error))()
}

// valuesFor returns those of the objects that are the CRD's, as values of one version.
func valuesFor(validator *apiserver.Validator, d *definition, objects []*manifest.Object) (values []map[string]any) {
	for _, object := range objects {
		if value, ok := apiserver.ValueOf(withName(object.Root)).(map[string]any); ok && d.Defines(object) {
			value["apiVersion"] = validator.APIVersion
			values = append(values, value)
		}
	}
	return values
}

// withName returns an object with a name, which a case of a suite need not have.
func withName(object *manifest.Node) *manifest.Node {
	object = client.Fresh(object)
	if object.Get("metadata", "name").Text() == "" {
		object.Ensure("metadata").Set("name", manifest.NewString("example"))
	}
	return object
}

// writeTests saves each generated suite in a folder. Outputs whose CRDs differ get a file each.
func writeTests(ctx context.Context, dir string, variants []variant) error {
	var files []output.File
	// The variant for the newest releases has the patches that a project keeps longest.
	for _, v := range slices.Backward(variants) {
		for _, d := range v.originals {
			for _, version := range d.Served() {
				generated, err := v.evidence.generator.suite(d, version, v.evidence.examples())
				if err != nil {
					return err
				}
				s := *generated
				s.FeatureGates = gatesOf(v, variants)
				name := strings.Join(append([]string{d.Name(), version}, s.FeatureGates...), "_") + ".yaml"
				file := output.File{Path: filepath.Join(dir, name)}
				if len(s.Cases) == 0 || slices.ContainsFunc(files, func(other output.File) bool { return other.Path == file.Path }) {
					continue
				}
				if old, err := os.ReadFile(file.Path); err == nil && !bytes.Contains(old, []byte(suite.Header)) {
					return &report.InputError{File: file.Path, Message: "--write-tests would replace a file that it did not write", Hint: "Move it, or name another folder."}
				}
				if file.Data, err = s.YAML(); err != nil {
					return err
				}
				files = append(files, file)
			}
		}
	}
	_, err := output.Write(ctx, files)
	return err
}

// gatesOf returns the featureGates that keep a suite to the outputs with the variant's gates.
func gatesOf(v variant, all []variant) (gates []string) {
	for _, other := range all {
		for _, gate := range other.gates {
			if !slices.Contains(v.gates, gate) {
				gate = "-" + gate
			}
			if !slices.Contains(gates, gate) {
				gates = append(gates, gate)
			}
		}
	}
	return gates
}

// specimens are valid objects of one version of a CRD, made from its schema.
type specimens struct {
	// full between them set every field. sparse, the smallest first, each set as few as they can.
	full, sparse, zeroed, smallest func() []*manifest.Node
	// with returns the smallest object that has the value at the path, or nil.
	with func(path manifest.Path, value *manifest.Node) *manifest.Node
}

func newSpecimens(validator func() (*apiserver.Validator, error), d *definition, examples []*manifest.Object) *specimens {
	var mu sync.Mutex
	var search *sampling.Search
	find := func(ask func(*sampling.Search) []*sampling.Case) (objects []*manifest.Node) {
		mu.Lock()
		defer mu.Unlock()
		v, err := validator()
		if err != nil {
			return nil // no server takes such a schema
		} else if search == nil {
			search = sampling.New(v, valuesFor(v, d, examples)...)
		}
		for _, c := range ask(search) {
			if c == nil {
				continue
			} else if object, err := manifest.FromValue(c.Object); err == nil {
				objects = append(objects, object)
			}
		}
		return objects
	}
	eachFull := func(change func(*sampling.Search, *sampling.Case) *sampling.Case) func() []*manifest.Node {
		return sync.OnceValue(func() []*manifest.Node {
			return find(func(s *sampling.Search) (cases []*sampling.Case) {
				for _, full := range s.Full() {
					cases = append(cases, change(s, full.Case))
				}
				return cases
			})
		})
	}
	return &specimens{
		full:   eachFull(func(_ *sampling.Search, c *sampling.Case) *sampling.Case { return c }),
		zeroed: eachFull(func(s *sampling.Search, c *sampling.Case) *sampling.Case { return s.Zeroed(c.Object) }),
		sparse: sync.OnceValue(func() []*manifest.Node { return find((*sampling.Search).Sparse) }),
		smallest: sync.OnceValue(func() []*manifest.Node {
			return find(func(s *sampling.Search) []*sampling.Case { return []*sampling.Case{s.Find(sampling.Goal{})} })
		}),
		with: func(path manifest.Path, value *manifest.Node) *manifest.Node {
			return cmp.Or(find(func(s *sampling.Search) []*sampling.Case {
				return []*sampling.Case{s.With(path, apiserver.ValueOf(value))}
			})...)
		},
	}
}
