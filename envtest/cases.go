package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// test is one case of a suite, on one CRD of a trial.
type test struct {
	*suite.Case
	// sample is the initial object.
	sample
	original *definition
	// patched is the original with the case's initialCRDPatches, or the original itself.
	patched *definition
	// observe, if set, sees each write to the linked server.
	observe func(validator *apiserver.Validator, value, before map[string]any, refusals []apiserver.Refusal)
}

func (r *run) newTest(c *suite.Case, d *definition) (t test, err error) {
	t = test{Case: c, sample: newSample(d, c.Object(), true), original: r.originalOf(d)}
	if metadata := t.body.Get("metadata"); t.name() == "" && metadata.Get("generateName") == nil {
		metadata.Set("generateName", manifest.NewString("test-"))
	}
	if t.patched = t.original; c.CRDPatches != nil {
		object, err := edit.ApplyJSONPatch(t.original.Object, c.CRDPatches)
		if err != nil {
			return t, err
		}
		t.patched = definitions([]*manifest.Object{object})[0]
	}
	return t, nil
}

func (t test) isOfStatusOnly() bool {
	rest := func(object *manifest.Node) *manifest.Node {
		object = content(object)
		object.Delete("status")
		return object
	}
	return t.Updated.Get("status") != nil && t.definition.HasStatus(t.version) && rest(t.Initial).Equal(rest(t.Updated))
}

// step is one write of a case.
type step uint8

const (
	creating step = iota
	writingInitialStatus
	updating
	writingStatus
)

func (s step) String() string {
	return [...]string{"the create", "the write of the initial status", "the update", "the write of the status"}[s]
}

// answer is how a case ended: at a refusal, or with a stored object.
type answer struct {
	step    step
	sent    *manifest.Node
	refusal *metav1.Status
	stored  *manifest.Node
	// reasons are set in the linked server's answer.
	reasons []apiserver.Refusal
}

// writer carries out one step. stored is nil for the first.
type writer func(step step, object, stored *manifest.Node) (answer, error)

// play takes the steps of a case, up to the first refusal or the one at which the case expects it.
func (t test) play(write writer, between func() error) (got answer, err error) {
	take := func(step step, object *manifest.Node) bool {
		if err == nil && got.refusal == nil {
			got, err = write(step, object, got.stored)
			got.step, got.sent = step, object
		}
		return err == nil && got.refusal == nil
	}
	withStatusOf := func(step step, object *manifest.Node) bool {
		if status := object.Get("status"); status != nil && !status.Is(manifest.Null) && t.definition.HasStatus(t.version) {
			return take(step, got.stored.Clone().Set("status", status.Clone()))
		}
		return true
	}
	if !take(creating, t.body) || t.Updated == nil || !withStatusOf(writingInitialStatus, t.body) {
		return got, err
	}
	if err = between(); err != nil {
		return got, err
	}
	updated := client.Fresh(t.Updated)
	updated.Ensure("metadata").Delete("namespace")
	for _, key := range []string{"name", "namespace", "resourceVersion"} {
		if value := got.stored.Get("metadata", key); value != nil {
			updated.Get("metadata").Set(key, value.Clone())
		}
	}
	if take(updating, updated) && t.ExpectedError == "" {
		withStatusOf(writingStatus, t.Updated)
	}
	return got, err
}

// onLinkedServer plays the case under upstream's validators, with one CRD for the initial object and one for the update.
func (t test) onLinkedServer(initial, final *definition) (answer, error) {
	d := initial
	return t.play(func(step step, object, stored *manifest.Node) (got answer, err error) {
		validator, err := d.validator(t.version)
		if err != nil {
			return got, err
		}
		value, _ := apiserver.ValueOf(object).(map[string]any)
		var before map[string]any
		if step == creating {
			value, got.reasons = validator.Create(value)
		} else {
			before, _ = apiserver.ValueOf(stored).(map[string]any)
			value, got.reasons = validator.Update(before, value, step != updating)
		}
		// The write of a status that follows an unchanged update shows nothing new of the rest.
		if t.observe != nil && (step != updating || !t.isOfStatusOnly()) {
			t.observe(validator, value, before, got.reasons)
		}
		got.refusal = validator.Status(value, got.reasons)
		got.stored, err = manifest.FromValue(value)
		return got, err
	}, func() error { d = final; return nil })
}

// onServer plays the case for real, and leaves no object behind.
func (r *run) onServer(ctx context.Context, t test) (got answer, err error) {
	var path string
	swap := func(to *definition) error {
		if t.CRDPatches == nil {
			return nil
		}
		return r.arrange(ctx, to, cmp.Or(t.Storage(), t.version), t.version, true)
	}
	if t.CRDPatches != nil {
		if err := swap(definitions([]*manifest.Object{r.lower(t.patched.Object)})[0]); err != nil {
			return answer{}, fmt.Errorf("%s: initialCRDPatches: %w", t.Name, err)
		}
	}
	restore := sync.OnceValue(func() error { return swap(t.definition) })
	got, err = t.play(func(step step, object, _ *manifest.Node) (got answer, err error) {
		var reply client.Reply
		switch {
		case r.isDry(t):
			reply, err = r.client.TryCreate(ctx, t.collection(), object)
		case step == creating:
			reply, err = r.client.Create(ctx, t.collection(), object)
		case step == updating:
			reply, err = r.client.Overwrite(ctx, path, "", object)
		default:
			reply, err = r.client.Overwrite(ctx, path, "/status", object)
		}
		if got.refusal = reply.Refusal; err == nil && got.refusal == nil {
			if got.stored, err = reply.Object(); err == nil && !r.isDry(t) {
				path = t.pathOf(got.stored)
			}
		}
		return got, err
	}, restore)
	if err == nil && path != "" {
		err = r.client.Remove(ctx, path)
	}
	return got, cmp.Or(err, restore())
}

// isDry is true of the cases that need store nothing, and so can share a name and run side by side.
func (r *run) isDry(t test) bool {
	return t.IsGenerated() && t.Updated == nil && r.server.minor.Server().DryRun
}

// tryCases runs the suites' cases for one CRD, and the generated ones.
func (r *run) tryCases(ctx context.Context, d *definition) error {
	cases := slices.DeleteFunc(slices.Clone(r.cases), func(c *suite.Case) bool { return !d.Defines(c.Object()) })
	if r.generate != nil {
		for _, version := range slices.DeleteFunc(r.originalOf(d).Served(), func(version string) bool { return !d.Serves(version) }) {
			generated, err := r.generate(r.originalOf(d), version)
			if err != nil {
				return err
			} else if len(generated.Cases) == 0 {
				r.add(withHint(asWarning(d.failure(verifyrule.NotGenerated, "no valid object of "+version+" was found, so no case was made for it")),
					"Give one with --valid, and the search starts from there."))
			}
			cases = append(cases, generated.Cases...)
			r.progress.expect(len(generated.Cases))
		}
	}
	for len(cases) > 0 {
		first := cases[0]
		var tests []test
		for _, c := range cases {
			if c.Version() == first.Version() && c.Storage() == first.Storage() {
				t, err := r.newTest(c, d)
				if err != nil {
					return err
				}
				tests = append(tests, t)
			}
		}
		cases = slices.DeleteFunc(cases, func(c *suite.Case) bool { return c.Version() == first.Version() && c.Storage() == first.Storage() })
		if err := r.tryTests(ctx, tests); err != nil {
			return err
		}
	}
	return nil
}

// tryTests runs cases that need the CRD arranged in one way.
func (r *run) tryTests(ctx context.Context, tests []test) error {
	first := tests[0]
	if !slices.Contains(first.definition.VersionNames(), first.version) {
		for _, t := range tests {
			r.record(t, new(t.finding(verifyrule.TestExcused, "was not run: lowering removed the version "+t.version)), 0)
		}
		return nil
	}
	var samples []sample
	for _, t := range tests {
		samples = append(samples, t.sample)
	}
	storage := first.Storage()
	if storage == "" && first.definition.HasWebhook() {
		storage = first.version
	}
	if err := cmp.Or(r.prepare(ctx, samples), r.arrange(ctx, first.definition, storage, first.version, false)); err != nil {
		return err
	}
	try := func(ctx context.Context, t test) error {
		began := time.Now()
		got, err := r.onServer(ctx, t)
		if err != nil {
			return err
		}
		finding, err := r.judgeTest(t, got)
		r.record(t, finding, time.Since(began))
		return err
	}
	dry, real := partition(tests, r.isDry)
	patching, real := partition(real, func(t test) bool { return t.CRDPatches != nil })
	if err := each(ctx, dry, try); err != nil {
		return err
	}
	if err := inTurns(ctx, real, func(t test) string { return cmp.Or(t.name(), fmt.Sprintf("%p", t.Case)) }, try); err != nil {
		return err
	}
	return inTurns(ctx, patching, func(test) string { return "" }, try)
}

func partition[T any](items []T, test func(T) bool) (pass, others []T) {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) }), slices.DeleteFunc(slices.Clone(items), test)
}

// record counts a case. finding is nil for a pass.
func (r *run) record(t test, finding *report.Finding, took time.Duration) {
	if finding != nil {
		r.add(*finding)
	}
	r.progress.finish(finding != nil && finding.Severity == report.SeverityError)
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := &r.result.Tests
	if t.IsGenerated() {
		counts = &r.result.Generated
	}
	*counts = cmp.Or(*counts, &report.Tests{})
	switch {
	case finding == nil:
		(*counts).Passed++
	case finding.Severity == report.SeverityError:
		(*counts).Failed++
	default:
		(*counts).Excused++
	}
	name := cmp.Or(t.Suite.Name, t.definition.ResourceKind())
	if t.IsGenerated() {
		name += " (generated)"
	}
	r.result.Cases = append(r.result.Cases, report.Case{CRD: t.definition.Name(), Suite: name, Name: t.Name, Took: took, Finding: finding})
	if finding == nil || finding.Severity != report.SeverityError {
		r.held = append(r.held, t)
	}
}
