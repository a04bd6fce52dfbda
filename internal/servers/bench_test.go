//go:build integration

package servers

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// BenchmarkStartAndStop sets each kind of server beside a bare envtest of the same binaries.
func BenchmarkStartAndStop(b *testing.B) {
	genuine := realServer(b, "1.34")
	store := open(b, machineOptions())
	var bare, cached, linked time.Duration
	timed := func(total *time.Duration, run func()) {
		began := time.Now()
		run()
		*total += time.Since(began)
	}
	for b.Loop() {
		timed(&bare, func() {
			env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: startTimeout}
			env.ControlPlane.Etcd = &envtest.Etcd{Path: program(genuine.Dir, etcd)}
			env.ControlPlane.GetAPIServer().Path = genuine.apiServer()
			_, err := env.Start()
			must(b, err)
			must(b, env.Stop())
		})
		timed(&cached, func() { must(b, start(b, store, "1.34").Stop()) })
		timed(&linked, func() { must(b, start(b, store, "embedded").Stop()) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bare.Seconds()/float64(b.N), "s/envtest")
	b.ReportMetric(float64(cached)/float64(bare), "cached/envtest")
	b.ReportMetric(float64(linked)/float64(bare), "embedded/envtest")
}
