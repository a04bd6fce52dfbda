//go:build corpus

package diff_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/report"
)

// editedCopy gives one large CRD a bound and another a field, and rewords a description in a third.
func editedCopy(b *testing.B, from string) string {
	const replicas = "\n              replicas:\n"
	edits := map[string][2]string{
		"kind: Prometheus\n":     {replicas, replicas + "                maximum: 50\n"},
		"kind: Alertmanager\n":   {replicas, "\n              region:\n                type: string" + replicas},
		"kind: ServiceMonitor\n": {"jobLabel selects", "jobLabel picks"},
	}
	files, err := os.ReadDir(from)
	if err != nil {
		b.Fatal(err)
	}
	to := b.TempDir()
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(from, file.Name()))
		for kind, edit := range edits {
			if bytes.Contains(data, []byte(kind)) {
				data = bytes.Replace(data, []byte(edit[0]), []byte(edit[1]), 1)
			}
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(to, file.Name()), data, 0o666)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return to
}

// BenchmarkDiffBesideBuild reports the time of diff as a multiple of that of build. It should be 3 at most.
func BenchmarkDiffBesideBuild(b *testing.B) {
	const set = "../../../shared/corpus/prometheus-operator/crds"
	edited := editedCopy(b, set)
	for _, peer := range []struct {
		name    string
		targets []string
	}{{"no-target", nil}, {"target-1.24", []string{"1.24"}}} {
		b.Run(peer.name, func(b *testing.B) {
			var building, diffing time.Duration
			for b.Loop() {
				start := time.Now()
				result, err := crdpatch.Build(b.Context(), crdpatch.Options{Inputs: []string{set}, Targets: peer.targets, NoConfig: true})
				if err == nil {
					_, err = result.Write(b.Context(), io.Discard)
				}
				if err != nil {
					b.Fatal(err)
				}
				building, start = building+time.Since(start), time.Now()
				r, err := crdpatch.Diff(b.Context(), crdpatch.Options{Inputs: []string{set, edited}, NoConfig: true}, "")
				if err != nil || len(r.Findings) != 3 || !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Witness != nil }) {
					b.Fatalf("got %+v, %v; want three findings, one with a witness", r, err)
				}
				diffing += time.Since(start)
			}
			b.ReportMetric(float64(diffing)/float64(building), "diff/build")
		})
	}
}
