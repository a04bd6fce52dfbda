package source

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

func TestAMisshapenCRDIsRefusedWithItsLine(t *testing.T) {
	const last = "            type: string\n"
	for _, c := range []struct{ old, new, want string }{
		{last, last + "            maxLenght: 3\n", "22: unknown schema keyword \"maxLenght\"\n  Did you mean \"maxLength\"?"},
		{last, last + "            readOnly: true\n", "22: unknown schema keyword \"readOnly\"\n  Kubernetes has no such keyword"},
		{last, last + "            colour: {type: string}\n", "put it under `properties`"},
		{last, last + "            maxLength: '3'\n", `22: maxLength must be an integer, not the string "3"`},
		{last, last + "            maxLength: 1.5\n", "22: maxLength must be an integer, not the number 1.5"},
		{last, last + "            maxLength: 99999999999999999999\n", "must be an integer of 64 bits"},
		{last, last + "            title: no\n", "22: title must be a string, not the boolean no\n  Quote it: \"no\"."},
		{last, last + "            required: true\n", "22: required must be a list, not the boolean true\n  Name the field"},
		{last, last + "            required: [x, y]\n", "22: each item of required must be a string, not the boolean y"},
		{last, last + "            items: string\n", "22: items must be a schema or a list, not the string"},
		{last, last + "            additionalProperties: {tpye: string}\n", `Did you mean "type"?`},
		{last, last + "            x-kubernetes-validations: [{rule: a, mesage: b}]\n", `Did you mean "message"?`},
		{last, last + "          shape: string\n", "22: shape must be a schema, not the string"},
		{last, last + "  -\n", "22: each item of versions must be a map, not null"},
		{"served: true", `served: "true"`, `12: served must be true or false, not the string "true"`},
		{"scope:", "validation: {}\n  scope:", "9: unknown key \"validation\" in spec\n  It belongs to apiextensions.k8s.io/v1beta1"},
		{"served:", "additionalPrinterColumns: [{JSONPath: .a}]\n    served:", `Did you mean "jsonPath"?`},
		{"metadata:", "metadata:\n  labels: {release: 1.20}", "5: release must be a string, not the number 1.20"},
		{"metadata:", "name: a\nmetadata:", `4: unknown key "name"`},
		{"k8s.io/v1", "k8s.io/v2", `2: a CRD has no apiVersion "apiextensions.k8s.io/v2"`},
		{"ResourceDefinition", "ResourceDefiniton", `3: apiextensions.k8s.io has no kind "CustomResourceDefiniton"`},
		{"widgets.example.com", "widgets.{{ .Values.group }}", "5: this is an unrendered Helm template"},
	} {
		wantError(t, Options{Stdin: strings.NewReader(strings.Replace(widgets, c.old, c.new, 1))}, "-", c.want)
	}
}

func TestDataAndFieldNamesAreNotTakenForKeywords(t *testing.T) {
	mustRead(t, Options{Stdin: strings.NewReader(widgets + `            default: {tpye: [1]}
            enum: [null, {a: b}]
            maxLength: 1e3
            pattern:
            additionalProperties: false
            dependencies: {a: [b], c: {type: string}}
          required: {type: boolean}
`)}, "-")
}

func TestEachProbeAndCaseIsWellShaped(t *testing.T) {
	testdata := filepath.Join("..", "..", "testdata")
	probes, err := os.ReadFile(filepath.Join(testdata, "probes.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(probes) {
		probe, err := manifest.ParseNode("probe", line)
		if err != nil {
			t.Fatal(err)
		}
		crd := &manifest.Object{Root: probe.Get("crd")}
		if unknown, err := Check([]*manifest.Object{crd}); err != nil || len(unknown) > 0 || !crd.IsCRD() {
			t.Errorf("%s: %v", probe.Get("name").Text(), err)
		}
	}
	mustRead(t, Options{}, filepath.Join(testdata, "cases"))
}
