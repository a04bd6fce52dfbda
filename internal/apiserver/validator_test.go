package apiserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {phase: {type: string, enum: [Up]}}}
          spec:
            type: object
            properties:
              size: {type: integer, default: 3, maximum: 9}
              id: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: immutable}]}
              tags:
                type: array
                x-kubernetes-list-type: set
                items: {type: string, x-kubernetes-validations: [{rule: self != 'x', message: no x}]}
`

func validator(t *testing.T, text string) (*apiserver.Validator, error) {
	t.Helper()
	objects, err := manifest.Parse("widgets.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return apiserver.New(crd.Of(objects[0]), "v1")
}

func widget(t *testing.T, body string) map[string]any {
	t.Helper()
	node, err := manifest.ParseNode("widget.yaml", []byte("{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, "+body+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return schema.ValueOf(node).(map[string]any)
}

func TestCreatePrunesDefaultsAndDropsStatus(t *testing.T) {
	v, _ := validator(t, widgets)
	stored, refusals := v.Create(widget(t, "spec: {extra: 1, id: null}, status: {phase: Down}"))
	got, _ := json.Marshal(stored)
	if want := `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"size":3}}`; string(got) != want || len(refusals) > 0 {
		t.Errorf("stored %s with refusals %v, want %s", got, refusals, want)
	}
}

func TestEachKindOfCheckRefuses(t *testing.T) {
	v, _ := validator(t, widgets)
	stored := widget(t, "spec: {id: a, size: 20}")
	create := func(body string) string { _, refusals := v.Create(widget(t, body)); return fmt.Sprint(refusals) }
	for want, got := range map[string]string{
		"less than or equal to 9": create("spec: {size: 10}"),
		"Duplicate value":         create("spec: {tags: [a, a]}"),
		"no x":                    create("spec: {tags: [a, x]}"),
		"immutable":               fmt.Sprint(v.Update(stored, widget(t, "spec: {id: b}"), false)),
		"Unsupported value":       fmt.Sprint(v.Update(stored, widget(t, "status: {phase: Down}"), true)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
	if _, refusals := v.Update(stored, widget(t, "spec: {id: a, size: 20, tags: [a]}"), false); len(refusals) > 0 {
		t.Errorf("an invalid value that did not change was refused: %v", refusals)
	}
}

func TestAnEvaluationErrorIsGivenWhole(t *testing.T) {
	for rule, want := range map[string]string{
		"self != 'x'":                     "",
		"duration(self) > duration('1s')": "type conversion error from 'string' to 'google.protobuf.Duration'",
		"dyn(self) > 1":                   "no such overload",
	} {
		v, err := validator(t, strings.Replace(widgets, "self != 'x'", rule, 1))
		if err != nil {
			t.Fatal(err)
		}
		if _, refusals := v.Create(widget(t, "spec: {tags: [x]}")); len(refusals) != 1 || refusals[0].EvaluationError() != want {
			t.Errorf("%s: got %v, want the error %q", rule, refusals, want)
		}
	}
}

func TestAMalformedKeywordIsNamedWithItsLine(t *testing.T) {
	_, err := validator(t, strings.Replace(widgets, "maximum: 9", "maximum: nine", 1))
	if want := `widgets.yaml:18: "maximum" must be a number`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

// The race detector makes this a strict test: go test -race ./internal/apiserver
func TestOneValidatorJudgesObjectsSideBySide(t *testing.T) {
	v, _ := validator(t, widgets)
	var group sync.WaitGroup
	for at := range 32 {
		object := widget(t, []string{"spec: {id: a}", "spec: {tags: [x]}"}[at%2])
		group.Go(func() {
			if _, refusals := v.Create(object); len(refusals) != at%2 {
				t.Errorf("%v: %v", object, refusals)
			}
		})
	}
	group.Wait()
}
