package gotypes_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

var loadKiln = sync.OnceValues(func() (*gotypes.Type, error) {
	dir, err := os.MkdirTemp("", "kiln")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for from, to := range map[string]string{"kiln_test.go": "kiln.go", "../../go.mod": "go.mod", "../../go.sum": "go.sum"} {
		text, err := os.ReadFile(from)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, to), text, 0o600)); err != nil {
			return nil, err
		}
	}
	packages, err := gosource.Load(context.Background(), gosource.Input{Pattern: dir, Label: func(path string) string { return path }}, nil)
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Parse("kiln.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  spec: {group: example.com, names: {kind: Kiln}, versions: [{name: v1}]}}`))
	if err != nil {
		return nil, err
	}
	described, err := packages.Describe(objects, nil)
	if err != nil {
		return nil, err
	}
	return gotypes.Of([]*gosource.Generated{described}, crd.Of(objects[0]), "v1"), nil
})

func kiln(t *testing.T) *gotypes.Type {
	t.Helper()
	kind, err := loadKiln()
	if kind == nil {
		t.Fatal("no type: ", err)
	}
	return kind
}

func valueOf(t *testing.T, text string) any {
	t.Helper()
	node, err := manifest.ParseNode("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema.ValueOf(node)
}

func TestARebuiltTypeReadsAndWritesAsTheCompiledOneDoes(t *testing.T) {
	rebuilt, compiled := kiln(t).Client(), gotypes.ClientOf(&Kiln{})
	values := valueOf(t, `[null, true, false, 0, 1, -1, 200, 40000, 3000000000, 5000000000, 0.5, "", "7", text, 90m, 9999999h, 1024Mi, ZQ==,
  "2024-01-31T10:00:00Z", "2024-01-31T10:00:00.000001+02:00", [], [1], [1, 2, 3], [a], [{}], {}, {side: ""}, {side: a, Side: b}, {a: 1}, {a: null}, {children: [7]}, {children: [{side: a}]}]`).([]any)
	names := valueOf(t, `[name, Name, shadowed, spares, secret, side, Nested, door, small, count, sum, quoted, stage, back, doors, kept, pair, sizes, data, box, "-", Skipped,
  wait, wrapped, nanos, at, since, micro, size, port, raw, any, selector, message, tree]`).([]any)
	for _, name := range names {
		for _, value := range values {
			object := map[string]any{"spec": map[string]any{name.(string): value}}
			want, wantErr := compiled.Rewrite(object)
			got, err := rebuilt.Rewrite(object)
			if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
				t.Errorf("%s gives\n%s, %v and not\n%s, %v", schema.Spell(object), schema.Spell(got), err, schema.Spell(want), wantErr)
			}
			field := kiln(t).At(manifest.PathOf("spec", name.(string)))
			if field != nil && field.Decodes(value) != (wantErr == nil) {
				t.Errorf("Decodes is wrong for %s", schema.Spell(object))
			}
		}
	}
}

func TestATypeSaysWhatIsBehindEachField(t *testing.T) {
	for text, want := range map[string]string{
		"spec.count":                "int32 true false",
		"spec.doors[*].side":        "string false false",
		"spec.sizes.Cold":           "int16 true false",
		"spec.wrapped":              "metav1.Duration true false",
		"spec.selector":             "LabelSelector true true",
		"spec.selector.matchLabels": "map[string]string false false",
		"soak":                      "Minutes false false",
	} {
		path, _ := manifest.ParsePath(text)
		if own := kiln(t).At(path); own == nil || fmt.Sprint(own.Name, " ", own.IsPointer, " ", own.IsDependency) != want {
			t.Errorf("%s is %+v, not %s", text, own, want)
		}
	}
	if soak, stage := kiln(t).At(manifest.PathOf("soak")), kiln(t).At(manifest.PathOf("spec", "stage")); soak.Form != gotypes.Custom || fmt.Sprint(stage.Constants()) != "[{Cold Cold} {Firing Firing}]" {
		t.Errorf("soak has the form %d, and stage the constants %v", soak.Form, stage.Constants())
	}
}

func TestSamplesComeBackUnchanged(t *testing.T) {
	for _, name := range []string{"wait", "at", "micro", "size", "data", "quoted"} {
		own := kiln(t).At(manifest.PathOf("spec", name))
		for _, value := range append(own.Samples(), own.Samples()[0]) {
			if sent, _ := own.Sends(value); sent != value {
				t.Errorf("%s: %v comes back as %v", name, value, sent)
			}
		}
	}
}

func TestOnlyAChangeOfMeaningIsAChange(t *testing.T) {
	for _, c := range []struct{ before, sent, after, want string }{
		{`{name: "", wait: 90m, size: 1024Mi, at: "2024-01-31T12:00:00.5+02:00"}`, `{wait: 1h30m0s, size: 1Gi, at: "2024-01-31T10:00:00Z"}`, "", "[]"},
		{`{}`, `{door: {side: ""}, wait: 0s, doors: null}`, `{door: {side: ""}, wait: 0s}`, "[]"},
		{`{shadowed: false}`, `{}`, `{shadowed: true}`, "[spec.shadowed goes from false to true]"},
		{`{}`, `{door: {}}`, `{door: {side: left}}`, `[spec.door.side is then set to "left"]`},
		{`{side: left}`, `{}`, "", "[spec.side is lost]"},
		{`{pair: [1, 2, 3]}`, `{pair: [1, 2]}`, "", "[spec.pair goes from [1,2,3] to [1,2]]"},
		{`{name: Ab}`, `{name: ab}`, "", `[spec.name goes from "Ab" to "ab"]`},
		{`{quoted: "07"}`, `{quoted: "7"}`, "", "[]"},
	} {
		object := func(spec string) map[string]any { return map[string]any{"spec": valueOf(t, spec)} }
		trip := gotypes.Rewriting{Client: kiln(t).Client(), Before: object(c.before), Sent: object(c.sent), After: object(cmp.Or(c.after, c.sent))}
		if got := fmt.Sprint(trip.Changes()); got != c.want {
			t.Errorf("%s to %s: %s", c.before, c.sent, got)
		}
	}
}
