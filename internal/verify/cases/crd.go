// Package cases says what to send to a server, and what its answers mean. It talks to no server itself.
//
// A case creates an object and writes its status, and may then update both. It comes from a suite, is generated
// from a schema, or is a sample: a valid one must be stored whole, and an invalid one refused.
//
//	c := cases.OfSample(widgets, sample, cases.Invalid)
//	got, err := c.Play(write, nil)            // write sends each step to a server
//	findings, err := judge.Findings(c, got)
//
// Where the answer is not the expected one, the judge plays the case again on the linked server, that is, under
// upstream's validators in this process, with the original CRD: the one before lowering. If the case fails there
// too, the case is at fault. If not, a reported loss or a known trait of the release must account for the difference.
package cases

import (
	"cmp"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// CRD is a CRD in a trial. Servers share it, and with it the compiled validators of its versions.
type CRD struct {
	crd.Definition
	// Original is the CRD before lowering, or this one where there was none.
	Original *CRD
	// Skip and GoTypes are set on an original: the fields that get no generated cases, and the Go type of each version, where it is known.
	Skip    []manifest.Pattern
	GoTypes map[string]*gotypes.Type

	validators sync.Map
}

// CRDs returns the CRDs among the objects, each with the original of its name.
func CRDs(objects, originals []*manifest.Object) (crds []*CRD) {
	for _, read := range crd.Among(objects) {
		original := &CRD{Definition: read}
		if at := slices.IndexFunc(originals, func(o *manifest.Object) bool { return o.Name() == read.Name() }); at >= 0 {
			original.Definition = crd.Of(originals[at])
		}
		original.Original = original
		crds = append(crds, original.LoweredTo(read.Object))
	}
	return crds
}

// LoweredTo returns the CRD that lowering made of this one.
func (d *CRD) LoweredTo(object *manifest.Object) *CRD {
	if object == d.Object {
		return d
	}
	return &CRD{Definition: crd.Of(object), Original: d}
}

// Named returns the CRD of that name, or nil.
func Named(crds []*CRD, name string) *CRD {
	return first(crds, func(d *CRD) bool { return d.Name() == name })
}

// Defining returns the CRD that defines an object's kind, or nil.
func Defining(crds []*CRD, object *manifest.Object) *CRD {
	return first(crds, func(d *CRD) bool { return d.Defines(object) })
}

func first(crds []*CRD, matches func(*CRD) bool) *CRD {
	if at := slices.IndexFunc(crds, matches); at >= 0 {
		return crds[at]
	}
	return nil
}

// GoType returns the Go type of a version, or nil.
func (d *CRD) GoType(version string) *gotypes.Type { return d.Original.GoTypes[version] }

// Validator returns the linked server's judge of a version.
func (d *CRD) Validator(version string) (*apiserver.Validator, error) {
	return once(&d.validators, version, func() (*apiserver.Validator, error) { return apiserver.New(d.Definition, version) })
}

// once returns what work gave for the key. Callers that come while it runs wait for it.
func once[T any](results *sync.Map, key any, work func() (T, error)) (T, error) {
	result, _ := results.LoadOrStore(key, sync.OnceValues(work))
	return result.(func() (T, error))()
}

// Failure returns an error finding about a place in the CRD, spelt as a server does. "" is the CRD as a whole.
func (d *CRD) Failure(place, rule, message string) report.Finding {
	found, _ := d.Locate(place)
	return d.FailureAt(found, rule, message)
}

// FailureAt returns an error finding about a node of the CRD.
func (d *CRD) FailureAt(place crd.Place, rule, message string) report.Finding {
	f := report.Finding{Rule: rule, Severity: report.SeverityError, CRD: d.Name(), Message: message}
	f.File, f.Line = place.Position()
	if field, version, _ := d.FieldAt(place); field != nil {
		f.Path, f.Version = field.Path().String(), version
	}
	return f
}

// FailureAtField returns an error finding about a field of the custom resource, at the nearest schema that the CRD has for it.
func (d *CRD) FailureAtField(version string, path manifest.Path, rule, message string) report.Finding {
	f, schema := d.Failure("", rule, message), d.Schema(version)
	for _, step := range path {
		schema = crd.Below(schema, step)
		if file, line := schema.Position(); line > 0 {
			f.File, f.Line = file, line
		}
	}
	f.Version, f.Path = version, path.String()
	return f
}

// Warning returns the finding as a warning, with the hint if there is one.
func Warning(f report.Finding, hint string) report.Finding {
	f.Severity, f.Hint = report.SeverityWarning, cmp.Or(hint, f.Hint)
	return f
}

// WithHint returns the finding with the hint.
func WithHint(f report.Finding, hint string) report.Finding {
	f.Hint = hint
	return f
}
