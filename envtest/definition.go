package envtest

import (
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/envtest/internal/admission"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// definition is a CRD, with the questions that a trial asks of it in v1 and v1beta1 alike.
type definition struct {
	*manifest.Object
	// fields knows which field of the custom resource each schema describes.
	fields     func() map[*manifest.Node]schemaPlace
	validators map[string]func() (*admission.Validator, error)
}

type schemaPlace struct {
	field    *manifest.Field
	versions []string
}

// definitions returns the CRDs among the objects.
func definitions(objects []*manifest.Object) []*definition {
	var crds []*definition
	for _, object := range objects {
		if !object.IsCRD() {
			continue
		}
		crd := &definition{Object: object, validators: map[string]func() (*admission.Validator, error){}}
		crd.fields = sync.OnceValue(crd.indexFields)
		for _, version := range object.VersionNames() {
			crd.validators[version] = sync.OnceValues(func() (*admission.Validator, error) { return admission.New(object, version) })
		}
		crds = append(crds, crd)
	}
	return crds
}

// named returns the CRD of that name, or nil.
func named(crds []*definition, name string) *definition {
	if at := slices.IndexFunc(crds, func(crd *definition) bool { return crd.Name() == name }); at >= 0 {
		return crds[at]
	}
	return nil
}

func (d *definition) spec(keys ...string) *manifest.Node { return d.Root.Get("spec").Get(keys...) }

func (d *definition) group() string { return d.spec("group").Text() }

func (d *definition) plural() string { return d.spec("names", "plural").Text() }

func (d *definition) isNamespaced() bool { return d.spec("scope").Text() != "Cluster" }

func (d *definition) hasWebhook() bool { return d.spec("conversion", "strategy").Text() == "Webhook" }

// defines reports whether the object is of the CRD's kind, in whatever version.
func (d *definition) defines(object *manifest.Object) bool {
	return object.Kind() == d.spec("names", "kind").Text() && strings.HasPrefix(object.APIVersion(), d.group()+"/")
}

// versionsWith returns the versions whose served or storage flag is set.
// A v1beta1 CRD without a list of versions has one that is both.
func (d *definition) versionsWith(flag string) []string {
	listed := d.spec("versions").Items()
	if len(listed) == 0 {
		return d.VersionNames()
	}
	var names []string
	for _, version := range listed {
		if version.Get(flag).IsTrue() {
			names = append(names, version.Get("name").Text())
		}
	}
	return names
}

func (d *definition) served() []string { return d.versionsWith("served") }

func (d *definition) serves(version string) bool { return slices.Contains(d.served(), version) }

func (d *definition) storageVersion() string { return strings.Join(d.versionsWith("storage"), "") }

func (d *definition) hasStatusSubresource(version string) bool {
	return d.spec("subresources", "status").Is(manifest.Map) ||
		slices.ContainsFunc(d.spec("versions").Items(), func(v *manifest.Node) bool {
			return v.Get("name").Text() == version && v.Get("subresources", "status").Is(manifest.Map)
		})
}

func (d *definition) schema(version string) *manifest.Node {
	for _, schema := range d.Schemas() {
		if slices.Contains(schema.Versions, version) {
			return schema.Root
		}
	}
	return nil
}

func (d *definition) indexFields() map[*manifest.Node]schemaPlace {
	index := map[*manifest.Node]schemaPlace{}
	for _, schema := range d.Schemas() {
		manifest.Walk(schema.Root, func(field *manifest.Field) bool {
			index[field.Schema] = schemaPlace{field, schema.Versions}
			return true
		})
	}
	return index
}

// failure returns an error finding about the CRD as a whole.
func (d *definition) failure(rule, message string) report.Finding {
	return d.failureAt(trail{d.Root}, rule, message)
}

// failureAt returns an error finding about a place in the CRD.
func (d *definition) failureAt(place trail, rule, message string) report.Finding {
	finding := report.Finding{Rule: rule, Severity: report.SeverityError, CRD: d.Name(), Message: message}
	finding.File, finding.Line = place.position()
	for _, node := range slices.Backward(place[1:]) {
		if schema, ok := d.fields()[node]; ok {
			finding.Path = schema.field.Path().String()
			if len(schema.versions) == 1 {
				finding.Version = schema.versions[0]
			}
			break
		}
	}
	return finding
}

// locate finds a place that a server named. Inside the server, what all versions share
// has v1beta1's place at the top of spec, whatever was sent.
func (d *definition) locate(place string) trail {
	for _, moved := range [][2]string{{"validation", "schema"}, {"subresources", "subresources"}, {"additionalPrinterColumns", "additionalPrinterColumns"}, {"selectableFields", "selectableFields"}} {
		if rest, ok := strings.CutPrefix(place, "spec."+moved[0]); ok && d.spec(moved[0]) == nil {
			place = "spec.versions[0]." + moved[1] + rest
		}
	}
	found, _ := follow(d.Root, place)
	return found
}

// keyword spells a place in the CRD from the nearest schema on, as a finding's path says the rest.
func (d *definition) keyword(place trail) string {
	for at := len(place) - 2; at > 0; at-- {
		if _, ok := d.fields()[place[at]]; ok {
			return place[at:].String()
		}
	}
	return place.String()
}
