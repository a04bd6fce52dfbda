//go:build integration

package envtest_test

import (
	"context"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/envtest"
)

var _ = Describe("server-side apply", func() {
	It("refuses a string in an untyped field with properties, on old releases only", func(ctx context.Context) {
		trial := envtest.Trial{
			CRDs:  widgetCRD("heat: {x-kubernetes-preserve-unknown-fields: true, properties: {degrees: {type: integer}}}"),
			Valid: widgets("spec: {heat: high}"),
		}
		_, findings := try(ctx, "1.25", trial)
		Expect(findings).To(ConsistOf(aWarning("apply-refused", fields{"Message": ContainSubstring(".spec.heat: expected map")})))
		_, findings = try(ctx, "1.34", trial)
		Expect(findings).To(BeEmpty())
	})

	It("takes a sample again whose list got a default", func(ctx context.Context) {
		crd := widgetCRD("ports: {type: array, items: " + withFields("protocol: {type: string, default: TCP}") + "}")
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: crd, Valid: widgets("spec: {ports: [{}]}")})
		Expect(findings).To(BeEmpty())
	})

	It("conflicts with a client-side apply of a zero that the server leaves out", func(ctx context.Context) {
		text := widgetText(withFields("size: {type: integer, nullable: false}"))
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: parse("crd.yaml", text)})
		Expect(findings).To(ConsistOf(aWarning("apply-refused", fields{"Hint": ContainSubstring("--force-conflicts")})))

		By("asking kubectl itself")
		server, file := serverOf(ctx, "1.34"), writeFile("crd.yaml", text)
		kubectl := func(args ...string) ([]byte, error) {
			return exec.CommandContext(ctx, server.Kubectl, append(args, "-f", file, "--kubeconfig", server.Kubeconfig, "--cache-dir", filepath.Dir(file))...).CombinedOutput()
		}
		Expect(kubectl("apply", "--validate=false")).Error().NotTo(HaveOccurred())
		output, _ := kubectl("apply", "--server-side", "--validate=false")
		Expect(kubectl("delete")).Error().NotTo(HaveOccurred())
		Expect(string(output)).To(ContainSubstring("conflict"))
	})
})
