//go:build integration

package helm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
)

const chartFile = "apiVersion: v2\nname: demo\nversion: 1.0.0\nicon: https://example.com/icon.png\nkubeVersion: '>=1.11.0-0'\n"

// helmProgram is the one that `make tools` installs.
const helmProgram = "../../bin/helm"

func runHelm(t *testing.T, args ...string) []byte {
	t.Helper()
	return projecttest.Run(t, helmProgram, args...)
}

// emptyServer returns the package's server, and takes the test's CRDs off it afterwards.
func emptyServer(t *testing.T) *servers.Server {
	t.Helper()
	server := servertest.Shared(t, "1.34")
	t.Cleanup(func() {
		if out, err := exec.Command(server.Kubectl, "--kubeconfig", server.Kubeconfig, "--cache-dir", "", "delete", "crd", "--all").CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
	return server
}

func parseObjects(t *testing.T, data []byte) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("rendered", data)
	if err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	return objects
}

// casesChart builds a chart of every CRD in testdata/cases, for every release.
func casesChart(t *testing.T) (chart string, built crdpatch.Output) {
	t.Helper()
	files := map[string]string{
		"chart/Chart.yaml": chartFile,
		"crdpatch.yaml":    "inputs: [cases]\noutputs: {chart: {path: 'chart/templates/{name}.yaml', target: 'chart:chart', helm: {}}}",
	}
	paths, _ := filepath.Glob("../../testdata/cases/*.yaml")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		crds := slices.DeleteFunc(parseObjects(t, data), func(o *manifest.Object) bool { return !o.IsCRD() })
		files["cases/"+filepath.Base(path)] = string(manifest.Write(crds))
	}
	dir := projecttest.New(t, files)
	return filepath.Join(dir, "chart"), projecttest.Build(t, crdpatch.Options{Dir: dir}).Outputs[0]
}

// wantRendered compares what Helm made of a template with the objects that the template was made from.
func wantRendered(t *testing.T, rendered []byte, want []*manifest.Object) {
	t.Helper()
	got := parseObjects(t, rendered)
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("Helm rendered %d objects, want %d", len(got), len(want))
	}
	for _, object := range want {
		at := slices.IndexFunc(got, func(o *manifest.Object) bool { return o.Name() == object.Name() && o.Kind() == object.Kind() })
		if at < 0 {
			t.Errorf("Helm did not render %s", object.Name())
		} else if !got[at].Root.Equal(object.Root) {
			t.Errorf("Helm rendered\n%s\nwant\n%s", got[at].Root.JSON(), object.Root.JSON())
		}
	}
}

func TestChartRendersTheVariantOfEachRelease(t *testing.T) {
	chart, built := casesChart(t)
	runHelm(t, "lint", "--strict", chart)
	for version, variant := range map[string]int{"1.11.0": 0, "1.15.4": 0, "v1.15.12-gke.2": 0, "v1.16.0-eks-1": 1, "v1.29.4-eks-1a2b": 1, "1.50.0": 1} {
		t.Run(version, func(t *testing.T) {
			wantRendered(t, runHelm(t, "template", chart, "--kube-version", version), built.Variants[variant].Objects)
		})
	}
}

func TestChartInstallsOnARealServerAndItsCRDsOutliveIt(t *testing.T) {
	chart, built := casesChart(t)
	server := emptyServer(t)
	runHelm(t, "install", "demo", chart, "--kubeconfig", server.Kubeconfig)
	projecttest.AwaitEstablished(t, server)
	runHelm(t, "uninstall", "demo", "--kubeconfig", server.Kubeconfig)

	if names := strings.Fields(string(projecttest.Kubectl(t, server, "get", "crd", "-o", "name"))); len(names) != len(built.Variants[1].Objects) {
		t.Errorf("the server has %d CRDs, want %d", len(names), len(built.Variants[1].Objects))
	}
	stored := string(projecttest.Kubectl(t, server, "get", "crd", "-o", "jsonpath={..enum}"))
	for _, want := range []string{`["{{ .Guest }}","hello"]`, `["=","on","no","y","1e3","012"]`} {
		if !strings.Contains(stored, want) {
			t.Errorf("the server's enums lack %s: %s", want, stored)
		}
	}
}

func TestUsersTextStaysTextInATemplate(t *testing.T) {
	const config = `
inputs: [in]
outputs:
  chart:
    path: chart/templates
    header: header.txt
    helm: {if: "true", labels: demo.labels}
    patches:
      - {labels: {maybe: "on"}, if: "true"}
      - annotations:
          mixed: "it's {{ \"placeholder\" }}: #1 {x} \\"
          lines: "a\n{{ print\n \"placeholder\" }}\t\"b\"\n"
`
	texts := `{"a": "{{ .x }}", "b": "{{{{{", "c": "}} {{- end }} {{/*", "d": "<no value>", "<no value>": "{{", "e": "x\n---\ny\n"}`
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\n"
	for name, text := range map[string]string{
		"block.yaml":     "# {{ fail \"a comment\" }}\n" + head + "data: " + texts + "\n",
		"flow.yaml":      "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, labels: {a: b}}, data: " + texts + "}",
		"flow-meta.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {\n  name: x,\n  labels: {\n    a: b\n  }\n}\n",
		"json.json":      `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}, "data": ` + texts + "}",
		"crlf.yaml":      strings.ReplaceAll(head+"data:\n  a: |\n    {{ one\n    two\n", "\n", "\r\n"),
		"bom.yaml":       "\ufeff---\n" + head + "data:\n  a: b",
		"wide.yaml":      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n    name: x\n    labels:\n        a: b # {{ why }}\n",
		"kept-end.yaml":  head + "data:\n  a: |+\n    b\n\n\n",
		"anchors.yaml":   head + "  labels: &same\n    a: b\ndata: *same\n",
	} {
		t.Run(name, func(t *testing.T) {
			dir := projecttest.New(t, map[string]string{
				"crdpatch.yaml": config, "in/" + name: text, "header.txt": "{{ fail \"the header\" }}\n", "chart/Chart.yaml": chartFile,
				"chart/templates/_helpers.tpl": `{{ define "demo.labels" }}from: chart{{ end }}`,
			})
			want := projecttest.Build(t, crdpatch.Options{Dir: dir}).Outputs[0].Variants[0].Objects
			want[0].Root.Ensure("metadata", "labels").Set("from", manifest.NewString("chart"))
			wantRendered(t, runHelm(t, "template", filepath.Join(dir, "chart")), want)
		})
	}
}
