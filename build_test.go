package crdpatch_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func widgetsText(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/crds/widgets.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTargetAutoAsksTheClusterOnlyForItsVersionAndSaysSo(t *testing.T) {
	var mu sync.Mutex
	var asked []string
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.Method+" "+r.URL.Path)
		_, _ = fmt.Fprint(w, `{"gitVersion": "v1.24.9-eks-1a2b"}`)
	}))
	defer cluster.Close()
	dir := projecttest.New(t, map[string]string{
		"in.yaml":       widgetsText(t),
		"crdpatch.yaml": "{inputs: [in.yaml], target: auto, outputs: {a: {path: a.yaml}, b: {path: b.yaml}}}",
		"kubeconfig": fmt.Sprintf("{current-context: staging, contexts: [{name: staging, context: {cluster: c}}], "+
			"clusters: [{name: c, cluster: {server: %q}}]}", cluster.URL),
	})
	result := projecttest.Build(t, crdpatch.Options{Dir: dir, Kubeconfig: "kubeconfig"})

	if target := result.Outputs[1].Variants[0].Target.String(); target != "1.24" {
		t.Errorf("the target is %s", target)
	}
	if want := `the target auto is 1.24: the cluster of the context "staging" runs v1.24.9-eks-1a2b`; result.Findings[0].Message != want {
		t.Errorf("the first finding is %q, want %q", result.Findings[0].Message, want)
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(asked, []string{"GET /version"}) {
		t.Errorf("the cluster was asked %q", asked)
	}
}

func TestOutputsShareAnInputButNotTheirEdits(t *testing.T) {
	dir := projecttest.New(t, map[string]string{
		"more.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
		"crdpatch.yaml": `
inputs: ["-"]
outputs:
  old: {path: old.yaml, target: 1.11, inputs: [more.yaml], patches: [{labels: {a: b}}]}
  same: {path: same.yaml}
`,
	})
	projecttest.Build(t, crdpatch.Options{Dir: dir, Stdin: strings.NewReader(widgetsText(t))})
	if got, _ := os.ReadFile(filepath.Join(dir, "same.yaml")); string(got) != widgetsText(t) {
		t.Errorf("the untouched output is\n%s", got)
	}
}

func TestEqualInputsGiveEqualFilesAndFindings(t *testing.T) {
	options := crdpatch.Options{Inputs: []string{"testdata/cases"}, Targets: []string{"1.11..", "1.29"}, Output: "unwritten", NoConfig: true}
	var files [2][]crdpatch.File
	var findings [2][]report.Finding
	for run := range files {
		result, err := crdpatch.Build(t.Context(), options)
		if err == nil {
			files[run], err = result.Files()
		}
		if err != nil {
			t.Fatal(err)
		}
		findings[run] = result.Findings
	}
	if len(files[0]) == 0 || !reflect.DeepEqual(files[0], files[1]) || !reflect.DeepEqual(findings[0], findings[1]) {
		t.Error("two runs differ")
	}
}

func TestAsIsKeepsTheTargetsAndChangesNothing(t *testing.T) {
	dir := projecttest.New(t, map[string]string{
		"in.yaml":       widgetsText(t),
		"crdpatch.yaml": "{inputs: [in.yaml], target: 1.11.., helm: {}, size: {max: 1}, patches: [{remove: spec.window}]}",
	})
	result, err := crdpatch.Build(t.Context(), crdpatch.Options{Dir: dir, AsIs: true})
	if err != nil || len(result.Findings) > 0 || len(result.Outputs[0].Variants) != 2 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if got := manifest.Write(result.Outputs[0].Variants[0].Objects); string(got) != widgetsText(t) {
		t.Errorf("the CRD became %s", got)
	}
}

func TestOriginalsArePatchedButNotLowered(t *testing.T) {
	dir := projecttest.New(t, map[string]string{
		"in.yaml":       widgetsText(t),
		"crdpatch.yaml": "{inputs: [in.yaml], target: 1.24, helm: {}, patches: [{labels: {app: '{{ .Release.Name }}'}}]}",
	})
	variant := projecttest.Build(t, crdpatch.Options{Dir: dir, KeepOriginals: true}).Outputs[0].Variants[0]
	original, lowered := string(variant.Originals[0].Root.JSON()), string(variant.Objects[0].Root.JSON())
	for _, text := range []string{original, lowered} {
		if !strings.Contains(text, `"app":"placeholder"`) || strings.Contains(text, "self.from") != (text == original) || original == lowered {
			t.Errorf("got %s", text)
		}
	}
}

func TestCancelledBuildReturnsTheContextsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := crdpatch.Build(ctx, crdpatch.Options{Inputs: []string{"testdata/crds"}, NoConfig: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
