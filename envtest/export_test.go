//go:build integration

package envtest

import (
	"errors"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Through returns the same server, with each request of a trial sent through wrap.
func (s *Server) Through(wrap transport.WrapperFunc) (*Server, error) {
	config := rest.CopyConfig(s.Config)
	config.Wrap(wrap)
	wrapped := *s
	var err error
	wrapped.client, err = client.New(config, s.minor)
	return &wrapped, err
}

// JudgeOnLinkedServer returns a test of whether a case passes, or is excused, in this process.
func JudgeOnLinkedServer(t *testing.T, crds []*manifest.Object) func(*suite.Case) bool {
	r := (&Server{minor: compat.Newest}).newRun(Trial{CRDs: crds, lower: func(d *manifest.Object) *manifest.Object { return d }})
	return func(judged *suite.Case) bool {
		own, err := r.newTest(judged, r.crds[0])
		if err != nil {
			t.Fatal(err)
		}
		got, err := own.onLinkedServer(own.patched, own.original)
		finding, judgeErr := r.judgeTest(own, got)
		if err := errors.Join(err, judgeErr); err != nil {
			t.Fatal(err)
		}
		return finding == nil || finding.Severity != report.SeverityError
	}
}

// Generating returns the trial with cases made from its originals. Its one CRD counts as their lowering.
func (t Trial) Generating() Trial {
	var g generator
	t.generate = func(d *definition, version string) (*suite.Suite, error) { return g.suite(d, version, nil) }
	t.lower = func(*manifest.Object) *manifest.Object { return t.CRDs[0] }
	return t
}
