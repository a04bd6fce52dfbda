package envtest

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// sample is a custom resource, ready to send.
type sample struct {
	definition *definition
	version    string
	valid      bool
	// body has a root and metadata of its own, and shares the rest with the user's object.
	body *manifest.Node
	// title names it in findings.
	title string
	// expectedError is part of the refusal that an invalid sample must get.
	expectedError string
	isGenerated   bool
}

// errKey holds an invalid sample's expected error, as in Istio's tests.
const errKey = "_err"

func newSample(d *definition, object *manifest.Object, valid bool) sample {
	s := sample{definition: d, version: versionOf(object), valid: valid, body: client.Fresh(object.Root)}
	if expected := s.body.Delete(errKey); expected != nil {
		s.expectedError = cmp.Or(expected.Text(), expected.Value)
	}
	metadata := s.body.Ensure("metadata")
	s.title = strings.TrimSpace(object.Kind() + " " + cmp.Or(object.Name(), metadata.Get("generateName").Text()))
	if !d.IsNamespaced() {
		metadata.Delete("namespace")
	}
	// For want of a name, an invalid sample would be refused whatever its content.
	if !valid && object.Name() == "" && metadata.Get("generateName") == nil {
		metadata.Set("generateName", manifest.NewString("sample-"))
	}
	return s
}

func versionOf(object *manifest.Object) string {
	_, version, _ := strings.Cut(object.APIVersion(), "/")
	return version
}

func (s sample) name() string { return s.body.Get("metadata", "name").Text() }

func (s sample) namespace() string {
	if !s.definition.IsNamespaced() {
		return ""
	}
	return cmp.Or(s.body.Get("metadata", "namespace").Text(), "default")
}

// collection returns the URL path at which the sample is created.
func (s sample) collection() string {
	path := "/apis/" + s.definition.Group() + "/" + s.version
	if s.definition.IsNamespaced() {
		path += "/namespaces/" + url.PathEscape(s.namespace())
	}
	return path + "/" + s.definition.Plural()
}

// pathOf returns the URL path of the sample once stored, when a generated name is known.
func (s sample) pathOf(stored *manifest.Node) string {
	return s.collection() + "/" + stored.Get("metadata", "name").Text()
}

// failure returns an error finding about the sample as a whole.
func (s sample) failure(rule, message string) report.Finding {
	return s.failureAt(crd.Place{s.body}, rule, message)
}

// failureAt returns an error finding about a place in the sample.
func (s sample) failureAt(place crd.Place, rule, message string) report.Finding {
	finding := report.Finding{Rule: rule, Severity: report.SeverityError, CRD: s.definition.Name(), Version: s.version, Message: message}
	finding.File, finding.Line = place.Position()
	if path, _ := place.Field(s.definition.Schema(s.version)); len(path) > 0 {
		finding.Path = path.String()
	}
	return finding
}

// chooseSamples returns the samples that an installed CRD serves, and counts them.
func (r *run) chooseSamples(installed []installation) (samples []sample, counts report.Samples) {
	for at, object := range slices.Concat(r.Valid, r.Invalid) {
		owner := slices.IndexFunc(installed, func(d installation) bool { return d.Defines(object) })
		if owner < 0 {
			counts.Skipped++
			continue
		}
		s := newSample(installed[owner].definition, object, at < len(r.Valid))
		switch {
		case !s.definition.Serves(s.version):
			counts.Skipped++
			if r.isElsewhere == nil || !r.isElsewhere(object) {
				r.add(unservedSample(s))
			}
			continue
		case s.valid:
			counts.Valid++
		default:
			counts.Invalid++
		}
		samples = append(samples, s)
	}
	return samples, counts
}

func unservedSample(s sample) report.Finding {
	cause := fmt.Sprintf("the CRD does not serve %s; it serves %s", s.version, cmp.Or(strings.Join(s.definition.Served(), ", "), "no version"))
	if s.valid {
		return s.failure(verifyrule.ValidRefused, "the valid sample "+s.title+" cannot be created: "+cause)
	}
	return asWarning(s.failure(verifyrule.SampleSkipped, "the invalid sample "+s.title+" proves nothing: "+cause))
}

// prepare readies the server for the samples.
func (r *run) prepare(ctx context.Context, samples []sample) error {
	if len(samples) == 0 {
		return nil
	}
	var crds []*definition
	var namespaces []string
	for _, s := range samples {
		if !slices.Contains(crds, s.definition) {
			crds = append(crds, s.definition)
		}
		if r.server.hasNamespaces && s.namespace() != "" && !slices.Contains(namespaces, s.namespace()) {
			namespaces = append(namespaces, s.namespace())
		}
	}
	var isAged atomic.Bool
	err := each(ctx, crds, func(ctx context.Context, d *definition) error {
		wasYoung, err := r.client.Age(ctx, d.Object)
		isAged.CompareAndSwap(false, wasYoung)
		return err
	})
	if err = cmp.Or(err, each(ctx, namespaces, r.client.EnsureNamespace)); err != nil || !isAged.Load() {
		return err
	}
	return r.client.Settle(ctx)
}

// trySamples tries those of the samples that are the CRD's.
func (r *run) trySamples(ctx context.Context, d *definition, all []sample) error {
	samples := slices.DeleteFunc(slices.Clone(all), func(s sample) bool { return s.definition != d })
	if !d.HasWebhook() {
		return r.trySideBySide(ctx, samples)
	}
	if r.server.webhook == nil {
		r.add(withHint(asWarning(d.failureAt(d.locate("spec.conversion"), verifyrule.ConversionOff,
			"the CRD was installed as built, but no conversion webhook runs here: samples are tried with conversion off")),
			"Give --webhook-command to test the conversions."))
	}
	for _, version := range d.Served() {
		own := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.version != version })
		if len(own) == 0 {
			continue
		}
		if err := r.arrange(ctx, d, version, version, false); err != nil {
			return err
		}
		if err := r.trySideBySide(ctx, own); err != nil {
			return err
		}
	}
	return nil
}

// trySideBySide lets samples that share a name take turns. They are not renamed, since a
// CRD may have rules about names.
func (r *run) trySideBySide(ctx context.Context, samples []sample) error {
	return inTurns(ctx, samples, func(s sample) string { return s.namespace() + "/" + s.name() }, func(ctx context.Context, s sample) error {
		stored, err := r.trySample(ctx, s)
		if err != nil || stored == nil {
			return err
		}
		return r.client.Remove(ctx, s.pathOf(stored))
	})
}

// in returns the sample as an object of another CRD or version.
func (s sample) in(d *definition, version string) sample {
	s.definition, s.version = d, version
	s.body = client.Fresh(s.body).Set("apiVersion", manifest.NewString(d.Group()+"/"+version))
	return s
}
