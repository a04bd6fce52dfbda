//go:build integration

package envtest_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/manifest"
)

var _ = Describe("generated cases", func() {
	const properties = `size: {type: integer, minimum: 1, maximum: 9}, count: {type: integer, format: int32},
mode: {type: string, enum: [a, b, c], default: a},
name: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: self == oldSelf}]},
range: {type: object, required: [low, high], properties: {low: {type: integer}, high: {type: integer}}, x-kubernetes-validations: [{rule: self.low <= self.high}]}`
	var trial envtest.Trial
	BeforeEach(func(ctx context.Context) {
		text := strings.NewReplacer(
			"status: {type: object,", "status: {type: object, default: {ready: 0},",
			"        properties:\n", "        required: [apiVersion, kind, metadata]\n        properties:\n",
		).Replace(widgetText(withFields(properties)))
		trial = lowered(ctx, "1.34", writeFile("crd.yaml", text))
	})

	It("pass on a faithful lowering", func(ctx context.Context) {
		result, findings, err := serverOf(ctx, "1.34").TryGenerated(ctx, trial)
		Expect(findings, err).To(BeEmpty())
		Expect(result.Generated.Passed).To(BeNumerically(">", 15))
	})

	DescribeTable("catch a lowering that is spoilt",
		func(ctx context.Context, field, keyword, value, failure string) {
			schema := trial.CRDs[0].Schemas()[0].Root.Get("properties", "spec", "properties", field)
			if schema.Delete(keyword); value != "" {
				node, err := manifest.ParseNode("", []byte(value))
				Expect(err).NotTo(HaveOccurred())
				schema.Set(keyword, node)
			}
			_, findings, err := serverOf(ctx, "1.34").TryGenerated(ctx, trial)
			Expect(findings, err).To(ContainElement(anError("test-failed", fields{"Message": ContainSubstring(failure), "Steps": Not(BeEmpty())})))
		},
		Entry("by a bound that is stricter by one", "size", "maximum", "8", "was refused"),
		Entry("by an enum without a value", "mode", "enum", "[a, b]", "was refused"),
		Entry("by a stricter rule", "range", "x-kubernetes-validations", "[{rule: self.low < self.high}]", "was refused"),
		Entry("by a bound that is weaker by one", "size", "minimum", "0", "was accepted"),
		Entry("by a weaker rule", "range", "x-kubernetes-validations", "[{rule: self.low <= self.high + 1}]", "was accepted"),
		Entry("by a transition rule that is gone", "name", "x-kubernetes-validations", "", "the update was accepted"),
		Entry("by another default", "mode", "default", "b", "is not the expected one"),
	)
})
