//go:build corpus

package edit_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const corpus = "../../../shared/corpus"

func read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(corpus, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCorpusOneRenameGivesTheNextRelease(t *testing.T) {
	run := newRun(t, "- renameLabel: {bottlerocket.aws/platform-version: bottlerocket.aws/updater-interface-version}", edit.Options{})
	patched, findings := apply(t, run, read(t, "bottlerocket/before.yaml"))
	if got := manifest.Write(patched); !bytes.Equal(got, []byte(read(t, "bottlerocket/after.yaml"))) {
		t.Errorf("got\n%s", got)
	}
	if !slices.ContainsFunc(findings, func(f report.Finding) bool {
		return f.Severity == report.SeverityWarning && strings.Contains(f.Message, "nodes must carry")
	}) {
		t.Errorf("no warning among %+v", findings)
	}
}

func TestCorpusThreePatchesGiveWhatWasShipped(t *testing.T) {
	dir, err := filepath.Abs(corpus)
	if err != nil {
		t.Fatal(err)
	}
	result, err := crdpatch.Build(t.Context(), crdpatch.Options{Config: "testdata/eck.yaml", Vars: map[string]string{"corpus": dir}})
	if err != nil || report.Failed(result.Findings) {
		t.Fatal(err, result)
	}
	built, shipped := result.Outputs[0].Variants[0].Objects, parse(t, read(t, "eck-2020/shipped.yaml"))
	if len(built) != len(shipped) {
		t.Fatalf("built %d CRDs, and %d were shipped", len(built), len(shipped))
	}
	for at, crd := range built {
		for _, difference := range differences(crd.Name(), crd.Root.Get("spec"), shipped[at].Root.Get("spec")) {
			t.Error(difference)
		}
	}
}

func differences(path string, got, want *manifest.Node) (found []string) {
	if !got.Is(manifest.Map) || !want.Is(manifest.Map) {
		if !got.Equal(want) {
			found = append(found, path)
		}
		return found
	}
	for _, entry := range got.Entries() {
		found = append(found, differences(path+"."+entry.Key, entry, want.Get(entry.Key))...)
	}
	for _, entry := range want.Entries() {
		if got.Get(entry.Key) == nil {
			found = append(found, path+"."+entry.Key+" is missing")
		}
	}
	return found
}

func BenchmarkCorpusAnnotationAndSchemaPatch(b *testing.B) {
	names, _ := filepath.Glob(corpus + "/prometheus-operator/crds/*.yaml")
	var objects []*manifest.Object
	for _, name := range names {
		objects = append(objects, parse(b, read(b, name[len(corpus):]))...)
	}
	for b.Loop() {
		run := newRun(b, "- annotations: {a: b}\n- schema: {spec.replicas: {minimum: 1}}", validating())
		if _, findings, err := run.Apply(objects, 0); err != nil || len(findings) <= len(objects) || report.Failed(findings) {
			b.Fatal(err, findings)
		}
	}
}
