package gosource_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
)

const example = "../../testdata/example"

// kiln declares a kind whose spec is the type Spec. It is 10 lines long.
const kiln = `// +groupName=example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Kiln struct {
	metav1.TypeMeta   'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitempty"'
	Spec              Spec 'json:"spec"'
}
`

// newModule writes files into a module with the example's dependencies. In them, ' stands for a backquote.
func newModule(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(example, name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "'", "`")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, files map[string]string) *gosource.Packages {
	t.Helper()
	dir := newModule(t, files)
	label := func(path string) string { return strings.TrimPrefix(path, dir+string(filepath.Separator)) }
	packages, err := gosource.Load(t.Context(), gosource.Input{Pattern: "./...", Dir: dir, Name: "./...", Label: label}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

func generate(t *testing.T, packages *gosource.Packages, gates ...string) *gosource.Generated {
	t.Helper()
	generated, err := packages.Generate(t.Context(), gosource.Options{}, gates)
	if err != nil {
		t.Fatal(err)
	}
	return generated
}

// specOf returns the schema of the first CRD's spec.
func specOf(generated *gosource.Generated) *manifest.Node {
	return generated.Objects[0].Root.Get("spec", "versions").Items()[0].Get("schema", "openAPIV3Schema", "properties", "spec")
}

func wantParts(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is not in:\n%v", part, got)
		}
	}
}
