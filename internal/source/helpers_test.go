package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const widgets = `# The widgets.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true  # kept
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size:
            description: Wraps over
              two lines.
            type: string
`

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// inFolder makes a new folder the working directory, and writes files into it.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFiles(t, files)
}

// writeFiles makes a link of a text that starts with "-> ".
func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(text), 0o666))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func mustRead(t *testing.T, options Options, inputs ...string) []*manifest.Object {
	t.Helper()
	objects, err := Read(t.Context(), inputs, options)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func wantNames(t *testing.T, objects []*manifest.Object, want string) {
	t.Helper()
	var names []string
	for _, object := range objects {
		names = append(names, object.Name()+"@"+filepath.ToSlash(object.RelativeName()))
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("read %s\nwant %s", got, want)
	}
}

func wantText(t *testing.T, objects []*manifest.Object, want string) {
	t.Helper()
	if got := string(manifest.Write(objects)); got != want {
		t.Errorf("wrote another text:\n%.2000s", udiff.Unified("want", "got", want, got))
	}
}

func wantError(t *testing.T, options Options, input string, parts ...string) {
	t.Helper()
	_, err := Read(t.Context(), strings.Split(input, ","), options)
	for _, part := range parts {
		if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), part) {
			t.Errorf("%s: the error is %v\nwant %s", input, err, part)
		}
	}
}

// sameObjects compares objects with what kubectl's decoder finds in a stream.
func sameObjects(t *testing.T, name string, objects []*manifest.Object, stream []byte) {
	t.Helper()
	var want, got []any
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(stream), 4096); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if value != nil {
			want = append(want, value)
		}
	}
	for _, object := range objects {
		var value any
		if err := json.Unmarshal(object.Root.JSON(), &value); err != nil {
			t.Fatal(err)
		}
		got = append(got, value)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: read\n%.2000s\nwant\n%.2000s", name, manifest.Write(objects), stream)
	}
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return out
}

// tool finds a program that `make tools` installs. Call it before leaving the package's folder.
func tool(t *testing.T, name string) string {
	t.Helper()
	own, _ := filepath.Abs(filepath.Join("..", "..", "bin", name))
	for _, candidate := range []string{own, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is missing: run `make tools`", name)
	return ""
}

func wantHint(t *testing.T, input, part string) {
	t.Helper()
	_, err := Read(t.Context(), []string{input}, Options{})
	if bad, ok := errors.AsType[*report.InputError](err); !ok || !strings.Contains(bad.Hint, part) {
		t.Errorf("%s: the error is %#v\nwant the hint %s", input, err, part)
	}
}
