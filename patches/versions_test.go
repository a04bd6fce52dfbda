package patches

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	plain      = "{type: string}"
	withHook   = ", conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://hook.example.com', caBundle: Cg==}}}"
	withStatus = ", subresources: {status: {}}"
)

func findingOf(t *testing.T, findings []report.Finding, rule string) report.Finding {
	t.Helper()
	at := slices.IndexFunc(findings, func(f report.Finding) bool { return f.Rule == rule })
	if at < 0 {
		t.Fatalf("no %s among %+v", rule, findings)
	}
	return findings[at]
}

func TestLoweringStopsWhereServingAVersionWouldCorruptObjects(t *testing.T) {
	for rule, spec := range map[string]string{
		conversionRule.name:   "versions: [" + version("v1", stored, plain) + ", " + version("v2", served, plain) + "]" + withHook,
		subresourcesRule.name: "versions: [" + version("v1", stored+withStatus, plain) + ", " + version("v2", served, plain) + "]",
	} {
		finding := findingOf(t, NewEngine().Lower(widget(t, compat.V1, spec), parseTarget(t, "1.11..1.21"), nil), rule)
		if finding.Severity != report.SeverityError || !strings.Contains(finding.Hint, "{versions: {v2: {served: false}}, crd: Widget, before: 1.15}") {
			t.Errorf("%+v", finding)
		}
		mustLower(t, widget(t, compat.V1, spec), "1.15")
		mustLower(t, widget(t, compat.V1, strings.Replace(spec, served, "served: false, storage: false", 1)), "1.11")
	}
}

func TestAWebhookSurvivesTheTripThroughV1beta1(t *testing.T) {
	object := widget(t, compat.V1, "versions: ["+version("v1", stored+withStatus+", additionalPrinterColumns: [{name: A, type: string, jsonPath: .spec}]", plain)+"]"+withHook)
	mustLower(t, object, "1.15")
	assertNode(t, object.Root.Get("spec", "conversion"),
		"{strategy: Webhook, conversionReviewVersions: [v1, v1beta1], webhookClientConfig: {url: 'https://hook.example.com', caBundle: Cg==}}")
	assertNode(t, object.Root.Get("spec", "additionalPrinterColumns"), "[{name: A, type: string, JSONPath: .spec}]")
	mustLower(t, object, "1.22..")
	assertNode(t, object.Root.Get("spec", "conversion"),
		"{strategy: Webhook, webhook: {conversionReviewVersions: [v1, v1beta1], clientConfig: {url: 'https://hook.example.com'}}}")
	assertNode(t, object.Root.Get("spec", "versions").Children[0],
		version("v1", stored+withStatus+", additionalPrinterColumns: [{name: A, type: string, jsonPath: .spec}]", plain))
}

func TestTheRootLosesItsTypeOnlyBesideAStatusSubresource(t *testing.T) {
	for _, c := range []struct{ target, extra, want string }{{"1.11", withStatus, ""}, {"1.11", "", "object"}, {"1.12", withStatus, "object"}} {
		object := widget(t, compat.V1, "versions: ["+version("v1", stored+c.extra, plain)+"]")
		mustLower(t, object, c.target)
		if got := object.Schemas()[0].Root.Get("type").Text(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAV1VariantCanBeAppliedOverItsSibling(t *testing.T) {
	for sibling, want := range map[string]report.Severity{"1.11..1.15": report.SeverityWarning, "1.15": report.SeverityInfo} {
		object := oneVersion(t, plain)
		findings := NewEngine().Lower(object, parseTarget(t, "1.16.."), []compat.Target{parseTarget(t, sibling)})
		if got := findingOf(t, findings, siblingRule.name).Severity; got != want || !object.Root.Get("spec", "preserveUnknownFields").IsFalse() {
			t.Errorf("beside %s: %s, %s", sibling, got, object.Root.JSON())
		}
	}
}

func TestLoweringInventsNoApproval(t *testing.T) {
	object := widget(t, compat.V1beta1, "version: v1")
	object.Root.Get("spec", "group").Value, object.Root.Get("metadata", "name").Value = "toys.k8s.io", "widgets.toys.k8s.io"
	finding := findingOf(t, NewEngine().Lower(object, parseTarget(t, "1.22"), nil), invalidRule.name)
	if finding.Severity != report.SeverityError || !strings.Contains(finding.Hint, "{annotations: {api-approved.kubernetes.io") {
		t.Errorf("%+v", finding)
	}
}

func TestSplitCutsOnlyWhereAReleaseGainsByIt(t *testing.T) {
	for schema, want := range map[string]string{
		plain:                                   "[1.11..1.14 1.15 1.16..]",
		"{type: object, x-map-type: atomic}":    "[1.11..1.14 1.15..1.16 1.17..]",
		"{type: string, pattern: '(?<name>a)'}": "[1.11..1.14 1.15 1.16..]",
		"{type: string, default: '', maxLength: 9, x-kubernetes-validations: [{rule: self != 'a'}]}": "[1.11..1.14 1.15 1.16..1.24 1.25..]",
	} {
		if got := fmt.Sprint(NewEngine().Split([]*manifest.Object{oneVersion(t, schema)}, compat.All())); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}

func TestCheckNamesTheFieldAndLineOfAServerError(t *testing.T) {
	object := parse(t, "widget.yaml", `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          a.b:
            type: integer
            default: seven
`)
	result, findings := NewEngine().Check(object, compat.Target{})
	f := findingOf(t, findings, invalidRule.name)
	if result.MinVersion != "" || f.Severity != report.SeverityError || f.Line != 18 || f.Path != `["a.b"]` || f.Version != "v1" {
		t.Errorf("%+v\n%+v", result, f)
	}
	if len(NewEngine().Validate(object)) != 1 {
		t.Error("Validate should give that one error")
	}
}

func TestCheckNamesWhatSetsTheMinimumVersion(t *testing.T) {
	object := oneVersion(t, "{type: object, properties: {a: {type: object, x-map-type: atomic}}}")
	result, findings := NewEngine().Check(object, compat.Target{})
	if f := findingOf(t, findings, minVersionRule.name); result.MinVersion != "1.17" || f.Path != "spec.a" || report.Failed(findings) {
		t.Errorf("%+v\n%+v", result, findings)
	}
	for target, fails := range map[string]bool{"1.15": true, "1.16..": true, "1.17..": false} {
		if _, findings := NewEngine().Check(object, parseTarget(t, target)); report.Failed(findings) != fails {
			t.Errorf("%s: %+v", target, findings)
		}
	}
}

func TestCheckWarnsOfACRDThatInstallsAndThenMisbehaves(t *testing.T) {
	for _, c := range []struct{ schema, target, want string }{
		{"{type: integer, format: int32, maximum: 4294967295}", "1.30..", "Kubernetes 1.36..1.38 refuses good objects"},
		{"{type: array, items: {type: object, properties: {items: {type: string}}}}", "1.16", "a key named items"},
		{"{type: string, enum: [a, null]}", "1.22", "on Kubernetes 1.22 before 1.22.3"},
		{"{type: object, properties: {big: {type: string, description: " + strings.Repeat("a", ApplyLimit) + "}}}", "1.30", "largest fields are spec.big (257 KiB)"},
	} {
		_, findings := NewEngine().Check(oneVersion(t, c.schema), parseTarget(t, c.target))
		warns := func(f report.Finding) bool {
			return f.Severity == report.SeverityWarning && strings.Contains(f.Message, c.want)
		}
		if report.Failed(findings) || !slices.ContainsFunc(findings, warns) {
			t.Errorf("no warning %q among %+v", c.want, findings)
		}
	}
}

func TestACRDOverEtcdsLimitIsRejected(t *testing.T) {
	result, findings := NewEngine().Check(oneVersion(t, "{type: string, description: "+strings.Repeat("a", etcdLimit)+"}"), parseTarget(t, "1.30"))
	if finding := findingOf(t, findings, "size"); result.Versions["1.30"] != report.Rejected || !strings.Contains(finding.Message, "etcd") {
		t.Errorf("%s: %+v", result.Versions["1.30"], finding)
	}
}

func TestAnotherObjectGetsAWarningWhereItIsNotServed(t *testing.T) {
	policy := parse(t, "policy.yaml", "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {name: p}\n")
	if f := findingOf(t, NewEngine().Lower(policy, parseTarget(t, "1.28.."), nil), objectAPIRule.name); !strings.Contains(f.Message, "1.28..1.29") {
		t.Errorf("%+v", f)
	}
	if _, findings := NewEngine().Check(policy, parseTarget(t, "1.30..")); len(findings) > 0 {
		t.Errorf("%+v", findings)
	}
}

func TestImpliedScopeIsStatedForKubectl(t *testing.T) {
	object := widget(t, compat.V1beta1, "version: v1, validation: {openAPIV3Schema: {type: object}}")
	object.Root.Get("spec").Delete("scope")
	mustLower(t, object, "1.11..1.21")
	assertNode(t, object.Root.Get("spec", "scope"), "Namespaced")
}

func TestSchemaDialectIsRemovedOnTheWayToV1(t *testing.T) {
	object := widget(t, compat.V1beta1, "version: v1, validation: {openAPIV3Schema: {type: object, properties: {spec: {type: string, $schema: draft}}}}")
	spec, _ := mustLower(t, object, "1.22")
	assertNode(t, spec, "{type: string}")
}

func TestOneSchemaHoldsNoVersionToAnothersName(t *testing.T) {
	strict := "{name: v1, " + stored + `, schema: {openAPIV3Schema: {type: object, properties: {
    apiVersion: {type: string, enum: [example.com/v1]}, metadata: {type: object, properties: {name: {type: string, maxLength: 5}}}}}}}`
	plain := version("v2", served, "{type: string}")
	for _, versions := range []string{strict + ", " + plain, strings.Replace(strict, stored, served, 1) + ", " + strings.Replace(plain, served, stored, 1)} {
		object := widget(t, compat.V1, "versions: ["+versions+"]")
		if _, losses := mustLower(t, object, "1.14"); losses != "apiVersion validation, metadata.name validation" {
			t.Errorf("losses: %s", losses)
		}
		assertNode(t, object.Schemas()[0].Root.Get("properties"), "{apiVersion: {type: string}, metadata: {type: object}, spec: {type: string}}")
	}
}

func TestAV1CRDThatNeverPrunedKeepsItsFields(t *testing.T) {
	object := widget(t, compat.V1, "preserveUnknownFields: true, versions: ["+version("v1", stored, "{type: object}")+"]")
	spec, _ := mustLower(t, object, "1.16..")
	assertNode(t, spec, "{type: object, x-preserve: true}")
}

func TestAnUnknownTypeStopsTheWayToV1beta1(t *testing.T) {
	findings := NewEngine().Lower(oneVersion(t, "{type: int}"), parseTarget(t, "1.15"), nil)
	if !slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Severity == report.SeverityError && f.Path == "spec" }) {
		t.Errorf("got %+v", findings)
	}
}

func TestComparingNullableFieldsIsRespeltOnlyForTheReleasesThatMisjudgeIt(t *testing.T) {
	const schema = "{type: object, properties: {note: {type: string, nullable: true}}, x-kubernetes-validations: [{rule: self == oldSelf}]}"
	for target, changes := range map[string]int{"1.33..": 1, "1.34..": 0} {
		findings := NewEngine().Lower(oneVersion(t, schema), parseTarget(t, target), nil)
		if len(findings) != changes || changes > 0 && findings[0].Effect != report.Lossless {
			t.Errorf("%s: got %+v", target, findings)
		}
	}
}

func TestARuleInABranchIsRefusedFromTheFirstReleaseThatKnowsTheKey(t *testing.T) {
	result, _ := NewEngine().Check(oneVersion(t, "{type: string, anyOf: [{x-kubernetes-validations: [{rule: 'true'}]}]}"), compat.Target{})
	for release, want := range map[string]report.Verdict{"1.22": report.Dropped, "1.23": report.Rejected, "1.24": report.Rejected, "1.25": report.Rejected} {
		if got := result.Versions[release]; got != want {
			t.Errorf("%s: %s, want %s", release, got, want)
		}
	}
}

func TestAnOptionalFieldOfANullItemGetsAGuard(t *testing.T) {
	spec, _ := mustLower(t, oneVersion(t, `{type: array, maxItems: 3, items: {type: object, nullable: true, properties: {k: {type: integer}}},
    x-kubernetes-validations: [{rule: "self.all(x, x.?k.orValue(1) > 0)"}]}`), "1.25")
	assertNode(t, spec.Get(crd.XValidations), `[{rule: "self.all(x, (x != null && has(x.k) ? x.k : 1) > 0)"}]`)
}
