package scaffold_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/scaffold"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
)

const (
	crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1}]}}`
	api = "// +groupName=example.com\npackage v1\n\ntype Widget struct {\n\tmetav1.TypeMeta\n\tmetav1.ObjectMeta `json:\"metadata\"`\n}\n"
)

func TestInitFollowsTheProjectsLayout(t *testing.T) {
	// A pinned controller-gen must not be fetched.
	t.Setenv("GOPROXY", "off")
	otherCRD := strings.ReplaceAll(crd, "example.com", "example.org")
	for name, test := range map[string]struct {
		files   map[string]string
		options scaffold.Options
		want    []string
	}{
		"go generate names the folder": {
			files: map[string]string{
				"pkg/apis/a/v1/doc.go": api,
				"pkg/apis/gen.go":      "//go:generate controller-gen crd:allowDangerousTypes=true,crdVersions={v1,v1beta1} paths=./... output:dir=../../deploy\n",
				"vendor/x/api/doc.go":  api,
			},
			want: []string{"inputs: [./pkg/apis/...]", "controllerGen: {allowDangerousTypes: true}", "path: deploy"},
		},
		"a project with no Go reads its CRDs, not a chart's copies": {
			files: map[string]string{"charts/a/crds/a.yaml": crd, "charts/a/crds/b.yaml": crd, "deploy/a.yaml": crd, "deploy/values.yaml": "a: b"},
			want:  []string{"inputs: [deploy/a.yaml]"},
		},
		"the bundle takes a free name": {
			files: map[string]string{"crds/a.yaml": crd, "dist/crds.yaml": "theirs"},
			want:  []string{"inputs: [crds]", "path: dist/crds-2.yaml"},
		},
		"a kustomization that does more is the input": {
			files: map[string]string{"config/crd/bases/a.yaml": crd, "config/crd/kustomization.yaml": "resources: [bases/a.yaml]\ntransformers: [t.yaml]"},
			want:  []string{"inputs: [config/crd]"},
		},
		"versions outside an api folder are generated together": {
			files:   map[string]string{"pkg/cache/v1alpha1/doc.go": api, "pkg/cache/v1/doc.go": api},
			options: scaffold.Options{Targets: []string{"1.15.."}},
			want:    []string{"inputs: [./pkg/cache/...]", "bases\n    target: null", "bundle:"},
		},
		"variables are read as make reads them, for the usual target": {
			files: map[string]string{
				"api/v1/doc.go": api,
				"opts.mk":       "OPTS ?= crd:maxDescLen=9\nOPTS ?= crd\nOPTS := $(OPTS),allowDangerousTypes=true\nifdef SLIM\nOPTS = crd:maxDescLen=0\nendif\n",
				"Makefile": "include opts.mk\ntest-crds:\n\tcontroller-gen crd paths=./... output:crd:dir=test\n" +
					"manifests:\n\tcontroller-gen $(OPTS) paths=./... output:crd:dir=deploy\n",
			},
			want: []string{"controllerGen: {maxDescLen: 9, allowDangerousTypes: true}", "path: deploy"},
		},
		"the Makefile's release of controller-gen is kept": {
			files: map[string]string{
				"api/v1/doc.go": api,
				"Makefile":      "CONTROLLER_TOOLS_VERSION ?= v0.19.0\nmanifests:\n\t$(CONTROLLER_GEN) crd paths=./... output:crd:dir=deploy\n",
			},
			want: []string{"controllerGen: {version: v0.19.0}"},
		},
		"a tools module pins controller-gen, ahead of the project's own": {
			files: map[string]string{
				"api/v1/doc.go":     api,
				"go.mod":            "module a\nrequire sigs.k8s.io/controller-tools v0.17.0",
				"hack/tools/go.mod": "module b\ntool sigs.k8s.io/controller-tools/cmd/controller-gen\nrequire sigs.k8s.io/controller-tools v0.19.0 // indirect",
				"test/go.mod":       "module c\nrequire sigs.k8s.io/controller-tools v0.18.0 // indirect",
			},
			want: []string{"controllerGen: {version: v0.19.0}"},
		},
		"the project's own module pins controller-gen": {
			files: map[string]string{
				"api/v1/doc.go": api + "//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen crd paths=. output:dir=../../crds\n",
				"go.mod":        "module a\nrequire sigs.k8s.io/controller-tools v0.17.0",
			},
			want: []string{"controllerGen: {version: v0.17.0}", "path: crds"},
		},
		"each folder of CRDs is read, but no copy": {
			files: map[string]string{"a/crds/a.yaml": crd, "b/crds/b.yaml": otherCRD, "deploy/all.yaml": crd, "test/c.yaml": otherCRD},
			want:  []string{"inputs: [a/crds, b/crds]"},
		},
		"each folder is generated from the packages of its own groups": {
			files: map[string]string{
				"api/a/v1/doc.go": api, "api/b/v1/doc.go": strings.ReplaceAll(api, "example.com", "example.org"),
				"crds/com/a.yaml": crd, "crds/org/b.yaml": otherCRD,
			},
			options: scaffold.Options{FromGo: true},
			want:    []string{"crds-com:\n    path: crds/com\n    inputs: [./api/a/...]", "crds-org:\n    path: crds/org\n    inputs: [./api/b/...]"},
		},
		"each call of controller-gen keeps its packages and options": {
			files: map[string]string{
				"a/apis/v1/doc.go": api, "a/apis/gen.go": "//go:generate controller-gen crd:maxDescLen=0 paths=./... output:dir=crds\n",
				"b/apis/v1/doc.go": api, "b/apis/gen.go": "//go:generate controller-gen crd paths=./... output:dir=crds\n",
			},
			want: []string{"path: a/apis/crds\n    inputs: [./a/apis/...]\n    controllerGen: {maxDescLen: 0}", "path: b/apis/crds\n    inputs: [./b/apis/...]\n  #"},
		},
		"the kustomization above the CRDs wins over its base and overlays": {
			files: map[string]string{
				"config/crd/bases/a.yaml": crd, "config/crd/bases/kustomization.yaml": "resources: [a.yaml]",
				"config/a/kustomization.yaml": "resources: [../crd/bases/a.yaml]", "config/crd/kustomization.yaml": "resources: [bases]",
			},
			want: []string{"inputs: [config/crd]"},
		},
		"older kinds of patch are taken over": {
			files: map[string]string{
				"api/v1/doc.go":           api,
				"config/crd/bases/a.yaml": crd,
				"config/crd/p.yaml":       "[{op: add, path: /spec/names/singular, value: widget}]",
				"config/crd/kustomization.yaml": "resources: [bases/a.yaml]\ncommonAnnotations: {v: '${VERSION}', w: '1.0'}\n" +
					"patchesJson6902: [{path: p.yaml, target: {name: widgets.example.com}}]\npatchesStrategicMerge: [gone.yaml]",
			},
			options: scaffold.Options{FromGo: true, Targets: []string{"1.20"}},
			want: []string{
				"\ninputs: [./api/...]", `target: "1.20"`, `  - annotations: {v: "$${VERSION}", w: "1.0"}`,
				"  - path: config/crd/p.yaml", "# - path: config/crd/gone.yaml",
			},
		},
	} {
		dir, files := t.TempDir(), fstest.MapFS{}
		for file, text := range test.files {
			files[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, config.FileName)
		if _, err := scaffold.Init(t.Context(), path, test.options); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		text, _ := os.ReadFile(path)
		for _, want := range test.want {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s: no %s in\n%s", name, want, text)
			}
		}
	}
}

func TestInitSaysWhereGeneratingChangesTheCRDs(t *testing.T) {
	for option, wantsNote := range map[string]bool{"crd": false, "crd:generateEmbeddedObjectMeta=true": true} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../../testdata/example")); err != nil {
			t.Fatal(err)
		}
		crds, err := source.Read(t.Context(), []string{"./api/..."}, source.Options{Dir: dir})
		if err := errors.Join(err, os.Remove(filepath.Join(dir, config.FileName)), os.Mkdir(filepath.Join(dir, "own"), 0o777),
			os.WriteFile(filepath.Join(dir, "own", "crds.yaml"), manifest.WriteYAML(crds), 0o666),
			os.WriteFile(filepath.Join(dir, "Makefile"), []byte("manifests:\n\tcontroller-gen "+option+" output:dir=own\n"), 0o666)); err != nil {
			t.Fatal(err)
		}
		result, err := scaffold.Init(t.Context(), filepath.Join(dir, config.FileName), scaffold.Options{FromGo: true})
		if err != nil || strings.Contains(strings.Join(result.Notes, "\n"), "will change what own means") != wantsNote {
			t.Errorf("%s: got %+v, %v", option, result, err)
		}
	}
}

func TestABrokenKustomizationOfTheCRDsIsAnError(t *testing.T) {
	dir := t.TempDir()
	files := fstest.MapFS{"config/crd/bases/a.yaml": {Data: []byte(crd)}, "config/crd/kustomization.yaml": {Data: []byte("resources: [a\n")}}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	if _, err := scaffold.Init(t.Context(), filepath.Join(dir, config.FileName), scaffold.Options{}); err == nil || !strings.HasPrefix(err.Error(), "config/crd/kustomization.yaml:") {
		t.Errorf("got %v", err)
	}
}
