//go:build integration

package envtest_test

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

type kilnSpec struct {
	Label   string             `json:"label,omitempty"`
	Owner   string             `json:"owner,omitempty"`
	Mode    string             `json:"mode,omitempty"`
	Tags    map[string]string  `json:"tags,omitempty"`
	Zones   []string           `json:"zones,omitempty"`
	Heat    *int64             `json:"heat,omitempty"`
	Shelves []kilnShelf        `json:"shelves,omitempty"`
	Fuel    *resource.Quantity `json:"fuel,omitempty"`
	// ObservedGeneration loses its zero, as that of a condition does.
	ObservedGeneration int64             `json:"observedGeneration,omitempty"`
	Firing             *metav1.Duration  `json:"firing,omitempty"`
	LitAt              *metav1.MicroTime `json:"litAt,omitempty"`
}

type kilnShelf struct {
	Name  string `json:"name"`
	Glaze string `json:"glaze,omitempty"`
}

// hubKiln is v2, which keeps in spec what spokeKiln, v1, keeps in settings.
type hubKiln struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec kilnSpec `json:"spec"`
}

type spokeKiln struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Settings kilnSpec `json:"settings"`
}

// plant is the mistake that the way to v2 makes, and plantInMetadata another.
var (
	plant           func(*kilnSpec)
	plantInMetadata func(*metav1.ObjectMeta)
)

func (k *hubKiln) DeepCopyObject() runtime.Object   { return new(*k) }
func (k *spokeKiln) DeepCopyObject() runtime.Object { return new(*k) }
func (*hubKiln) Hub()                               {}

func (k *spokeKiln) ConvertTo(hub conversion.Hub) error {
	to := hub.(*hubKiln)
	to.ObjectMeta, to.Spec = k.ObjectMeta, k.Settings
	slices.Sort(to.Spec.Zones) // no mistake, in a set
	plant(&to.Spec)
	plantInMetadata(&to.ObjectMeta)
	return nil
}

func (k *spokeKiln) ConvertFrom(hub conversion.Hub) error {
	k.ObjectMeta, k.Settings = hub.(*hubKiln).ObjectMeta, hub.(*hubKiln).Spec
	return nil
}

const (
	kilnLabel  = "label: {type: string}, "
	kilnFields = `{type: object, properties: {` + kilnLabel + `heat: {type: integer}, owner: {type: string}, mode: {type: string, enum: [Gas, Wood, Salt]},
      tags: {type: object, additionalProperties: {type: string}}, zones: {type: array, items: {type: string}, x-kubernetes-list-type: set},
      observedGeneration: {type: integer},
      firing: {type: string, pattern: '^[1-9]h(0m0s)?$'},
      fuel: {x-kubernetes-int-or-string: true, pattern: '^-?[0-9]+([KMGTPE]i|[kMGTPE])?$'},
      shelves: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, glaze: {type: string}}}}}}`
	firstKilns = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.com}
spec:
  group: example.com
  names: {kind: Kiln, plural: kilns}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {settings: ` + kilnFields + `}}}}
`
)

func kilnsWithV2(fields string) string {
	return strings.Replace(firstKilns, "storage: true", "storage: false", 1) +
		"  - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: " + fields + "}}}}\n" +
		"  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1, v1beta1], clientConfig: {service: {namespace: a, name: b, path: /convert}}}}\n"
}

var _ = Describe("a conversion webhook in the test's process", Ordered, ContinueOnFailure, func() {
	var server *envtest.Server
	BeforeAll(func(ctx context.Context) {
		server = serverOf(ctx, "1.25").Apart()
	})
	BeforeEach(func() {
		scheme := runtime.NewScheme()
		scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Kiln"}, &spokeKiln{})
		scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Kiln"}, &hubKiln{})
		plant, plantInMetadata = func(*kilnSpec) {}, func(*metav1.ObjectMeta) {}
		Expect(server.ServeWebhook(envtest.ConversionHandler(scheme))).To(Succeed())
	})
	convert := func(ctx context.Context, crd string, trial envtest.Trial) (report.Server, []report.Finding) {
		GinkgoHelper()
		trial.CRDs, trial.SkipKubectl = parse("crd.yaml", crd), true
		result, findings, err := server.Try(ctx, trial)
		Expect(err).NotTo(HaveOccurred())
		return result, findings
	}
	fromFirst := func() []envtest.Upgrade {
		return []envtest.Upgrade{{From: "first", CRDs: parse("old.yaml", firstKilns)}}
	}

	It("passes when it only respells, and serves an upgrade to a new storage version", func(ctx context.Context) {
		valid := parse("samples.yaml", "{apiVersion: example.com/v1, kind: Kiln, metadata: {name: a}, settings: {fuel: 1024Mi, firing: 2h}}")
		result, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{Valid: valid, Upgrades: fromFirst()})
		Expect(findings).To(BeEmpty())
		Expect(result.Conversions).To(BeNumerically(">=", 8))
		Expect(result.Upgrades).To(ConsistOf(HaveField("Objects", BeNumerically(">=", 3))))
	})

	DescribeTable("is caught with no samples, by the smallest object,",
		func(ctx context.Context, mistake func(*kilnSpec), path, smallest string) {
			plant = mistake
			_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
			Expect(findings).To(ConsistOf(
				anError("conversion-lost", fields{"Version": Equal("v1"), "Path": Equal("settings." + path), "Witness": MatchRegexp(`"settings":` + smallest)}),
				anError("conversion-lost", fields{"Version": Equal("v2"), "Path": Equal("spec." + path)}),
			))
		},
		Entry("dropping a field one way", func(s *kilnSpec) { s.Label = "" }, "label", `{"label":"\w+"}`),
		Entry("dropping a field of a list's item", func(s *kilnSpec) {
			for at := range s.Shelves {
				s.Shelves[at].Glaze = ""
			}
		}, "shelves[*].glaze", `{"shelves":\[{"glaze":"\w+","name":"\w*"}]}`),
		Entry("turning a zero into no value", func(s *kilnSpec) {
			if s.Heat != nil && *s.Heat == 0 {
				s.Heat = nil
			}
		}, "heat", `{"heat":0}`),
		Entry("filling in the empty entries of a map", func(s *kilnSpec) {
			for key, value := range s.Tags {
				s.Tags[key] = cmp.Or(value, "none")
			}
		}, "tags[*]", `{"tags":{"\w+":""}}`),
	)

	// Each mistake of an entry spoils another field.
	DescribeTable("is caught where only some values show the mistakes:",
		func(ctx context.Context, mistakes func(*kilnSpec), paths []string) {
			plant = mistakes
			_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
			for _, path := range paths {
				Expect(findings).To(ContainElement(anError("conversion-lost", fields{"Path": HavePrefix("settings." + path), "Message": Not(ContainSubstring("whatever"))})))
			}
			Expect(findings).To(HaveEach(HaveField("Path", MatchRegexp(strings.Join(paths, "|")))))
		},
		Entry("a field copied from its neighbour, only the first item kept, a case of a switch left out, a narrower number", func(s *kilnSpec) {
			if s.Owner != "" && s.Label != "" {
				s.Owner = s.Label
			}
			s.Shelves, s.Mode = s.Shelves[:min(len(s.Shelves), 1)], strings.TrimPrefix(s.Mode, "Salt")
			if s.Heat != nil {
				s.Heat = new(int64(int32(*s.Heat)))
			}
		}, []string{"owner", "shelves", "mode", "heat"}),
		Entry("a list sorted, text in lower case, a zero for no value", func(s *kilnSpec) {
			slices.SortFunc(s.Shelves, func(a, b kilnShelf) int { return strings.Compare(a.Name, b.Name) })
			s.Owner, s.Heat = strings.ToLower(s.Owner), cmp.Or(s.Heat, new(int64))
		}, []string{"shelves", "owner", "heat"}),
	)

	It("is caught dropping labels", func(ctx context.Context) {
		plantInMetadata = func(meta *metav1.ObjectMeta) { meta.Labels = nil }
		_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
		Expect(findings).To(And(Not(BeEmpty()), HaveEach(anError("conversion-lost", fields{"Path": HavePrefix("metadata.labels")}))))
	})

	It("does not blame the zero of a field that is lost whatever its value", func(ctx context.Context) {
		plant = func(s *kilnSpec) { s.Heat = nil }
		_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
		Expect(findings).To(And(HaveLen(2), HaveEach(anError("conversion-lost", fields{
			"Message": ContainSubstring("whatever its value"), "Hint": Not(ContainSubstring("allow")), "Witness": Not(ContainSubstring(`"heat":0`)),
		}))))
	})

	It("goes on without the values that its Go types cannot decode, in an upgrade too", func(ctx context.Context) {
		loosen := strings.NewReplacer(`firing: {type: string, pattern: '^[1-9]h(0m0s)?$'},`, "firing: {type: string}, litAt: {type: string, format: date-time},",
			"{type: object, properties: {label:", "{type: object, required: [firing, litAt], properties: {label:",
			"properties: {settings:", "required: [settings], properties: {settings:", "properties: {spec:", "required: [spec], properties: {spec:")
		plant = func(s *kilnSpec) { s.Label = "" }
		_, findings := convert(ctx, loosen.Replace(kilnsWithV2(kilnFields)), envtest.Trial{
			Upgrades: []envtest.Upgrade{{From: "first", CRDs: parse("old.yaml", loosen.Replace(firstKilns))}},
		})
		Expect(findings).To(ContainElements(
			aWarning("not-generated", fields{"Path": Equal("settings.firing")}), aWarning("not-generated", fields{"Path": Equal("settings.litAt")}),
			anError("conversion-lost", fields{"Path": Equal("settings.label")}), anError("upgrade-pruned", fields{"Path": Equal("settings.label")}),
		))
		Expect(findings).To(HaveEach(HaveField("Path", MatchRegexp(`\.(firing|litAt|label)$`))))
	})

	It("is not excused for a value that it decodes, and then trips over", func(ctx context.Context) {
		plant = func(s *kilnSpec) { _ = make([]bool, 2)[len(s.Tags)] }
		_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
		Expect(findings).To(And(Not(BeEmpty()), HaveEach(anError("conversion-failed", fields{"Witness": ContainSubstring(`"tags"`)}))))
	})

	It("is caught filling a field that the storage version prunes", func(ctx context.Context) {
		_, findings := convert(ctx, kilnsWithV2(strings.Replace(kilnFields, kilnLabel, "", 1)), envtest.Trial{})
		Expect(findings).To(ConsistOf(anError("conversion-lost", fields{"Path": Equal("settings.label")})))
	})

	It("is caught following a nil pointer", func(ctx context.Context) {
		plant = func(s *kilnSpec) { s.Heat = new(*s.Heat) }
		_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
		Expect(findings).To(And(Not(BeEmpty()), HaveEach(anError("conversion-failed", nil))))
	})

	It("is caught losing the objects' data in an upgrade", func(ctx context.Context) {
		plant = func(s *kilnSpec) { s.Shelves = slices.Delete(s.Shelves, 0, len(s.Shelves)) }
		_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{Upgrades: fromFirst()})
		Expect(findings).To(ContainElement(anError("upgrade-pruned", fields{"Path": Equal("settings.shelves")})))
	})

	It("may be any handler, which is called at the CRD's path, and whose panic is told", func(ctx context.Context) {
		Expect(server.ServeWebhook(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { panic("called at " + r.URL.Path) }))).To(Succeed())
		_, findings := convert(ctx, kilnsWithV2(kilnFields), envtest.Trial{})
		Expect(findings).To(ContainElement(anError("conversion-failed", fields{"Message": ContainSubstring("panic: called at /convert")})))
	})
})
