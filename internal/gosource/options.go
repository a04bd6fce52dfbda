package gosource

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
)

// Options are the keys under controllerGen.
type Options struct {
	BuildTags []string
	generator crd.Generator
	// version is nil for the linked controller-gen, and written holds the generator's own options.
	version *manifest.Node
	written []*manifest.Node
}

var releaseName = regexp.MustCompile(`^v?\d+\.\d+\.\d+[\w.+-]*$`)

// ReadOptions takes the crd generator's options by the names that controller-gen's command line gives them.
func ReadOptions(options *manifest.Node) (o Options, err error) {
	var errs []error
	o.version = options.Get("version")
	if o.version.Is(manifest.Null) || o.version.Is(manifest.String) && o.version.Value == "" {
		o.version = nil
	} else if o.version != nil && !releaseName.MatchString(o.version.Text()) {
		return o, manifest.ErrorAt(o.version, "version must be a release of controller-gen, such as v0.19.0, not %s", o.version.JSON())
	}
	generator := &o.generator
	definition, err := markers.MakeDefinition("crd", markers.DescribesPackage, *generator)
	if err != nil {
		return o, err
	}
	if options != nil && options.Kind != manifest.Map && options.Kind != manifest.Null {
		return o, manifest.ErrorAt(options, "controllerGen must be a map, not %s", options.Kind)
	}
	for _, option := range options.Entries() {
		switch field, isKnown := definition.FieldNames[option.Key]; {
		case option.Key == "version":
		case option.Key == "buildTags":
			errs = append(errs, setOption(reflect.ValueOf(&o.BuildTags).Elem(), option))
		case isKnown:
			o.written, errs = append(o.written, option), append(errs, setOption(reflect.ValueOf(generator).Elem().FieldByName(field), option))
		case o.isPinned(): // that release may have it
			o.written = append(o.written, option)
		default:
			errs = append(errs, unknownOption(option, append(slices.Sorted(maps.Keys(definition.FieldNames)), "version", "buildTags")))
		}
	}
	if !o.isPinned() && len(generator.CRDVersions) > 0 && !slices.Equal(generator.CRDVersions, []string{"v1"}) {
		fault := manifest.ErrorAt(options.Get("crdVersions"), "controller-gen writes only v1 CRDs")
		fault.Hint = "Remove crdVersions: a target that needs v1beta1 gets it."
		errs = append(errs, fault)
	}
	header := options.Get("headerFile")
	if generator.HeaderFile != "" {
		if !filepath.IsAbs(generator.HeaderFile) {
			config, _ := header.Position()
			generator.HeaderFile = filepath.Join(filepath.Dir(config), generator.HeaderFile)
		}
		if _, err := os.Stat(generator.HeaderFile); err != nil {
			errs = append(errs, manifest.ErrorAt(header, "headerFile: cannot read %s: %v", generator.HeaderFile, errors.Unwrap(err)))
		}
	}
	return o, errors.Join(errs...)
}

func (o Options) release() string { return "v" + strings.TrimPrefix(o.version.Text(), "v") }

func (o Options) isPinned() bool { return o.version != nil && o.release() != LinkedVersion() }

// arguments returns the generator's options as controller-gen's command line has them.
func (o Options) arguments() string {
	var pairs []string
	for _, option := range o.written {
		value := string(option.JSON())
		switch {
		case option.Key == "headerFile":
			path, _ := filepath.Abs(o.generator.HeaderFile) // it has been read
			value = strconv.Quote(path)
		case option.Key == "year":
			value = strconv.Quote(o.generator.Year)
		case option.Is(manifest.List):
			value = "{" + value[1:len(value)-1] + "}"
		case option.Is(manifest.Null):
			continue
		}
		pairs = append(pairs, option.Key+"="+value)
	}
	return strings.TrimSuffix("crd:"+strings.Join(pairs, ","), ":")
}

func unknownOption(option *manifest.Node, known []string) error {
	fault := manifest.ErrorAt(option, "controller-gen's crd generator has no option %q", option.Key)
	if nearest := typo.Nearest(option.Key, known); nearest != "" {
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
		wanted = "text"
		if option.Kind == manifest.Number {
			value = manifest.NewString(option.Literal())
		}
	case []string:
		wanted = "a list of text"
		if option.Kind == manifest.String {
			value = manifest.NewList(option.Clone())
		}
	}
	if err := value.Decode(field.Addr().Interface()); err != nil {
		return manifest.ErrorAt(option, "%s must be %s, not %s", option.Key, wanted, option.JSON())
	}
	return nil
}
