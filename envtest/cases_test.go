//go:build integration

package envtest_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

var _ = DescribeTable("each lowered case stores its valid objects whole and refuses its invalid ones",
	func(ctx context.Context, target, server string) {
		trial, err := casesTrial(ctx, target, server)
		Expect(err).NotTo(HaveOccurred())
		result, findings := tryOnOwnServer(ctx, Default, server, trial)
		Expect(errorsIn(findings)).To(BeEmpty())
		files, err := filepath.Glob("../testdata/cases/*.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(result.CRDs).To(And(HaveLen(len(files)), HaveEach(report.Passed)))
		Expect(result.Samples).To(Equal(report.Samples{Valid: len(trial.Valid), Invalid: len(trial.Invalid)}))
		Expect(result.Samples.Valid).To(BeNumerically(">=", len(files)))
	},
	EntryDescription("for %s on %s"),
	Entry(nil, "1.11..1.21", "1.15"),
	Entry(nil, "1.15", "1.15"),
	Entry(nil, "1.21", "1.21"),
	Entry(nil, "1.34", "1.34"),
)

var _ = Describe("int-or-string beside a status subresource, on 1.15", func() {
	// 1.11 allows no root type beside a status subresource, and 1.15 wants one for the extension.
	const untypedRoot = `apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  version: v1
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  subresources: {status: {}}
  validation:
    openAPIV3Schema:
      properties:
        spec:
          type: object
          properties:
            port:
              anyOf: [{type: integer}, {type: string}]
              x-kubernetes-int-or-string: true
`
	It("is refused under an untyped root", func(ctx context.Context) {
		result, findings := try(ctx, "1.15", envtest.Trial{CRDs: parse("crd.yaml", untypedRoot)})
		Expect(result.Result).To(Equal(report.FailedResult))
		Expect(findings).To(ConsistOf(anError("crd-refused", fields{
			"Message": ContainSubstring("openAPIV3Schema.type: Required value: must not be empty at the root"),
			"File":    Equal("crd.yaml"), "Line": Equal(11), "Path": Equal("."),
		})))
	})

	It("is accepted once lowered, and still refuses a boolean", func(ctx context.Context) {
		generated := widgetText(withFields("port: {anyOf: [{type: integer}, {type: string}], x-kubernetes-int-or-string: true}"))
		trial := lowered(ctx, "1.11..1.21", writeFile("crd.yaml", generated))
		Expect(trial.CRDs[0].Schemas()[0].Root.Get("type")).To(BeNil())
		trial.Valid, trial.Invalid = widgets("spec: {port: 80}", "spec: {port: http}"), widgets("spec: {port: true}")
		result, findings := tryWithKubectl(ctx, "1.15", trial)
		Expect(findings).To(BeEmpty())
		Expect(result).To(And(HaveField("Result", report.Passed), HaveField("Samples", report.Samples{Valid: 2, Invalid: 1})))
	})
})
