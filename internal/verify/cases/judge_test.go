package cases_test

import (
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
)

func parse(t *testing.T, text string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("input.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func widgets(t *testing.T, spec string) *manifest.Object {
	return parse(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {ready: {type: integer, minimum: 0}}}
          spec: {type: object, properties: {`+spec+"}}\n")
}

func widget(t *testing.T, rest string) *manifest.Object {
	return parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, "+rest+"}")
}

// verdict plays a case with the lowered CRD in the server's place, and returns each finding's severity and rule.
func verdict(t *testing.T, judge cases.Judge, c cases.Case) string {
	t.Helper()
	got, err := c.OnLinkedServer(c.CRD, c.CRD)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := judge.Findings(c, got)
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []string
	for _, f := range findings {
		verdicts = append(verdicts, string(f.Severity)+" "+f.Rule)
	}
	return strings.Join(verdicts, ", ")
}

func TestASampleAndACaseAreExcusedByTheSameLossesHoweverTheyAreWorded(t *testing.T) {
	original := widgets(t, `low: {type: integer, x-kubernetes-validations: [{rule: "self * self != self + self", message: no good}]},
            high: {type: integer, maximum: 9}`)
	lowered := original.Clone()
	losses := patches.NewEngine().Lower(lowered, compat.Only(24), nil)
	for at := range losses {
		losses[at].Rule, losses[at].Message, losses[at].Hint = "renamed", "reworded", ""
	}
	// No finding tells of this one.
	lowered.Schemas()[0].Root.Get("properties", "spec", "properties", "high").Delete("maximum")
	d, judge := cases.CRDs([]*manifest.Object{lowered}, []*manifest.Object{original})[0], cases.Judge{Release: 24, Losses: losses}
	for _, test := range []struct{ spec, expectedError, asSample, asCase string }{
		{"low: 0", "no good", "warning invalid-accepted", "warning test-excused"},
		{"high: 10", "less than or equal to 9", "error invalid-accepted", "error test-failed"},
		{"low: 0, high: 10", "no good", "error invalid-accepted", "error test-failed"},
		{"low: 1", "no good", "error invalid-accepted", "error test-failed"},
		{"low: a", "must be of type integer", "", ""},
	} {
		object := widget(t, "spec: {"+test.spec+"}")
		c, err := cases.New(d, &suite.Case{Suite: &suite.Suite{Source: object.Root}, Initial: object.Root, Source: object.Root, ExpectedError: test.expectedError})
		if err != nil {
			t.Fatal(err)
		}
		asSample, asCase := verdict(t, judge, cases.OfSample(d, object, cases.Invalid)), verdict(t, judge, c)
		if asSample != test.asSample || asCase != test.asCase {
			t.Errorf("%s: got %q as a sample and %q as a case", test.spec, asSample, asCase)
		}
	}
}

func TestASamplesStatusIsWrittenAfterItsCreate(t *testing.T) {
	d := cases.CRDs([]*manifest.Object{widgets(t, "size: {type: integer}")}, nil)[0]
	for _, test := range []struct {
		kind       cases.Kind
		body, want string
	}{
		{cases.Valid, "status: {ready: 1}", ""},
		{cases.Valid, "status: {}", ""},
		{cases.Valid, "status: {ready: -1}", "warning valid-refused"},
		{cases.Valid, "status: {phase: Up}", "warning field-pruned"},
		{cases.Valid, "spec: {phase: Up}", "error field-pruned"},
		{cases.Invalid, "status: {ready: -1}, _err: greater than or equal to 0", ""},
		{cases.Invalid, "status: {ready: -1}, _err: too long", "error test-failed"},
		{cases.Invalid, "status: {ready: 1}", "error invalid-accepted"},
	} {
		if got := verdict(t, cases.Judge{}, cases.OfSample(d, widget(t, test.body), test.kind)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.body, got, test.want)
		}
	}
}
