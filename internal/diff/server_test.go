//go:build integration

package diff_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// cluster is a kube-apiserver that holds each old and new CRD side by side, in groups of their own.
type cluster struct {
	client dynamic.Interface
	count  int
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	server := servertest.Start(t, "1.34")
	config := rest.CopyConfig(server.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return &cluster{client: dynamic.NewForConfigOrDie(config)}
}

// installed is one CRD on the server.
type installed struct {
	*cluster
	group, plural string
}

func (c *cluster) install(t *testing.T, crd *manifest.Object) installed {
	t.Helper()
	c.count++
	b := installed{c, fmt.Sprintf("g%d.example.com", c.count), crd.Root.Get("spec", "names", "plural").Text()}
	crd = crd.Clone()
	crd.Root.Set("metadata", manifest.NewMap().Set("name", manifest.NewString(b.plural+"."+b.group)))
	crd.Root.Get("spec").Set("group", manifest.NewString(b.group)).Set("scope", manifest.NewString("Cluster"))
	crds := c.client.Resource(runtimeschema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	if _, err := crds.Create(t.Context(), &unstructured.Unstructured{Object: schema.ValueOf(crd.Root).(map[string]any)}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	return b
}

// try makes a finding's writes, and returns the server's answer to the last.
func (b installed) try(t *testing.T, f report.Finding) error {
	t.Helper()
	objects := b.client.Resource(runtimeschema.GroupVersionResource{Group: b.group, Version: f.Version, Resource: b.plural})
	object := func(text json.RawMessage) *unstructured.Unstructured {
		u := &unstructured.Unstructured{Object: decode(t, text)}
		u.SetAPIVersion(b.group + "/" + f.Version)
		return u
	}
	if err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := objects.List(ctx, metav1.ListOptions{})
		return err == nil, nil
	}); err != nil {
		t.Fatalf("%s is not served: %v", b.group, err)
	}
	if f.Update == nil {
		_, err := objects.Create(t.Context(), object(f.Witness), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	stored, err := objects.Create(t.Context(), object(f.Update.Stored), metav1.CreateOptions{})
	if err != nil {
		t.Fatalf("%s: %v", f.Update.Stored, err)
	}
	defer func() { _ = objects.Delete(t.Context(), stored.GetName(), metav1.DeleteOptions{}) }()
	update := object(f.Update.Object)
	update.SetResourceVersion(stored.GetResourceVersion())
	if f.Update.Status {
		_, err = objects.UpdateStatus(t.Context(), update, metav1.UpdateOptions{})
	} else {
		_, err = objects.Update(t.Context(), update, metav1.UpdateOptions{})
	}
	return err
}

// installedPair is some findings, with both of their CRDs installed.
type installedPair struct {
	old, next installed
	findings  []report.Finding
}

func (c *cluster) prepare(t *testing.T, old, next *manifest.Object, findings []report.Finding) []installedPair {
	t.Helper()
	findings = slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.Witness == nil && f.Update == nil })
	if len(findings) == 0 {
		return nil
	}
	return []installedPair{{c.install(t, old), c.install(t, next), findings}}
}

// confirm returns how many witnesses it tried. Install all CRDs first: a server holds back
// the first writes to each new one.
func confirm(t *testing.T, pairs []installedPair) (count int) {
	t.Helper()
	for _, h := range pairs {
		for _, f := range h.findings {
			count++
			if err := h.old.try(t, f); err != nil {
				t.Errorf("OLD refuses the witness: %v\n%s", err, details([]report.Finding{f}))
			}
			if err := h.next.try(t, f); !apierrors.IsInvalid(err) {
				t.Errorf("NEW does not refuse the witness: %v\n%s", err, details([]report.Finding{f}))
			}
		}
	}
	return count
}

func TestARealServerAgreesWithEachWitnessInASample(t *testing.T) {
	c, engine := newCluster(t), patches.NewEngine()
	var pairs []installedPair
	plain := widgetsWith("STR")
	for _, text := range []string{
		widgetsWith("STR, $rules: [{rule: self == oldSelf}]"),
		strings.Replace(plain, "phase: {", "phase: {enum: [Up], ", 1),
		strings.Replace(plain, "{status: {}}", "{status: {}, scale: {specReplicasPath: .spec.other, statusReplicasPath: .status.n}}", 1),
	} {
		old, next := parse(t, plain), parse(t, text)
		pairs = append(pairs, c.prepare(t, old[0], next[0], compare(t, engine, old, next))...)
	}
	old, next := parse(t, widgetsWith("INT, format: int32")), parse(t, widgetsWith("INT, format: int32, maximum: 2147483647"))
	pairs = append(pairs, c.prepare(t, old[0], next[0], compare(t, engine, old, next))...)
	if len(pairs) != 4 {
		t.Fatalf("only %d of the updates, the scale and the int32 have a witness", len(pairs))
	}
	for seed := uint64(0); len(pairs) < 40; seed++ {
		g := schematest.New(seed)
		spec := g.Spec()
		tr := newTrial(t, engine, 34, spec, g.Edit(spec))
		pairs = append(pairs, c.prepare(t, tr.old[0], tr.next[0], tr.findings)...)
	}
	t.Logf("the server agreed with %d witnesses", confirm(t, pairs))
}
