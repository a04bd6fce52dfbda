//go:build integration

package envtest_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

var _ = Describe("installing a CRD", func() {
	It("catches a refusal, at the line of its cause", func(ctx context.Context) {
		crd := parse("crd.yaml", widgetText("\ntype: object\nproperties:\n  tags:\n    type: array\n    items: {type: string}\n    uniqueItems: true"))
		result, findings := try(ctx, "1.34", envtest.Trial{CRDs: crd, Valid: widgets("spec: {}")})
		Expect(findings).To(ConsistOf(anError("crd-refused", fields{
			"CRD": Equal("widgets.example.com"), "Version": Equal("v1"), "Path": Equal("spec.tags"),
			"File": Equal("crd.yaml"), "Line": Equal(specLine + 6), "Server": HavePrefix("1.34."),
		})))
		Expect(result.Result).To(Equal(report.FailedResult))
		Expect(result.Samples).To(Equal(report.Samples{Skipped: 1}))
	})

	It("catches an apiVersion that is not served", func(ctx context.Context) {
		_, findings := try(ctx, "1.15", envtest.Trial{CRDs: widgetCRD("")})
		Expect(findings).To(ConsistOf(anError("crd-refused", fields{"Message": ContainSubstring("does not serve apiextensions.k8s.io/v1")})))
	})

	It("catches a silent drop, and the kubectl that refuses the file", func(ctx context.Context) {
		crd := widgetCRD("size: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}")
		gadget := parse("gadget.yaml", strings.NewReplacer("widget", "gadget", "Widget", "Gadget").Replace(widgetText(withFields(""))))
		result, findings := tryWithKubectl(ctx, "1.21", envtest.Trial{CRDs: append(crd, gadget...)})
		Expect(findings).To(ConsistOf(
			anError("field-dropped", fields{"Path": Equal("spec.size"), "Line": Equal(specLine), "Message": HavePrefix("x-kubernetes-validations was")}),
			anError("kubectl-refused", fields{"Message": ContainSubstring(`unknown field "x-kubernetes-validations"`)}),
		))
		Expect(result.CRDs).To(Equal(map[string]report.Result{"widgets.example.com": report.FailedResult, "gadgets.example.com": report.Passed}))
	})

	DescribeTable("catches a refusal that is kubectl's alone",
		func(ctx context.Context, version, more, message string) {
			_, findings := tryWithKubectl(ctx, version, envtest.Trial{CRDs: parse("crd.yaml", widgetText(withFields(""))+more)})
			findings = slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Rule == "apply-refused" })
			Expect(findings).To(ConsistOf(anError("kubectl-refused", fields{"Message": ContainSubstring(message)})))
		},
		Entry("a partial status", "1.16", "status: {acceptedNames: {kind: '', plural: ''}}\n", `missing required field "storedVersions"`),
		Entry("an unknown key with a zero value, where the server validates for kubectl", "1.34", "  extra: false\n", `unknown field "spec.extra"`),
	)

	It("blames one CRD alone for a schema that stops kubectl altogether", func(ctx context.Context) {
		text := func(kind, schema string) string {
			return strings.NewReplacer("Widget", kind, "widget", strings.ToLower(kind)).Replace(`apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, version: v1, names: {kind: Widget, plural: widgets}, scope: Cluster, preserveUnknownFields: false,
  validation: {openAPIV3Schema: ` + withFields("spec: "+schema) + "}}\n---\n")
		}
		server, err := envtest.Start(ctx, "1.15")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Stop)
		trial := envtest.Trial{CRDs: parse("crds.yaml", text("Gadget", "{type: string}")+text("Widget", "{type: text}"))}
		// The server publishes a schema in its own time.
		Eventually(func(g Gomega) {
			result, _, err := server.Try(ctx, trial)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(result.CRDs).To(Equal(map[string]report.Result{"widgets.example.com": report.FailedResult, "gadgets.example.com": report.Passed}))
		}, "2m").Should(Succeed())
	})

	It("takes neither omitted zeros nor rounded bounds nor a cluster's metadata for drops", func(ctx context.Context) {
		text := widgetText(withFields(`size: {type: integer, nullable: false, description: "", maximum: 4611686018427387905, minimum: 0, default: 0},
			box: {type: object, required: [], properties: {}}`)) + "  preserveUnknownFields: false\n"
		text = strings.Replace(text, "{name: widgets.example.com}", `{name: widgets.example.com, annotations: {}, creationTimestamp: null, resourceVersion: "7", uid: abc}`, 1)
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: parse("crd.yaml", strings.ReplaceAll(text, "\t", ""))})
		Expect(findings).To(ConsistOf(aWarning("apply-refused", nil)))
	})

	It("counts a dropped zero that has a meaning", func(ctx context.Context) {
		text := strings.Replace(widgetText(withFields("")), "    served: true\n", "    served: true\n    deprecationWarning: ''\n", 1)
		_, findings := try(ctx, "1.16", envtest.Trial{CRDs: parse("crd.yaml", text)})
		Expect(findings).To(ConsistOf(anError("field-dropped", fields{"Message": HavePrefix("spec.versions[0].deprecationWarning"), "Line": Equal(11)})))
	})

	It("catches a CRD that never becomes Established", func(ctx context.Context) {
		first := widgetText(withFields(""))
		result, findings := try(ctx, "1.34", envtest.Trial{CRDs: parse("crd.yaml", first+"---\n"+strings.ReplaceAll(first, "widgets", "gizmos"))})
		Expect(findings).To(ConsistOf(anError("not-established", fields{"Message": ContainSubstring("is already in use")})))
		Expect(result.CRDs).To(ConsistOf(report.Passed, report.FailedResult))
	})

	It("passes the server's warnings on, and does not fail for them", func(ctx context.Context) {
		result, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD("code: {type: string, format: made-up}")})
		Expect(findings).To(ConsistOf(aWarning("server-warning", fields{"Message": ContainSubstring("made-up")})))
		Expect(result.Result).To(Equal(report.Passed))
	})

	It("returns an error, and blames no CRD, when the server is gone", func(ctx context.Context) {
		server, err := envtest.Start(ctx, "1.15")
		Expect(err).NotTo(HaveOccurred())
		Expect(server.Stop()).To(Succeed())
		result, findings, err := server.Try(ctx, envtest.Trial{CRDs: widgetCRD("")})
		Expect(err).To(MatchError(ContainSubstring("broke off")))
		Expect(findings).To(BeEmpty())
		Expect(result.Result).To(Equal(report.NotTried))
	})
})

var _ = Describe("a CRD that an old server has just removed", func() {
	It("can be created again at once", func(ctx context.Context) {
		trial := lowered(ctx, "1.15", writeFile("crd.yaml", widgetText(withFields("size: {type: integer}"))))
		trial.Valid = widgets("spec: {size: 1}")
		for range 15 {
			_, findings := try(ctx, "1.15", trial)
			Expect(findings).To(BeEmpty())
		}
	})
})
