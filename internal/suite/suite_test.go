package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/manifest"
)

func read(t *testing.T, text string) (*suite.Suite, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	suites, _, err := suite.Read("s.yaml", dir)
	if err != nil {
		return nil, err
	}
	return suites[0], nil
}

const both = `crdName: widgets.example.com
featureGates: [A, -B]
tests:
  onCreate:
  - name: plain
    initial: {apiVersion: example.com/v1, kind: Widget, spec: {text: "yes", number: "010", lines: " a\nb", big: 9007199254740993}}
    expectedError: 'spec: "no"'
  onUpdate:
  - name: in a string
    initial: |
      apiVersion: example.com/v1
      kind: Widget
    updated: |
      apiVersion: example.com/v1
      kind: Widget
      status: {ready: 1}
    expectedStatusError: too many
`

func TestASuiteIsReadBackAsItWasWritten(t *testing.T) {
	for _, text := range []string{both, "\uFEFF" + strings.ReplaceAll(both, "\n", "\r\n")} {
		first, err := read(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if _, line := first.Cases[1].Updated.Get("status").Position(); line != 16 {
			t.Errorf("the status in a string is on line %d", line)
		}
		written, err := first.YAML()
		if err != nil {
			t.Fatal(err)
		}
		again, err := read(t, string(written))
		if err != nil {
			t.Fatal(err)
		}
		for at, c := range first.Cases {
			if other := again.Cases[at]; other.Name != c.Name || other.Expectation() != c.Expectation() || !other.Initial.Equal(c.Initial) {
				t.Errorf("%q changed in\n%s", c.Name, written)
			}
		}
		if !again.RunsWith(nil) || !again.RunsWith([]string{"A"}) || again.RunsWith([]string{}) || again.RunsWith([]string{"A", "B"}) {
			t.Errorf("the gates are %v", again.FeatureGates)
		}
	}
}

func TestALongStringIsFoldedAndReadBackWhole(t *testing.T) {
	s, err := read(t, both)
	if err != nil {
		t.Fatal(err)
	}
	spec := s.Cases[0].Initial.Get("spec")
	for at, text := range []string{strings.Repeat("a", 5000), strings.Repeat("größe   ", 600), strings.Repeat(`"quoted" \ and then some plain text`+"\n", 90)} {
		spec.Set(fmt.Sprint("long", at), manifest.NewList(manifest.NewString(text), manifest.NewMap().Set("key", manifest.NewString(text))))
	}
	written, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(written)) {
		if len(line) > 500 {
			t.Fatalf("a line has %d bytes", len(line))
		}
	}
	if again, err := read(t, string(written)); err != nil || !again.Cases[0].Initial.Equal(s.Cases[0].Initial) {
		t.Errorf("%v, in\n%s", err, written)
	}
}

func TestOnlyAFileWithItsChecksumOrWithTheSameCasesCountsAsUnedited(t *testing.T) {
	s, err := read(t, both)
	if err != nil {
		t.Fatal(err)
	}
	earlier, _ := s.YAML()
	s.Name = "renamed"
	fresh, _ := s.YAML()
	withoutChecksum := func(file []byte) string {
		return regexp.MustCompile(`.*checksum.*\n`).ReplaceAllString(string(file), "")
	}
	for file, want := range map[string]suite.State{
		string(fresh):          suite.Current,
		withoutChecksum(fresh): suite.Current,
		string(earlier):        suite.Outdated,
		"\uFEFF" + strings.ReplaceAll(string(earlier), "\n", "\r\n"): suite.Outdated,
		withoutChecksum(earlier):                                     suite.Edited,
		string(fresh) + "# A note.\n":                                suite.Edited,
		"# A note.\n" + string(earlier):                              suite.Edited,
		both:                                                         suite.Foreign,
	} {
		if got := suite.StateOf([]byte(file), fresh); got != want {
			t.Errorf("got %v, want %v, for\n%s", got, want, file)
		}
	}
}

func TestABrokenSuiteNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"name: a":                                "s.yaml:1: a suite needs the key tests",
		"tests:\n  onCreate: a":                  "s.yaml:2: onCreate must be a list",
		"tests:\n  onCreate:\n  - initial: a: b": "s.yaml:3: invalid YAML",
		"tests:\n  onCreate:\n  - initial: {}":   "s.yaml:3: initial must be an object with an apiVersion and a kind",
		"tests: {onCreate: []}":                  "no test here",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAnErrorMatchesThroughRewordingsAndNoFurther(t *testing.T) {
	object, err := manifest.ParseNode("", []byte(`{spec: {name: abc, ports: [{port: 1, protocol: TCP}]}, status: {}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		field, got, expected string
		says                 bool
	}{
		{"spec", "Invalid value: a is needed", `spec: Invalid value: "object": a is needed`, true},
		{"spec", `Invalid value: "object": a is needed`, "spec: Invalid value: a is needed", true},
		{"spec", "Invalid value: a is needed", `spec: Invalid value: "array": a is needed`, false},
		{"spec", "Invalid value: a is needed", `status: Invalid value: "object": a is needed`, false},
		{"spec", "Invalid value: a is needed", `spec: Invalid value: "object": b is needed`, false},
		{"spec.name", `Invalid value: "abc": is taken`, `spec.name: Invalid value: "string": is taken`, true},
		{"spec.name", `Invalid value: "string": is taken`, `spec.name: Invalid value: "abc": is taken`, true},
		{"spec.name", `Invalid value: "string": is taken`, `spec.name: Invalid value: "abd": is taken`, false},
		{"<nil>", "Invalid value: null: some rules were not checked", `<nil>: Invalid value: "null": some rules`, true},
		{"spec.name", "Too long: may not be more than 2 bytes", "Too long: may not be longer than 2", true},
		{"spec.name", "Too long: may not be more than 2 bytes", "Too long: may not be longer than 3", false},
		{"spec.name", "Too short: must be at least 4 characters", `spec.name: Invalid value: "abc": spec.name in body should be at least 4 chars long`, true},
		{"spec.name", "Too short: must be at least 4 characters", `spec.name in body should be at least 5 chars long`, false},
		{"spec.name", `Invalid value: "abc": spec.name in body should be at least 4 chars long`, "spec.name: Too short: must be at least 4 characters", true},
		{"spec.ports", "Too few: 1: must have at least 2 items", "Invalid value: 1: spec.ports in body should have at least 2 items", true},
		{"spec.ports", "Too few: 1: must have at least 2 items", "should have at least 2 properties", false},
		{"spec.ports", "Invalid value: 1: spec.ports in body should have at least 2 items", "spec.ports: Too few: 1: must have at least 2 items", true},
		{"spec.ports", "Invalid value: 1: spec.ports in body should have at least 2 items", "Too few: 0: must have at least 2 items", false},
		{"status", "Too few: 0: must have at least 1 item", "status in body should have at least 1 properties", true},
		{"spec.n", `Invalid value: "float64": spec.n in body must be of type int32: "float64"`, `"number": spec.n in body must be of type integer: "number"`, true},
		{"spec.n", `Invalid value: "number": spec.n in body must be of type integer: "number"`, `spec.n in body must be of type int32`, true},
		{"spec.n", `Invalid value: "float64": spec.n in body must be of type int32: "float64"`, `spec.n in body must be of type integer: "string"`, false},
		{"spec.ports[1]", `Duplicate value: {"port":1,"protocol":"TCP"}`, `Duplicate value: map[string]interface {}{"port":1, "protocol":"TCP"}`, true},
		{"spec.ports[1]", `Duplicate value: {"port":1,"protocol":"TCP"}`, `Duplicate value: map[string]interface {}{"port":2, "protocol":"TCP"}`, false},
	} {
		status := &metav1.Status{
			Message: `Widget.example.com "w" is invalid: ` + c.field + ": " + c.got,
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: c.field, Message: c.got}}},
		}
		if (suite.Refusal{Status: status, Object: object}).Says(c.expected) != c.says {
			t.Errorf("that %q says %q should be %t", status.Message, c.expected, c.says)
		}
	}
}
