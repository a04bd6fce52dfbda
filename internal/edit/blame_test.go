package edit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// entangled has fields that lean on each other in each way that a schema can.
const entangled = `required: [size], default: {size: 1, mode: a}, oneOf: [{properties: {extra: {minLength: 1}}}],
  x-kubernetes-validations: [{rule: "!has(self.limits) || self.limits.max__dash__size > self.size"}],
  properties: {
    size: {type: integer}, mode: {type: string, enum: [a, b]}, extra: {type: string}, free: {type: string},
    limits: {type: object, properties: {max-size: {type: integer}, other: {type: string}}},
    ports: {type: array, maxItems: 9, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {
      type: object, required: [name], properties: {name: {type: string, maxLength: 9},
        hosts: {type: array, maxItems: 9, items: {type: string, maxLength: 99},
          x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a.contains(b)))"}, {rule: self == oldSelf}]}}}}}`

func blamedLines(findings []report.Finding) (lines []int) {
	for _, finding := range findings {
		if finding.Severity == report.SeverityError {
			lines = append(lines, finding.Line)
		}
	}
	return slices.Compact(lines)
}

// The whole CRD's validation is the oracle for that of its changed part.
func TestAPatchIsBlamedExactlyWhenTheCRDIsInvalid(t *testing.T) {
	engine := patches.NewEngine()
	input := withSchema(entangled)
	if errs := engine.Validate(parse(t, input)[0]); len(errs) > 0 {
		t.Fatalf("the input is invalid: %+v", errs)
	}
	var paths, edits []string
	manifest.Walk(parse(t, input)[0].Schemas()[0].Root, func(field *manifest.Field) bool {
		paths = append(paths, field.Path().String())
		return true
	})
	for _, path := range paths {
		edits = append(edits, fmt.Sprintf("opaque: %q", path), fmt.Sprintf("addRule: {%q: {rule: self.size > 0}}", path))
		if path != "." && !strings.HasSuffix(path, "]") {
			edits = append(edits, fmt.Sprintf("remove: %q", path))
		}
		for _, keywords := range []string{
			"type: boolean", "minimum: 2", "pattern: ^z", "pattern: (", "maxItems: null", "maxLength: null", "required: false", "nullable: true",
			"default: 1", "enum: [z]", "x-kubernetes-list-type: atomic, x-kubernetes-list-map-keys: null", "properties: {new: {type: string, required: true}}",
		} {
			edits = append(edits, fmt.Sprintf("schema: {%q: {%s}}", path, keywords))
		}
	}
	check := func(chosen ...string) bool {
		text := "- {optional: true, " + strings.Join(chosen, "}\n- {optional: true, ") + "}"
		patched, findings := apply(t, newRun(t, text, validating()), input)
		errs := engine.Validate(patched[0])
		if report.Failed(findings) != report.Failed(errs) {
			t.Errorf("%s\nblamed: %t; errs: %+v", text, report.Failed(findings), errs)
		}
		return report.Failed(errs)
	}
	broken := 0
	for seed, each := range edits {
		if check(each) {
			broken++
		}
		check(each, rapid.SampledFrom(edits).Example(seed))
	}
	if broken < len(edits)/10 || broken > len(edits)*9/10 {
		t.Errorf("%d of %d edits break the CRD, which tests little", broken, len(edits))
	}
}

func TestBlameFallsOnThePatchThatBrokeIt(t *testing.T) {
	const untyped = "properties: {bad: {}, a: {type: string}, b: {type: string}}, x-kubernetes-validations: [{rule: has(self.a)}]"
	for name, test := range map[string]struct {
		keywords, patches string
		lines             []int
	}{
		"the middle one":      {entangled, "- remove: spec.free\n- remove: spec.limits.max-size\n- labels: {a: b}", []int{3}},
		"a label's value":     {"", "- labels: {a: 'not valid'}", []int{2}},
		"an old fault":        {untyped, "- schema: {spec.bad: {title: t}}\n- renameGroup: {example.com: example.org}", nil},
		"a new fault beside":  {untyped, "- remove: spec.b\n- versions: {v1: {storage: false}}", []int{3}},
		"an uncovered fault":  {"properties: {bad: {}}, x-kubernetes-validations: [{rule: has(self.a)}]", "- remove: spec.bad", nil},
		"broken, then mended": {"", "- versions: {v1: {storage: false}}\n- versions: {v1: {storage: true}}", nil},
	} {
		_, findings := apply(t, newRun(t, test.patches, validating()), withSchema(test.keywords))
		if got := blamedLines(findings); !slices.Equal(got, test.lines) {
			t.Errorf("%s: blamed lines %v, want %v\n%+v", name, got, test.lines, findings)
		}
	}
}

func TestAPatchIsNotBlamedForWhatOnlyOldReleasesLetThrough(t *testing.T) {
	input := withSchema(`properties: {ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [optional],
  items: {type: object, properties: {optional: {type: string}}}}}`)
	run := newRun(t, "- versions: {v1: {storage: false}}", validating())
	_, findings := apply(t, run, input)
	if !report.Failed(findings) || slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Path == "spec.ports" }) {
		t.Errorf("findings are %+v", findings)
	}
}

func TestOnlyTheChangedPartOfAValidCRDIsValidated(t *testing.T) {
	var seen string
	validate := func(crd *manifest.Object) []report.Finding {
		seen += string(crd.Root.JSON())
		return nil
	}
	apply(t, newRun(t, "- annotations: {a: b}\n- schema: {spec.size: {minimum: 1}}", edit.Options{Validate: validate, Check: validate}), withSchema(entangled))
	if !strings.Contains(seen, `"minimum":1`) || strings.Contains(seen, "ports") || strings.Contains(seen, "rule") {
		t.Errorf("validated %s", seen)
	}
}

func validating() edit.Options {
	engine := patches.NewEngine()
	return edit.Options{Validate: engine.Validate, Check: func(object *manifest.Object) []report.Finding {
		_, findings := engine.Check(object, compat.All())
		return findings
	}}
}
