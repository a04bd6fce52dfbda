//go:build integration

package envtest_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var _ = Describe("an upgrade", func() {
	const size = "size: {type: integer}"
	from := func(crds []*manifest.Object) []envtest.Upgrade { return []envtest.Upgrade{{From: "old", CRDs: crds}} }
	const keepsAll = `apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, version: v1, names: {kind: Widget, plural: widgets}, scope: Namespaced}
`

	It("passes when a field is added, with objects that share a name or that the old CRD refuses", func(ctx context.Context) {
		result, findings := try(ctx, "1.34", envtest.Trial{
			CRDs: widgetCRD(size + ", mode: {type: string, default: a}"), Upgrades: from(widgetCRD("size: {type: integer, maximum: 2}")),
			Valid: widgets("spec: {size: 1, mode: b}", "spec: {size: 2}\nstatus: {ready: 1}", "spec: {size: 3}"),
		})
		Expect(findings).To(BeEmpty())
		Expect(result.Upgrades).To(ConsistOf(HaveField("Objects", BeNumerically(">=", 4))))
	})

	It("catches a stored version that is removed", func(ctx context.Context) {
		old := parse("old.yaml", strings.Replace(widgetText(withFields(size)), "name: v1", "name: v1alpha1", 1))
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Upgrades: from(old)})
		Expect(findings).To(ConsistOf(anError("upgrade-refused", fields{
			"Message": ContainSubstring("status.storedVersions"), "Hint": ContainSubstring("addVersion: v1alpha1"),
		})))
	})

	It("catches a stored default whose field is removed", func(ctx context.Context) {
		old := widgetCRD(size + ", mode: {type: string, default: a}")
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Upgrades: from(old), Valid: widgets("spec: {size: 1}")})
		Expect(findings).To(ConsistOf(anError("upgrade-pruned", fields{"Path": Equal("spec.mode"), "File": Equal("samples.yaml"), "Line": Equal(4)})))
	})

	It("catches pruning that starts", func(ctx context.Context) {
		crd := parse("crd.yaml", widgetText(withFields(size))+"  preserveUnknownFields: false\n")
		_, findings := try(ctx, "1.21", envtest.Trial{CRDs: crd, Upgrades: from(parse("old.yaml", keepsAll)), Valid: widgets("spec: {size: 1, extra: 2}")})
		Expect(findings).To(ContainElement(anError("upgrade-pruned", fields{"Path": Equal("spec.extra")})))
	})

	It("applies as kubectl does, so that a v1 CRD must turn preserveUnknownFields off itself", func(ctx context.Context) {
		_, findings := try(ctx, "1.21", envtest.Trial{CRDs: widgetCRD("size: {type: integer, default: 1}"), Upgrades: from(parse("old.yaml", keepsAll))})
		Expect(findings).To(ConsistOf(anError("upgrade-refused", fields{"Message": ContainSubstring("preserveUnknownFields")})))
	})

	It("catches a stored object that can no longer be updated", func(ctx context.Context) {
		strict := parse("crd.yaml", widgetText("{type: object, required: [mode], properties: {mode: {type: string}}}"))
		_, findings := try(ctx, "1.21", envtest.Trial{CRDs: strict, Upgrades: from(widgetCRD("")), Valid: widgets("spec: {mode: a}")})
		Expect(findings).To(ConsistOf(anError("upgrade-object-refused", fields{"Message": ContainSubstring("cannot be updated"), "Path": Equal("spec.mode")})))
	})

	DescribeTable("finds what a change does to the objects, with no sample:",
		func(ctx context.Context, server, old, next string, want types.GomegaMatcher) {
			_, findings := try(ctx, server, envtest.Trial{CRDs: parse("crd.yaml", widgetText(next)), Upgrades: from(parse("old.yaml", widgetText(old)))})
			Expect(findings).To(ConsistOf(want))
		},
		Entry("a new bound stops each update where nothing ratchets", "1.25", withFields(size), withFields("size: {type: integer, minimum: 1}"),
			anError("upgrade-object-refused", fields{"Path": Equal("spec.size"), "Message": ContainSubstring("cannot be updated")})),
		Entry("with ratcheting it stops only a fresh create", "1.34", withFields(size), withFields("size: {type: integer, minimum: 1}"),
			aWarning("upgrade-object-refused", fields{"Path": Equal("spec.size"), "Message": ContainSubstring("cannot be created again")})),
		Entry("a rule on the parent freezes the other fields", "1.34", withFields(size+", note: {type: string}"),
			"{type: object, properties: {"+size+", note: {type: string}}, x-kubernetes-validations: [{rule: '!has(self.size) || self.size != 7'}]}",
			anError("upgrade-object-refused", fields{"Message": ContainSubstring("cannot be edited at spec.note")})),
		Entry("a new transition rule refuses an update", "1.34", withFields(size), withFields("size: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}"),
			aWarning("upgrade-object-refused", fields{"Path": Equal("spec.size"), "Message": ContainSubstring("cannot be updated as before")})),
		Entry("another type is an error, though ratcheting lets it by", "1.34", withFields(size), withFields("size: {type: string}"),
			anError("upgrade-object-refused", fields{"Path": Equal("spec.size"), "Message": ContainSubstring("typed client")})),
		Entry("a null is pruned", "1.34", withFields("size: {type: integer, nullable: true}"), withFields(size),
			anError("upgrade-pruned", fields{"Path": Equal("spec.size")})),
	)

	DescribeTable("stores the fullest object where a rule fixes the name, and tries or names diff's witness",
		func(ctx context.Context, scope, rule string) {
			crd := func(properties string) []*manifest.Object {
				return parse("crd.yaml", strings.NewReplacer("Namespaced", scope,
					"        properties:\n", "        x-kubernetes-validations: [{rule: self.metadata.name == 'cluster'}]\n        properties:\n").Replace(widgetText(withFields(properties))))
			}
			_, findings := try(ctx, "1.34", envtest.Trial{
				CRDs: crd("size: {type: integer, x-kubernetes-validations: [{rule: self != 77}]}"), Upgrades: from(crd(size + ", note: {type: string}")),
			})
			Expect(findings).To(ContainElements(anError("upgrade-pruned", fields{"Path": Equal("spec.note")}), aWarning(rule, fields{"Path": Equal("spec.size")})))
		},
		Entry("in namespaces", "Namespaced", "upgrade-object-refused"), Entry("in the cluster", "Cluster", "upgrade-not-tried"),
	)

	It("is not blamed for an update that the earlier CRD refuses too", func(ctx context.Context) {
		const growing = "size: {type: integer, x-kubernetes-validations: [{rule: self > oldSelf}]}"
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(growing + ", note: {type: string}"), Upgrades: from(widgetCRD(growing))})
		Expect(findings).To(BeEmpty())
	})

	It("does not wait on a printer column that the server cannot parse", func(ctx context.Context) {
		crd := parse("crd.yaml", widgetText(withFields(size))+"    additionalPrinterColumns: [{name: Sum, type: integer, jsonPath: .spec.a + (.spec.b * 2)}]\n")
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: crd, Upgrades: from(widgetCRD(size))})
		Expect(findings).To(BeEmpty())
	})

	It("says so when only a webhook could read the stored objects", func(ctx context.Context) {
		text := strings.Replace(widgetText(withFields(size)), "name: v1", "name: v2", 1) +
			"  - {name: v1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}\n" +
			"  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b}}}}\n"
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: parse("crd.yaml", text), Upgrades: from(widgetCRD(size)), Valid: widgets("spec: {size: 1}")})
		Expect(findings).To(ContainElement(aWarning("upgrade-not-tried", fields{"Message": ContainSubstring("was tried on no object")})))
	})

	It("does not blame the new CRD for an old one that does not install", func(ctx context.Context) {
		result, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Upgrades: from(parse("old.yaml", keepsAll))})
		Expect(findings).To(ConsistOf(aWarning("upgrade-not-tried", fields{"File": Equal("old.yaml")})))
		Expect(result.Upgrades).To(ConsistOf(report.Upgrade{From: "old"}))
	})
})
