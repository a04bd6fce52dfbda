package cases

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

// Step is one write.
type Step uint8

// The steps of a case, in their order.
const (
	Creating Step = iota
	WritingInitialStatus
	Updating
	WritingStatus
)

func (s Step) String() string {
	return [...]string{"the create", "the write of the initial status", "the update", "the write of the status"}[s]
}

// Answer is how some writes ended: at a refusal, or with a stored object.
type Answer struct {
	// Step is the last write, and Sent its object.
	Step    Step
	Sent    *manifest.Node
	Refusal *metav1.Status
	// Stored is what the server holds now. It is nil where the create was refused.
	Stored   *manifest.Node
	Warnings []string

	// The linked server also tells why it refused, and the object as its validators saw it.
	reasons []apiserver.Refusal
	judged  *manifest.Node
}

// IsForContent reports whether the object was refused for being invalid.
func (a Answer) IsForContent() bool {
	return a.Refusal != nil && (a.Refusal.Code == http.StatusUnprocessableEntity || a.Refusal.Code == http.StatusBadRequest)
}

// Writer carries out one step on a server. stored is nil for a create.
type Writer func(step Step, object, stored *manifest.Node) (Answer, error)

// Put creates an object, or sends it over the stored one. Either write ignores the status where
// that is a subresource, so with withStatus it is then written there, as a controller would.
func (o Object) Put(write Writer, object, stored *manifest.Node, withStatus bool) (Answer, error) {
	var warnings []string
	take := func(step Step, object *manifest.Node) (Answer, error) {
		got, err := write(step, object, stored)
		if got.Refusal == nil {
			stored = got.Stored
		}
		warnings = append(warnings, got.Warnings...)
		got.Step, got.Sent, got.Stored, got.Warnings = step, object, stored, warnings
		return got, err
	}
	step, status := Updating, object.Get("status")
	if stored == nil {
		step = Creating
	}
	got, err := take(step, object)
	if err != nil || got.Refusal != nil || !withStatus || status == nil || status.Is(manifest.Null) || !o.CRD.HasStatus(o.Version) {
		return got, err
	}
	return take(WritingStatus, stored.Clone().Set("status", status.Clone()))
}

// Kind says where a case comes from.
type Kind uint8

// The kinds of cases.
const (
	OfSuite Kind = iota
	Generated
	Valid
	Invalid
)

// ErrKey holds an invalid sample's expected error, as in Istio's tests.
const ErrKey = "_err"

// Case is a suite's case or a sample, on one CRD of a trial. Its Object is the initial one.
type Case struct {
	Object
	Kind Kind
	Spec *suite.Case
	// Patched is the original CRD with the case's initialCRDPatches, or the original itself.
	Patched *CRD
}

// New returns a case of a suite, or a generated one.
func New(d *CRD, spec *suite.Case) (Case, error) {
	c := Case{Object: NewObject(d, spec.Object()), Spec: spec, Patched: d.Original}
	if spec.IsGenerated() {
		c.Kind = Generated
	}
	c.nameOr("test-")
	if spec.CRDPatches != nil {
		patched, err := spec.Patched(d.Original.Object)
		if err != nil {
			return c, err
		}
		c.Patched = CRDs([]*manifest.Object{patched}, nil)[0]
	}
	return c, nil
}

// OfSample returns the case that a Valid or an Invalid sample stands for.
func OfSample(d *CRD, sample *manifest.Object, kind Kind) Case {
	c := Case{Object: NewObject(d, sample), Kind: kind, Patched: d.Original}
	c.Spec = &suite.Case{Suite: &suite.Suite{Source: c.Body}, Name: c.Title, Initial: c.Body, Source: c.Body}
	if expected := c.Body.Delete(ErrKey); expected != nil {
		c.Spec.ExpectedError = expected.Value
	}
	// For want of a name, an invalid sample would be refused whatever its content.
	if kind == Invalid {
		c.nameOr("sample-")
	}
	return c
}

func (c Case) nameOr(prefix string) {
	if c.Name() == "" && c.Body.Get("metadata", "generateName") == nil {
		c.Body.Get("metadata").Set("generateName", manifest.NewString(prefix))
	}
}

// Pruned returns the fields of the case's objects that the original CRD drops, by their paths.
func (c Case) Pruned() map[string]crd.Place {
	pruned := map[string]crd.Place{}
	for _, sent := range []Object{{CRD: c.CRD, Version: c.Version, Body: c.Spec.Updated}, c.In(c.Patched, c.Version)} {
		if sent.Body == nil {
			continue
		}
		// A server that cannot decode the object refuses it, and one that cannot read the schema refuses the CRD.
		got, err := sent.CRD.Original.Linked(c.Version)(Creating, sent.Named(), nil)
		if err != nil || got.Refusal != nil && got.Refusal.Code == http.StatusBadRequest {
			continue
		}
		kept, _ := sent.CRD.Original.keeps(c.Version, sent.Named())
		gaps, _ := sent.Lost(sent.Sent(), kept)
		for _, gap := range gaps {
			if gap.Stored == nil {
				pruned[gap.Sent.String()] = gap.Sent
			}
		}
	}
	return pruned
}

// IsSample reports whether the case is a valid or an invalid sample.
func (c Case) IsSample() bool { return c.Kind == Valid || c.Kind == Invalid }

// Play takes the steps of the case, up to the first refusal. It calls beforeUpdate once the initial object is stored.
func (c Case) Play(write Writer, beforeUpdate func() error) (Answer, error) {
	if c.IsSample() {
		return c.Put(write, c.Sent(), nil, true)
	}
	got, err := c.Put(write, c.Body, nil, c.Spec.Updated != nil)
	if got.Step == WritingStatus {
		got.Step = WritingInitialStatus
	}
	if err != nil || got.Refusal != nil || c.Spec.Updated == nil {
		return got, err
	}
	if err := beforeUpdate(); err != nil {
		return got, err
	}
	updated := client.Fresh(c.Spec.Updated)
	updated.Ensure("metadata").Delete("namespace")
	for _, key := range []string{"name", "namespace", "resourceVersion"} {
		if value := got.Stored.Get("metadata", key); value != nil {
			updated.Get("metadata").Set(key, value.Clone())
		}
	}
	return c.Put(write, updated, got.Stored, c.Spec.ExpectedError == "")
}

// Linked returns a writer that applies upstream's validators for a version of the CRD.
func (d *CRD) Linked(version string) Writer {
	return func(step Step, object, stored *manifest.Node) (got Answer, err error) {
		validator, err := d.Validator(version)
		if err != nil {
			return got, err
		}
		value := ValueOf(object)
		if step == Creating {
			value, got.reasons = validator.Create(value)
		} else {
			value, got.reasons = validator.Update(ValueOf(stored), value, step != Updating)
		}
		got.Refusal = validator.Status(value, got.reasons)
		got.judged, err = manifest.FromValue(value)
		got.Stored = got.judged
		return got, err
	}
}

// ValueOf returns an object as upstream's validators take it.
func ValueOf(object *manifest.Node) map[string]any {
	value, _ := schema.ValueOf(object).(map[string]any)
	return value
}

// OnLinkedServer plays the case with one CRD for the initial object and one for the update.
func (c Case) OnLinkedServer(initial, final *CRD) (Answer, error) {
	return c.observed(initial, final, func(*CRD, Step, Answer, *manifest.Node) {})
}

// observed is OnLinkedServer, where see is shown each write and what was stored before it.
func (c Case) observed(d, final *CRD, see func(*CRD, Step, Answer, *manifest.Node)) (Answer, error) {
	return c.Play(func(step Step, object, stored *manifest.Node) (Answer, error) {
		got, err := d.Linked(c.Version)(step, object, stored)
		if err == nil {
			see(d, step, got, stored)
		}
		return got, err
	}, func() error { d = final; return nil })
}

// keeps returns what the CRD would store of an object and its status, if it took them.
func (d *CRD) keeps(version string, object *manifest.Node) (*manifest.Node, error) {
	validator, err := d.Validator(version)
	if err != nil {
		return nil, err
	}
	stored, _ := validator.Write(ValueOf(object))
	return manifest.FromValue(stored)
}
