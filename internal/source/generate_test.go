package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

// inExample makes the working directory a folder that holds a copy of the example's module, as operator/.
func inExample(t *testing.T, files map[string]string) {
	t.Helper()
	example, err := filepath.Abs(filepath.Join("..", "..", "testdata", "example"))
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, nil)
	if err := os.CopyFS("operator", os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	writeFiles(t, files)
}

func withGenerator(t *testing.T, options string) Options {
	t.Helper()
	node, err := manifest.ParseNode("crdpatch.yaml", []byte(options))
	if err != nil {
		t.Fatal(err)
	}
	return Options{ControllerGen: node}
}

func TestGoPackagesGiveControllerGensBytes(t *testing.T) {
	controllerGen := tool(t, "controller-gen")
	inExample(t, map[string]string{"header.txt": "# Copyright YEAR\n"})
	// controller-gen knows no gates.
	types, _ := filepath.Glob("operator/api/*/*_types.go")
	for _, file := range types {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		writeFiles(t, map[string]string{file: strings.ReplaceAll(string(text), "+crdpatch:", "+other:")})
	}
	for arguments, options := range map[string]string{
		"crd": "",
		`crd:maxDescLen=20,generateEmbeddedObjectMeta=true,headerFile=header.txt,year="2020"`: "{maxDescLen: 20, generateEmbeddedObjectMeta: true, headerFile: header.txt, year: 2020}",
	} {
		out := t.TempDir()
		run(t, controllerGen, arguments, "paths=./operator/api/...", "output:crd:dir="+out)
		objects := mustRead(t, withGenerator(t, options), "./operator/api/...")
		if files, _ := os.ReadDir(out); len(files) != len(objects) {
			t.Errorf("%d CRDs for the files %v", len(objects), files)
		}
		for _, object := range objects {
			want, err := os.ReadFile(filepath.Join(out, object.RelativeName()))
			if err != nil {
				t.Fatal(err)
			}
			wantText(t, []*manifest.Object{object}, string(want))
		}
	}
}

func TestAFolderOfGoFilesIsAPackageUnlessItHoldsACRD(t *testing.T) {
	inExample(t, map[string]string{
		"operator/api/v1alpha1/sample.yaml": configMap("sample"),
		"operator/crds/embed.go":            "package crds\n", "operator/crds/widgets.yaml": widgets,
	})
	objects := mustRead(t, Options{Dir: "operator"}, "api/v1alpha1", "crds")
	if len(objects) != 2 || objects[0].Root.Get("spec", "names", "kind").Text() != "Cache" || objects[1].Name() != "widgets.example.com" {
		t.Errorf("read\n%.500s", manifest.Write(objects))
	}
}

func TestGoPackagesAreReadFromARevision(t *testing.T) {
	inExample(t, nil)
	want := manifest.Write(mustRead(t, Options{}, "operator/api/v1alpha1"))
	release(t)
	wantText(t, mustRead(t, Options{}, "git:v1:operator/api/v1alpha1/..."), string(want))
}

const apiType = `package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Thing struct {
	metav1.TypeMeta   ` + "`json:\",inline\"`" + `
	metav1.ObjectMeta ` + "`json:\"metadata\"`" + `
}
`

func TestBadGoPackagesAreErrors(t *testing.T) {
	const group = "// +groupName=example.com\n"
	inExample(t, map[string]string{
		"operator/syntax/a.go":  group + apiType + "func {\n",
		"operator/imports/a.go": "package v1\n\nimport _ \"k8s.io/apimachinery/pkg/gone\"\n",
		"operator/marker/a.go":  group + apiType + "\n// +kubebuilder:validation:Minimum=low\ntype Size int\n",
		"operator/none/a.go":    "package none\n",
		"operator/nogroup/a.go": apiType,
		"nomodule/a.go":         "package v1\n",
	})
	t.Setenv("GOPROXY", "off")
	wantError(t, Options{Dir: "operator"}, "syntax,imports,marker,none/...,nogroup,../nomodule,gone/...",
		"operator/syntax/a.go:10: expected", "imports/a.go:3:", "operator/marker/a.go:11:",
		"operator/none/...: the Go packages have no API types", "the type Thing has no API group", "go.mod file not found", "operator/gone: no such file")
}
