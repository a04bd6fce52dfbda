//go:build corpus

package helm_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/report"
)

func TestCorpusSplitChartsInOneFileInstall(t *testing.T) {
	server := emptyServer(t)
	corpus, err := filepath.Abs("../../../shared/corpus")
	if err != nil {
		t.Fatal(err)
	}
	for set, size := range map[string]string{"gateway-api": "", "prometheus-operator": "size: {max: helm, shrink: true}"} {
		t.Run(set, func(t *testing.T) {
			dir := projecttest.New(t, map[string]string{"crdpatch.yaml": size, "chart/Chart.yaml": strings.Replace(chartFile, "1.11", "1.21", 1)})
			result, findings := buildChart(t, crdpatch.Options{
				Dir: dir, Inputs: []string{filepath.Join(corpus, set, "crds")}, Targets: []string{"chart:chart"},
				Split: true, Helm: true, Output: "chart/templates/crds.yaml",
			})
			if len(findings) > 0 || report.Failed(result.Findings) {
				t.Fatalf("the build failed, or has %v", findings)
			}
			chart := filepath.Join(dir, "chart")
			for _, variant := range result.Outputs[0].Variants {
				wantRendered(t, runHelm(t, "template", chart, "--kube-version", variant.Target.From.String()+".0"), variant.Objects)
			}
			runHelm(t, "install", set, chart, "--kubeconfig", server.Kubeconfig)
			projecttest.AwaitEstablished(t, server)
			t.Logf("%d variants; the release takes %d bytes", len(result.Outputs[0].Variants), storedRelease(t, server, set))
		})
	}
}
