//go:build corpus

package envtest_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

func TestBehaviourOfTheExamplesWebhook(t *testing.T) {
	const conversion = "api/v1alpha1/cache_conversion.go"
	type edit struct{ file, old, with string }
	// These three spoil a field each, so one program has them all.
	losses := []edit{
		{conversion, "c.Spec.MaxUnavailable = from.Spec.MaxUnavailable", ""},
		{conversion, ", Name: port.Name", ""},
		{conversion, "c.Status.Ready = from.Status.ReadyReplicas", "if ready := from.Status.ReadyReplicas; ready != nil && *ready != 0 { c.Status.Ready = ready }"},
	}
	for name, test := range map[string]struct {
		edits []edit
		rule  string
		paths []string
	}{
		"sound": {},
		"a field, an item's field and a zero dropped": {
			losses, "conversion-lost",
			[]string{"spec.maxUnavailable", "spec.listeners[*].name", "spec.network.ports[*].name", "status.ready", "status.readyReplicas"},
		},
		"a field that the storage version prunes": {
			[]edit{{"crdpatch.yaml", "patches:\n", "patches:\n  - {remove: spec.maxUnavailable, crd: Cache, version: v1}\n"}},
			"conversion-lost", []string{"spec.maxUnavailable"},
		},
		"a nil pointer": {[]edit{{conversion, "= c.Spec.MaxUnavailable", "= new(*c.Spec.MaxUnavailable)"}}, "conversion-failed", []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(os.CopyFS(dir, os.DirFS("../testdata/example"))).To(Succeed())
			noSamples := edit{"crdpatch.yaml", "  valid: [config/samples]\n  invalid: [test/invalid]\n  tests: [test/suites]\n", ""}
			for _, e := range append(test.edits, noSamples) {
				text, err := os.ReadFile(filepath.Join(dir, e.file))
				g.Expect(string(text), err).To(ContainSubstring(e.old))
				g.Expect(os.WriteFile(filepath.Join(dir, e.file), []byte(strings.Replace(string(text), e.old, e.with, 1)), 0o600)).To(Succeed())
			}
			output, err := exec.CommandContext(t.Context(), "go", "build", "-C", dir, "-ldflags=-s -w", "./cmd/webhook").CombinedOutput()
			g.Expect(err).NotTo(HaveOccurred(), "%s", output)
			result, err := envtest.Verify(t.Context(), envtest.Options{
				Build: crdpatch.Options{Dir: dir, Only: []string{"release"}}, Servers: []string{"1.16", "1.25", "1.34"},
				WebhookCommand: `./webhook -host 127.0.0.1 -port $CRDPATCH_WEBHOOK_PORT -cert-dir "$CRDPATCH_WEBHOOK_CERT_DIR"`,
			})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(result.Servers).To(HaveLen(3))
			for _, server := range result.Servers {
				caught := map[string]bool{}
				for _, f := range result.Findings {
					if f.Server == server.Version && f.Severity == report.SeverityError && (f.Rule == test.rule || test.rule == "") {
						caught[f.Path] = true
					}
				}
				g.Expect(server.Conversions).To(BeNumerically(">", 0))
				g.Expect(slices.Collect(maps.Keys(caught))).To(ConsistOf(test.paths), "%s:\n%s", server.Version, strings.Join(errorsIn(result.Findings), "\n"))
			}
		})
	}
}
