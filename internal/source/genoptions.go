package source

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdpatch/crdpatch/manifest"
)

// newGenerator sets the crd generator's options by the names that controller-gen's command line gives them.
func newGenerator(options *manifest.Node) (genall.Generator, error) {
	var generator crd.Generator
	definition, err := markers.MakeDefinition("crd", markers.DescribesPackage, generator)
	if err != nil {
		return nil, err
	}
	if options != nil && options.Kind != manifest.Map && options.Kind != manifest.Null {
		return nil, errorAt(options, "controllerGen must be a map, not %s", options.Kind)
	}
	var errs []error
	for _, option := range options.Entries() {
		field, isKnown := definition.FieldNames[option.Key]
		if !isKnown {
			errs = append(errs, unknownOption(option, slices.Sorted(maps.Keys(definition.FieldNames))))
			continue
		}
		errs = append(errs, setOption(reflect.ValueOf(&generator).Elem().FieldByName(field), option))
	}
	if len(generator.CRDVersions) > 0 && !slices.Equal(generator.CRDVersions, []string{"v1"}) {
		fault := errorAt(options.Get("crdVersions"), "controller-gen writes only v1 CRDs")
		fault.Hint = "Remove crdVersions: a target that needs v1beta1 gets it."
		errs = append(errs, fault)
	}
	if header := options.Get("headerFile"); generator.HeaderFile != "" {
		if config, _ := header.Position(); !filepath.IsAbs(generator.HeaderFile) {
			generator.HeaderFile = filepath.Join(filepath.Dir(config), generator.HeaderFile)
		}
		if _, err := os.Stat(generator.HeaderFile); err != nil {
			errs = append(errs, errorAt(header, "headerFile: cannot read %s: %v", generator.HeaderFile, errors.Unwrap(err)))
		}
	}
	return generator, errors.Join(errs...)
}

func unknownOption(option *manifest.Node, known []string) error {
	fault := errorAt(option, "controller-gen's crd generator has no option %q", option.Key)
	if nearest := manifest.Nearest(option.Key, known); nearest != "" {
		fault.Hint = fmt.Sprintf("Did you mean %q?", nearest)
	} else {
		fault.Hint = "It has " + strings.Join(known, ", ") + "."
	}
	return fault
}

func setOption(field reflect.Value, option *manifest.Node) error {
	value, wanted := option, "true or false"
	switch field.Interface().(type) {
	case *int:
		wanted = "an integer"
	case string:
		if wanted = "text"; option.Kind == manifest.Number {
			value = manifest.NewString(option.Literal())
		}
	case []string:
		if wanted = "a list of text"; option.Kind == manifest.String {
			value = manifest.NewList(option.Clone())
		}
	}
	if err := value.Decode(field.Addr().Interface()); err != nil {
		return errorAt(option, "%s must be %s, not %s", option.Key, wanted, option.JSON())
	}
	return nil
}
