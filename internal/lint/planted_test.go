package lint

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// sketch is an object's schema, less its type, and a test in which $ stands for the object.
type sketch struct{ schema, test string }

const (
	number  = "{type: integer, minimum: -50, maximum: 50}"
	word    = "{type: string, maxLength: 9}"
	words   = "{type: array, maxItems: 4, items: " + word
	lasting = "{type: string, maxLength: 9, x-kubernetes-validations: [{rule: self == oldSelf}]"
)

// bugs has each with the look-alikes that are none.
var bugs = []struct {
	rule   string
	faulty sketch
	sound  []sketch
}{
	{"cel-error", sketch{"properties: {a: " + number + "}", "$.a > 3"}, []sketch{
		{"properties: {a: " + number + "}", "!has($.a) || $.a > 3"},
		{"properties: {a: " + number + "}", "$.a > 3 || !has($.a)"},
		{"properties: {a: " + number + "}", "$.?a.orValue(4) > 3"},
		{"properties: {a: " + number + "}, required: [a]", "$.a > 3"},
		{"properties: {a: {type: integer, default: 4}}", "$.a > 3"},
		{"properties: {a: " + number + "}, minProperties: 1", "$.a > 3"},
	}},
	{"cel-error", sketch{"properties: {a: " + number + ", b: " + number + "}", "!has($.a) || $.a > $.b"}, []sketch{
		{"properties: {a: " + number + ", b: " + number + "}, x-kubernetes-validations: [{rule: has(self.a) == has(self.b)}]", "!has($.a) || $.a > $.b"},
	}},
	{"cel-error", sketch{"properties: {l: " + words + "}}, required: [l]", "$.l[0] != 'x'"}, []sketch{
		{"properties: {l: " + words + ", minItems: 1}}, required: [l]", "$.l[0] != 'x'"},
		{"properties: {l: " + words + "}}, required: [l]", "size($.l) == 0 || $.l[0] != 'x'"},
	}},
	{"cel-error", sketch{"properties: {s: " + word + "}, required: [s]", "$.s.split('/')[1] != 'x'"}, []sketch{
		{"properties: {s: " + word + "}, required: [s]", "$.s.split('/')[0] != 'x'"},
		{"properties: {s: {type: string, maxLength: 9, pattern: /}}, required: [s]", "$.s.split('/')[1] != 'x'"},
	}},
	{"cel-error", sketch{"properties: {s: " + word + "}, required: [s]", "int($.s) < 100"}, []sketch{
		{"properties: {s: {type: string, pattern: '^[0-9]{1,5}$'}}, required: [s]", "int($.s) < 100"},
	}},
	{"cel-error", sketch{"properties: {s: " + word + "}, required: [s]", "quantity($.s).isInteger()"}, []sketch{
		{"properties: {s: " + word + "}, required: [s]", "isQuantity($.s) && quantity($.s).isInteger()"},
	}},
	{"cel-error", sketch{"properties: {a: " + number + ", b: " + number + "}, required: [a, b]", "$.a / $.b < 5"}, []sketch{
		{"properties: {a: " + number + ", b: {type: integer, minimum: 1}}, required: [a, b]", "$.a / $.b < 5"},
		{"properties: {a: " + number + ", b: " + number + "}, required: [a, b]", "$.b == 0 || $.a % $.b == 0"},
	}},
	{"cel-error", sketch{"properties: {m: {type: object, maxProperties: 4, additionalProperties: " + word + "}}, required: [m]", "$.m['k'] != 'x'"}, []sketch{
		{"properties: {m: {type: object, maxProperties: 4, additionalProperties: " + word + "}}, required: [m]", "!('k' in $.m) || $.m['k'] != 'x'"},
	}},
	{"cel-dead", sketch{"properties: {a: " + number + "}, required: [a]", "$.a <= 50"}, []sketch{
		{"properties: {a: " + number + "}, required: [a]", "$.a < 50"},
	}},
	{"cel-dead", sketch{"properties: {e: {type: string, enum: [Gas, Wood]}}", "!has($.e) || $.e != 'gas'"}, []sketch{
		{"properties: {e: {type: string, enum: [Gas, Wood]}, a: " + number + "}", "!has($.e) || $.e != 'Gas' || has($.a)"},
	}},
	{"cel-dead", sketch{"properties: {e: {type: string, enum: [Gas, Wood]}, a: " + number + "}", "!has($.e) || $.e == 'Gas'"}, nil},
	{"cel-dead", sketch{"properties: {a: {type: integer, minimum: 5, x-kubernetes-validations: [{rule: self < 5}]}}", ""}, []sketch{
		{"properties: {a: {type: integer, minimum: 5, x-kubernetes-validations: [{rule: self <= 5}]}}", ""},
	}},
	{"cel-bypass", sketch{"properties: {s: " + lasting + "}}", ""}, nil},
	{"pruned-metadata", sketch{"properties: {metadata: {type: object}}", ""}, []sketch{
		{"properties: {metadata: {type: object, x-kubernetes-preserve-unknown-fields: true}}", ""},
		{"properties: {metadata: {type: object}}, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true", ""},
	}},
	{"untyped-object", sketch{"properties: {u: {x-kubernetes-preserve-unknown-fields: true, properties: {a: " + number + "}}}", ""}, []sketch{
		{"properties: {u: {x-kubernetes-preserve-unknown-fields: true}}", ""},
	}},
}

// plant buries a sketch in objects, lists and maps. Its test goes on a random one of them, and reaches down by has() and macros.
func plant(random *rand.Rand, s sketch) string {
	body, test := "type: object, "+s.schema, s.test
	if test != "" && strings.Contains(body, "x-kubernetes-validations") {
		body, test = "type: object, required: [in0], properties: {in0: {"+body+"}}", strings.ReplaceAll(test, "$", "$.in0")
	}
	for depth := random.IntN(4); ; depth-- {
		if test != "" && (depth == 0 || random.IntN(2) == 0) {
			body, test = fmt.Sprintf("%s, x-kubernetes-validations: [{rule: %q}]", body, strings.ReplaceAll(test, "$", "self")), ""
		}
		if depth == 0 {
			return "{" + body + "}"
		}
		name, item := fmt.Sprint("f", depth), fmt.Sprint("x", depth)
		field, reach, inner := "{"+body+"}", "%s", "$."+name
		switch random.IntN(3) {
		case 0:
			// The items have keys, so that a transition rule may stand below.
			field = "{type: array, maxItems: 3, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], items: {type: object, required: [id, v], properties: {id: " + word + ", v: " + field + "}}}"
			reach, inner = "$."+name+".all("+item+", %s)", item+".v"
		case 1:
			field, reach, inner = "{type: object, maxProperties: 3, additionalProperties: "+field+"}", "$."+name+".all("+item+", %s)", "$."+name+"["+item+"]"
		}
		body = fmt.Sprintf("type: object, properties: {%s: %s, other: %s}", name, field, word)
		if random.IntN(2) == 0 {
			body += ", required: [" + name + "]"
		} else {
			reach = "!has($." + name + ") || " + reach
		}
		if test != "" {
			test = fmt.Sprintf(reach, "("+strings.ReplaceAll(test, "$", inner)+")")
		}
	}
}

// definitionWith returns a CRD whose spec ends in the keys.
func definitionWith(t *testing.T, keys string) crd.Definition {
	t.Helper()
	objects, err := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kilns.example.com},
spec: {group: example.com, scope: Namespaced, names: {kind: Kiln, plural: kilns}, `+keys+"}}"))
	if err != nil {
		t.Fatal(err, keys)
	}
	return crd.Of(objects[0])
}

func definitionOf(t *testing.T, spec string) crd.Definition {
	t.Helper()
	return definitionWith(t, "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, required: [spec], properties: {spec: "+spec+"}}}}]")
}

func subjectOf(d crd.Definition) Subject {
	return Subject{Original: d, Written: d, Targets: []compat.Target{{}}}
}

func warningsOn(t *testing.T, spec string) []report.Finding {
	t.Helper()
	return slices.DeleteFunc(Check(t.Context(), subjectOf(definitionOf(t, spec))), func(f report.Finding) bool { return f.Severity != report.SeverityWarning })
}

func TestPlantedBugsAreFoundAndTheirLookAlikesAreNot(t *testing.T) {
	const rounds = 8
	random, found := rand.New(rand.NewPCG(1, 2)), 0
	for range rounds {
		for _, bug := range bugs {
			spec := plant(random, bug.faulty)
			findings := warningsOn(t, spec)
			found += min(1, len(findings))
			if len(findings) == 0 {
				t.Logf("no %s in %s", bug.rule, spec)
			}
			for _, f := range findings {
				if f.Rule != bug.rule {
					t.Errorf("%s: %s (%s) in %s", f.Path, f.Message, f.Rule, spec)
				}
			}
			for _, sound := range bug.sound {
				spec := plant(random, sound)
				for _, f := range warningsOn(t, spec) {
					t.Errorf("%s: %s (%s) in %s", f.Path, f.Message, f.Rule, spec)
				}
			}
		}
	}
	if t.Logf("found %d of %d", found, rounds*len(bugs)); found*100 < 95*rounds*len(bugs) {
		t.Error("that is under 95%")
	}
}

func TestATransitionRuleIsNotBypassedWhereTheWayIsClosed(t *testing.T) {
	for spec, isOpen := range map[string]bool{
		"properties: {s: " + lasting + "}}":                                                                       true,
		"properties: {s: " + lasting + "}}, required: [s]":                                                        false,
		"properties: {s: " + lasting + ", default: a}}":                                                           false,
		"properties: {s: " + lasting + "}}, x-kubernetes-validations: [{rule: '!has(oldSelf.s) || has(self.s)'}]": false,
		"properties: {s: " + lasting + "}}, x-kubernetes-validations: [{rule: 'has(oldSelf.s) || !has(self.s)'}]": false,
		"properties: {s: " + lasting + "}}, x-kubernetes-validations: [{rule: self == oldSelf}]":                  false,
		"properties: {s: " + lasting + ", nullable: true}}, required: [s]":                                        true,
		"properties: {p: {type: object, required: [s], properties: {s: " + lasting + "}}}}":                       true,
		"properties: {p: {type: object, default: {}, properties: {s: " + lasting + ", default: a}}}}":             false,
	} {
		findings := warningsOn(t, "{type: object, "+spec+"}")
		if isOpen != (len(findings) > 0) || isOpen && (findings[0].Rule != "cel-bypass" || len(findings[0].Steps) != 3) {
			t.Errorf("%s gives %+v", spec, findings)
		}
	}
}

func TestAFilterThatNamesTheItemOfItsOwnListIsReasonedAboutOnce(t *testing.T) {
	const spec = "{type: object, properties: {l: {type: array, maxItems: 4, items: {type: object, required: [a], properties: {a: {type: string, enum: [x, z]}}}, " +
		"x-kubernetes-validations: [{rule: 'self.all(x, self.filter(y, y.a == x.a).size() == 1)'}]}}}"
	if findings := warningsOn(t, spec); len(findings) > 0 {
		t.Errorf("%+v", findings)
	}
}

// slips are the faulty fields that the bugs above lack.
var slips = []string{
	"{type: array, items: {type: string}, maxLength: 2}", "{type: integer, maxLength: 2}", "{type: string, maximum: 2}", "{type: string, format: '^[a-z]+$'}", "{type: string, format: ipv44}",
	`{type: string, pattern: "'^a+$'"}`, "{type: string, pattern: '[a-z]*'}", "{type: string, pattern: '^a|b$'}",
	"{type: string, enum: [a, abc], maxLength: 2}", "{type: string, nullable: false}", "{type: string, enum: [on, x]}",
	"{type: string, format: duration}", "{type: string, format: duration, default: 7d}", "{type: integer, nullable: true, minimum: 2, maximum: 1}",
	"{type: object, required: [a], properties: {a: {type: integer, minimum: 2, maximum: 1}}}",
	"{type: object, properties: {a: " + word + "}, x-kubernetes-validations: [{rule: self.a == oldSelf.a}]}",
	`{type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.startsWith(b)))"}]}`,
	`{type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, a.matches('^[a-z]+$'))"}]}`,
}

// PlantedSpecs returns the schema of a spec for each bug and each slip, buried at random.
func PlantedSpecs(random *rand.Rand) (specs []string) {
	for _, bug := range bugs {
		specs = append(specs, plant(random, bug.faulty))
	}
	for _, slip := range slips {
		specs = append(specs, plant(random, sketch{schema: "properties: {f: " + slip + "}"}))
	}
	return specs
}
