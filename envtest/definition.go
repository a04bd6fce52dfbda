package envtest

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// definition is a CRD in a trial, with the linked server's judge of each version.
type definition struct {
	crd.Definition
	validators map[string]func() (*apiserver.Validator, error)
	specimens  sync.Map
}

// definitions returns the CRDs among the objects.
func definitions(objects []*manifest.Object) []*definition {
	var crds []*definition
	for _, read := range crd.Among(objects) {
		d := &definition{Definition: read, validators: map[string]func() (*apiserver.Validator, error){}}
		for _, version := range read.VersionNames() {
			d.validators[version] = sync.OnceValues(func() (*apiserver.Validator, error) { return apiserver.New(read, version) })
		}
		crds = append(crds, d)
	}
	return crds
}

// named returns the CRD of that name, or nil.
func named(crds []*definition, name string) *definition {
	if at := slices.IndexFunc(crds, func(d *definition) bool { return d.Name() == name }); at >= 0 {
		return crds[at]
	}
	return nil
}

// failure returns an error finding about the CRD as a whole.
func (d *definition) failure(rule, message string) report.Finding {
	return d.failureAt(crd.Place{d.Root}, rule, message)
}

// failureAt returns an error finding about a place in the CRD.
func (d *definition) failureAt(place crd.Place, rule, message string) report.Finding {
	finding := report.Finding{Rule: rule, Severity: report.SeverityError, CRD: d.Name(), Message: message}
	finding.File, finding.Line = place.Position()
	if field, version, _ := d.FieldAt(place); field != nil {
		finding.Path, finding.Version = field.Path().String(), version
	}
	return finding
}

// failureAtField returns an error finding about a field of the custom resource, at the nearest schema that the CRD has for it.
func (d *definition) failureAtField(version string, path manifest.Path, rule, message string) report.Finding {
	finding, schema := d.failure(rule, message), d.Schema(version)
	for _, step := range path {
		schema = crd.Below(schema, step)
		if file, line := schema.Position(); line > 0 {
			finding.File, finding.Line = file, line
		}
	}
	finding.Version, finding.Path = version, path.String()
	return finding
}

func (d *definition) validator(version string) (*apiserver.Validator, error) {
	if read, ok := d.validators[version]; ok {
		return read()
	}
	return apiserver.New(d.Definition, version)
}

// specimensOf returns the objects made for a version. The first caller's examples are where the search starts.
func (d *definition) specimensOf(version string, examples []*manifest.Object) *specimens {
	made, _ := d.specimens.LoadOrStore(version, newSpecimens(func() (*apiserver.Validator, error) { return d.validator(version) }, d, examples))
	return made.(*specimens)
}

// statusOf returns refusals of an object as a server would send them.
func (d *definition) statusOf(version string, object *manifest.Node, refusals []apiserver.Refusal) *metav1.Status {
	validator, _ := d.validator(version) // the refusals are its own
	value, _ := apiserver.ValueOf(object).(map[string]any)
	return validator.Status(value, refusals)
}

func (d *definition) locate(place string) crd.Place {
	found, _ := d.Locate(place)
	return found
}

// keyword spells a place in the CRD from the nearest schema on, as a finding's path says the rest.
func (d *definition) keyword(place crd.Place) string {
	_, _, within := d.FieldAt(place[:len(place)-1])
	return append(slices.Clone(within), place.End()).String()
}

// admit asks the linked server what it would store of an object, and why it would refuse to.
func (d *definition) admit(version string, object *manifest.Node) (*manifest.Node, []apiserver.Refusal, error) {
	newValidator, ok := d.validators[version]
	if !ok {
		return object, nil, nil
	}
	validator, err := newValidator()
	if err != nil {
		return nil, nil, err
	}
	value, _ := apiserver.ValueOf(object).(map[string]any)
	stored, refusals := validator.Write(value)
	admitted, err := manifest.FromValue(stored)
	return admitted, refusals, err
}
