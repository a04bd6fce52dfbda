package diff_test

import (
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/patches"
)

const (
	plainSchema = "{openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}"
	plainCRD    = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: ` + plainSchema + "}\n"
	twoVersions = plainCRD + "  - {name: v2, served: true, storage: false, schema: " + plainSchema + "}\n"
	legacyCRD   = `apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  version: v1
  validation: ` + plainSchema + "\n"
	webhook = "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1beta1], clientConfig: {service: {namespace: a, name: b}}}}\n"
	either  = "anyOf: [{type: integer}, {type: string}]"
	scale   = "subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}"
)

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func inVersion(crd, keys string) string { return replace(crd, "name: v1,", "name: v1, "+keys+",") }

func TestCRDsAreJudgedInBothDirections(t *testing.T) {
	annotated := func(entry string) string {
		return replace(plainCRD, "metadata: {", "metadata: {annotations: {"+entry+"}, ")
	}
	columns := func(entries string) string { return inVersion(plainCRD, "additionalPrinterColumns: ["+entries+"]") }
	const size, age = "{name: Size, type: integer, jsonPath: .spec.size}", "{name: Age, type: date, jsonPath: .metadata.creationTimestamp}"
	bounded := replace(plainCRD, "type: integer", "type: integer, format: int32, minimum: 0, maximum: 100")
	unserved := replace(twoVersions, "v2, served: true", "v2, served: false")
	storedInV2 := replace(twoVersions, "storage: true", "storage: false", "storage: false", "storage: true")
	smallerV2 := plainCRD + "  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}}\n"
	storedBeside := func(schema string) string {
		return replace(plainCRD, "storage: true", "storage: false") + "  - {name: v2, served: true, storage: true, schema: " + schema + "}\n"
	}
	pruningLegacy := legacyCRD + "  preserveUnknownFields: false\n"
	withStatus := widgetsWith("STR")
	engine := patches.NewEngine()
	for _, e := range []edit{
		{"tool version", annotated("controller-gen.kubebuilder.io/version: v0.1"), annotated("controller-gen.kubebuilder.io/version: v0.2"), "", ""},
		{"defaults spelt out", plainCRD, replace(columns(age), "plural:", "singular: widget, listKind: WidgetList, plural:") + "  conversion: {strategy: None}\n  preserveUnknownFields: false\nstatus: {storedVersions: []}\n", "", ""},
		{"annotation", plainCRD, annotated("example.com/team: a"), "metadata compatible", "metadata compatible"},
		{"another CRD", plainCRD, plainCRD + "---\n" + replace(plainCRD, "idget", "hatnot"), "crd-added compatible", "crd-removed breaking"},
		{"group", plainCRD, replace(plainCRD, "example.com", "example.org"), "crd-moved breaking", "crd-moved breaking"},
		{"plural", plainCRD, replace(plainCRD, "widgets", "widgetry"), "names breaking", "names breaking"},
		{"kind", plainCRD, replace(plainCRD, "Widget", "Gadget"), "names breaking", "names breaking"},
		{"short name", plainCRD, replace(plainCRD, "plural:", "shortNames: [w], plural:"), "names compatible", "names breaking"},
		{"category", plainCRD, replace(plainCRD, "plural:", "categories: [all], plural:"), "names compatible", "names breaking"},
		{"scope", plainCRD, replace(plainCRD, "Namespaced", "Cluster"), "scope breaking", "scope breaking"},
		{"version", plainCRD, twoVersions, "version-added compatible", "version-removed breaking"},
		{"unserved version", plainCRD, unserved, "version-added compatible", "version-removed unknown"},
		{"served", unserved, twoVersions, "served compatible", "served breaking"},
		{"deprecated", replace(plainCRD, "v1, served", "v1, deprecated: true, deprecationWarning: a, served"), inVersion(plainCRD, "deprecated: true"), "deprecated docs", "deprecated docs"},
		{"storage", twoVersions, storedInV2, "storage compatible", "storage compatible"},
		{"storage that loses a field", smallerV2, replace(smallerV2, "storage: true", "storage: false", "storage: false", "storage: true"), "storage compatible, round-trip breaking", "storage compatible"},
		{"storage that retypes an object", plainCRD, storedBeside(replace(plainSchema, "{type: object, properties: {size: {type: integer}}}", "{type: string}")),
			"storage compatible, version-added compatible, round-trip breaking, served-versions compatible", "storage compatible, version-removed breaking"},
		{"storage that defaults", plainCRD, storedBeside(replace(plainSchema, "integer", "integer, default: 1")),
			"storage compatible, version-added compatible, round-trip breaking, served-versions compatible", "storage compatible, version-removed breaking"},
		{"field of a version that may be stored", unserved, replace(smallerV2, "v2, served: true", "v2, served: false"), "field-removed unknown", "field-added compatible"},
		{"field of a version that is stored", unserved + "status: {storedVersions: [v1, v2]}\n", replace(smallerV2, "v2, served: true", "v2, served: false"), "field-removed breaking", "field-added compatible"},
		{"scale's selector on a number", inVersion(bounded, scale), inVersion(bounded, replace(scale, "}}", ", labelSelectorPath: .spec.size}}")),
			"subresources compatible, subresources breaking", "subresources breaking"},
		{"versions that differ", plainCRD, smallerV2, "version-added compatible, served-versions compatible", "version-removed breaking"},
		{"webhook", twoVersions, twoVersions + webhook, "conversion unknown", "conversion breaking"},
		{"webhook moved", twoVersions + webhook, twoVersions + replace(webhook, "name: b", "name: c"), "conversion unknown", "conversion unknown"},
		{"webhook's port spelt out", twoVersions + webhook, twoVersions + replace(webhook, "name: b", "name: b, port: 443"), "", ""},
		{"status", plainCRD, inVersion(plainCRD, "subresources: {status: {}}"), "subresources breaking", "subresources breaking"},
		{"status field", withStatus, replace(withStatus, "phase: {", "phase: {enum: [Up], "), "enum breaking^", "enum compatible"},
		{"name", withStatus, replace(withStatus, "          status:", "          metadata: {type: object, properties: {name: {type: string, maxLength: 20}}}\n          status:"), "maxLength breaking+", "maxLength compatible"},
		{"scale", bounded, inVersion(bounded, scale), "subresources compatible", "subresources breaking"},
		{"scale of an int32, whose range older releases do not check", replace(bounded, ", maximum: 100", ""), inVersion(replace(bounded, ", maximum: 100", ""), scale), "subresources breaking+", "subresources breaking"},
		{"scale of any integer", plainCRD, inVersion(plainCRD, scale), "subresources breaking+", "subresources breaking"},
		{"column", columns(age), columns(size + "," + age), "columns compatible", "columns compatible"},
		{"column order", columns(age + "," + size), columns(size + "," + age), "columns compatible", "columns compatible"},
		{"selectable field", plainCRD, inVersion(plainCRD, "selectableFields: [{jsonPath: .spec.size}]"), "selectable-fields compatible, min-version breaking", "selectable-fields breaking, min-version compatible"},
		{"v1beta1 to v1", pruningLegacy, plainCRD, "min-version breaking", "min-version compatible"},
		{"v1beta1 starts to prune", legacyCRD, pruningLegacy, "pruning breaking, min-version breaking", "pruning compatible, min-version compatible"},
		{"v1beta1 bound", legacyCRD, replace(legacyCRD, "type: integer", "type: integer, maximum: 3"), "maximum breaking+", "maximum compatible"},
		{"v1beta1 int-or-string", replace(legacyCRD, "type: integer", either), replace(legacyCRD, "type: integer", either+", x-kubernetes-int-or-string: true"), "min-version breaking", "min-version compatible"},
		{"v1beta1 int-or-string from any", replace(legacyCRD, "type: integer", ""), replace(legacyCRD, "type: integer", either), "type breaking+", "type compatible"},
		{"v1beta1 field", legacyCRD, replace(legacyCRD, "size:", "colour: {type: string}, size:"), "field-declared breaking+", "field-removed breaking"},
		{"rule that does not compile", widgetsWith("INT"), widgetsWith("INT, $rules: [{rule: self.a}]"), "cel breaking+, min-version breaking", "cel compatible"},
	} {
		e.run(t, engine)
	}
}

func TestARiseInTheMinimumVersionNamesItsField(t *testing.T) {
	old, next := widgetsWith("STR, enum: [none]"), widgetsWith(`STR, enum: [none], $rules: [{rule: "!isIP(self)"}]`)
	findings := compare(t, patches.NewEngine(), parse(t, old), parse(t, next))
	if brief(findings) != "cel compatible, min-version breaking" || findings[1].Path != "spec.f" || findings[1].Line != 22 ||
		!strings.Contains(findings[1].Message, "from 1.25 to 1.31") {
		t.Errorf("got %+v", findings)
	}
}

func TestEachWitnessShowsItsOwnChange(t *testing.T) {
	old := widgetsWith("OBJ, properties: {a: {INT}, b: {STR}}")
	next := widgetsWith("OBJ, required: [b], properties: {a: {INT, maximum: 40}, b: {STR}}")
	findings := compare(t, patches.NewEngine(), parse(t, old), parse(t, next))
	for at, want := range [][2]string{{`"f":{"a":41,"b":"example"}`, "less than or equal to 40"}, {`"f":{}`, "spec.f.b: Required value"}} {
		if f := findings[at]; !strings.Contains(string(f.Witness), want[0]) || !strings.Contains(f.Refusal, want[1]) {
			t.Errorf("%s: got %s and %q, want %q", f.Path, f.Witness, f.Refusal, want)
		}
	}
}

func TestAWitnessMeetsTheRulesOnTheWayToItsField(t *testing.T) {
	const listeners = `LIST, minItems: 2, maxItems: 9, $list-type: map, $list-map-keys: [name],
                $rules: [{rule: "self.all(l, !has(l.tls) || l.protocol == 'HTTPS' && has(l.host))"}],
                items: {OBJ, required: [name, protocol], properties: {
                name: {STR, pattern: '^l-[0-9]{3}$'}, protocol: {STR, maxLength: 9}, host: {STR, format: ipv4},
                tls: {OBJ, required: [cert], properties: {cert: {STR, minLength: 12}, mode: {STR, enum: [A, B]}}}}}`
	runSchemaEdits(t, []edit{{"deep", listeners, replace(listeners, "[A, B]", "[A]"), "enum breaking+", "enum compatible"}})
}

func TestAMalformedSchemaIsAnErrorWithItsLine(t *testing.T) {
	_, err := diff.Compare(t.Context(), patches.NewEngine(), parse(t, widgetsWith("STR")), parse(t, widgetsWith("STR, pattern: '('")))
	if err == nil || !strings.HasPrefix(err.Error(), "crds.yaml:22: pattern:") {
		t.Errorf("got %v", err)
	}
}
