//go:build integration

package envtest_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

var _ = Describe("samples", func() {
	const size = "size: {type: integer, minimum: 1}"

	It("catches a valid one that is refused", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Valid: widgets("spec:\n  size: 0")})
		Expect(findings).To(ConsistOf(anError("valid-refused", fields{"Path": Equal("spec.size"), "File": Equal("samples.yaml"), "Line": Equal(5)})))
	})

	It("finds the line in an old server's refusal too", func(ctx context.Context) {
		trial := lowered(ctx, "1.15", writeFile("crd.yaml", widgetText(withFields(size))))
		trial.Valid = widgets("spec:\n  size: 0")
		_, findings := try(ctx, "1.15", trial)
		Expect(findings).To(ConsistOf(anError("valid-refused", fields{"Path": Equal("spec.size"), "Line": Equal(5)})))
	})

	It("catches an invalid one that is accepted", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Invalid: widgets("spec: {size: 0}", "spec: {size: 1}")})
		Expect(findings).To(ConsistOf(anError("invalid-accepted", fields{"Line": Equal(6)})))
	})

	It("catches a field that is pruned, even with a zero value", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Valid: widgets("spec:\n  size: 1\n  shiny: false")})
		Expect(findings).To(ConsistOf(anError("field-pruned", fields{"Path": Equal("spec.shiny"), "Line": Equal(6)})))
	})

	It("counts a null as data only where the original keeps it", func(ctx context.Context) {
		trial := envtest.Trial{CRDs: widgetCRD("note: {type: string}, mode: {type: string, default: a}"), Valid: widgets("spec: {note: null, mode: null}")}
		_, findings := try(ctx, "1.34", trial)
		// A create drops the null, and server-side apply does not.
		Expect(findings).To(ConsistOf(aWarning("apply-refused", fields{"Message": ContainSubstring("spec.note")})))
		trial.Originals = widgetCRD("note: {type: string, nullable: true}, mode: {type: string, default: a}")
		_, findings = try(ctx, "1.34", trial)
		Expect(findings).To(ConsistOf(anError("field-pruned", fields{"Path": Equal("spec.note")})))
	})

	It("accepts defaults, exact large integers and respelled floats", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{
			CRDs:  widgetCRD("count: {type: integer}, ratio: {type: number}, mode: {type: string, default: a}"),
			Valid: widgets("spec: {count: 9007199254740993, ratio: 1.50}", "spec: {ratio: 3.14159265358979323846}"),
		})
		Expect(findings).To(BeEmpty())
	})

	DescribeTable("lets those that share a name take turns, each in its namespace",
		func(ctx context.Context, version string) {
			held := strings.Replace(widgetsText("spec: {size: 1}"), "{name: w}", "{name: w, finalizers: [example.com/hold], labels: {}, resourceVersion: '3'}", 1)
			away := strings.Replace(widgetsText("spec: {size: 2}"), "{name: w}", "{name: w, namespace: elsewhere}", 1)
			unnamed := strings.Replace(widgetsText("spec: {size: 2}"), "{name: w}", "{generateName: w-}", 1)
			result, findings := try(ctx, version, envtest.Trial{
				CRDs:    widgetCRD(size),
				Valid:   parse("samples.yaml", strings.Join([]string{held, away, away, unnamed, widgetsText("spec: {size: 3}")}, "---\n")),
				Invalid: widgets("spec: {size: 0}"),
			})
			Expect(findings).To(BeEmpty())
			Expect(result.Samples).To(Equal(report.Samples{Valid: 5, Invalid: 1}))
		},
		Entry("on 1.16", "1.16"), Entry("on 1.34", "1.34"),
	)

	It("removes one that has a finalizer along with its CRD", func(ctx context.Context) {
		held := strings.Replace(widgetsText("spec: {}"), "{name: w}", "{name: w, finalizers: [example.com/hold]}", 1)
		for range 2 {
			_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Valid: parse("samples.yaml", held)})
			Expect(findings).To(BeEmpty())
		}
	})

	It("writes a status through its subresource", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{
			CRDs: widgetCRD(size), Valid: widgets("status: {ready: 2}", "status: {}"), Invalid: widgets("status: {ready: -1}", "status: {ready: false}"),
		})
		Expect(findings).To(BeEmpty())
	})

	It("only warns of a status that the original does not take either", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Valid: widgets("status: {ready: -1}", "status: {phase: Up}")})
		Expect(findings).To(ConsistOf(
			aWarning("valid-refused", fields{"Path": Equal("status.ready")}), aWarning("field-pruned", fields{"Path": Equal("status.phase")}),
		))
	})

	It("skips other kinds, and takes no 404 for a verdict", func(ctx context.Context) {
		others := parse("others.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}\n---\n{apiVersion: example.com/v9, kind: Widget, metadata: {name: w}}")
		result, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Valid: others, Invalid: others})
		Expect(result.Samples).To(Equal(report.Samples{Skipped: 4}))
		Expect(findings).To(ConsistOf(anError("valid-refused", fields{"Version": Equal("v9")}), aWarning("sample-skipped", nil)))
	})

	It("does not count a refusal that has another cause", func(ctx context.Context) {
		homeless := strings.Replace(widgetsText("spec: {size: 0}"), "{name: w}", "{name: w, namespace: Not_A_Name}", 1)
		unnamed := strings.Replace(widgetsText("spec: {size: 1}"), "{name: w}", "{}", 1)
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Invalid: parse("samples.yaml", homeless+"---\n"+unnamed)})
		Expect(findings).To(ConsistOf(
			anError("invalid-accepted", fields{"Message": ContainSubstring("not for being invalid")}),
			anError("invalid-accepted", fields{"Message": HaveSuffix("was accepted")}),
		))
	})

	It("warns of an invalid one whose only flaw is a name that no object may have", func(ctx context.Context) {
		named := func(body string) string {
			return strings.Replace(widgetsText(body), "{name: w}", "{name: Not_A_Name}", 1)
		}
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD(size), Invalid: parse("samples.yaml", named("spec: {size: 1}")+"---\n"+named("spec: {size: 0}"))})
		Expect(findings).To(ConsistOf(aWarning("sample-skipped", fields{"Line": Equal(3), "Path": Equal("metadata.name")})))
	})

	It("catches a served field that the storage version prunes, where no webhook converts", func(ctx context.Context) {
		crd := widgetText(withFields(size)) + "  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: " + withFields("spec: "+withFields(size+", width: {type: integer}")) + "}}\n"
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: parse("crd.yaml", crd)})
		Expect(findings).To(ConsistOf(anError("version-prunes", fields{"Version": Equal("v2"), "Path": Equal("spec.width"), "Witness": Not(ContainSubstring("size"))})))
	})

	It("tries each version of a CRD whole, and never calls its conversion webhook", func(ctx context.Context) {
		var calls atomic.Int32
		webhook := httptest.NewUnstartedServer(http.NotFoundHandler())
		webhook.Config.ConnState = func(net.Conn, http.ConnState) { calls.Add(1) }
		webhook.StartTLS()
		DeferCleanup(webhook.Close)
		crd := parse("crd.yaml", widgetText(withFields(size))+`  - name: v2
    served: true
    storage: false
    schema: {openAPIV3Schema: `+withFields("spec: "+withFields("width: {type: integer}"))+`}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "`+webhook.URL+`"}}}
`)
		second := parse("samples.yaml", strings.Replace(widgetsText("spec: {width: 2}"), "/v1", "/v2", 1))
		result, findings := try(ctx, "1.34", envtest.Trial{
			CRDs: crd, Valid: append(widgets("spec: {size: 1}"), second...), Upgrades: []envtest.Upgrade{{From: "itself", CRDs: crd}},
		})
		Expect(findings).To(ConsistOf(aWarning("conversion-off", nil)))
		Expect(result.Samples.Valid).To(Equal(2))
		Expect(result.Upgrades).To(ConsistOf(HaveField("Objects", BeNumerically(">=", 3))))
		Expect(calls.Load()).To(BeZero())
	})
})

var _ = Describe("an invalid sample that a lowered CRD lets through", func() {
	const properties = `low: {type: integer, x-kubernetes-validations: [{rule: "self * self != self + self", message: its own double}]},
high: {type: integer, maximum: 9},
byName: {type: object, additionalProperties: {type: string, x-kubernetes-validations: [{rule: "!self.endsWith(string(size(self)))"}]}},
tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}`
	var trial envtest.Trial
	BeforeEach(func(ctx context.Context) {
		trial = lowered(ctx, "1.11..1.15", writeFile("crd.yaml", widgetText(withFields(properties))))
	})

	DescribeTable("is a warning that names the loss",
		func(ctx context.Context, body, loss string) {
			trial.Invalid = widgets(body)
			result, findings := try(ctx, "1.15", trial)
			Expect(findings).To(ConsistOf(aWarning("invalid-accepted", fields{"Message": ContainSubstring("the loss " + loss + ":")})))
			Expect(result.Result).To(Equal(report.Passed))
		},
		Entry("of a CEL rule", "spec: {low: 0}", "cel at spec.low"),
		Entry("of a rule on a map's values", "spec: {byName: {a.b: x2}}", "cel at spec.byName[*]"),
		Entry("of a list type", "spec: {tags: [a, a]}", "list-type at spec.tags"),
	)

	It("fails when the original accepts it too", func(ctx context.Context) {
		trial.Invalid = widgets("spec: {low: 1}")
		_, findings := try(ctx, "1.15", trial)
		Expect(findings).To(ConsistOf(anError("invalid-accepted", fields{"Hint": ContainSubstring("even before lowering")})))
	})

	It("fails when one of its causes was never reported", func(ctx context.Context) {
		trial.CRDs[0].Schemas()[0].Root.Get("properties", "spec", "properties", "high").Delete("maximum")
		trial.Invalid = widgets("spec: {low: 0, high: 10}")
		_, findings := try(ctx, "1.15", trial)
		Expect(findings).To(ConsistOf(anError("invalid-accepted", fields{"Path": Equal("spec.high"), "Message": ContainSubstring("no reported loss")})))
	})
})
