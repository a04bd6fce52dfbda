//go:build integration

package envtest_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
)

var _ = Describe("a user's own specs", func() {
	for _, version := range []string{"1.15", "1.34"} {
		Describe("on "+version, Ordered, func() {
			var k8s client.Client
			BeforeAll(func() {
				server := envtest.Setup(GinkgoT(), version, crdpatch.Options{Inputs: []string{"testdata/widgets.yaml"}})
				var err error
				k8s, err = client.New(server.Config, client.Options{})
				Expect(err).NotTo(HaveOccurred())
			})

			It("store a widget", func(ctx context.Context) {
				Expect(k8s.Create(ctx, widgetWithPort("http"))).To(Succeed())
			})

			It("see a bad one refused", func(ctx context.Context) {
				Expect(k8s.Create(ctx, widgetWithPort(true))).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
			})
		})
	}

	It("are told of a server outside the target", func(ctx context.Context) {
		err := serverOf(ctx, "1.15").Install(ctx, crdpatch.Options{Inputs: []string{"testdata/widgets.yaml"}, Targets: []string{"1.25.."}})
		Expect(err).To(MatchError(ContainSubstring("outside the target 1.25..")))
	})

	It("are told why the CRDs do not install", func(ctx context.Context) {
		err := serverOf(ctx, "1.15").Install(ctx, crdpatch.Options{Inputs: []string{"testdata/widgets.yaml"}, AsIs: true})
		Expect(err).To(MatchError(ContainSubstring("widgets.yaml:1: widgets.example.com: the server does not serve")))
	})
})

func widgetWithPort(port any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1",
		"kind":       "Widget",
		"metadata":   map[string]any{"generateName": "w-", "namespace": "default"},
		"spec":       map[string]any{"port": port},
	}}
}
