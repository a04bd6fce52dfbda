package agree_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/report"
)

const shared = `
type Door struct {
	Side   string ~json:"side"~
	Sealed bool   ~json:"sealed,omitempty"~
	Locked bool   ~json:"locked,omitempty"~
}

type Chimney struct {
	// v:MinLength=1
	Name string ~json:"name"~
}

type Fan struct {
	// +kubebuilder:default=fast
	// v:Enum=slow;fast
	Speed string ~json:"speed,omitempty"~
}

// v:Enum=Cold;Firing
type Stage string

const Cold, Firing, Cracked, Unset Stage = "Cold", "Firing", "Cracked", ""

type Glaze string

const Matt, Gloss Glaze = "Matt", "Gloss"

// v:Enum=Gas
// +crdpatch:if:Solar:kubebuilder:validation:Enum=Gas;Sun
type Fuel string

const Gas, Sun Fuel = "Gas", "Sun"

type Minutes int64

func (Minutes) MarshalJSON() ([]byte, error) { return nil, nil }
`

const immutable = "// v:XValidation:rule=\"self == oldSelf\"\n"

// planted has, for each kind, its fields and its findings: the rule, "note" for one, the path, and the title of the first fix.
var planted = []struct{ spec, status, want string }{
	{`A int32 ~json:"a"~` + "\n" + `B *int32 ~json:"b,omitempty"~` + "\n" + `C intstr.IntOrString ~json:"c"~`, "", "undecodable spec Refuse"},
	{"// v:Minimum=0\n// v:Maximum=9\n" + `A int32 ~json:"a"~` + "\n" + `B int64 ~json:"b"~`, "", ""},
	{"// v:XValidation:rule=\"self >= 0 && self < 9\"\n" + `A int32 ~json:"a"~`, "", ""},
	{"// v:Minimum=0\n// v:Maximum=300\n" + `A uint8 ~json:"a"~`, "", "undecodable spec.a Refuse"},
	{`A int64 ~json:"a,string"~`, "", "undecodable spec.a"},
	{"", `A int32 ~json:"a"~`, "undecodable note status.a Refuse"},
	{`A *metav1.Duration ~json:"a,omitempty"~`, "", "undecodable spec.a Refuse"},
	{"// v:Type=string\n// v:Pattern=~^([0-9]{1,5}(h|m|s|ms)){1,4}$~\n" + `A *metav1.Duration ~json:"a,omitempty"~`, "", "rewrite spec.a"},
	{"// v:Type=string\n// v:Enum=\"5m0s\";\"1h0m0s\"\n" + `A *metav1.Duration ~json:"a,omitempty"~`, "", ""},
	{"// v:Type=string\n// v:Enum=\"5m\"\n" + `A *metav1.Duration ~json:"a,omitempty"~`, "", "rewrite spec.a"},
	{`A *metav1.MicroTime ~json:"a,omitempty"~` + "\n" + `B *resource.Quantity ~json:"b,omitempty"~`, "", "undecodable spec.a Refuse; undecodable spec.b Refuse"},
	{`A []metav1.Condition ~json:"a,omitempty"~`, "", "undecodable note spec.a[*].lastTransitionTime"},
	{`A []byte ~json:"a"~`, "", "undecodable note spec.a"},
	{"// v:Schemaless\n// v:Type=object\n// +kubebuilder:pruning:PreserveUnknownFields\n" + `A Door ~json:"a"~`, "", "undecodable spec.a"},

	{"// +kubebuilder:default=true\n" + `Vent bool ~json:"vent,omitempty"~`, "", "rewrite spec.vent Make"},
	{"// +kubebuilder:default=true\n" + `A *bool ~json:"a,omitempty"~` + "\n// +kubebuilder:default=false\n" + `B bool ~json:"b,omitempty"~`, "", ""},
	{"// +kubebuilder:default={a}\n" + `A []string ~json:"a,omitempty"~`, "", "rewrite spec.a Give"},
	{"// +required\n" + `A string ~json:"a,omitempty"~`, "", "rewrite spec.a Make"},
	{`A Chimney ~json:"a,omitempty"~`, "", "rewrite spec.a Give"},
	{`A Chimney ~json:"a,omitzero"~` + "\n" + `B *Chimney ~json:"b,omitempty"~` + "\n" + `C Door ~json:"c,omitempty"~`, "", ""},
	{`A Fan ~json:"a,omitempty"~`, "", "rewrite spec.a Give"},
	{"// +optional\n// v:MinLength=1\n" + `A string ~json:"a"~`, "", "rewrite spec.a Add"},
	{"// +optional\n" + `A []string ~json:"a"~`, "", ""},
	{immutable + `A Door ~json:"a"~`, "", "rewrite spec.a Make"},
	{"// v:XValidation:rule=\"self.side == oldSelf.side\"\n" + `A Door ~json:"a"~`, "", ""},
	{immutable + `A *metav1.Duration ~json:"a,omitempty"~`, "", "rewrite spec.a; undecodable spec.a Refuse"},
	{`A Chimney ~json:",inline"~`, "", "rewrite spec.name"},
	{`A [2]bool ~json:"a"~`, "", "rewrite spec.a"},
	{"", "// +kubebuilder:default=true\n" + `Ready bool ~json:"ready,omitempty"~`, "rewrite status.ready Make"},

	{"", `A Stage ~json:"a,omitempty"~`, "unstorable status.a Add"},
	{"// v:Enum=Matt\n" + `A Glaze ~json:"a"~` + "\n// v:Enum=Gloss\n" + `B Glaze ~json:"b"~` + "\n" + `C Fuel ~json:"c"~`, "", ""},
	{"// v:Enum=True\n" + `A metav1.ConditionStatus ~json:"a"~`, "", ""},
	{"// v:Minimum=0\n" + `A uint32 ~json:"a"~`, "", "undecodable spec.a Refuse; unstorable spec.a Give"},
	{"// v:Minimum=0\n// v:Maximum=99\n" + `A uint32 ~json:"a"~`, "", ""},
	{"// v:Minimum=0\n" + `A uint64 ~json:"a"~`, "", "unstorable spec.a Say"},

	{`A Minutes ~json:"a"~`, "", "not-judged note spec.a"},
}

func summary(findings []report.Finding, crd string) string {
	var parts []string
	for _, f := range findings {
		if f.CRD != crd {
			continue
		}
		part := strings.TrimPrefix(f.Rule, "go-")
		if f.Severity == report.SeverityInfo {
			part += " note"
		}
		part += " " + f.Path
		if len(f.Fixes) > 0 {
			part += " " + strings.Fields(f.Fixes[0].Title)[0]
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

func declarations(text string) string {
	return strings.NewReplacer("~", "`", "// v:", "// +kubebuilder:validation:").Replace(text)
}

func TestEachPlantedDisagreementIsFoundAndNoNearMiss(t *testing.T) {
	source := header + declarations(shared)
	for at, c := range planted {
		source += kind(fmt.Sprintf("K%dx", at), c.spec, c.status)
	}
	findings := check(t, crdpatch.Options{Dir: newProject(t, map[string]string{"api/v1/types.go": source}), Inputs: []string{"./api/..."}, Targets: []string{"1.29.."}})
	for at, c := range planted {
		if got := summary(findings, fmt.Sprintf("k%dxes.example.com", at)); got != c.want {
			t.Errorf("%s%s\ngives %q, not %q", c.spec, c.status, got, c.want)
		}
	}
	for _, f := range findings {
		if f.Source == nil || f.Rule != "go-not-judged" && f.Witness == nil && len(f.Steps) != 2 {
			t.Errorf("no Go line, or no objects: %+v", f)
		}
	}
}

func TestAFindingHoldsOnlyForTheReleasesThatHaveItsFault(t *testing.T) {
	dir := newProject(t, map[string]string{"api/v1/types.go": header + kind("Kiln", "// +optional\n"+`A []string ~json:"a"~`+"\n"+`B int32 ~json:"b"~`, `C uint32 ~json:"c"~`)})
	for target, want := range map[string]string{
		"1.18..":     "go-rewrite 1.18..1.19, go-undecodable 1.18..1.35, go-unstorable 1.36..",
		"1.20..1.35": "go-undecodable ",
		"1.36..":     "go-unstorable 1.36..",
	} {
		var got []string
		for _, f := range check(t, crdpatch.Options{Dir: dir, Inputs: []string{"./api/..."}, Targets: []string{target}}) {
			if f.Severity == report.SeverityWarning {
				got = append(got, f.Rule+" "+f.Target)
			}
		}
		slices.Sort(got)
		if !strings.HasPrefix(strings.Join(got, ", "), want) || len(got) != strings.Count(want, "go-") {
			t.Errorf("for %s: %q", target, got)
		}
	}
}

func TestWithoutGoTypesOnlyADurationsFormatIsJudged(t *testing.T) {
	for keywords, want := range map[string]string{
		"":                                    `"30d"`,
		", pattern: '^[0-9]+[smh]$'":          `"9999999h"`,
		", pattern: '^[0-9]+[a-z]+$'":         `"30d"`,
		", default: 7d":                       `"30d"`,
		", pattern: '^[0-9]{1,5}[smh]$'":      "",
		", pattern: '^([0-9]+d)?([0-9]+h)?$'": "",
		", enum: [1m, 1h]":                    "",
	} {
		dir := newProject(t, map[string]string{"crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Kiln, plural: kilns}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, format: int32}, soak: {type: string, format: duration` + keywords + `}}}}
`})
		findings := check(t, crdpatch.Options{Dir: dir, Inputs: []string{"crd.yaml"}})
		if want == "" && len(findings) > 0 || want != "" && (len(findings) != 1 || !strings.Contains(string(findings[0].Witness), want) || len(findings[0].Fixes) == 0) {
			t.Errorf("%q gives %+v", keywords, findings)
		}
	}
}

func BenchmarkCheckOfTheExample(b *testing.B) {
	for b.Loop() {
		if _, err := crdpatch.Check(b.Context(), crdpatch.Options{Dir: "../../../testdata/example", Inputs: []string{"./api/..."}, NoConfig: true, Targets: []string{"1.28.."}}); err != nil {
			b.Fatal(err)
		}
	}
}
