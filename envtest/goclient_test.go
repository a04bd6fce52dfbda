//go:build integration

package envtest_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

type typedWidget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Shiny bool                  `json:"shiny,omitempty"`
		Peers *metav1.LabelSelector `json:"peers,omitempty"`
	} `json:"spec,omitzero"`
}

func (w *typedWidget) DeepCopyObject() runtime.Object { return new(*w) }

var _ = Describe("a scheme", func() {
	withScheme := func(properties string) envtest.Trial {
		scheme := runtime.NewScheme()
		sample := widgets("spec: {}")[0]
		scheme.AddKnownTypeWithName(schema.FromAPIVersionAndKind(sample.APIVersion(), sample.Kind()), &typedWidget{})
		return envtest.Trial{CRDs: widgetCRD(properties), Scheme: scheme}
	}

	It("passes a type that agrees with its CRD", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", withScheme("shiny: {type: boolean}"))
		Expect(findings).To(BeEmpty())
	})

	It("finds a lost false and a field that Go lacks, and only notes a fault in Kubernetes' own type", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", withScheme("shiny: {type: boolean, default: true}, size: {type: integer}, peers: {type: object, properties: {matchLabels: {type: integer}}}"))
		Expect(findings).To(ConsistOf(
			anError("go-rewrite", fields{"Path": Equal("spec.shiny"), "Steps": HaveLen(2)}),
			anError("go-rewrite", fields{"Path": Equal("spec.size")}),
			aFinding(report.SeverityInfo, "go-undecodable", fields{"Path": Equal("spec.peers.matchLabels")}),
		))
	})
})
