package config

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/crdpatch/crdpatch/manifest"
)

const schemaFile = "../../docs/crdpatch.schema.json"

func TestCommittedSchemaIsCurrent(t *testing.T) {
	want, err := generateSchema()
	if err == nil && os.Getenv("UPDATE_DOCS") != "" {
		err = os.WriteFile(schemaFile, want, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(schemaFile); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale; run make docs (%v)", schemaFile, err)
	}
}

func checkAgainstSchema(t *testing.T, text string) error {
	t.Helper()
	schema, err := validator.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	root, err := manifest.ParseNode("example", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	value, err := validator.UnmarshalJSON(bytes.NewReader(root.JSON()))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

// checkExamples tries each config in a Markdown page, on the schema and on Load.
func checkExamples(t *testing.T, page string) {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if len(examples) == 0 {
		t.Fatalf("%s has no example", page)
	}
	for _, example := range examples {
		if strings.HasPrefix(example[1], "# config/") {
			continue // a kustomization
		}
		if err := checkAgainstSchema(t, example[1]); err != nil {
			t.Errorf("the schema refuses\n%s%v", example[1], err)
		}
		files := map[string]string{"VERSION": "v1.2.3\n"}
		for _, name := range regexp.MustCompile(`(hack|config/crd/patches)/[\w.-]+`).FindAllString(example[1], -1) {
			files[name] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
		}
		if _, err := load(t, example[1], files, nil); err != nil {
			t.Errorf("Load refuses\n%s%v", example[1], err)
		}
	}
}

func TestExamplesInTheDocsAreValid(t *testing.T) {
	checkExamples(t, "../../docs/config.md")
	checkExamples(t, "../../docs/kubebuilder.md")
}

func TestSchemaRefusesWhatLoadRefuses(t *testing.T) {
	for _, text := range []string{
		"input: [crds]",
		"version: 2",
		"path: dist",
		"outputs: {a: {size: {max: big}}}",
		"patches: [{crd: Widget}]",
		"patches: [{remove: a, opaque: b}]",
		"patches: [{schema: {a: {minimun: 1}}}]",
		"patches: [{labels: {a: b}, in: [pods]}]",
		"patches: [{descriptions: {a: -1}}]",
	} {
		if checkAgainstSchema(t, text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
		if _, err := load(t, text, nil, nil); err == nil {
			t.Errorf("Load accepts %s", text)
		}
	}
}
