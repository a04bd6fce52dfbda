package source

import (
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

func TestAFolderGivesItsManifestsByName(t *testing.T) {
	inFolder(t, map[string]string{
		"my crds/b.YML":         configMap("b"),
		"my crds/a.yaml":        configMap("a1") + "---\n---\n" + configMap("a2"),
		"my crds/c.json":        `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}`,
		"my crds/d.yaml":        "-> ../elsewhere.txt",
		"my crds/empty.yaml":    "# nothing\n",
		"my crds/README.md":     "{",
		"my crds/.hidden.yaml":  "{",
		"my crds/crdpatch.yaml": "target: 1.25",
		"my crds/below/e.yaml":  configMap("e"),
		"elsewhere.txt":         configMap("d"),
		"link":                  "-> my crds",
	})
	const want = "a1@a.yaml a2@a.yaml b@b.YML c@c.json d@d.yaml"
	wantNames(t, mustRead(t, Options{}, "my crds"), want)
	wantNames(t, mustRead(t, Options{}, "link"), want)
	wantNames(t, mustRead(t, Options{Dir: "my crds"}, "../elsewhere.txt", "below/"), "d@elsewhere.txt e@e.yaml")
}

func TestSamplesAreFoundAtAnyDepthAmongOtherFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"samples/a.yaml":             configMap("a"),
		"samples/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
		"samples/values.yaml":        "replicas: 1\n",
		"samples/doc.go":             "package samples\n",
		"samples/deep/er/b.yaml":     configMap("b"),
		"samples/deep/circle":        "-> ..",
	})
	wantNames(t, mustRead(t, Options{Samples: true}, "samples"), "a@a.yaml b@deep/er/b.yaml")
}

func TestObjectsWithNoFileAreNamedAfterThemselves(t *testing.T) {
	objects := mustRead(t, Options{Stdin: strings.NewReader(widgets + "---\n" + configMap("../up"))}, "-")
	wantNames(t, objects, "widgets.example.com@example.com_widgets.yaml ../up@configmap_..-up.yaml")
	if objects[0].File() != "" {
		t.Errorf("standard input has the file %q", objects[0].File())
	}
}

func TestACacheReadsEachInputOnceAndJoiningLeavesItAlone(t *testing.T) {
	inFolder(t, map[string]string{"v2.yaml": strings.Replace(widgets, "name: v1", "name: v2", 1)})
	options := Options{Stdin: strings.NewReader(widgets), Cache: &Cache{}}
	first := mustRead(t, options, "-")
	mustRead(t, options, "-", "v2.yaml")
	if again := mustRead(t, options, "-"); again[0] != first[0] {
		t.Error("the input was parsed again")
	}
	wantText(t, first, widgets)
}

func TestOneReadNamesEveryBadInput(t *testing.T) {
	inFolder(t, map[string]string{
		"crds/a.yaml": "a: b: c\n", "crds/b.yaml": "replicas: 1\n", "crds/c.yaml": "-> gone.yaml",
		"empty.yaml": "---\n", "nested/crds/a.yaml": widgets, "types.go": "package v1\n",
	})
	wantError(t, Options{Stdin: strings.NewReader("")}, "crds,empty.yaml,nested,cdrs,types.go,-",
		"crds/a.yaml:1: invalid YAML", "crds/b.yaml:1: this is not a Kubernetes object", "crds/c.yaml: the link points to nothing",
		"empty.yaml: the input holds no objects", "nested: the input holds no objects\n  A folder gives",
		"cdrs: no such file or folder\n  Did you mean crds?", "types.go: a Go input is a package", "<stdin>: the input holds no objects")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessStreamStopsAtTheSizeLimit(t *testing.T) {
	wantError(t, Options{Stdin: endless{}}, "-", "<stdin>: the file is larger than the limit of 64 MiB")
}

func TestADumpGivesTheFileThatWasApplied(t *testing.T) {
	dump := strings.Replace(widgets, "  name: widgets.example.com\nspec:\n", `  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"kind": "CustomResourceDefinition"}
  creationTimestamp: "2024-01-02T03:04:05Z"
  generation: 2
  managedFields:
  - {manager: kubectl, fieldsV1: {"f:spec": {}}}
  name: widgets.example.com
  resourceVersion: "812"
  uid: 0a1b
spec:
  conversion:
    strategy: None
`, 1) + "status:\n  storedVersions: [v1]\n"
	list := "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(strings.TrimSpace(dump), "\n", "\n  ")[len("# The widgets.\n  "):] + "\n"
	wantText(t, mustRead(t, Options{Stdin: strings.NewReader(dump)}, "-"), widgets)
	wantText(t, mustRead(t, Options{Stdin: strings.NewReader(list)}, "-"), strings.TrimPrefix(widgets, "# The widgets.\n"))
}

func TestAGeneratorsEmptyStatusIsNoDump(t *testing.T) {
	text := strings.Replace(widgets, "metadata:\n", "metadata:\n  creationTimestamp: null\n", 1) + "status:\n  conditions: null\n"
	objects := mustRead(t, Options{Stdin: strings.NewReader(text)}, "-")
	if got := string(manifest.Write(objects)); got != text {
		t.Errorf("wrote\n%s", got)
	}
}
