//go:build corpus

package envtest_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	bare "sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// BenchmarkVerify times the whole command on Gateway API, with its samples, against a bare
// envtest that starts the same binaries, installs the same CRDs and stops.
func BenchmarkVerify(b *testing.B) {
	const version = "1.34"
	g := NewWithT(b)
	log.SetLogger(logr.Discard())
	set := filepath.Join(corpus, "gateway-api")
	command := buildCommand(b)
	spec, err := servers.ParseSpec(version)
	g.Expect(err).NotTo(HaveOccurred())
	store, err := servers.Open(servers.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	installed, err := store.Install(b.Context(), spec)
	g.Expect(err).NotTo(HaveOccurred())

	verify := func(server string) time.Duration {
		began := time.Now()
		output, err := exec.CommandContext(b.Context(), command, "verify", filepath.Join(set, "crds"), "--no-config", "--server", server,
			"--valid", filepath.Join(set, "valid"), "--invalid", filepath.Join(set, "invalid")).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		return time.Since(began)
	}
	var peer, cached, embedded time.Duration
	for b.Loop() {
		peer += bareRun(g, installed.Dir, filepath.Join(set, "crds"))
		cached += verify(version)
		embedded += verify("embedded")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peer.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(cached.Seconds()/float64(b.N), "cached-s")
	b.ReportMetric(embedded.Seconds()/float64(b.N), "embedded-s")
	b.ReportMetric(cached.Seconds()/peer.Seconds(), "cached/bare")
	b.ReportMetric(embedded.Seconds()/peer.Seconds(), "embedded/bare")
}

func buildCommand(b *testing.B) string {
	command := filepath.Join(b.TempDir(), "crdpatch")
	output, err := exec.CommandContext(b.Context(), "go", "build", "-ldflags=-s -w", "-o", command, "../cmd/crdpatch").CombinedOutput()
	NewWithT(b).Expect(err).NotTo(HaveOccurred(), "%s", output)
	return command
}

func bareRun(g Gomega, binaries, crds string) time.Duration {
	began := time.Now()
	environment := &bare.Environment{
		UseExistingCluster: new(false), CRDDirectoryPaths: []string{crds}, ErrorIfCRDPathMissing: true,
		ControlPlane: bare.ControlPlane{
			APIServer:   &bare.APIServer{Path: filepath.Join(binaries, "kube-apiserver")},
			Etcd:        &bare.Etcd{Path: filepath.Join(binaries, "etcd")},
			KubectlPath: filepath.Join(binaries, "kubectl"),
		},
		ControlPlaneStartTimeout: time.Minute,
	}
	// Without these, a machine that has no default route cannot start a server.
	environment.ControlPlane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	_, err := environment.Start()
	stopErr := environment.Stop()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stopErr).NotTo(HaveOccurred())
	g.Expect(environment.CRDs).To(HaveLen(10))
	return time.Since(began)
}

// BenchmarkVerifyGenerate compares --generate with a plain verify of Gateway API on a cached server.
// It also takes the CRDs under two groups: twice the cases should add twice the time.
func BenchmarkVerifyGenerate(b *testing.B) {
	g := NewWithT(b)
	crds, copied := filepath.Join(corpus, "gateway-api", "crds"), filepath.Join(b.TempDir(), "copy.yaml")
	objects, err := source.Read(b.Context(), []string{crds}, source.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(copied, bytes.ReplaceAll(manifest.Write(objects), []byte("gateway.networking.k8s.io"), []byte("gateway.example.com")), 0o600)).To(Succeed())
	command := buildCommand(b)
	verify := func(args []string) float64 {
		output, err := exec.CommandContext(b.Context(), command, append([]string{"verify", "--no-config", "--server", "1.34", "--format", "json"}, args...)...).Output()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		var result report.Report
		g.Expect(json.Unmarshal(output, &result)).To(Succeed())
		return float64(cmp.Or(result.Servers[0].Generated, &report.Tests{}).Passed)
	}
	var seconds, cases [3]float64
	for b.Loop() {
		for at, args := range [][]string{{crds}, {crds, "--generate"}, {crds, copied, "--generate"}} {
			began := time.Now()
			cases[at] = verify(args)
			seconds[at] += time.Since(began).Seconds()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cases[1], "cases")
	b.ReportMetric(seconds[0]/float64(b.N), "plain-s")
	b.ReportMetric(seconds[1]/seconds[0], "generate/plain")
	b.ReportMetric((seconds[2]-seconds[0])/cases[2]/((seconds[1]-seconds[0])/cases[1]), "per-case-doubled/single")
}
