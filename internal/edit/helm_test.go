package edit_test

import (
	"reflect"
	"testing"

	"github.com/crdpatch/crdpatch/internal/edit"
)

func TestOnlyAPatchesOwnActionsAreTemplates(t *testing.T) {
	run := newRun(t, `- conversion: {service: '{{ .Release.Namespace }}/{{ print "a/}}" }}-hook'}`, edit.Options{Helm: true})
	patched, _ := apply(t, run, withSchema("description: '{{ .Release.Namespace }}'"))
	path := []string{"spec", "conversion", "webhook", "clientConfig", "service", "name"}
	name := patched[0].Root.Get(path...).Text()
	if got, want := run.Segments(name), []edit.Segment{{Text: `{{ print "a/}}" }}`, Action: true}, {Text: "-hook"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("segments are %+v", got)
	}
	if plain := run.Plain(patched[0]).Root.Get(path...).Text(); plain != "placeholder-hook" || len(plain) != len(name) {
		t.Errorf("%q counts as %q", name, plain)
	}
	if got := run.Segments(patched[0].Schemas()[0].Root.Get("properties", "spec", "description").Text()); got != nil {
		t.Errorf("the input's own text became %+v", got)
	}
}

func TestConditionsStackAndFollowTheirKey(t *testing.T) {
	run := newRun(t, `
- {labels: {a: one, settled: one}, if: .A}
- {labels: {a: null}, if: .B}
- labels: {settled: two}
- renameLabel: {a: b}`, edit.Options{Helm: true})
	patched, _ := apply(t, run, "{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {a: input}}}")
	want := []edit.Conditional{{Map: []string{"metadata", "labels"}, Key: "b", Branches: []edit.Branch{
		{If: ".B"}, {If: ".A", Value: new("one")}, {Value: new("input")},
	}}}
	if got := run.Conditionals(patched[0]); !reflect.DeepEqual(got, want) {
		t.Errorf("conditionals are %+v", got)
	}
}
