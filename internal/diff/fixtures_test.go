package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// widgetsWith returns a CRD whose spec.f has the schema. Its other field has a rule and a default,
// so that using either in f does not change the minimum version.
func widgetsWith(schema string) string {
	short := strings.NewReplacer("$rules", "x-kubernetes-validations", "$keep", "x-kubernetes-preserve-unknown-fields: true", "$", "x-kubernetes-",
		"STR", "type: string", "INT", "type: integer", "OBJ", "type: object", "LIST", "type: array")
	schema = strings.ReplaceAll(schema, "$'", "\x00")
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {phase: {type: string}}}
          spec:
            type: object
            properties:
              other: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > 0}]}
              f: {` + strings.ReplaceAll(short.Replace(schema), "\x00", "$'") + "}\n"
}

func parse(t testing.TB, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("crds.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return objects
}

func compare(t testing.TB, engine *patches.Engine, old, next []*manifest.Object, targets ...compat.Target) []report.Finding {
	t.Helper()
	findings, err := diff.Compare(t.Context(), engine, old, next, targets...)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if !slices.Contains(finding.Names(), f.Rule) {
			t.Errorf("the rule %s is not explained", f.Rule)
		}
		if f.Severity == report.SeverityError && f.Hint == "" || f.Line == 0 {
			t.Errorf("a finding lacks its line, or what to do: %+v", f)
		}
	}
	return slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Rule == finding.NotTried })
}

// brief spells findings as "rule effect", with a + for a witness and a ^ for an update.
func brief(findings []report.Finding) string {
	var parts []string
	for _, f := range findings {
		part := fmt.Sprintf("%s %s", f.Rule, f.Effect)
		if f.Witness != nil {
			part += "+"
		} else if f.Update != nil {
			part += "^"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func validatorOf(t testing.TB, object *manifest.Object, release compat.Version) *apiserver.Validator {
	t.Helper()
	validator, err := apiserver.NewOn(crd.Of(object), "v1", release)
	if err != nil {
		t.Fatal(err)
	}
	return validator
}

func decode(t testing.TB, text []byte) map[string]any {
	t.Helper()
	node, err := manifest.ParseNode("witness.json", text)
	if err != nil {
		t.Fatal(err)
	}
	return schema.ValueOf(node).(map[string]any)
}

// edit is a change to a CRD, with the findings of making it and of undoing it.
type edit struct{ name, old, next, forward, backward string }

func (e edit) run(t *testing.T, engine *patches.Engine) {
	t.Run(e.name, func(t *testing.T) {
		old, next := parse(t, e.old), parse(t, e.next)
		if got := compare(t, engine, old, next); brief(got) != e.forward {
			t.Errorf("forward: got %q, want %q\n%s", brief(got), e.forward, details(got))
		}
		if got := compare(t, engine, next, old); brief(got) != e.backward {
			t.Errorf("backward: got %q, want %q\n%s", brief(got), e.backward, details(got))
		}
	})
}

func details(findings []report.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "  %s %s: %s %s\n", f.Effect, f.Path, f.Message, f.Witness)
	}
	return text.String()
}
